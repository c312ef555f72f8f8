//! Ingresses, and through them the annotations and filters that all sources share.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use zonewarden_rules::object::ObjectKey;

use crate::fixture::{IGNORED, World, annotated};

const PUBLISHED: &str = "app A 192.0.2.1";

fn ingress(annotations: &str) -> Json {
    let fields = "spec: {ingressClassName: public, rules: [{host: app.example.com}, {}]}, \
                  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}";
    annotated("Ingress", annotations, fields)
}

fn world(flags: &str) -> World {
    World::new(&format!("--source=ingress {flags}"))
}

#[test]
fn hosts_come_from_rules_tls_annotation_and_template() {
    let template = "--fqdn-template={{.Name}}.example.com";
    let combined = format!("{template} --combine-fqdn-annotation");
    let none = format!(
        "{template} --ignore-ingress-rules-spec --ignore-ingress-tls-spec \
         --ignore-hostname-annotation"
    );
    for (flags, annotation, hosts) in [
        ("", "", "app extra tls"),
        ("--ignore-ingress-rules-spec", "", "extra tls"),
        ("--ignore-ingress-tls-spec", "", "app extra"),
        ("--ignore-hostname-annotation", "", "app tls"),
        ("", "@ingress-hostname-source: Annotation-Only", "extra"),
        (
            "",
            "@ingress-hostname-source: defined-hosts-only",
            "app tls",
        ),
        (template, "", "app extra tls"),
        (&combined, "", "app extra tls web"),
        (&none, "", "web"),
    ] {
        let mut object = ingress(&format!("@hostname: ' extra.example.com. ,', {annotation}"));
        object["spec"]["tls"] = json!([{"hosts": ["tls.example.com"]}]);
        let wanted: Vec<_> = hosts
            .split(' ')
            .map(|it| format!("{it} A 192.0.2.1"))
            .collect();
        assert_eq!(
            world(flags).show(&object),
            wanted.join("; "),
            "{flags} {annotation}"
        );
    }
}

