//! The life of a RecordSet.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, eventually};

use crate::world::{World, address};

/// A record's body, and what DNS then answers.
type Stage<'a> = (Value, &'a [&'a str]);

fn ready_reason(entry: &Value) -> Option<&str> {
    entry.condition("Ready").map(|ready| ready.text("/reason"))
}

async fn is_created_edited_and_deleted(
    record_type: &str,
    name: &str,
    created: Stage<'_>,
    edited: Stage<'_>,
) -> Result<()> {
    let namespace = format!("type-{}", record_type.to_lowercase());
    let w = World::named(&namespace).start().await?;
    let untouched = w.bind.dump(&w.site.domain).await?;
    let mut ledger = w.kube.watch(&w.site.ledger()).await?;
    let record = w.site.record("record", name, record_type, created.0);

    w.kubectl.apply(&[&record]).await?;
    let live = w.kube.programmed(&record).await?;
    assert_eq!(live["status"]["observedGeneration"], 1);
    w.answers(name, record_type, created.1).await?;
    let history = ledger.until(|entry| ready_reason(entry) == Some("Programmed"));
    let history = history.await?;
    let mut reasons: Vec<_> = history.iter().filter_map(ready_reason).collect();
    reasons.dedup();
    assert_eq!(reasons, ["Accepted", "Programmed"]);

    let record = record.with_spec(edited.0).with_spec(json!({"ttl": 60}));
    w.kubectl.apply(&[&record]).await?;
    w.kube.programmed(&record).await?;
    w.answers(name, record_type, edited.1).await?;
    let rrset = w.dns.rrset(&w.site.fqdn(name), record_type).await?;
    assert_eq!(rrset.map(|rrset| rrset.ttl), Some(60));

    w.kube.remove(&record).await?;
    assert_eq!(w.bind.dump(&w.site.domain).await?, untouched);
    w.ledger_empties().await?;
    w.answers(name, record_type, &[]).await
}

#[tokio::test]
async fn a_is_created_edited_and_deleted() -> Result<()> {
    let stage = |values: &'static [&str]| (json!({"a": {"addresses": values}}), values);
    let created = stage(&["192.0.2.1", "192.0.2.2"]);
    is_created_edited_and_deleted("A", "@", created, stage(&["192.0.2.2", "192.0.2.3"])).await
}

#[tokio::test]
async fn aaaa_is_created_edited_and_deleted() -> Result<()> {
    let body = |value: &str| json!({"aaaa": {"addresses": [value]}});
    let created: Stage = (body("2001:DB8:0:0:0:0:0:1"), &["2001:db8::1"]);
    let edited: Stage = (body("::ffff:192.0.2.1"), &["::ffff:192.0.2.1"]);
    is_created_edited_and_deleted("AAAA", "*.apps", created, edited).await
}

#[tokio::test]
async fn txt_is_created_edited_and_deleted() -> Result<()> {
    let created = ["v=DMARC1; p=none", r#"a "quoted" \ value"#];
    let longer_than_one_string = "k".repeat(700);
    let edited = [longer_than_one_string.as_str()];
    let body = |values: &[&str]| json!({"txt": {"values": values}});
    let (created, edited): (Stage, Stage) = ((body(&created), &created), (body(&edited), &edited));
    is_created_edited_and_deleted("TXT", "_dmarc", created, edited).await
}

#[tokio::test]
async fn cname_is_created_edited_and_deleted() -> Result<()> {
    let body = |target: &str| json!({"cname": {"target": target}});
    let created: Stage = (body("a.example.net"), &["a.example.net."]);
    let edited: Stage = (body("b.example.net"), &["b.example.net."]);
    is_created_edited_and_deleted("CNAME", "www", created, edited).await
}

#[tokio::test]
async fn mx_is_created_edited_and_deleted() -> Result<()> {
    let body = |preference: u16, exchange: &str| json!({"mx": {"records": [{"preference": preference, "exchange": exchange}]}});
    let created: Stage = (body(10, "mail.example.net"), &["10 mail.example.net."]);
    is_created_edited_and_deleted("MX", "@", created, (body(0, "."), &["0 ."])).await
}

#[tokio::test]
async fn caa_is_created_edited_and_deleted() -> Result<()> {
    let body = |flags: u8, tag: &str, value: &str| json!({"caa": {"records": [{"flags": flags, "tag": tag, "value": value}]}});
    let created: Stage = (body(0, "issue", "ca.example"), &[r#"0 issue "ca.example""#]);
    let edited: Stage = (body(128, "issuewild", ";"), &[r#"128 issuewild ";""#]);
    is_created_edited_and_deleted("CAA", "@", created, edited).await
}

#[tokio::test]
async fn ns_is_created_edited_and_deleted() -> Result<()> {
    let body = |servers: &[&str]| json!({"ns": {"nameServers": servers}});
    let created: Stage = (body(&["ns1.example.net"]), &["ns1.example.net."]);
    let edited: Stage = (
        body(&["ns2.example.net", "ns3.example.net"]),
        &["ns2.example.net.", "ns3.example.net."],
    );
    is_created_edited_and_deleted("NS", "child", created, edited).await
}

#[tokio::test]
async fn srv_is_created_edited_and_deleted() -> Result<()> {
    let body = |port: u16| {
        let record = json!({"priority": 10, "weight": 5, "port": port, "target": "sip.example"});
        json!({"srv": {"records": [record]}})
    };
    let created: Stage = (body(5060), &["10 5 5060 sip.example."]);
    let edited: Stage = (body(5061), &["10 5 5061 sip.example."]);
    is_created_edited_and_deleted("SRV", "_sip._tcp", created, edited).await
}

#[tokio::test]
async fn ptr_is_created_edited_and_deleted() -> Result<()> {
    let body = |target: &str| json!({"ptr": {"targets": [target]}});
    let created: Stage = (body("a.example.net"), &["a.example.net."]);
    let edited: Stage = (body("b.example.net"), &["b.example.net."]);
    is_created_edited_and_deleted("PTR", "1", created, edited).await
}

#[tokio::test]
async fn one_refused_record_fails_alone_among_a_hundred() -> Result<()> {
    let w = World::named("one-refused")
        .bind(|bind| bind.refuse("host-50.one-refused.test"))
        .start()
        .await?;
    let names: Vec<_> = (0..100).map(|n| format!("host-{n}")).collect();
    let records: Vec<_> = names.iter().map(|n| w.site.a(n, "192.0.2.1")).collect();

    w.kube.create_all(&records).await?;

    eventually("99 to be programmed and one to fail", async || {
        let entries = w.kube.list(&w.site.ledger()).await?;
        let count = |reason| {
            let reasons = entries.iter().filter_map(ready_reason);
            reasons.filter(|found| *found == reason).count()
        };
        let counts = (count("Programmed"), count("Failed"));
        ensure!(counts == (99, 1), "programmed and failed: {counts:?}");
        Ok(())
    })
    .await?;
    assert_eq!(ready_reason(&w.entry("host-50").await?), Some("Failed"));
    for (name, record) in names.iter().zip(&records) {
        if name == "host-50" {
            let denied = "Programmed=False/ProviderAccessDenied";
            w.kube.wait_for(record, denied).await?;
            w.answers(name, "A", &[]).await?;
        } else {
            w.kube.programmed(record).await?;
            w.answers(name, "A", &["192.0.2.1"]).await?;
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_retained_record_stays_and_is_then_foreign() -> Result<()> {
    let w = World::named("retain").start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record.with_spec(json!({"deletionPolicy": "Retain"})))
        .await?;

    w.kube.remove(&record).await?;
    w.ledger_empties().await?;
    w.answers("www", "A", &["192.0.2.1"]).await?;

    let returned = record.with_spec(address("192.0.2.2"));
    w.kube.create(&returned).await?;
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&returned, conflict).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn names_are_taken_as_people_type_them() -> Result<()> {
    let setup = World::named("typed-names").domain("xn--bcher-kva.test");
    let w = setup.without_zone().await?;
    let zone = w.site.zone();
    w.publish(&zone.with_spec(json!({"domainName": "Bücher.TEST."})))
        .await?;
    let target = json!({"cname": {"target": "Café.Example.NET."}});

    w.publish(&w.site.record("upper", "WWW", "A", address("192.0.2.1")))
        .await?;
    w.publish(&w.site.record("unicode", "München", "CNAME", target))
        .await?;

    let plain = w.site.a("www", "192.0.2.2");
    w.kube.create(&plain).await?;
    let conflict = "Accepted=False/RecordSetConflict";
    w.kube.wait_for(&plain, conflict).await?;
    let dump = w.bind.dump(&w.site.domain).await?;
    let cname = dump.iter().find(|line| line.record_type == "CNAME");
    assert_eq!(
        cname.map(|line| (line.name.as_str(), line.data.as_str())),
        Some((
            "xn--mnchen-3ya.xn--bcher-kva.test",
            "xn--caf-dma.example.net."
        ))
    );
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_record_applied_during_an_outage_arrives_with_no_edit() -> Result<()> {
    let mut w = World::named("outage").start().await?;
    let record = w.site.a("www", "192.0.2.1");

    w.bind.stop();
    w.kube.create(&record).await?;
    let unavailable = "Programmed=False/ProviderUnavailable";
    w.kube.wait_for(&record, unavailable).await?;

    w.bind.restart().await?;
    w.kube.programmed(&record).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
