//! A Zone and the external zone behind it.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Bind, Manifest};

use crate::world::{World, address, moved_to, renamed};

#[tokio::test]
async fn a_zone_shows_its_name_servers() -> Result<()> {
    let w = World::named("name-servers").start().await?;
    let zone = w.kube.get(&w.site.zone()).await?;
    assert_eq!(zone["status"]["nameServers"], json!([Bind::NAME_SERVER]));
    let served = format!("{}.", Bind::NAME_SERVER);
    w.answers("@", "NS", &[&served]).await
}

#[tokio::test]
async fn a_second_zone_on_the_same_external_zone_gets_nothing_and_takes_nothing() -> Result<()> {
    let w = World::named("second-zone").start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let serial = w.serial().await?;
    // Its name sorts first, which must not help it against a Zone of the same age.
    let second = renamed("another", &w.site.zone());
    let second = second.with_spec(json!({"recordAdoption": "Matching"}));
    let through_second = json!({"zoneRef": {"name": "another"}});
    let intruders = [renamed("copy", &record), w.site.a("extra", "192.0.2.2")]
        .map(|record| record.with_spec(through_second.clone()));

    w.kube.create(&second).await?;
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&second, conflict).await?;
    w.kube.create_all(&intruders).await?;
    w.stays_at(serial).await?;
    for intruder in &intruders {
        w.kube.remove(intruder).await?;
    }
    w.kube.remove(&second).await?;

    assert_eq!(w.serial().await?, serial);
    w.kube.programmed(&w.site.zone()).await?;
    w.edit(&record, address("192.0.2.3")).await?;
    w.answers("www", "A", &["192.0.2.3"]).await
}

#[tokio::test]
async fn a_zone_made_again_under_another_class_does_not_inherit_its_right() -> Result<()> {
    let w = World::named("class-swap").without_zone().await?;
    let shop = w.tenant("shop").await?;
    let class = |name, domains| {
        let allowed = json!({"namespaces": {"from": "All"}, "domains": domains});
        renamed(name, &w.site.class()).with_spec(json!({"allowedZones": allowed}))
    };
    let zone = |class| {
        let reference = json!({"namespace": w.site.namespace, "name": class});
        moved_to(&shop, &w.site.zone()).with_spec(json!({"zoneClassRef": reference}))
    };
    w.kube
        .create(&class("lent", json!([w.site.domain])))
        .await?;
    w.kube.create(&class("unlent", json!([]))).await?;
    w.publish(&zone("lent")).await?;

    // The record keeps the deletion waiting, so that the Zone can be made to vanish.
    let record = moved_to(&shop, &w.site.a("www", "192.0.2.1"));
    w.publish(&record.with_spec(json!({"zoneRef": {"namespace": null}})))
        .await?;
    w.kube.delete(&zone("lent")).await?;
    let bare = json!({"metadata": {"finalizers": null}});
    w.kube.patch(&zone("lent"), bare).await?;
    w.kube.create(&zone("unlent")).await?;

    let denied = "Accepted=False/DeniedByPolicy";
    w.kube.wait_for(&zone("unlent"), denied).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