#[test]
fn the_type_follows_the_targets() {
    for (status, wanted) in [
        (
            json!([{"ip": "192.0.2.2"}, {"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}]),
            "app A 192.0.2.1 192.0.2.2",
        ),
        (
            json!([{"ip": "192.0.2.1"}, {"ip": "2001:DB8::1"}]),
            "app A 192.0.2.1; app AAAA 2001:db8::1",
        ),
        (
            json!([{"hostname": "LB.example.net."}]),
            "app CNAME lb.example.net",
        ),
        (
            json!([{"ip": "192.0.2.1", "hostname": "lb.example.net"}]),
            PUBLISHED,
        ),
        (
            json!([{"hostname": "b.example.net"}, {"hostname": "a.example.org"}]),
            "app CNAME a.example.org; SeveralTargets",
        ),
        (json!([]), "keep app; NoTargets"),
        (json!([{}]), "keep app; NoTargets"),
        (json!(null), "keep app; NoTargets"),
        (json!("down"), "keep everything; InvalidObject"),
    ] {
        let mut object = ingress("");
        object["status"]["loadBalancer"]["ingress"] = status;
        assert_eq!(world("").show(&object), wanted);
    }
}

#[test]
fn annotations_shape_the_records() {
    for (annotations, wanted) in [
        (
            "@target: '198.51.100.1, 198.51.100.2'",
            "app A 198.51.100.1 198.51.100.2",
        ),
        ("@target: ''", PUBLISHED),
        (
            "@ttl: '60', @set-identifier: blue",
            "app A 192.0.2.1 ttl=60 set=blue",
        ),
        ("@ttl: 1h30m", "app A 192.0.2.1 ttl=5400"),
        ("@ttl: 1.5s", "app A 192.0.2.1 ttl=1"),
        ("@controller: dns-controller", PUBLISHED),
        ("@controller: other", IGNORED),
        ("@hostname: 'APP.Example.COM.'", PUBLISHED),
        (
            "@hostname: '*.example.com'",
            "* A 192.0.2.1; app A 192.0.2.1",
        ),
        (
            "@hostname: 'BÜCHER.example.com,xn--bcher-kva.example.com'",
            "app A 192.0.2.1; xn--bcher-kva A 192.0.2.1",
        ),
    ] {
        assert_eq!(
            world("").show(&ingress(annotations)),
            wanted,
            "{annotations}"
        );
    }
}

#[test]
fn a_bad_value_keeps_what_it_could_affect() {
    let check = |annotations: &str, wanted: &str| {
        assert_eq!(
            world("").show(&ingress(annotations)),
            wanted,
            "{annotations}"
        );
    };
    for target in [
        "192.0.2.300",
        "192.0.2.1:80",
        "[::1]",
        "https://a.example.net",
        "192.0.2.1,a..b",
        "app.example.com",
    ] {
        check(&format!("@target: '{target}'"), "keep app; InvalidTarget");
    }
    let long = format!("{}.example.com", "a".repeat(64));
    for host in [
        "a..example.com",
        "a_b.example.com",
        "_a.example.com",
        "a.*.example.com",
        "192.0.2.1",
        &long,
    ] {
        check(
            &format!("@hostname: '{host}'"),
            "app A 192.0.2.1; keep everything; InvalidName",
        );
    }
    for ttl in ["1d", "0", "-5", " 60", "2147483648", "1e99h", "", "."] {
        check(
            &format!("@ttl: '{ttl}'"),
            "app A 192.0.2.1; InvalidAnnotation",
        );
    }
    for zone in ["public", "/public", "dns/", "a/b/c", "DNS/public"] {
        check(
            &format!("dns.appthrust.io/zone: '{zone}'"),
            "keep app; InvalidAnnotation",
        );
    }
    check(
        "@ingress-hostname-source: annotations",
        "keep everything; InvalidAnnotation",
    );
    check(
        &format!("@set-identifier: {}", "a".repeat(129)),
        "keep app; InvalidSetIdentifier",
    );
}

#[test]
fn the_zone_annotation_names_a_zone() {
    let output = world("").output(&ingress("dns.appthrust.io/zone: dns/public"));
    assert_eq!(output.unwrap().zone, Some(ObjectKey::new("dns", "public")));
}

#[test]
fn both_prefixes_count_unless_one_is_chosen() {
    let legacy = "external-dns.alpha.kubernetes.io/ttl: '1'";
    let both = format!("{legacy}, @ttl: '2'");
    let own = format!("{both}, dns.example.org/ttl: '3'");
    let custom = "--annotation-prefix=dns.example.org/";
    for (flags, annotations, ttl) in [
        ("", legacy, Some(1)),
        ("", &both, Some(2)),
        (
            "--annotation-filter=external-dns.kubernetes.io/ttl=1",
            legacy,
            Some(1),
        ),
        (
            "--annotation-filter=external-dns.alpha.kubernetes.io/ttl",
            legacy,
            Some(1),
        ),
        (
            "--annotation-prefix=external-dns.kubernetes.io/",
            legacy,
            None,
        ),
        (
            "--annotation-prefix=external-dns.alpha.kubernetes.io/",
            &both,
            Some(1),
        ),
        (custom, &both, None),
        (custom, &own, Some(3)),
        (
            &format!("{custom} --enable-legacy-annotation-prefix"),
            &both,
            Some(1),
        ),
    ] {
        let output = world(flags).output(&ingress(annotations)).unwrap();
        assert_eq!(output.endpoints[0].ttl, ttl, "{flags} {annotations}");
    }
}

#[test]
fn flags_filter_objects_and_targets() {
    let mut object = ingress("tier: edge");
    object["metadata"]["labels"] = json!({"env": "prod"});
    for (flags, wanted) in [
        ("--namespace=shop", PUBLISHED),
        ("--namespace=", PUBLISHED),
        ("--namespace=blog", IGNORED),
        ("--label-filter=env in (dev, prod),!old,team!=a", PUBLISHED),
        ("--label-filter=env notin (prod)", IGNORED),
        ("--label-filter=team", IGNORED),
        ("--annotation-filter=tier==edge", PUBLISHED),
        ("--annotation-filter=tier=core", IGNORED),
        ("--ingress-class=private --ingress-class=public", PUBLISHED),
        ("--ingress-class=private", IGNORED),
        ("--managed-record-types=CNAME", IGNORED),
        ("--exclude-record-types=A", IGNORED),
        ("--target-net-filter=192.0.2.0/24", PUBLISHED),
        ("--target-net-filter=0.0.0.0/0", PUBLISHED),
        ("--target-net-filter=::/0", IGNORED),
        ("--exclude-target-net=192.0.2.1/32", IGNORED),
        ("--exclude-target-net=192.0.2.2/31", PUBLISHED),
        ("--default-targets=lb.example.net", PUBLISHED),
        (
            "--default-targets=lb.example.net --force-default-targets",
            "app CNAME lb.example.net",
        ),
        ("--min-ttl=2m", "app A 192.0.2.1 ttl=120"),
        ("--min-ttl=0s", PUBLISHED),
    ] {
        assert_eq!(world(flags).show(&object), wanted, "{flags}");
    }
}

#[test]
fn the_class_annotation_counts_only_without_the_field() {
    let world = world("--ingress-class=old");
    let mut object = ingress("kubernetes.io/ingress.class: old");
    assert_eq!(world.show(&object), IGNORED);
    object["spec"]["ingressClassName"] = json!("");
    assert_eq!(world.show(&object), PUBLISHED);
}

#[test]
fn an_ingress_counts_until_it_is_gone() {
    let mut object = ingress("");
    object["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
    assert_eq!(world("").show(&object), PUBLISHED);
}

#[test]
fn unreadable_metadata_keeps_everything_under_the_objects_name() {
    let world = world("--label-filter=env");
    let mut object = ingress("");
    object["metadata"]["labels"] = json!(["env"]);
    assert_eq!(world.show(&object), "keep everything; InvalidObject");
    let key = world.read(0, &object).unwrap().metadata.key();
    assert_eq!(key, ObjectKey::new("shop", "web"));
    assert!(world.sources.read(0, "Ingress", "v1", "{").is_some());
}

#[test]
fn the_cached_form_holds_only_the_answer() {
    let world = world("");
    let read = |object: &Json| world.read(0, object).unwrap();
    let first = read(&ingress(""));
    let mut touched = ingress("note: unrelated");
    touched["metadata"]["resourceVersion"] = json!("7");
    assert!(first.same_content(&read(&touched)));
    assert!(read(&touched).metadata.annotations.is_empty());
    assert!(!first.same_content(&read(&ingress("@ttl: '5'"))));
    touched["metadata"]["uid"] = json!("recreated");
    assert!(!first.same_content(&read(&touched)));

    let evaluate = || world.sources.evaluate(0, &first, &world);
    assert!(Arc::ptr_eq(&evaluate(), &evaluate()));
    assert!(world.asked.borrow().is_empty());
}
