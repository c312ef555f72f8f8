//! Hosted zones: created, adopted, tagged, retained and deleted, and whose they are.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, eventually, route53::Fault, throughout};

use super::world::{QUIET, World, hosted_zone, read_again};
use crate::world::{assert_mentions, renamed};

const CREATE: &str = "CreateHostedZone";
const CONFLICT: &str = "Programmed=False/ProviderConflict";

fn deleting() -> Value {
    json!({"zoneDeletionPolicy": "Delete"})
}

#[tokio::test]
async fn a_created_zone_shows_its_name_servers_and_is_retained_by_default() -> Result<()> {
    let w = World::start("created").await?;
    let zone = w.kube.get(&w.site.zone()).await?;
    assert_eq!(w.zones(), [hosted_zone(&zone)]);
    assert_eq!(
        zone["status"]["nameServers"],
        json!(w.aws.name_servers(&w.zone)?)
    );

    w.kube.remove(&zone).await?;
    assert_eq!(w.zones(), [&*w.zone]);
    // Retaining it gave it up.
    w.fails(&w.site.zone(), CONFLICT).await.map(drop)
}

#[tokio::test]
async fn a_zone_is_deleted_only_once_foreign_records_are_gone() -> Result<()> {
    let w = World::without_zone("deleted", deleting())
        .await?
        .create_zone()
        .await?;
    let unmanaged = w.set("child", "DS", &["1 13 2 ABCD"]);
    w.aws.put(&w.zone, &unmanaged)?;
    w.kube.delete(&w.site.zone()).await?;
    w.kube.wait_for(&w.site.zone(), CONFLICT).await?;
    assert_eq!(w.sets_at("child")?, std::slice::from_ref(&unmanaged));

    w.aws.remove(&w.zone, &unmanaged)?;
    w.kube.gone(&w.site.zone()).await?;
    assert_eq!(w.zones(), [""; 0]);

    // The first caller reference is spent for good.
    let again = w.publish(&w.site.zone()).await?;
    assert_eq!(w.zones(), [hosted_zone(&again)]);
    Ok(())
}

#[tokio::test]
async fn public_and_private_zones_of_one_domain_are_adopted_and_kept_apart() -> Result<()> {
    let w = World::without_zone("split", deleting()).await?;
    let public = w.aws.create_zone(&w.site.domain);
    let private = w.aws.create_private_zone(&w.site.domain);
    let sides = [
        ("public", &public, "203.0.113.1"),
        ("private", &private, "192.0.2.1"),
    ];
    let mut objects = Vec::new();
    for (name, id, address) in sides {
        let zone = w.publish(&renamed(name, &w.adopting(id))).await?;
        assert_eq!(hosted_zone(&zone), id);
        assert_eq!(zone["status"]["nameServers"].is_array(), name == "public");
        let record =
            renamed(name, &w.site.a("app", address)).with_spec(json!({"zoneRef": {"name": name}}));
        objects.extend([w.publish(&record).await?, zone]);
    }
    for (_, id, address) in sides {
        assert_eq!(
            w.aws.sets_at(id, &w.site.fqdn("app"))?,
            [w.set("app", "A", &[address])]
        );
    }
    assert_eq!(w.aws.count(CREATE), 0);

    for object in &objects[..2] {
        w.kube.remove(object).await?;
    }
    assert_eq!(w.zones(), [private]);
    Ok(())
}

#[tokio::test]
async fn adoption_must_name_an_existing_zone_of_the_domain_and_then_keep_to_it() -> Result<()> {
    let w = World::without_zone("adoption", json!({})).await?;
    let [right, twin] = [(); 2].map(|()| w.aws.create_zone(&w.site.domain));
    let wrong = w.aws.create_zone("elsewhere.test");
    w.fails(&w.site.zone(), CONFLICT).await?;
    w.fails(
        &w.adopting("ZNONE"),
        "Programmed=False/ExternalResourceNotFound",
    )
    .await?;
    w.fails(
        &w.adopting(&wrong),
        "Programmed=False/ExternalResourceMismatch",
    )
    .await?;
    w.publish(&w.adopting(&right)).await?;
    let is_read = |action: &str| {
        ["Assume", "Get", "List"]
            .iter()
            .any(|verb| action.starts_with(verb))
    };
    assert!(w.aws.calls().iter().all(|call| is_read(call.action)));

    w.aws.forget_calls();
    w.fails(&w.adopting(&twin), "Accepted=False/ManagedResourceMismatch")
        .await?;
    throughout(QUIET, async || {
        ensure!(w.aws.calls().is_empty(), "{:#?}", w.aws.calls());
        Ok(())
    })
    .await?;
    assert_eq!(hosted_zone(&w.publish(&w.adopting(&right)).await?), right);
    Ok(())
}

