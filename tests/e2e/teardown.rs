//! Deleting what records stand on.

use anyhow::Result;
use zonewarden_rig::{namespace, throughout};

use crate::world::{QUIET, World};

#[tokio::test]
async fn a_zone_its_class_and_its_identity_wait_for_the_record_sets() -> Result<()> {
    let w = World::named("zone-waits").start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let foundations = [w.site.zone(), w.site.class(), w.identity()];

    for object in &foundations {
        w.kube.delete(object).await?;
    }
    throughout(QUIET, async || {
        for object in &foundations {
            w.kube.get(object).await?;
        }
        w.answers("www", "A", &["192.0.2.1"]).await
    })
    .await?;

    w.kube.remove(&record).await?;
    for object in &foundations {
        w.kube.gone(object).await?;
    }
    w.kube.gone(&w.site.zone_unit()).await?;
    w.ledger_empties().await?;
    w.answers("www", "A", &[]).await
}

#[tokio::test]
async fn a_delete_goes_on_with_the_last_good_key() -> Result<()> {
    let setup = World::named("last-key").checking_every_second();
    let w = setup.start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;

    w.kube.remove(&w.site.tsig_secret(w.bind.key())).await?;
    let no_secret = "Ready=False/SecretNotFound";
    w.kube.wait_for(&w.identity(), no_secret).await?;
    let not_ready = "Programmed=False/ProviderIdentityNotReady";
    w.kube.wait_for(&w.site.zone(), not_ready).await?;
    w.kube.create(&w.site.a("new", "192.0.2.2")).await?;
    w.entry("new").await?;
    w.kube.remove(&record).await?;

    w.answers("new", "A", &[]).await?;
    w.answers("www", "A", &[]).await
}

#[tokio::test]
async fn deleting_the_whole_namespace_cleans_dns_and_finishes() -> Result<()> {
    let setup = World::named("doomed").with_controller_manager();
    let w = setup.foreign("foreign 300 A 203.0.113.1").start().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    for name in ["a", "b", "c"] {
        w.publish(&w.site.a(name, "192.0.2.1")).await?;
    }

    w.kube.remove(&namespace(&w.site.namespace)).await?;

    w.ledger_empties().await?;
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    Ok(())
}
