//! Throttling, outages, lost answers and hangs.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Bind, Manifest, Site, route53::Fault};

use super::world::{CHANGE, LIST, World, hosted_zone};
use crate::world::{address, assert_mentions, renamed};

const UNAVAILABLE: &str = "Programmed=False/ProviderUnavailable";

#[tokio::test]
async fn a_short_throttle_passes_unseen_and_a_long_one_ends_with_no_edit() -> Result<()> {
    let w = World::start("throttled").await?;
    w.aws.inject(CHANGE, Fault::Throttle, 1);
    w.aws.inject(CHANGE, Fault::Busy, 1);
    let record = w.site.a("app", "192.0.2.1");
    w.publish(&record).await?;
    assert_eq!((w.aws.count(CHANGE), w.aws.count(LIST)), (3, 0));

    w.aws.inject("*", Fault::Throttle, usize::MAX);
    w.kube.patch_spec(&record, address("192.0.2.2")).await?;
    assert_mentions(&w.fails(&w.site.zone(), UNAVAILABLE).await?, &["limiting"]);
    w.aws.heal();
    w.kube.programmed(&record).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.2"])]);
    Ok(())
}

#[tokio::test]
async fn the_zones_of_an_account_together_keep_under_its_request_limit() -> Result<()> {
    let w = World::without_zone("budget", json!({})).await?;
    w.aws.enforce_rate_limits();
    let zone = |n| {
        let domain = json!({"domainName": w.site.fqdn(&format!("z{n}"))});
        renamed(&format!("z{n}"), &w.site.zone().with_spec(domain))
    };
    let zones: Vec<Value> = (0..25).map(zone).collect();
    w.kube.create_all(&zones).await?;
    w.all_programmed(&zones).await?;
    let calls = w.aws.calls();
    assert!(calls.len() > 70, "too few calls to use up the burst");
    assert!(calls.iter().all(|call| call.error.is_none()));
    Ok(())
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_not_sent_again_and_stays_ours() -> Result<()> {
    let w = World::start("lost-write").await?;
    w.aws.inject(CHANGE, Fault::LoseReply, 1);
    let record = w.site.a("app", "192.0.2.1");
    w.publish(&record).await?;
    assert_eq!(w.aws.count(CHANGE), 1);

    w.aws.inject(CHANGE, Fault::Outage, 2);
    w.edit(&record, address("192.0.2.2")).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.2"])]);
    w.kube.remove(&record).await?;
    assert_eq!(w.sets_at("app")?, [Value::Null; 0]);
    Ok(())
}

#[tokio::test]
async fn nothing_is_planned_from_a_listing_that_breaks_off() -> Result<()> {
    let mut w = World::without_zone("partial", json!({})).await?;
    w.zone = w.aws.create_zone(&w.site.domain);
    for n in 0..400 {
        w.aws.put(
            &w.zone,
            &w.set(&format!("host-{n:03}"), "A", &["203.0.113.1"]),
        )?;
    }
    w.aws.inject(LIST, Fault::Spare, 1);
    w.aws.inject(LIST, Fault::Outage, usize::MAX);
    let on_second_page = w.site.a("host-399", "192.0.2.1");
    w.kube.create(&on_second_page).await?;
    w.fails(&w.adopting(&w.zone), UNAVAILABLE).await?;

    w.aws.heal();
    w.kube
        .wait_for(&on_second_page, "Programmed=False/ProviderConflict")
        .await?;
    assert_eq!(
        hosted_zone(&w.kube.programmed(&w.site.zone()).await?),
        w.zone
    );
    assert_eq!(w.aws.count(CHANGE), 0);
    Ok(())
}

#[tokio::test]
async fn a_call_that_hangs_times_out_and_holds_up_no_other_provider() -> Result<()> {
    let w = World::start("hang").await?;
    w.aws.inject(CHANGE, Fault::Hang, 1);
    w.aws.inject(CHANGE, Fault::Outage, usize::MAX);
    let mut zone = w.kube.watch(&w.site.zone()).await?;
    let stuck = w.site.a("app", "192.0.2.1");
    w.kube.create(&stuck).await?;
    w.calls_reach(CHANGE, 1).await?;

    let site = Site::new("r53-beside-a-hang");
    let bind = Bind::start(&[&site.domain]).await?;
    for object in site.platform(&bind).iter().chain([&site.zone()]) {
        w.kube.create(object).await?;
    }
    w.publish(&site.a("app", "192.0.2.2")).await?;
    bind.dns()
        .expect(&site.fqdn("app"), "A", &["192.0.2.2"])
        .await?;

    zone.until(|zone| {
        zone["status"]
            .to_string()
            .contains("did not answer in time")
    })
    .await?;
    let metrics = w.stack.zonewarden.lock().await.get("/metrics").await?;
    let timed_out = r#"route53.dns.appthrust.io",operation="apply",result="unavailable""#;
    assert_mentions(&metrics, &[timed_out]);
    w.aws.heal();
    w.kube.programmed(&stuck).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.1"])]);
    Ok(())
}

#[tokio::test]
async fn writes_go_on_while_the_role_may_not_ask_about_changes() -> Result<()> {
    let w = World::start("no-get-change").await?;
    w.aws.inject("GetChange", Fault::Deny, usize::MAX);
    let records = [
        w.site.a("first", "192.0.2.1"),
        w.site.a("second", "192.0.2.2"),
    ];
    w.kube.create(&records[0]).await?;
    let denied = "Programmed=False/ProviderAccessDenied";
    assert_mentions(&w.fails(&w.site.zone(), denied).await?, &["GetChange"]);

    w.kube.create(&records[1]).await?;
    w.calls_reach(CHANGE, 2).await?;
    assert_eq!((w.sets_at("second")?.len(), w.aws.count(LIST)), (1, 0));
    w.aws.heal();
    w.all_programmed(&records).await?;
    w.kube.programmed(&w.site.zone()).await.map(drop)
}
