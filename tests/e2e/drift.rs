//! Changes made at the DNS server, behind Zonewarden's back.

use anyhow::{Result, ensure};
use zonewarden_rig::eventually;

use crate::world::World;

/// Publishes three records, spoils each in its own way, and adds one that is not ours.
async fn spoil(w: &World) -> Result<()> {
    for name in ["changed", "removed", "retimed"] {
        w.publish(&w.site.a(name, "192.0.2.1")).await?;
    }
    w.edit_by_hand(
        "add changed.ZONE 300 A 203.0.113.1
         delete removed.ZONE A
         add retimed.ZONE 5 A 192.0.2.1
         add foreign.ZONE 300 A 203.0.113.2",
    )
    .await
}

async fn is_repaired(w: &World) -> Result<()> {
    w.will_answer("changed", "A", &["192.0.2.1"]).await?;
    w.will_answer("removed", "A", &["192.0.2.1"]).await?;
    eventually("the TTL to be repaired", async || {
        let rrset = w.dns.rrset(&w.site.fqdn("retimed"), "A").await?;
        ensure!(rrset.as_ref().is_some_and(|r| r.ttl == 300), "{rrset:?}");
        Ok(())
    })
    .await?;
    w.answers("foreign", "A", &["203.0.113.2"]).await
}

#[tokio::test]
async fn drift_is_repaired_at_the_next_check() -> Result<()> {
    let w = World::named("drift")
        .checking_every_second()
        .start()
        .await?;
    spoil(&w).await?;
    is_repaired(&w).await
}

#[tokio::test]
async fn a_reconcile_request_repairs_drift_without_waiting_for_a_check() -> Result<()> {
    let w = World::named("reconcile-request").start().await?;
    spoil(&w).await?;
    w.annotate_zone("reconcile-request", Some("1")).await?;
    is_repaired(&w).await?;

    w.edit_by_hand("delete removed.ZONE A").await?;
    w.annotate_zone("reconcile-request", Some("2")).await?;
    w.will_answer("removed", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_paused_zone_is_not_written_to_until_it_resumes() -> Result<()> {
    let w = World::named("paused").start().await?;
    let (kept, deleted) = (w.site.a("www", "192.0.2.1"), w.site.a("old", "192.0.2.2"));
    w.publish(&kept).await?;
    w.publish(&deleted).await?;

    w.annotate_zone("paused", Some("true")).await?;
    let unit = w.site.zone_unit();
    let paused = w.kube.wait_until(&unit, "the pause", |unit| {
        unit["spec"]["zone"]["paused"] == true
            && unit["status"]["observedGeneration"] == unit["metadata"]["generation"]
    });
    paused.await?;
    w.edit_by_hand("delete www.ZONE A\nadd www.ZONE 300 A 203.0.113.1")
        .await?;
    let serial = w.serial().await?;
    w.kube.create(&w.site.a("new", "192.0.2.3")).await?;
    w.kube.delete(&deleted).await?;
    w.annotate_zone("reconcile-request", Some("1")).await?;
    w.stays_at(serial).await?;

    w.annotate_zone("paused", None).await?;
    w.kube.gone(&deleted).await?;
    w.will_answer("new", "A", &["192.0.2.3"]).await?;
    w.will_answer("www", "A", &["192.0.2.1"]).await?;
    w.answers("old", "A", &[]).await
}
