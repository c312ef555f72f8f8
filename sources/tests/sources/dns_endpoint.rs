//! The crd source.

use serde_json::json;

use crate::fixture::{World, object};

const ALL_TYPES: [&str; 9] = ["A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SRV", "TXT"];

fn show(flags: &str, entries: &[&str]) -> String {
    let entries: Vec<_> = entries
        .iter()
        .map(|it| format!("{{dnsName: app.example.com, {it}}}"))
        .collect();
    let fields = format!("spec: {{endpoints: [{}]}}", entries.join(", "));
    World::new(&format!("--source=crd {flags}")).show(&object("DNSEndpoint", &fields))
}

#[test]
fn targets_are_read_by_type() {
    let flags = ALL_TYPES.map(|kind| format!("--managed-record-types={kind}"));
    let world = World::new(&format!("--source=crd {}", flags.join(" ")));
    for (kind, target, wanted) in [
        ("A", "192.0.2.1", Some("192.0.2.1")),
        ("A", "2001:db8::1", None),
        ("A", "lb.example.net", None),
        ("AAAA", "2001:DB8::1", Some("2001:db8::1")),
        ("CNAME", "LB.example.net.", Some("lb.example.net")),
        ("CNAME", "192.0.2.1", None),
        ("NS", "ns.example.net.", Some("ns.example.net")),
        ("PTR", "a b", None),
        ("MX", "10  mail.example.net.", Some("10 mail.example.net")),
        ("MX", "mail.example.net", None),
        (
            "SRV",
            "10 5 5061 sip.example.net",
            Some("10 5 5061 sip.example.net."),
        ),
        (
            "SRV",
            "10 5 5061 sip.example.net.",
            Some("10 5 5061 sip.example.net."),
        ),
        ("SRV", "10 5 70000 sip.example.net", None),
        ("TXT", "v=spf1 -all", Some("v=spf1 -all")),
        ("TXT", r#""v=spf1" " \"-all\059""#, Some(r#"v=spf1 "-all;"#)),
        ("TXT", r#""a" and "b""#, Some(r#""a" and "b""#)),
        ("TXT", "two\nlines", None),
        ("TXT", "", None),
        (
            "CAA",
            r#"0 issue "ca.example.net""#,
            Some(r#"0 issue "ca.example.net""#),
        ),
        ("CAA", r#"0 is-sue "ca.example.net""#, None),
    ] {
        let mut object = object("DNSEndpoint", "");
        let entry = json!({"dnsName": "App.example.com.", "recordType": kind, "targets": [target]});
        object["spec"]["endpoints"] = json!([entry]);
        let wanted = wanted.map_or("keep app; InvalidTarget".into(), |it| {
            format!("app {kind} {it}")
        });
        assert_eq!(world.show(&object), wanted, "{kind} {target}");
    }
}

#[test]
fn each_entry_stands_for_itself() {
    let good = "recordType: A, targets: [192.0.2.1]";
    let blue = "recordType: A, targets: [192.0.2.2], setIdentifier: blue, recordTTL: 60";
    let alias = "recordType: A, targets: [lb.example.net], \
                 providerSpecific: [{name: alias, value: 'true'}]";
    for (entries, wanted) in [
        (
            &[good, blue][..],
            "app A 192.0.2.1; app A 192.0.2.2 ttl=60 set=blue",
        ),
        (
            &[good, "recordType: A, targets: [192.0.2.2]"],
            "app A 192.0.2.1 192.0.2.2",
        ),
        (
            &[good, "recordType: AAAA"],
            "app A 192.0.2.1; keep app; NoTargets",
        ),
        (
            &[good, "recordType: NAPTR, targets: [x]"],
            "app A 192.0.2.1; keep app; UnsupportedType",
        ),
        (
            &[good, "recordType: TXT, targets: [x]"],
            "app A 192.0.2.1; UnmanagedType",
        ),
        (
            &["recordType: A, targets: [192.0.2.1], recordTTL: -1"],
            "keep app; InvalidTTL",
        ),
        (
            &["recordType: A, targets: 1"],
            "keep everything; InvalidObject",
        ),
        (&[alias], "app CNAME lb.example.net"),
    ] {
        assert_eq!(show("", entries), wanted, "{entries:?}");
    }
}

#[test]
fn default_targets_fill_only_an_empty_entry() {
    let flags = "--default-targets=lb.example.net";
    assert_eq!(show(flags, &["recordType: A"]), "app CNAME lb.example.net");
    assert_eq!(
        show(flags, &["recordType: A, targets: [192.0.2.1]"]),
        "app A 192.0.2.1"
    );
}
