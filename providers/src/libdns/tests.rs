//! Only PowerDNS is ever called. The other vendors' clients are built, and no more.

use serde_json::json;
use zonewarden_crds::RecordType::{self, *};
use zonewarden_rig::{Dns, PowerDns};
use zonewarden_rules::observed::{Change, Observed, Query, Snapshot};
use zonewarden_rules::record::{Data, Key, Value};

use super::client::{Held, Verb};
use super::vendors::{Quirk, VENDORS};
use super::*;

const DOMAIN: &str = "example.test";
const SECRET: &str = "s3cret-0123456789";

fn vendor(name: &str) -> &'static Vendor {
    Vendor::named(name).unwrap()
}

fn values(kind: RecordType, texts: &[&str]) -> Vec<Value> {
    let parse = |text: &&str| Value::parse(kind, text).unwrap();
    texts.iter().map(parse).collect()
}

/// Both sides have a TTL of 300. One with no values is absent.
fn change(name: &str, kind: RecordType, before: &[&str], after: &[&str]) -> Change {
    let key = Key {
        name: Name::from_dotted(format!("{name}.{DOMAIN}").trim_start_matches("@.")),
        kind,
        set_id: None,
    };
    let data = |texts: &[&str]| {
        (!texts.is_empty()).then(|| Data::new(Some(300), values(kind, texts), None))
    };
    Change {
        before: data(before).map(|data| Observed {
            key: key.clone(),
            data,
            handle: None,
            ids: Box::default(),
        }),
        after: data(after),
        key,
    }
}

fn refusal(name: &str, change: &Change) -> Option<String> {
    match write::check(vendor(name), &Name::from_dotted(DOMAIN), change) {
        Ok(()) => None,
        Err(Error::Refused(message)) => Some(message),
        Err(other) => panic!("{other:?}"),
    }
}

#[test]
fn every_vendor_is_built_from_its_keys_and_is_in_the_manual() {
    let manual = include_str!("../../../docs/manual/reference/libdns.md");
    let rsa = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap();
    for vendor in &VENDORS {
        let row = format!("| `{}` |", vendor.name);
        let row = manual.lines().find(|line| line.starts_with(&row)).unwrap();
        let mut config = json!({});
        for key in vendor.fields.iter().map(|field| field.key()) {
            assert!(row.contains(&format!("`{key}`")), "{key} is not in {row}");
            config[key] = match key {
                "account_id" => json!("1010"),
                "endpoint" => json!("ovh-eu"),
                "not_global_key" => json!(true),
                "private_key" => json!(rsa.serialize_pem()),
                "server_url" => json!("http://127.0.0.1:8081"),
                _ => json!("key:secret"),
            };
        }
        assert_eq!(check(vendor.name, config.to_string().as_bytes()), Ok(()));
    }
}

