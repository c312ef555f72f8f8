//! Records that were in the zone first.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::Manifest;

use crate::world::{World, address};

const FOREIGN: &str = "www 300 A 192.0.2.1";

fn adopting(record: Value) -> Value {
    record.with_spec(json!({"adoption": {"enabled": true}}))
}

#[tokio::test]
async fn adopting_an_absent_record_creates_nothing() -> Result<()> {
    let w = World::named("adopt-absent").start().await?;
    let record = adopting(w.site.a("www", "192.0.2.1"));

    w.kube.create(&record).await?;

    let not_found = "Programmed=False/ExternalResourceNotFound";
    w.kube.wait_for(&record, not_found).await?;
    w.answers("www", "A", &[]).await
}

#[tokio::test]
async fn adopting_a_different_record_leaves_it_alone() -> Result<()> {
    let setup = World::named("adopt-different").foreign(FOREIGN);
    let w = setup.start().await?;
    let serial = w.serial().await?;

    for difference in [address("192.0.2.2"), json!({"ttl": 60})] {
        let record = adopting(w.site.a("www", "192.0.2.1")).with_spec(difference);
        w.kube.create(&record).await?;
        let mismatch = "Programmed=False/ExternalResourceMismatch";
        w.kube.wait_for(&record, mismatch).await?;
        w.kube.remove(&record).await?;
    }

    assert_eq!(w.serial().await?, serial);
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn adopting_an_equal_record_writes_nothing_and_then_owns_it() -> Result<()> {
    let w = World::named("adopt-equal").foreign(FOREIGN).start().await?;
    let serial = w.serial().await?;
    let record = adopting(w.site.a("www", "192.0.2.1"));

    w.publish(&record).await?;
    assert_eq!(w.serial().await?, serial);
    assert_eq!(w.bind.changes_logged(), 0);

    w.edit(&record, address("192.0.2.2")).await?;
    w.answers("www", "A", &["192.0.2.2"]).await?;
    w.kube.remove(&record).await?;
    w.answers("www", "A", &[]).await
}

#[tokio::test]
async fn a_foreign_record_conflicts_and_outlives_the_record_set() -> Result<()> {
    let w = World::named("conflict").foreign(FOREIGN).start().await?;
    let serial = w.serial().await?;
    let cname = json!({"cname": {"target": "other.example.net"}});
    let claims = [
        w.site.a("www", "192.0.2.1"),
        w.site.a("www", "192.0.2.2"),
        w.site.record("www", "www", "CNAME", cname),
    ];

    for record in claims {
        w.kube.create(&record).await?;
        let conflict = "Programmed=False/ProviderConflict";
        w.kube.wait_for(&record, conflict).await?;
        w.kube.remove(&record).await?;
    }

    w.ledger_empties().await?;
    assert_eq!(w.serial().await?, serial);
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_record_added_by_hand_since_the_last_read_is_foreign_too() -> Result<()> {
    let w = World::named("late-foreign").start().await?;
    w.publish(&w.site.a("first", "192.0.2.9")).await?;
    w.edit_by_hand("add www.ZONE 300 A 192.0.2.1").await?;
    let record = w.site.a("www", "192.0.2.1");

    w.kube.create(&record).await?;

    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&record, conflict).await?;
    w.kube.remove(&record).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_zone_set_to_matching_adopts_only_equal_records() -> Result<()> {
    let setup = World::named("matching").foreign("same 300 A 192.0.2.1\nother 300 A 192.0.2.1");
    let w = setup.without_zone().await?;
    let matching = json!({"recordAdoption": "Matching"});
    w.publish(&w.site.zone().with_spec(matching)).await?;
    let serial = w.serial().await?;
    let (same, other) = (
        w.site.a("same", "192.0.2.1"),
        w.site.a("other", "192.0.2.2"),
    );

    w.publish(&same).await?;
    w.kube.create(&other).await?;
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&other, conflict).await?;
    assert_eq!(w.serial().await?, serial);

    w.publish(&w.site.a("new", "192.0.2.3")).await?;
    w.edit(&same, address("192.0.2.4")).await?;
    w.answers("new", "A", &["192.0.2.3"]).await?;
    w.answers("same", "A", &["192.0.2.4"]).await?;
    w.answers("other", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn an_equal_record_stays_foreign_though_our_create_met_an_outage() -> Result<()> {
    let mut w = World::named("foreign-outage").start().await?;
    w.edit_by_hand("add www.ZONE 300 A 192.0.2.1").await?;
    w.bind.stop();
    let record = w.site.a("www", "192.0.2.1");
    w.kube.create(&record).await?;
    let outage = "Programmed=False/ProviderUnavailable";
    w.kube.wait_for(&record, outage).await?;

    w.bind.restart().await?;

    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&record, conflict).await?;
    w.kube.remove(&record).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
