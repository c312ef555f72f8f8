//! A backup, restored into a new cluster as Velero does it: one object at a time, passing over those
//! that exist, and with the status in a second request if at all.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, namespace};

use super::{adopt_matching, is_held, populate, prove_ownership};
use crate::sources::objects::Objects;
use crate::sources::world::{INGRESSES, private, stack};
use crate::world::World;

/// The Ingress `gone` is missing from the backup, and `changed` is edited by hand after it was made.
async fn back_up(name: &str) -> Result<(World, Vec<Value>)> {
    let w = private(name, &[], &INGRESSES).await?;
    let [set, web] = populate(&w).await?;
    w.publish(&w.site.a("changed", "192.0.2.3")).await?;
    w.serve("gone", "192.0.2.4").await?;
    w.kube
        .wait_for(&w.entry("gone").await?, "Ready=True")
        .await?;
    w.zonewarden().await.kill();
    w.edit_by_hand("delete changed.ZONE A\nadd changed.ZONE 300 A 203.0.113.1")
        .await?;

    let site = &w.site;
    let kinds = [
        site.ledger(),
        site.zone_unit(),
        site.zone(),
        site.class(),
        w.identity(),
        site.tsig_secret(w.bind.key()),
        set,
    ];
    let mut backup = Vec::new();
    for like in kinds {
        let types = json!({"apiVersion": like["apiVersion"], "kind": like["kind"]});
        backup.extend(
            w.kube
                .list(&like)
                .await?
                .iter()
                .map(|it| it.with(types.clone())),
        );
    }
    backup.push(w.kube.get(&web).await?);
    Ok((w, backup))
}

/// The same BIND, under a new cluster.
async fn move_house(w: World) -> Result<World> {
    let w = w.moved_to(stack(&[], &INGRESSES).await?)?;
    w.kube.create(&namespace(&w.site.namespace)).await?;
    Ok(w)
}

async fn restore(w: &World, backup: &[Value], with_status: bool) -> Result<()> {
    let managed =
        json!({"uid": null, "resourceVersion": null, "managedFields": null, "generation": null});
    for object in backup {
        let created = w
            .kube
            .create(&object.with(json!({"metadata": managed, "status": null})))
            .await;
        match (created, object.get("status")) {
            (Err(error), _) if error.to_string().contains("already exists") => {}
            (Err(error), _) => return Err(error),
            // An entry that holds nothing may have been cleared away by now.
            (_, Some(status)) if with_status || object["kind"] == "Ingress" => {
                if let Err(error) = w.kube.patch_status(object, status.clone()).await {
                    anyhow::ensure!(error.to_string().contains("not found"), error);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_restore_with_status_before_the_start_gives_every_record_back() -> Result<()> {
    let (w, mut backup) = back_up("restored").await?;
    let w = move_house(w).await?;
    {
        let mut zonewarden = w.zonewarden().await;
        zonewarden.terminate().await?;
        zonewarden.unregister_webhook(&w.kube).await?;
        fastrand::Rng::with_seed(1).shuffle(&mut backup);
        restore(&w, &backup, true).await?;
        zonewarden.restart().await?;
    }

    w.will_answer("changed", "A", &["192.0.2.3"]).await?;
    prove_ownership(&w).await?;
    w.outlast_deletions().await?;
    assert!(is_held(&w.entry("gone").await?));
    w.holds_back(1).await?;
    w.answers("gone", "A", &["192.0.2.4"]).await
}

#[tokio::test]
async fn a_restore_under_a_running_controller_deletes_nothing_in_any_order() -> Result<()> {
    let (mut w, mut backup) = back_up("restoring").await?;
    let mut rng = fastrand::Rng::with_seed(2);
    // The ledger first and the claims last, then the reverse, then by chance.
    for (round, with_status) in [false, false, true].into_iter().enumerate() {
        w = move_house(w).await?;
        let serial = w.serial().await?;
        restore(&w, &backup, with_status).await?;
        w.kube.programmed(&w.site.zone()).await?;
        adopt_matching(&w).await?;
        if !with_status {
            let changed = w.site.a("changed", "");
            w.kube
                .wait_for(&changed, "Programmed=False/ProviderConflict")
                .await?;
            assert_eq!(w.serial().await?, serial, "round {round}");
        }
        prove_ownership(&w).await?;
        w.outlast_deletions().await?;
        w.answers("gone", "A", &["192.0.2.4"]).await?;
        match round {
            0 => backup.reverse(),
            _ => rng.shuffle(&mut backup),
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_ledger_restored_into_a_new_namespace_waits_for_its_sources() -> Result<()> {
    let (w, mut backup) = back_up("rehomed").await?;
    backup.retain(|object| object["kind"] == "DNSRecord");
    let home = namespace(zonewarden_rig::Zonewarden::NAMESPACE);
    for object in backup.iter().chain([&w.ingress("web", &[], ""), &home]) {
        w.kube.delete(object).await?;
    }
    // There is no controller to finish the namespace off.
    let finalize = [
        "replace",
        "--raw",
        &format!("/api/v1/namespaces/{}/finalize", home.name()),
        "-f",
        "-",
    ];
    let last = w
        .kube
        .get(&home)
        .await?
        .with_spec(json!({"finalizers": []}));
    w.kubectl
        .run(&finalize, &last.to_string())
        .await?
        .succeeded()?;
    w.kube.gone(&home).await?;
    w.kube.create(&home).await?;

    let mut zonewarden = w.zonewarden().await;
    zonewarden.unregister_webhook(&w.kube).await?;
    restore(&w, &backup, true).await?;
    zonewarden.restart().await?;
    drop(zonewarden);

    w.holds_back(1).await?;
    w.outlast_deletions().await?;
    w.answers("web", "A", &["192.0.2.2"]).await
}