#[test]
fn a_bad_configuration_says_why_and_shows_no_value() {
    for (vendor, config, fault) in [
        ("civo", "{}", "use one of digitalocean, dnsimple"),
        ("linode", "$", "not valid JSON at line 1"),
        ("linode", r#""$""#, "not a JSON object"),
        ("linode", r#"{"token":"$"}"#, r#"key "token", and needs"#),
        ("linode", r#"{"$":""}"#, "has an unknown key"),
        ("linode", r#"{"api_token":["$"]}"#, "as a string"),
        ("linode", r#"{"api_token":"$\n$"}"#, "as one line"),
        ("godaddy", r#"{"api_token":"$"}"#, "KEY:SECRET"),
        ("transip", r#"{"login":"a","private_key":"$"}"#, "PEM"),
        ("powerdns", r#"{"server_url":"http://a:$@b"}"#, "no user"),
        (
            "dnsimple",
            r#"{"api_access_token":"a","account_id":"$"}"#,
            "number",
        ),
    ] {
        let message = check(vendor, config.replace('$', SECRET).as_bytes()).unwrap_err();
        assert!(message.contains(fault), "{message}");
        assert!(!message.contains(SECRET), "{message}");
    }
}

#[test]
fn an_account_keeps_its_id_under_any_spelling_and_hides_its_credentials() {
    for url in ["HTTP://Pdns.test:80", "http://pdns.test/api/v1/"] {
        let config = json!({"server_url": url, "api_token": SECRET}).to_string();
        let client = Client::new(vendor("powerdns"), config.as_bytes()).unwrap();
        assert_eq!(client.id(), "powerdns/http://pdns.test/localhost");
        let said = client.redact(format!("HTTP 403: {SECRET}\nis bad"));
        assert_eq!(said, "HTTP 403: ***************** is bad");
    }
}

#[test]
fn a_ttl_edit_is_refused_where_a_value_would_keep_the_old_one() {
    let retimed = |after: &[&str]| {
        let mut change = change("app", A, &["192.0.2.1"], after);
        change.after.as_mut().unwrap().ttl = Some(60);
        change
    };
    for vendor in &VENDORS {
        for after in [&["192.0.2.1"][..], &["192.0.2.1", "192.0.2.2"]] {
            let message = refusal(vendor.name, &retimed(after));
            assert_eq!(message.is_some(), vendor.has(Quirk::ByRecord));
            let advises = |text: String| text.contains("not applied") && text.contains("to 300");
            assert!(message.is_none_or(advises));
        }
        assert_eq!(refusal(vendor.name, &retimed(&["192.0.2.2"])), None);
    }
}

#[test]
fn what_a_vendor_would_get_wrong_is_refused() {
    for (name, change) in [
        ("ovh", change("@", A, &[], &["192.0.2.1"])),
        ("gandi", change("app", Txt, &[], &[r"a\b"])),
        ("linode", change("app", Caa, &[], &[r#"128 issue ";""#])),
    ] {
        assert!(refusal(name, &change).is_some(), "{name}");
        assert_eq!(refusal("powerdns", &change), None);
    }
}

#[test]
fn text_is_quoted_only_where_the_crate_leaves_that_to_us() {
    let Change { key, after, .. } = change("app", Txt, &[], &[r#""a" \b"#]);
    let wanted = after.unwrap().values().to_vec();
    for (name, sent) in [("ovh", r#""\"a\" \\b""#), ("hetzner", r#""a" \b"#)] {
        let records = record::encode(vendor(name), &key, &wanted).unwrap();
        assert_eq!(records[0].to_string(), sent);
        let read = record::decode(vendor(name), &key.name, records);
        assert_eq!(read, Held::Values(wanted.clone()));
    }
}

#[test]
fn additions_come_before_removals_wherever_dns_allows() {
    let changes = [
        change("marker", Txt, &["old"], &[]),
        change("swapped", A, &["192.0.2.1"], &[]),
        change("dual", A, &["192.0.2.1"], &[]),
        change("dual", Aaaa, &[], &["2001:db8::1"]),
        change("swapped", Cname, &[], &["example.net"]),
    ];
    let expected = [3, 1, 4, 0, 2].map(|index| &changes[index]);
    assert_eq!(write::order(&changes), expected);

    let [old, kept, new] = ["192.0.2.1", "192.0.2.2", "192.0.2.3"];
    let (from, to) = (values(A, &[old, kept]), values(A, &[kept, new]));
    assert_eq!(
        write::steps(vendor("linode"), A, &from, &to),
        [
            (Verb::Add, values(A, &[new])),
            (Verb::Remove, values(A, &[old]))
        ]
    );
    let whole = write::steps(vendor("gandi"), A, &from, &to);
    assert_eq!(whole, [(Verb::Set, to)]);
}

#[tokio::test]
async fn a_call_that_powerdns_refuses_or_that_is_stale_leaves_the_zone_as_it_was() {
    let pdns = PowerDns::start(DOMAIN).await.unwrap();
    let config = pdns.libdns_config().to_string();
    let client = Client::new(vendor("powerdns"), config.as_bytes()).unwrap();
    let mut zone = Zone::new(client, Name::from_dotted(DOMAIN));
    pdns.set("app", "A", &["192.0.2.1"]).await.unwrap();
    // A type that the crate cannot see, and that leaves no room for a CNAME.
    pdns.set("app", "HINFO", &[r#""a" "b""#]).await.unwrap();
    let before = pdns.dump().await.unwrap();

    let swap = [
        change("app", A, &["192.0.2.1"], &[]),
        change("marker", Txt, &[], &["new"]),
        change("app", Cname, &[], &["example.net"]),
    ];
    let error = zone.apply(&swap).await.unwrap_err();
    assert!(matches!(error, Error::Refused(_)), "{error:?}");
    assert_eq!(pdns.dump().await.unwrap(), before);

    let stale = [
        change("marker", Txt, &[], &["new"]),
        change("app", A, &[], &["192.0.2.2"]),
    ];
    let error = zone.apply(&stale).await.unwrap_err();
    assert!(matches!(error, Error::Stale(_)), "{error:?}");
    assert_eq!(pdns.dump().await.unwrap(), before);

    drop(pdns);
    let error = zone.list().await.unwrap_err();
    assert!(matches!(error, Error::Unavailable(_)), "{error:?}");
}

/// PowerDNS stands in for the vendors that have these quirks.
#[tokio::test]
async fn a_set_is_edited_by_record_and_a_zone_is_proved_by_its_apex() {
    let quirky = Box::leak(Box::new(Vendor {
        quirks: &[Quirk::ByRecord, Quirk::HidesMissingZone],
        ..*vendor("powerdns")
    }));
    let pdns = PowerDns::start(DOMAIN).await.unwrap();
    let client = Client::new(quirky, pdns.libdns_config().to_string().as_bytes()).unwrap();
    let mut zone = Zone::new(client, Name::from_dotted(DOMAIN));
    let (old, new) = (["192.0.2.1", "192.0.2.2"], ["192.0.2.2", "192.0.2.3"]);
    zone.apply(&[change("app", A, &[], &old)]).await.unwrap();
    zone.apply(&[change("app", A, &old, &new)]).await.unwrap();
    let (dns, name) = (Dns::new(pdns.address()), format!("app.{DOMAIN}"));
    dns.expect(&name, "A", &new).await.unwrap();

    pdns.set("@", "NS", &[]).await.unwrap();
    let absent = [Query {
        name: Name::from_dotted(&name),
        kinds: vec![Txt, Ptr],
    }];
    let error = zone.read(&absent).await.unwrap_err();
    assert!(matches!(error, Error::NoZone(_)), "{error:?}");
    pdns.set("@", "A", &old).await.unwrap();
    assert_eq!(zone.read(&absent).await, Ok(Some(Snapshot::default())));
}
