//! Identities, keys and zones, and servers that misbehave.

use std::net::SocketAddr;

use futures::future::try_join_all;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use zonewarden_crds::RecordType::A;
use zonewarden_crds::{Reason, provider};
use zonewarden_providers::rfc2136::Rfc2136;
use zonewarden_providers::{ExternalZone, Provider};
use zonewarden_rig::{Bind, TsigKey};
use zonewarden_rules::cel::{Rule, Scope};
use zonewarden_rules::name::Name;
use zonewarden_rules::schema::Schema;

use crate::fixture::*;

/// A server that sends each request's header back, unsigned, with this response code.
async fn unsigned_server(code: u8) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut request = vec![0; stream.read_u16().await.unwrap().into()];
            stream.read_exact(&mut request).await.unwrap();
            let head = [0, 12, request[0], request[1], request[2] | 0x84, code];
            stream
                .write_all(&[&head[..], &[0; 8]].concat())
                .await
                .unwrap();
        }
    });
    address
}

#[test]
fn the_manifest_names_the_identity_kind() {
    let manifest: provider::Provider = serde_saphyr::from_str(Rfc2136.manifest()).unwrap();
    let resource = &manifest.spec.versions[0]
        .identity
        .as_ref()
        .unwrap()
        .resource;
    let identity = Rfc2136.identity();
    assert_eq!(
        (&resource.group, &resource.kind),
        (&identity.group, &identity.kind)
    );
    assert_eq!(manifest.metadata.name, Some(identity.group));
}

#[test]
fn the_manifest_refuses_what_the_provider_lacks() {
    let manifest: Json = serde_saphyr::from_str(Rfc2136.manifest()).unwrap();
    let version = &manifest["spec"]["versions"][0];
    for (section, payload, fits) in [
        ("zoneClass", "parameters", json!({})),
        ("zone", "adoption", json!({})),
        ("zone", "statusProviderData", json!({})),
        ("recordSet", "options", json!({})),
        ("recordSet", "adoption", json!({"enabled": true})),
        ("recordSet", "statusProviderData", json!({})),
    ] {
        let schema = &version[section]["schemas"][payload]["openAPIV3Schema"];
        let schema = Schema::compile(schema).unwrap();
        assert_eq!(schema.check(&fits), []);
        assert_ne!(schema.check(&json!({"enabled": true, "extra": 1})), []);
    }
    for (section, spec, holds) in [
        ("zone", json!({}), true),
        ("zone", json!({"adoption": {}}), false),
        ("recordSet", json!({}), true),
        ("recordSet", json!({"setIdentifier": "blue"}), false),
    ] {
        let source = version[section]["validationRules"][0]["rule"].as_str();
        let rule = Rule::compile(source.unwrap(), &["self"]).unwrap();
        let mut scope = Scope::new();
        scope.bind("self", &json!({"spec": spec}));
        assert_eq!(rule.holds(&scope), Ok(holds), "{spec}");
    }
}