#[tokio::test]
async fn a_second_zone_that_adopts_a_managed_one_gets_and_removes_nothing() -> Result<()> {
    let w = World::without_zone("second", deleting())
        .await?
        .create_zone()
        .await?;
    let second = renamed("second", &w.adopting(&w.zone));
    assert_mentions(&w.fails(&second, CONFLICT).await?, &["r53-second/main"]);
    let record = w
        .site
        .a("app", "192.0.2.1")
        .with_spec(json!({"zoneRef": {"name": "second"}}));
    w.fails(&record, CONFLICT).await?;

    w.kube.remove(&record).await?;
    w.kube.remove(&second).await?;
    assert_eq!(w.zones(), [&*w.zone]);
    assert_eq!(w.aws.sets(&w.zone)?.len(), 2);
    w.kube.programmed(&w.site.zone()).await.map(drop)
}

#[tokio::test]
async fn the_class_says_whether_a_zone_is_created_and_beside_what() -> Result<()> {
    let w = World::without_zone("same-name", json!({"zoneCreationPolicy": "Deny"})).await?;
    let set = async |parameters: Value| {
        w.kube
            .patch_spec(&w.site.class(), json!({"parameters": parameters}))
            .await
    };
    // They fill the first page, and are no rivals of a public zone.
    for _ in 0..101 {
        w.aws.create_private_zone(&w.site.domain);
    }
    w.fails(&w.site.zone(), "Accepted=False/DeniedByPolicy")
        .await?;

    w.aws.create_zone(&w.site.domain);
    let foreign = w.zones();
    set(json!({"zoneCreationPolicy": "Create"})).await?;
    w.kube.wait_for(&w.site.zone(), CONFLICT).await?;
    assert_eq!(w.aws.count(CREATE), 0);

    set(json!({"sameNameZonePolicy": "Allow"})).await?;
    let zone = w.kube.programmed(&w.site.zone()).await?;
    let mut new = w.zones();
    new.retain(|id| !foreign.contains(id));
    assert_eq!(new, [hosted_zone(&zone)]);
    Ok(())
}

#[tokio::test]
async fn the_tags_of_the_class_are_set_and_others_stay() -> Result<()> {
    let tags: Value = (0..12)
        .map(|n| (format!("tag-{n}"), n.to_string()))
        .collect();
    let tags = tags.with(json!({"empty": ""}));
    let w = World::without_zone("tags", json!({"tags": tags}))
        .await?
        .create_zone()
        .await?;
    assert_eq!(json!(w.aws.tags(&w.zone)?), tags);

    w.aws.set_tag(&w.zone, "theirs", "kept")?;
    let edit = json!({"parameters": {"tags": {"tag-0": "new"}}});
    w.kube.patch_spec(&w.site.class(), edit).await?;
    w.calls_reach("ChangeTagsForResource", 1).await?;
    assert_eq!(
        json!(w.aws.tags(&w.zone)?),
        tags.with(json!({"theirs": "kept", "tag-0": "new"}))
    );
    w.is_at_rest().await
}

#[tokio::test]
async fn a_lost_answer_to_the_create_ends_with_one_zone() -> Result<()> {
    let w = World::without_zone("lost-create", json!({"sameNameZonePolicy": "Allow"})).await?;
    w.aws.inject(CREATE, Fault::LoseReply, 1);
    let zone = w.publish(&w.site.zone()).await?;
    assert_eq!(w.zones(), [hosted_zone(&zone)]);
    assert_eq!(w.aws.count(CREATE), 1);
    Ok(())
}

#[tokio::test]
async fn a_kill_between_creating_a_zone_and_storing_its_id_ends_with_one_zone_ours() -> Result<()> {
    let w = World::private(
        "killed",
        deleting().with(json!({"sameNameZonePolicy": "Allow"})),
    )
    .await?;
    w.aws.inject(CREATE, Fault::HangAfter, 1);
    w.kube.create(&w.site.zone()).await?;
    w.calls_reach(CREATE, 1).await?;
    let mut zonewarden = w.stack.zonewarden.lock().await;
    zonewarden.kill();
    let created = w.zones();
    assert_eq!(hosted_zone(&w.kube.get(&w.site.zone()).await?), "");

    zonewarden.restart().await?;
    let zone = w.kube.programmed(&w.site.zone()).await?;
    assert_eq!(created, [hosted_zone(&zone)]);
    assert_eq!(w.zones(), created);
    w.kube.remove(&zone).await?;
    assert_eq!(w.zones(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_created_zone_that_vanishes_is_created_again_with_its_records() -> Result<()> {
    let w = World::start("vanished").await?;
    w.publish(&w.site.a("app", "192.0.2.1")).await?;
    w.aws.remove_zone(&w.zone);
    read_again(&w.kube, &w.site).await?;
    eventually("the record to be back", async || {
        let zone = w.kube.get(&w.site.zone()).await?;
        let sets = w.aws.sets_at(hosted_zone(&zone), &w.site.fqdn("app"))?;
        ensure!(sets == [w.set("app", "A", &["192.0.2.1"])], "{sets:?}");
        Ok(())
    })
    .await
}
