//! Template data, functions and precedence.

use crate::fixture::{IGNORED, World, annotated, object, start};

const WIDGETS: &str = "--source=unstructured --unstructured-resource=widgets.v1.example.org";

#[test]
fn data_and_functions_are_externaldnss() {
    let widget = object(
        "Widget",
        r#"metadata: {uid: u1, labels: {app: cart}, annotations: {json: '{"a": ["b"]}'}},
           spec: {dnsNames: [one, two], url: there, port: 80, nested: {clusterIP: deep}}"#,
    );
    for (template, wanted) in [
        (
            "{{.Name}}-{{.Namespace}}-{{.Kind}}-{{.APIVersion}}",
            "web-shop-widget-v1",
        ),
        (
            "{{.Metadata.name}}-{{.ObjectMeta.Name}}-{{.UID}}-{{.Object.kind}}",
            "web-web-u1-widget",
        ),
        (
            "{{index .Spec.DNSNames 1}}-{{.Spec.URL}}-{{.Spec.Nested.ClusterIP}}",
            "two-there-deep",
        ),
        (
            "{{range $key, $_ := .Spec.nested}}{{$key}}{{end}}",
            "clusterip",
        ),
        (
            r#"{{.Labels.app}}{{index .Labels "absent"}}{{index .Annotations "absent"}}"#,
            "cart",
        ),
        (
            r#"{{with $all := .Labels}}x{{index . "absent"}}{{index $all "absent"}}{{end}}"#,
            "x",
        ),
        (
            r#"{{if eq (index .Labels "absent") ""}}empty{{end}}"#,
            "empty",
        ),
        (
            r#"{{if .Status.a.b}}x{{else}}{{or .Spec.absent "other"}}{{end}}"#,
            "other",
        ),
        (
            r#"{{trimSuffix (trimPrefix "abc" "a") "c"}}{{trim " d "}}{{toLower "E"}}"#,
            "bde",
        ),
        (r#"{{.Name | replace "e" "-"}}"#, "w-b"),
        (
            r#"{{contains .Name "eb"}}-{{hasKey .Labels "app"}}-{{hasKey .Labels "x"}}"#,
            "true-true-false",
        ),
        (
            r#"{{isIPv4 "192.0.2.1"}}-{{isIPv4 "::1"}}-{{isIPv6 "::1"}}"#,
            "true-false-true",
        ),
        (
            r#"{{index (fromJson .Annotations.json).a 0}}{{if fromJson "{"}}x{{end}}"#,
            "b",
        ),
        (
            r#"{{isSource "Unstructured"}}-{{isSource "service"}}"#,
            "true-false",
        ),
        (
            r#"{{printf "%s-%04d" .Name .Spec.port}}{{print "-" 1}}{{urlquery "a"}}"#,
            "web-0080-1a",
        ),
        (
            "{{if gt .Spec.port 79}}{{slice .Name 1}}{{len .Spec.dnsNames}}{{end}}",
            "eb2",
        ),
        (
            "{{- $n := 1 -}} {{range 3}}{{$n = .}}{{end}}{{/* last */}}n{{$n}}",
            "n2",
        ),
    ] {
        let world = World::new(&format!(
            "{WIDGETS} --fqdn-target-template={template}.example.com:::1"
        ));
        assert_eq!(
            world.show(&widget),
            format!("{wanted} AAAA ::1"),
            "{template}"
        );
    }
}

#[test]
fn typed_sources_have_gos_field_names() {
    let world = World::new(concat!(
        "--source=service --fqdn-template={{if isSource \"service\"}}",
        r#"{{range .Spec.Ports}}{{.Name}}{{end}}{{index $.Spec.Selector "absent"}}"#,
        ".{{.Spec.Type}}.{{(index .Status.LoadBalancer.Ingress 0).IP}}.example.com{{end}}",
    ));
    let fields = "spec: {type: LoadBalancer, ports: [{name: http}]}, \
                  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}";
    assert_eq!(
        world.show(&object("Service", fields)),
        "http.loadbalancer.192.0.2.1 A 192.0.2.1"
    );
}

#[test]
fn a_failure_keeps_what_it_could_affect() {
    let everything = "keep everything; TemplateFailed";
    for (flags, wanted) in [
        ("--fqdn-template={{.Spec.absent}}.example.com", everything),
        ("--fqdn-template={{toLower .Spec.absent}}", everything),
        ("--fqdn-template={{.Name.absent}}", everything),
        ("--fqdn-template={{index .Spec.absent 0}}", everything),
        ("--fqdn-template={{trim}}", everything),
        ("--fqdn-template={{if .Spec.absent}}a{{end}}", IGNORED),
        ("--fqdn-template=a", "keep a; NoTargets"),
        (
            "--fqdn-template=a --target-template={{len 1}}",
            "keep a; TemplateFailed",
        ),
        (
            "--fqdn-template=a,{{.Absent}} --target-template=::1",
            "a AAAA ::1; keep everything; TemplateFailed",
        ),
        (
            "--fqdn-template=a. , b,,a --target-template=::1 --target-template=::2",
            "a AAAA ::1 ::2; b AAAA ::1 ::2",
        ),
        (
            "--fqdn-target-template=a:,b,:192.0.2.1,c : ::1",
            "c AAAA ::1; keep a; keep b; NoTargets",
        ),
        (
            "--fqdn-target-template=a:::1,a:{{.Absent}},b:::1",
            "b AAAA ::1; keep a; TemplateFailed",
        ),
        (
            "--fqdn-target-template={{len 1}} --fqdn-template=a --target-template=::1",
            everything,
        ),
    ] {
        let world = World::new(&format!("{WIDGETS} {flags}"));
        assert_eq!(world.show(&object("Widget", "")), wanted, "{flags}");
    }
}

#[test]
fn the_first_step_with_records_wins_unless_they_are_combined() {
    let hosts = "--fqdn-template=c --target-template=::3";
    let all = format!("{hosts} --fqdn-target-template=b:::2");
    let own = "@hostname: a, @target: '::1'";
    for (flags, annotations, wanted) in [
        (hosts, "@ttl: '5'", "c AAAA ::3 ttl=5"),
        (hosts, "@hostname: c", "c AAAA ::3"),
        (&all, "", "b AAAA ::2"),
        (&all, own, "a AAAA ::1"),
        (
            &format!("{all} --combine-fqdn-annotation"),
            own,
            "a AAAA ::1; b AAAA ::2; c AAAA ::3",
        ),
        ("--fqdn-template={{len 1}}", own, "a AAAA ::1"),
    ] {
        let world = World::new(&format!("{WIDGETS} {flags}"));
        assert_eq!(
            world.show(&annotated("Widget", annotations, "")),
            wanted,
            "{flags}"
        );
    }
}

#[test]
fn a_template_that_cannot_run_stops_start_up_with_its_position() {
    for (template, wanted) in [
        ("{{.Name", "line 1, column"),
        ("a\n{{if .Name}}{{.Name}}", "line 2, column 1: this action"),
        ("{{if 1}}{{if 1}}{{end}}", "line 1, column 1: this action"),
        (
            "{{.Name}}{{end}}.example.com",
            "line 1, column 10: this action",
        ),
        ("a{{else}}b", "line 1, column 2: this action"),
        (
            "ab{{upper .Name}}",
            "line 1, column 5: there is no function upper",
        ),
        ("{{if 1}}{{$a := 1}}{{end}}{{$a}}", "variable"),
        (r#"{{define "a"}}{{template "a"}}{{end}}"#, "not supported"),
        (r#"{{block "a" .}}a{{end}}"#, "not supported"),
        (r#"{{if 1}}{{template "flag"}}{{end}}"#, "not supported"),
    ] {
        let error = start(&format!("--target-template={template}"))
            .err()
            .unwrap();
        assert!(error.starts_with("--target-template: line "), "{error}");
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn a_template_cut_short_anywhere_is_refused() {
    let whole = concat!(
        r#"{{- range $i, $x := (index .A "b" 'c').D | len -}}{{/* e */}}"#,
        "{{if not $x}}{{break}}{{else with `f`}}{{$i = 1.5}}{{else}}g{{end}}{{end}}",
    );
    assert_eq!(start(&format!("--fqdn-template={whole}")).err(), None);
    for end in 2..whole.len() {
        let cut = &whole[..end];
        assert!(start(&format!("--fqdn-template={cut}")).is_err(), "{cut}");
    }
}
