//! Two claims on one name.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::Prober;

use crate::world::{World, assert_mentions, renamed};

/// The rival waits while the holder is there, and then takes `www` over with no gap.
async fn takes_over(w: &World, holder: &Value, rival: &Value) -> Result<()> {
    w.publish(holder).await?;
    let serial = w.serial().await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("www")).await?;

    let output = w.kubectl.apply(&[rival]).await?;
    assert_mentions(&output.stderr, &["Warning"]);
    let conflict = "Accepted=False/RecordSetConflict";
    w.kube.wait_for(rival, conflict).await?;
    w.kube.programmed(holder).await?;
    assert_eq!(w.serial().await?, serial);

    w.kube.remove(holder).await?;
    w.kube.programmed(rival).await?;
    prober.finish().await?;
    // A gap too short for the prober would still show, as a second transaction.
    assert_eq!(w.serial().await?, serial + 1);
    w.entry("www").await.map(drop)
}

fn cname(w: &World) -> Value {
    let target = json!({"cname": {"target": "lb.example.net"}});
    w.site.record("alias", "www", "CNAME", target)
}

#[tokio::test]
async fn a_rival_of_the_same_type_waits_and_takes_over_with_no_gap() -> Result<()> {
    let w = World::named("rival-same").start().await?;
    // Its name sorts first, which must not help it against a holder of the same age.
    let rival = renamed("another", &w.site.a("www", "192.0.2.2"));
    takes_over(&w, &w.site.a("www", "192.0.2.1"), &rival).await?;
    w.answers("www", "A", &["192.0.2.2"]).await
}

#[tokio::test]
async fn a_cname_takes_over_from_an_address_with_no_gap() -> Result<()> {
    let w = World::named("rival-cname").start().await?;
    takes_over(&w, &w.site.a("www", "192.0.2.1"), &cname(&w)).await?;
    w.answers("www", "A", &[]).await?;
    w.answers("www", "CNAME", &["lb.example.net."]).await
}

#[tokio::test]
async fn an_address_takes_over_from_a_cname_with_no_gap() -> Result<()> {
    let w = World::named("rival-address").start().await?;
    takes_over(&w, &cname(&w), &w.site.a("www", "192.0.2.1")).await?;
    w.answers("www", "CNAME", &[]).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn deleting_a_waiting_rival_leaves_the_holders_record() -> Result<()> {
    let w = World::named("rival-leaves").start().await?;
    let holder = w.site.a("www", "192.0.2.1");
    let rival = renamed("another", &holder);
    w.publish(&holder).await?;
    let serial = w.serial().await?;
    w.kube.create(&rival).await?;
    let conflict = "Accepted=False/RecordSetConflict";
    w.kube.wait_for(&rival, conflict).await?;

    w.kube.remove(&rival).await?;

    w.kube.programmed(&holder).await?;
    assert_eq!(w.serial().await?, serial);
    w.answers("www", "A", &["192.0.2.1"]).await
}
