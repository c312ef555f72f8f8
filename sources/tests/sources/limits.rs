//! Objects and templates that would exhaust memory, time or stack if nothing stopped them.

use std::process::Command;

use serde_json::json;

use crate::fixture::{World, annotated, object, start};

const WIDGETS: &str = "--source=unstructured --unstructured-resource=widgets.v1.example.org";
const CONFINED: &str = "ZONEWARDEN_TEST_CONFINED";

/// Runs a test of this module again in a process with 1 GiB of address space, and on a small stack,
/// so that a broken guard fails the test and spares the machine.
fn confined(name: &str, test: fn()) {
    if std::env::var_os(CONFINED).is_some() {
        let thread = std::thread::Builder::new().stack_size(768 << 10);
        return thread.spawn(test).unwrap().join().unwrap();
    }
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 1048576; exec "$0" --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(format!("limits::{name}"))
        .env(CONFINED, "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        report.contains(" 1 passed"),
        "{report}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn a_runaway_template_fails_its_object() {
    confined("a_runaway_template_fails_its_object", || {
        let mut widget = object("Widget", "");
        widget["spec"] = json!({
            "text": "a".repeat(500_000),
            "format": "%65000[1]d".repeat(40_000),
            "json": format!("[{}0]", "0,".repeat(400_000)),
        });
        let grow = |step: &str| {
            r#"{{$s := "<ab>"}}{{range 60}}{{$s = STEP}}{{end}}"#.replace("STEP", step)
        };
        for (template, wanted) in [
            (grow("print $s $s"), "MiB"),
            (grow("println $s $s"), "MiB"),
            (grow(r#"printf "%s%[1]s" $s"#), "MiB"),
            (grow(r#"replace "" $s $s"#), "MiB"),
            (grow("js $s"), "MiB"),
            ("{{printf .Spec.format 1}}".into(), "MiB"),
            ("{{fromJson .Spec.json}}".into(), "MiB"),
            (
                "{{range 9999}}{{$_ := slice $.Spec.text 1}}{{end}}".into(),
                "MiB",
            ),
            ("{{range 9999}}{{$_ := print $}}{{end}}".into(), "MiB"),
            (
                "{{range 999999}}{{range 999999}}{{end}}{{end}}".into(),
                "looped",
            ),
            ("{{.Spec.text}}".into(), "wrote"),
            ("{{.Object}}".into(), "wrote"),
        ] {
            let world = World::new(&format!("{WIDGETS} --fqdn-template={template}"));
            assert_eq!(
                world.show(&widget),
                "keep everything; TemplateFailed",
                "{template}"
            );
            let note = world.first_note(&widget);
            assert!(note.contains(wanted), "{template}: {note}");
        }
    });
}

#[test]
fn nesting_never_overflows_the_stack() {
    confined("nesting_never_overflows_the_stack", || {
        let parentheses = |n| format!("{{{{{}.Name{}}}}}", "(".repeat(n), ")".repeat(n));
        let chain = |n| {
            format!(
                "{{{{if 0}}}}{}{{{{else}}}}web{{{{end}}}}",
                "{{else if 0}}".repeat(n)
            )
        };
        for template in [
            parentheses(51),
            parentheses(2000),
            chain(310),
            "{{if 1}}".repeat(500),
            "a".repeat(4097),
        ] {
            assert!(start(&format!("--fqdn-template={template}")).is_err());
        }
        for template in [parentheses(45), chain(45)] {
            let world = World::new(&format!("{WIDGETS} --fqdn-target-template={template}:::1"));
            assert_eq!(world.show(&object("Widget", "")), "web AAAA ::1");
        }
    });
}

#[test]
fn an_object_too_deep_for_templates_keeps_its_records() {
    let mut widget = object("Widget", "");
    widget["spec"] = (0..200).fold(json!(0), |inner, _| json!([inner]));
    let world = World::new(&format!("{WIDGETS} --fqdn-template=a"));
    assert_eq!(world.show(&widget), "keep everything; InvalidObject");
}

#[test]
fn an_object_that_asks_for_too_much_keeps_its_records() {
    confined("an_object_that_asks_for_too_much_keeps_its_records", || {
        let world = World::new("--source=ingress");
        let ingress = |hosts: u32, targets: u32| {
            let hosts: Vec<_> = (0..hosts).map(|n| format!("h{n}")).collect();
            let targets: Vec<_> = (0..targets).map(|n| format!("::{n:x}")).collect();
            let mut ingress = object("Ingress", "");
            ingress["metadata"]["annotations"] = json!({
                "external-dns.kubernetes.io/hostname": hosts.join(","),
                "external-dns.kubernetes.io/target": targets.join(","),
            });
            ingress
        };
        assert_eq!(
            world.output(&ingress(2000, 10)).unwrap().endpoints.len(),
            2000
        );
        assert_eq!(world.show(&ingress(1, 1001)), "keep h0; LimitExceeded");
        for (hosts, targets) in [(2001, 1), (2001, 0), (21, 1000), (18_000, 18_000)] {
            assert_eq!(
                world.show(&ingress(hosts, targets)),
                "keep everything; LimitExceeded"
            );
        }
    });
}

#[test]
fn notes_are_few_and_short() {
    let hosts: Vec<_> = (0..20)
        .map(|n| format!("{n}{}", "é!".repeat(400)))
        .collect();
    let ingress = annotated("Ingress", &format!("@hostname: '{}'", hosts.join(",")), "");
    let output = World::new("--source=ingress").output(&ingress).unwrap();
    assert_eq!(output.notes.len(), 8);
    assert!(output.notes.iter().all(|note| note.message.len() < 1024));
}
