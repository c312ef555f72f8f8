//! Record sets: their spelling, whose they are, and when they count as programmed.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, route53::values};

use super::world::{CHANGE, LIST, World, read_again};
use crate::world::address;

const CONFLICT: &str = "Programmed=False/ProviderConflict";

#[tokio::test]
async fn every_type_is_spelled_as_route_53_wants_and_then_left_alone() -> Result<()> {
    let w = World::start("types").await?;
    let long = format!(r#""{}" "{}""#, "x".repeat(255), "x".repeat(145));
    let srv = json!({"priority": 10, "weight": 5, "port": 5061, "target": "sip.example.net"});
    let cases = [
        (
            "*.any",
            "A",
            json!({"addresses": ["192.0.2.1"]}),
            "192.0.2.1",
        ),
        (
            "six",
            "AAAA",
            json!({"addresses": ["2001:DB8:0::1"]}),
            "2001:db8::1",
        ),
        (
            "www",
            "CNAME",
            json!({"target": "LB.example.net"}),
            "lb.example.net",
        ),
        (
            "quoted",
            "TXT",
            json!({"values": [r#"a "b" \101 <&>"#]}),
            r#""a \"b\" \\101 <&>""#,
        ),
        ("long", "TXT", json!({"values": ["x".repeat(400)]}), &long),
        (
            "no-mail",
            "MX",
            json!({"records": [{"preference": 0, "exchange": "."}]}),
            "0 .",
        ),
        (
            "ca",
            "CAA",
            json!({"records": [{"flags": 0, "tag": "issue", "value": "ca.example; a=b"}]}),
            r#"0 issue "ca.example; a=b""#,
        ),
        (
            "child",
            "NS",
            json!({"nameServers": ["ns.example.net"]}),
            "ns.example.net",
        ),
        (
            "_sip._tcp",
            "SRV",
            json!({"records": [srv]}),
            "10 5 5061 sip.example.net.",
        ),
        (
            "1",
            "PTR",
            json!({"targets": ["host.example.net."]}),
            "host.example.net",
        ),
    ];
    let records = cases.iter().enumerate().map(|(n, (name, kind, body, _))| {
        w.site.record(
            &format!("case-{n}"),
            name,
            kind,
            json!({kind.to_lowercase(): body}),
        )
    });
    let records: Vec<_> = records.collect();
    w.kube.create_all(&records).await?;
    w.all_programmed(&records).await?;
    for (name, kind, _, spelled) in &cases {
        assert_eq!(
            w.sets_at(name)?,
            [w.set(&name.replace('*', r"\052"), kind, &[spelled])]
        );
    }
    w.is_at_rest().await?;

    for record in &records {
        w.kube.remove(record).await?;
    }
    assert_eq!(w.aws.sets(&w.zone)?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn a_foreign_set_is_taken_only_by_an_adoption_that_matches() -> Result<()> {
    let w = World::start("foreign").await?;
    // Split, escaped and ordered as we would not, and added after the zone was listed.
    let foreign = w.set("note", "TXT", &[r#""z""#, r#""a" "\142""#]);
    w.aws.put(&w.zone, &foreign)?;
    let record = w.site.record(
        "note",
        "note",
        "TXT",
        json!({"txt": {"values": ["ab", "z"]}}),
    );
    w.fails(&record, CONFLICT).await?;

    let adoption = json!({"adoption": {"enabled": true}});
    let other_ttl = record.with_spec(adoption.with(json!({"ttl": 60})));
    w.fails(&other_ttl, "Programmed=False/ExternalResourceMismatch")
        .await?;
    let absent = w.site.a("absent", "192.0.2.1").with_spec(adoption.clone());
    w.fails(&absent, "Programmed=False/ExternalResourceNotFound")
        .await?;
    w.publish(&record.with_spec(adoption)).await?;
    assert_eq!(w.sets_at("note")?, [foreign]);

    w.aws.forget_calls();
    w.edit(&record, json!({"txt": {"values": ["new"]}})).await?;
    assert_eq!(w.sets_at("note")?, [w.set("note", "TXT", &[r#""new""#])]);
    assert_eq!(w.aws.count(CHANGE), 1);
    Ok(())
}

#[tokio::test]
async fn an_edit_goes_through_after_a_change_by_hand() -> Result<()> {
    let w = World::start("by-hand").await?;
    let record = w.site.a("app", "192.0.2.1");
    w.publish(&record).await?;
    w.aws.put(&w.zone, &w.set("app", "A", &["203.0.113.9"]))?;
    w.edit(&record, address("192.0.2.2")).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.2"])]);

    w.aws.remove(&w.zone, &w.set("app", "A", &[]))?;
    w.edit(&record, address("192.0.2.3")).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.3"])]);
    Ok(())
}

#[tokio::test]
async fn programmed_waits_for_insync_but_the_next_batch_does_not() -> Result<()> {
    let w = World::start("insync").await?;
    w.aws.set_sync_delay(Duration::MAX);
    let records = [
        w.site.a("first", "192.0.2.1"),
        w.site.a("second", "192.0.2.2"),
    ];
    for (sent, record) in records.iter().enumerate() {
        w.kube.create(record).await?;
        w.calls_reach(CHANGE, sent + 1).await?;
        assert_eq!(w.sets_at(record.name())?.len(), 1);
    }
    // Nor does finding the records in a listing show that they have spread.
    read_again(&w.kube, &w.site).await?;
    w.calls_reach(LIST, 1).await?;
    w.calls_reach("GetChange", w.aws.count("GetChange") + 2)
        .await?;
    for record in &records {
        w.kube
            .wait_for(record, "Programmed=False/ProviderChangePending")
            .await?;
    }

    w.aws.set_sync_delay(Duration::ZERO);
    w.all_programmed(&records).await?;
    assert_eq!(w.aws.count(CHANGE), 2);
    Ok(())
}

#[tokio::test]
async fn only_zones_in_use_are_listed_and_a_change_needs_no_second_listing() -> Result<()> {
    let mut w = World::without_zone("large", json!({})).await?;
    for n in 0..498 {
        w.aws.create_zone(&format!("unused-{n}.test"));
    }
    w.zone = w.aws.create_zone(&w.site.domain);
    // The first two pages end amid the sets of one name and type.
    for n in 0..1000 {
        let routing = json!({"SetIdentifier": format!("set {n}"), "Weight": 1});
        w.aws.put(
            &w.zone,
            &w.set(&format!("pool-{}", n / 100), "A", &["203.0.113.1"])
                .with(routing),
        )?;
    }
    w.publish(&w.adopting(&w.zone)).await?;
    let pages = w.aws.calls_of(LIST);
    assert_eq!(pages.len(), 4);
    assert!(pages.iter().all(|page| page.resource == w.zone));
    assert_eq!(pages[1].input["identifier"], "set 298");

    w.aws.forget_calls();
    let record = w.site.a("app", "192.0.2.1");
    w.publish(&record).await?;
    w.edit(&record, address("192.0.2.2")).await?;
    assert_eq!(values(&w.sets_at("app")?[0]), ["192.0.2.2"]);
    assert_eq!((w.aws.count(CHANGE), w.aws.count(LIST)), (2, 0));

    // A surprise costs a look at that name alone.
    let foreign = w.set(r"\052", "A", &["203.0.113.2"]);
    w.aws.put(&w.zone, &foreign)?;
    w.fails(
        &w.site.record("wildcard", "*", "A", address("192.0.2.3")),
        CONFLICT,
    )
    .await?;
    assert_eq!(w.sets_at("*")?, [foreign]);
    assert!(
        w.aws
            .calls_of(LIST)
            .iter()
            .all(|page| page.input["name"] == w.site.fqdn(r"\052") + ".")
    );
    Ok(())
}