#[tokio::test]
async fn a_bad_spec_or_secret_says_what_is_wrong() {
    let key = TsigKey::generate("hmac-sha256");
    let good = spec(unsigned_server(5).await, &key);
    assert_eq!(Rfc2136.secret_ref(&good).unwrap().unwrap().name, "tsig");
    for (pointer, value, field) in [
        ("/server", "::1", "spec.server"),
        ("/tsig/keyName", "a..b", "spec.tsig.keyName"),
        ("/tsig/algorithm", "hmac-md5", "hmac-sha256"),
        ("/tsig/secretRef/key", "", "spec.tsig.secretRef"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value.into();
        let error = Rfc2136.secret_ref(&bad).unwrap_err();
        assert_eq!(error.reason, Reason::InvalidSpec);
        assert!(error.message.contains(field), "{error}");
    }
    for (secret, fault) in [
        (
            format!("key \"k\" {{ secret \"{}\"; }};", key.secret),
            "whole `key",
        ),
        (format!("\"{}\"", key.secret), "not base64"),
        ("\n".to_owned(), "empty"),
    ] {
        let error = Rfc2136
            .connect(&good, secret.as_bytes())
            .await
            .err()
            .unwrap();
        assert_eq!(error.reason, Reason::CredentialUnavailable);
        assert!(error.message.contains(fault) && !error.message.contains(&key.secret));
    }
}

#[tokio::test]
async fn every_algorithm_signs() {
    for algorithm in ["hmac-sha256", "hmac-sha384", "hmac-sha512"] {
        let bind = Bind::builder().zone(ZONE, "").algorithm(algorithm);
        let bind = bind.start().await.unwrap();
        let mut records = open(bind.address(), bind.key(), ZONE).await;
        assert!(records.list().await.unwrap().node(&name("")).has_others);
    }
}

#[tokio::test]
async fn a_wrong_key_is_rejected_with_its_cause() {
    let (mut bind, mut records) = serve("").await;
    let right = bind.key().clone();
    for (key, cause) in [
        (TsigKey::generate("hmac-sha256"), "another secret"),
        (
            TsigKey {
                name: "other".into(),
                ..right.clone()
            },
            "no hmac-sha256 key named other",
        ),
        (
            TsigKey {
                algorithm: "hmac-sha512".into(),
                ..right.clone()
            },
            "no hmac-sha512 key",
        ),
    ] {
        let error = connect(bind.address(), &key).await.err().unwrap();
        assert_eq!(error.reason, Reason::CredentialRejected);
        assert!(error.message.contains(cause), "{error}");
    }

    bind.rotate_key().await.unwrap();
    let changes = [create("app", A, &["192.0.2.1"])];
    assert_fails!(records.list().await, Denied, "BADSIG");
    assert_fails!(records.apply(&changes).await, Denied, "BADSIG");

    bind.stop();
    let error = connect(bind.address(), &right).await.err().unwrap();
    assert_eq!(error.reason, Reason::ProviderUnavailable);
    assert_fails!(
        records.apply(&changes).await,
        Unreachable,
        "cannot be reached"
    );
}

#[tokio::test]
async fn only_a_zone_of_exactly_that_name_is_found() {
    let (bind, _) = serve("www A 192.0.2.1\nsub NS ns.example.net.\nalias CNAME @").await;
    let account = connect(bind.address(), bind.key()).await.unwrap();
    assert_eq!(account.id(), bind.address().to_string());
    let zone = ExternalZone {
        id: ZONE.to_owned(),
        domain: name(""),
        name_servers: vec![Bind::NAME_SERVER.to_owned()],
        ..ExternalZone::default()
    };
    assert_eq!(account.find_zones(&name("")).await, Ok(vec![zone]));
    let inside = ["www", "sub", "alias", "absent"].map(name);
    for domain in inside
        .iter()
        .chain(&["com", "example.org"].map(Name::from_dotted))
    {
        assert_eq!(account.find_zones(domain).await, Ok(vec![]), "{domain}");
    }

    let mut records = open(bind.address(), bind.key(), "www.example.com").await;
    let changes = [create("a.www", A, &["192.0.2.1"])];
    assert_fails!(records.list().await, NoZone, "www.example.com");
    assert_fails!(records.apply(&changes).await, NoZone, "www.example.com");
}

#[tokio::test]
async fn an_unsigned_reply_passes_the_check_but_proves_no_write() {
    let key = TsigKey::generate("hmac-sha256");
    let changes = [create("app", A, &["192.0.2.1"])];

    let mut records = open(unsigned_server(0).await, &key, ZONE).await;
    assert_fails!(records.apply(&changes).await, Unavailable, "not signed");
    assert_fails!(records.list().await, Unavailable, "not signed");

    let mut records = open(unsigned_server(5).await, &key, ZONE).await;
    assert_fails!(records.apply(&changes).await, Denied, "REFUSED");

    let account = connect(unsigned_server(9).await, &key).await.unwrap();
    assert_fails!(account.find_zones(&name("")).await, Denied, "NOTAUTH");
}

/// BIND fails an eleventh transfer, and a restart reads every zone at once.
#[tokio::test]
async fn many_zones_of_one_server_can_be_read_at_once() {
    let domains: Vec<String> = (0..300).map(|n| format!("zone-{n}.test")).collect();
    let lines: String = (0..50).map(|n| format!("h{n} 60 A 192.0.2.1\n")).collect();
    let zones = domains.iter();
    let bind = zones.fold(Bind::builder(), |bind, zone| bind.zone(zone, &lines));
    let bind = bind.start().await.unwrap();
    let account = connect(bind.address(), bind.key()).await.unwrap();
    let find = |domain: &String| {
        let (account, domain) = (&account, Name::from_dotted(domain));
        async move { account.find_zones(&domain).await }
    };
    let found = try_join_all(domains.iter().map(find)).await.unwrap();
    let list = async |zones: &Vec<ExternalZone>| account.open(&zones[0]).list().await;
    try_join_all(found.iter().map(list)).await.unwrap();
}
