//! Absence is not an order to delete.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::Manifest;

use crate::world::{World, address};

#[tokio::test]
async fn a_deleted_dns_record_leaves_dns_and_matching_takes_it_back() -> Result<()> {
    let w = World::named("lost-entry").start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let serial = w.serial().await?;

    w.kube.delete(&w.entry("www").await?).await?;
    w.stays_at(serial).await?;

    let matching = json!({"recordAdoption": "Matching"});
    w.edit(&w.site.zone(), matching).await?;
    let entry = w.entry("www").await?;
    w.kube.wait_for(&entry, "Ready=True/Programmed").await?;
    w.edit(&record, address("192.0.2.2")).await?;
    w.answers("www", "A", &["192.0.2.2"]).await
}

#[tokio::test]
async fn a_deleted_zone_unit_leaves_dns_and_comes_back() -> Result<()> {
    let w = World::named("lost-unit").start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let serial = w.serial().await?;
    let unit = w.kube.get(&w.site.zone_unit()).await?;

    w.kube.delete(&unit).await?;
    let uid = unit.text("/metadata/uid");
    let replaced = |live: &Value| live.text("/metadata/uid") != uid;
    w.kube.wait_until(&unit, "a new one", replaced).await?;
    w.stays_at(serial).await?;

    w.edit(&record, address("192.0.2.2")).await?;
    w.answers("www", "A", &["192.0.2.2"]).await
}
