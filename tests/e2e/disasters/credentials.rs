//! Credentials that stop working.

use anyhow::Result;
use serde_json::json;

use crate::world::{World, address};

#[tokio::test]
async fn work_waits_while_a_key_is_revoked_and_goes_on_once_it_is_replaced() -> Result<()> {
    let mut w = World::named("revoked").start().await?;
    let [kept, edited, deleted] =
        ["kept", "edited", "deleted"].map(|name| w.site.a(name, "192.0.2.1"));
    for record in [&kept, &edited, &deleted] {
        w.publish(record).await?;
    }
    let serial = w.serial().await?;

    w.bind.rotate_key().await?;
    w.kube.patch_spec(&edited, address("192.0.2.2")).await?;
    w.kube.delete(&deleted).await?;
    w.kube.wait_for(&w.identity(), "Ready=False").await?;
    for waiting in [&edited, &deleted] {
        w.kube
            .wait_for(waiting, "Programmed=False/ProviderIdentityNotReady")
            .await?;
    }
    assert_eq!(w.serial().await?, serial);

    w.kube.apply(&w.site.tsig_secret(w.bind.key())).await?;
    w.kube.programmed(&edited).await?;
    w.kube.gone(&deleted).await?;
    w.answers("kept", "A", &["192.0.2.1"]).await?;
    w.answers("edited", "A", &["192.0.2.2"]).await?;
    w.answers("deleted", "A", &[]).await
}

#[tokio::test]
async fn with_the_key_gone_for_good_a_deletion_says_why_it_waits_and_retain_ends_it() -> Result<()>
{
    let w = World::named("keyless").private().start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    w.kube.remove(&w.site.tsig_secret(w.bind.key())).await?;
    w.zonewarden().await.restart().await?;

    let all = [record.clone(), w.site.zone(), w.site.class(), w.identity()];
    for object in &all {
        w.kube.delete(object).await?;
    }
    w.kube
        .wait_for(&record, "Programmed=False/ProviderIdentityNotReady")
        .await?;
    w.kube
        .patch_spec(&record, json!({"deletionPolicy": "Retain"}))
        .await?;

    for object in &all {
        w.kube.gone(object).await?;
    }
    w.ledger_empties().await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
