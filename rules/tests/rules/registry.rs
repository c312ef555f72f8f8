//! ExternalDNS's formats, against what it was seen to write.

use serde_json::json;
use zonewarden_rules::ledger::{Entry, Leeway, Legacy, Order, Report, owner_label};
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Data;
use zonewarden_rules::registry::{Cipher, Kind, Marker, Naming};

use crate::fixtures::*;

const PLAIN: &str =
    "heritage=external-dns,external-dns/owner=default,external-dns/resource=ingress/t/web";
const KEY: &str = "0123456789abcdef0123456789abcdef";

#[test]
fn markers_are_named_as_externaldns_names_them() {
    let long = format!("{}.ex.com", "x".repeat(62));
    let table = format!(
        "
        A | www.ex.com | - | - | - | a-www.ex.com | www.ex.com
        CNAME | www.ex.com | TXT. | - | - | txt.cname-www.ex.com | txt.www.ex.com
        AAAA | www.ex.com | - | -own | - | aaaa-www-own.ex.com | www-own.ex.com
        A | www.ex.com | %{{record_type}}_ | - | - | a_www.ex.com | _www.ex.com
        CNAME | www.ex.com | - | -.%{{record_type}} | - | www-.cname.ex.com | -
        A | *.ex.com | - | - | - | a-*.ex.com | *.ex.com
        A | *.ex.com | - | - | any | a-any.ex.com | any.ex.com
        A | any.ex.com | - | - | any | - | -
        A | ex.com | - | - | - | a-ex.com | ex.com
        A | ex.com | o-%{{record_type}}. | - | - | o-a.ex.com | o-.ex.com
        SRV | _s._tcp.ex.com | - | - | - | srv-_s._tcp.ex.com | _s._tcp.ex.com
        A | a-x.ex.com | - | - | - | a-a-x.ex.com | -
        A | {long} | - | - | - | - | {long}"
    );
    for row @ [kind, name, prefix, suffix, wildcard, typed, untyped] in rows(&table) {
        let (naming, name) = (
            Naming::new(prefix, suffix, wildcard).unwrap(),
            Name::from_dotted(name),
        );
        let found = [
            naming.typed(&name, kind.parse().unwrap()),
            naming.untyped(&name),
        ];
        assert_eq!(
            found.map(|name| name.unwrap_or_default().as_str().to_owned()),
            [typed, untyped],
            "{row:?}"
        );
    }
    for [prefix, suffix] in [["a", "b"], ["a..", ""], ["a b", ""]] {
        assert!(Naming::new(prefix, suffix, "").is_err(), "{prefix}");
    }
}

#[test]
fn a_marker_is_written_exactly_and_keeps_other_labels() {
    let signed = |marker: Marker| {
        marker
            .signed("default", Some("ingress/t/web".into()))
            .write(None)
            .unwrap()
    };
    assert_eq!(signed(Marker::default()), PLAIN);
    let other = b"\"external-dns/team=x,heritage=external-dns,junk,external-dns/owner=old\"";
    assert_eq!(
        signed(Marker::read(other, None).unwrap()),
        format!("{PLAIN},external-dns/team=x")
    );
    let hostile = Marker::default().signed("a", Some("role//x,external-dns/owner=b".into()));
    assert_eq!(
        hostile.write(None).unwrap(),
        "heritage=external-dns,external-dns/owner=a"
    );
    for text in [
        "v=spf1 -all",
        "heritage=other,external-dns/owner=default",
        "external-dns/owner=default",
    ] {
        assert_eq!(Marker::read(text.as_bytes(), None), None);
    }
}

#[test]
fn an_encrypted_marker_opens_with_its_key_alone() {
    let theirs = "LkYmLysXiiy3miVAzs9O8VMg188WAc0xT3vq6qadbKcbnMHkNvEuDIRWghbAFxliGqPH6YCnqhv4ozbPZ9hl7rFU6bfjCI\
        PSRcsnC1JUJZAkY78kOjd3kofd+SCOLR4QMplBbxlz9yaT4nmkSZIO8I9rOnHp";
    let marker = Marker::read(PLAIN.as_bytes(), None).unwrap();
    for key in [KEY, "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="] {
        let cipher = Cipher::new(key, true).unwrap();
        let ours = marker.write(Some(&cipher)).unwrap();
        assert!(!ours.contains("heritage"));
        for text in [theirs, &ours, PLAIN] {
            assert_eq!(
                Marker::read(text.as_bytes(), Some(&cipher)).as_ref(),
                Some(&marker)
            );
        }
    }
    let wrong = Cipher::new(&KEY.replace('0', "1"), true);
    assert_eq!(Marker::read(theirs.as_bytes(), wrong.as_ref()), None);
    assert_eq!(
        marker.write(Cipher::new(KEY, false).as_ref()).unwrap(),
        PLAIN
    );
    assert!(Cipher::new("short", true).is_none());
}

