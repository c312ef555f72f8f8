//! Which namespace may have which names.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, eventually, namespace};

use crate::world::{World, address, assert_mentions, moved_to, renamed};

const PATTERN: &str = r"shop|[a-z0-9-]+\.shop";
const NOT_ALLOWED: &str = "Accepted=False/NotAllowedByZone";

fn grant(team: &str) -> Value {
    json!({"allowedRecordSets": [{
        "namespaces": {"selector": {"matchLabels": {"team": team}}},
        "records": [{"name": {"pattern": PATTERN}, "types": ["A"]}],
    }]})
}

/// Grants team `shop` its names, and publishes `api.shop` from its namespace.
async fn open_shop(w: &World) -> Result<Value> {
    w.publish(&w.site.zone().with_spec(grant("shop"))).await?;
    let record = moved_to(&w.tenant("shop").await?, &w.site.a("api.shop", "192.0.2.1"));
    w.publish(&record).await?;
    Ok(record)
}

/// RecordSets just outside the grant, each with what about it is not granted.
async fn trespassers(w: &World, shop: &str) -> Result<[(&'static str, Value); 4]> {
    let blog = w.tenant("blog").await?;
    let txt = json!({"txt": {"values": ["hello"]}});
    Ok([
        ("namespace", moved_to(&blog, &w.site.a("shop", "192.0.2.2"))),
        // These two hold a match for the pattern, but are not one from end to end.
        ("name", moved_to(shop, &w.site.a("workshop", "192.0.2.2"))),
        ("name", moved_to(shop, &w.site.a("shop.bank", "192.0.2.2"))),
        (
            "type",
            moved_to(shop, &w.site.record("txt", "shop", "TXT", txt)),
        ),
    ])
}

async fn is_not_in_dns(w: &World, record: &Value) -> Result<()> {
    w.answers(record.text("/spec/name"), record.text("/spec/type"), &[])
        .await
}

#[tokio::test]
async fn a_namespace_name_or_type_outside_the_grant_is_refused() -> Result<()> {
    let w = World::named("refusals").without_zone().await?;
    let granted = open_shop(&w).await?;

    for (what, record) in trespassers(&w, granted.namespace()).await? {
        let denial = w.kubectl.refusal(&record).await?;
        assert_mentions(&denial, &["not granted"]);
        let mut words = denial.split(|c: char| !c.is_ascii_alphabetic());
        assert!(words.any(|word| word == what), "no {what:?} in: {denial}");
        for private in ["[a-z0-9-]", "matchLabels", "team="] {
            assert!(!denial.contains(private), "the grant shows in: {denial}");
        }
        is_not_in_dns(&w, &record).await?;
    }

    w.answers("api.shop", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn without_the_webhook_the_same_records_never_reach_dns() -> Result<()> {
    let w = World::named("unguarded").private().without_zone().await?;
    let granted = open_shop(&w).await?;
    let serial = w.serial().await?;
    w.zonewarden().await.unregister_webhook(&w.kube).await?;

    for (_, record) in trespassers(&w, granted.namespace()).await? {
        w.kubectl.apply(&[&record]).await?;
        w.kube.wait_for(&record, NOT_ALLOWED).await?;
        is_not_in_dns(&w, &record).await?;
    }
    let invalid = w.site.a("invalid", "192.0.2.300");
    w.kubectl.apply(&[&invalid]).await?;
    let invalid_spec = "Accepted=False/InvalidSpec";
    w.kube.wait_for(&invalid, invalid_spec).await?;

    assert_eq!(w.kube.list(&w.site.ledger()).await?.len(), 1);
    w.stays_at(serial).await?;
    w.answers("api.shop", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_withdrawn_grant_freezes_the_record_until_its_claim_goes() -> Result<()> {
    let w = World::named("withdrawn").without_zone().await?;
    let record = open_shop(&w).await?;
    let serial = w.serial().await?;

    w.edit(&w.site.zone(), grant("blog")).await?;
    w.kube.wait_for(&record, NOT_ALLOWED).await?;
    let edited = record.with_spec(address("192.0.2.2"));
    assert_mentions(&w.kubectl.refusal(&edited).await?, &["not granted"]);
    w.stays_at(serial).await?;
    w.answers("api.shop", "A", &["192.0.2.1"]).await?;

    w.kube.remove(&record).await?;
    w.answers("api.shop", "A", &[]).await
}

#[tokio::test]
async fn a_frozen_record_can_still_be_retained() -> Result<()> {
    let w = World::named("frozen-retain").without_zone().await?;
    let record = open_shop(&w).await?;
    w.edit(&w.site.zone(), grant("blog")).await?;
    w.kube.wait_for(&record, NOT_ALLOWED).await?;

    let retain = json!({"deletionPolicy": "Retain"});
    w.kube.patch_spec(&record, retain).await?;
    w.kube.remove(&record).await?;

    w.ledger_empties().await?;
    w.answers("api.shop", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_frozen_record_yields_to_a_claim_that_is_allowed() -> Result<()> {
    let w = World::named("yields").without_zone().await?;
    let frozen = open_shop(&w).await?;
    let relabel = json!({"metadata": {"labels": {"team": "former"}}});
    let shop = namespace(frozen.namespace());
    w.kube.patch(&shop, relabel).await?;
    w.kube.wait_for(&frozen, NOT_ALLOWED).await?;

    w.publish(&w.site.a("api.shop", "192.0.2.2")).await?;
    w.answers("api.shop", "A", &["192.0.2.2"]).await?;

    w.kube.remove(&frozen).await?;
    w.answers("api.shop", "A", &["192.0.2.2"]).await
}

#[tokio::test]
async fn another_namespace_takes_an_existing_zone_only_under_allowed_domains() -> Result<()> {
    let w = World::named("lent-class").without_zone().await?;
    let (class, shop) = (w.site.class(), w.tenant("shop").await?);
    let class_ref = json!({"zoneClassRef": {"namespace": w.site.namespace}});
    let zone = moved_to(&shop, &w.site.zone()).with_spec(class_ref);
    assert_mentions(&w.kubectl.refusal(&zone).await?, &["spec.zoneClassRef"]);

    let everyone = json!({"allowedZones": {"namespaces": {"from": "All"}}});
    w.kube.patch_spec(&class, everyone).await?;
    eventually("the Zone to be admitted", async || {
        w.kube.create(&zone).await
    })
    .await?;
    let denied = "Accepted=False/DeniedByPolicy";
    w.kube.wait_for(&zone, denied).await?;

    let domains = json!({"allowedZones": {"domains": [w.site.domain]}});
    w.kube.patch_spec(&class, domains).await?;
    w.kube.programmed(&zone).await?;
    let elsewhere = renamed("elsewhere", &zone)
        .with_spec(json!({"domainName": format!("not{}", w.site.domain)}));
    assert_mentions(&w.kubectl.refusal(&elsewhere).await?, &["spec.domainName"]);
    let record = moved_to(&shop, &w.site.a("www", "192.0.2.1"));
    w.publish(&record.with_spec(json!({"zoneRef": {"namespace": null}})))
        .await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
