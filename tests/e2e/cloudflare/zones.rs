//! Whole zones: created, adopted, retained and deleted, and never someone else's.

use anyhow::Context;
use zonewarden_rig::cloudflare::{Effect, Fault};

use super::*;
use crate::world::{address, assert_mentions, renamed};

#[tokio::test]
async fn a_zone_is_created_retained_adopted_and_deleted() -> Result<()> {
    let s = Stage::without_zone("cf-life").await?;
    let live = s.publish(&s.site.zone()).await?;
    let [created] = &s.account.zones()[..] else {
        panic!("{:?}", s.account.zones());
    };
    let id = created.text("/id");
    assert_eq!(created["name"], s.site.domain);
    assert_eq!(live["status"]["nameServers"], created["name_servers"]);
    let data = json!({"zone": {"id": id, "status": "pending", "type": "full"}});
    assert_eq!(live["status"]["provider"]["data"], data);

    s.kube.remove(&s.site.zone()).await?;
    assert_eq!(s.zone_ids(), [id]);

    s.set_parameters(json!({"zoneDeletionPolicy": "Delete"}))
        .await?;
    let live = s.publish(&s.adopting(id)).await?;
    assert_eq!(live["status"]["provider"]["data"], data);
    assert_eq!(s.account.writes().len(), 1);
    let record = s.site.a("www", "192.0.2.1");
    s.publish(&record).await?;
    s.holds("www", "A", &["192.0.2.1"])?;

    s.kube.delete(&s.site.zone()).await?;
    s.kube.remove(&record).await?;
    s.kube.gone(&s.site.zone()).await?;
    assert_eq!(s.zone_ids(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_zone_with_foreign_records_is_kept_until_they_are_gone() -> Result<()> {
    let s = Stage::without_zone("cf-kept").await?;
    s.set_parameters(json!({"zoneDeletionPolicy": "Delete"}))
        .await?;
    let zone = s.site.zone();
    s.publish(&zone).await?;
    let foreign = s.seed("svc", "HTTPS", "1 . alpn=h2")?;

    s.kube.delete(&zone).await?;
    s.kube.wait_for(&zone, CONFLICT).await?;
    s.holds("svc", "HTTPS", &["1 . alpn=h2"])?;

    s.account.remove_record(&s.site.domain, &foreign)?;
    s.kube.gone(&zone).await?;
    assert_eq!(s.zone_ids(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_zone_is_taken_only_by_its_own_id() -> Result<()> {
    let s = Stage::without_zone("cf-taken").await?;
    let zone = s.site.zone();
    for bad in ["/zones/1", &UNKNOWN_ID.to_uppercase()] {
        let refusal = s.kubectl.refusal(&s.adopting(bad)).await?;
        assert_mentions(&refusal, &["spec.adoption.zoneID", bad]);
    }
    s.set_parameters(json!({"zoneCreationPolicy": "Deny", "zoneDeletionPolicy": "Delete"}))
        .await?;
    s.apply_for(&zone, "Accepted=False/DeniedByPolicy").await?;
    s.kube.remove(&zone).await?;

    let id = s.account.add_zone(&s.site.domain)?;
    let other = s.account.add_zone("other.test")?;
    for (attempt, condition) in [
        (zone.clone(), CONFLICT),
        (s.adopting(UNKNOWN_ID), NOT_FOUND),
        (s.adopting(&other), MISMATCH),
    ] {
        s.apply_for(&attempt, condition).await?;
        s.kube.remove(&attempt).await?;
    }

    s.publish(&s.adopting(&id)).await?;
    let calls = s.account.calls().len();
    s.apply_for(&s.adopting(&other), OTHER_RESOURCE).await?;
    s.stays_at_calls(calls).await?;
    s.publish(&s.adopting(&id)).await?;
    assert_eq!((s.account.writes().len(), s.zone_ids().len()), (0, 2));
    Ok(())
}

#[tokio::test]
async fn a_second_zone_that_adopts_a_managed_one_gets_nothing_and_removes_nothing() -> Result<()> {
    let s = Stage::without_zone("cf-second").await?;
    s.set_parameters(json!({"zoneDeletionPolicy": "Delete"}))
        .await?;
    s.publish(&s.site.zone()).await?;
    let ids = s.zone_ids();
    let second = renamed("second", &s.adopting(&ids[0]));
    let record = s.site.a("www", "192.0.2.1");
    let record = record.with_spec(json!({"zoneRef": {"name": "second"}}));

    s.kube.apply(&record).await?;
    assert_mentions(&s.apply_for(&second, CONFLICT).await?, &["cf-second/main"]);
    s.kube.wait_for(&record, "Programmed=False").await?;
    s.kube.remove(&record).await?;
    s.kube.remove(&second).await?;

    s.kube.programmed(&s.site.zone()).await?;
    assert_eq!((s.zone_ids(), s.account.writes().len()), (ids, 1));
    Ok(())
}

#[tokio::test]
async fn a_kill_before_the_new_zones_id_is_stored_ends_with_one_zone_that_is_ours() -> Result<()> {
    let s = Stage::new(World::named("cf-kill").private(), Plan::Free).await?;
    s.set_parameters(json!({"zoneDeletionPolicy": "Delete"}))
        .await?;
    let zone = s.site.zone();
    s.account
        .inject(Fault::on("POST /zones", Effect::WithholdReply));
    s.kube.apply(&zone).await?;
    let id = eventually("the zone", async || {
        s.zone_ids().pop().context("there is none")
    })
    .await?;
    s.zonewarden().await.kill();
    let unit = s.kube.get(&s.site.zone_unit()).await?;
    assert!(!unit.to_string().contains(&id), "{unit}");

    s.zonewarden().await.restart().await?;
    let live = s.kube.programmed(&zone).await?;
    assert_eq!(live.text("/status/provider/data/zone/id"), id);
    assert_eq!((s.zone_ids(), s.account.writes().len()), (vec![id], 1));
    s.kube.remove(&zone).await?;
    assert_eq!(s.zone_ids(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_zone_that_someone_else_made_while_our_create_failed_never_becomes_ours() -> Result<()> {
    let s = Stage::without_zone("cf-raced").await?;
    s.set_parameters(json!({"zoneDeletionPolicy": "Delete"}))
        .await?;
    let zone = s.site.zone();
    s.account
        .inject(Fault::on("POST /zones", Effect::Outage).lasting());
    s.apply_for(&zone, UNAVAILABLE).await?;
    // The zone must not be seen in the moment before it has its record.
    s.account.inject(Fault::on("GET", Effect::Outage).lasting());
    let id = s.account.add_zone(&s.site.domain)?;
    let theirs = s.seed("www", "A", "203.0.113.1")?;
    s.account.heal();
    s.kube.wait_for(&zone, CONFLICT).await?;

    s.account.remove_record(&s.site.domain, &theirs)?;
    s.kube.remove(&zone).await?;
    assert_eq!(s.zone_ids(), [id]);
    Ok(())
}

#[tokio::test]
async fn a_created_zone_that_is_removed_by_hand_comes_back_with_its_records() -> Result<()> {
    let s = Stage::start("cf-removed").await?;
    let record = s.site.a("www", "192.0.2.1");
    s.publish(&record).await?;
    let removed = s.zone_ids().remove(0);
    s.account.remove_zone(&removed);

    s.edit(&record, address("192.0.2.2")).await?;
    s.holds("www", "A", &["192.0.2.2"])?;
    let is_current = |live: &Value| s.zone_ids() == [live.text("/status/provider/data/zone/id")];
    let zone = s.site.zone();
    s.kube.wait_until(&zone, "the new ID", is_current).await?;
    Ok(())
}