#[test]
fn entries_can_have_externaldns_names() {
    for [claim, name] in rows(
        "
        a/x A sub | sub-example-com-afc10cee
        a/x CNAME/eu * | example-com-24352ff6
        a/x AAAA up | up-example-com-ba641805",
    ) {
        assert_eq!(order(claim).legacy_name(), name);
    }
    assert_eq!(owner_label("prod-1.eu"), "prod-1.eu");
    assert_eq!(owner_label("/hostedzone/Z1").len(), 32);
}

fn legacy(owner: &str, reason: &str, endpoint: &str) -> Option<Legacy> {
    let base = yaml(
        "dnsName: WWW.example.com., recordType: A, targets: [192.0.2.1], labels: {resource: ingress/a/x}",
    );
    let ready = yaml(&format!(
        "type: Ready, status: 'True', reason: {reason}, message: '', lastTransitionTime: '{NOW}'"
    ));
    let object = json!({
        "metadata": {"name": "www", "labels": {"externaldns.k8s.io/owner": owner}},
        "spec": {"endpoint": merge(base, yaml(endpoint))},
        "status": {"conditions": [ready]},
    });
    Legacy::read(typed(object), "us")
}

#[test]
fn only_a_programmed_dnsrecord_is_a_proof_and_only_ours_is_held() {
    let mut claim = order("a/x A");
    claim.holder.kind = "ingress".into();
    for row @ [owner, reason, claimed, expected] in rows(
        "
        us | Programmed | yes | proof
        us | Programmed | no | held proof
        us | Failed | yes | nothing
        us | Failed | no | -
        former | Programmed | yes | proof
        former | Programmed | no | -",
    ) {
        let next = legacy(owner, reason, "")
            .unwrap()
            .successor(&claim.slot, (claimed == "yes").then_some(&claim));
        let found = next.map_or(String::new(), |order| {
            let proof = order.inherited.as_deref() == Some(&claim.data.targets_digest());
            format!(
                "{}{}",
                if order.held { "held " } else { "" },
                if proof { "proof" } else { "nothing" }
            )
        });
        assert_eq!(found, expected, "{row:?}");
    }
    let contested = legacy(
        "us",
        "Programmed",
        "targets: [192.0.2.2], labels: {resource: ingress/b/y}",
    );
    let seated = contested
        .unwrap()
        .successor(&claim.slot, Some(&claim))
        .unwrap();
    assert_eq!(
        (seated.held, seated.holder.to_string()),
        (true, "ingress/b/y".into())
    );
    assert!(legacy("us", "Programmed", "recordType: NAPTR").is_none());
}

#[test]
fn externaldns_finds_an_alias_in_its_own_terms() {
    let properties = "providerSpecific: [{name: alias, value: 'true'}, {name: aws/evaluate-target-health, value: 'true'}]";
    let theirs = legacy(
        "us",
        "Programmed",
        &format!("targets: [lb.example], {properties}"),
    )
    .unwrap();
    let options =
        yaml("alias: {dnsName: lb.example, hostedZoneID: Z1, evaluateTargetHealth: true}");
    let ours = Order {
        registry: Some(Kind::Crd),
        leeway: Leeway::Ttl,
        data: Data::new(None, Vec::new(), Some(options)),
        ..order("a/x A")
    };
    for order in [theirs.successor(&ours.slot, None).unwrap(), ours] {
        let spec = order.spec("us", "route53.dns.appthrust.io");
        assert_eq!(spec.endpoint.targets, ["lb.example"]);
        assert_eq!(
            json!(spec.endpoint.provider_specific),
            yaml(properties)["providerSpecific"]
        );
        let stored = json!({"metadata": {"labels": order.labels("us")}, "spec": spec});
        let entry = Entry::read(typed(stored.clone()), "us").unwrap();
        assert_eq!((&entry.order, &*entry.report), (&order, &Report::default()));
        assert!(Legacy::read(typed(stored), "us").is_none());
    }
}

#[test]
fn no_claim_may_pose_as_a_marker() {
    let (wish, findings) = judge(
        &provider(&[""]),
        &format!("type: TXT, txt: {{values: ['{PLAIN}']}}"),
    );
    assert_eq!(
        (wish, faults(&findings)),
        (None, "InvalidSpec spec.txt.values[0]".into())
    );
}
