//! Markers and owner IDs: shared zones, migration, drift, and a cluster that has lost everything.

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::{Manifest, Site, Zonewarden, object};

use super::backend::{Backend, Set};
use super::cases::Case;
use super::{DOMAIN, NAMESPACE, Scene, failure};
use crate::dry_run::Launcher;
use crate::world::assert_mentions;

fn named(name: &str, set: Set) -> Set {
    Set {
        name: name.into(),
        ..set
    }
}

#[tokio::test]
async fn two_clusters_with_one_owner_id_delete_nothing_of_each_others() -> Result<()> {
    let backend = Backend::bind().await?;
    let (one, two) = tokio::try_join!(Scene::new(&backend, &[]), Scene::new(&backend, &[]))?;
    let (a, b) = (
        Case::plain("a", "a", "192.0.2.1"),
        Case::plain("b", "b", "192.0.2.2"),
    );
    let (mut first, mut second) = tokio::try_join!(one.zonewarden(&[]), two.zonewarden(&[]))?;
    tokio::try_join!(one.kube.put(&a.object), two.kube.put(&b.object))?;
    let both = [a.published(Some("default")), b.published(Some("default"))].concat();
    backend.will_hold(&both).await?;
    let token = one
        .holds(&["b.example.test A marked for ingress/default/b"])
        .await?;
    two.holds(&["a.example.test A marked for ingress/default/a"])
        .await?;

    // Another object's claim with other values does not get the record.
    let rival = Case::plain("rival", "a", "192.0.2.3");
    two.kube.put(&rival.object).await?;
    assert_mentions(
        failure(&two.settles(1, &["a"]).await?, "a"),
        &["held", "approve"],
    );
    two.kube.delete(&rival.object).await?;
    two.settles(1, &[]).await?;

    // An approval removes a record once. Its cluster puts it back, and the old token does not fit.
    let writes = backend.writes();
    one.approve(&token).await?;
    zonewarden_rig::eventually("a new token", async || {
        let next = one
            .holds(&["b.example.test A marked for ingress/default/b"])
            .await?;
        ensure!(next != token && backend.writes() > writes, "{next}");
        Ok(())
    })
    .await?;
    backend.will_hold(&both).await?;

    // The second cluster takes `a` to an owner ID of its own, and the first lets go of it.
    second.kill();
    two.kube.put(&a.object).await?;
    let unclaimed = Case::plain("c", "c", "192.0.2.3").published(Some("default"));
    backend.add(&unclaimed).await?;
    second
        .restart_with(&two.args(&["--txt-owner-id=two", "--migrate-from-txt-owner=default"]))
        .await?;
    let moved = [
        a.published(Some("two")),
        b.published(Some("two")),
        unclaimed,
    ]
    .concat();
    backend.will_hold(&moved).await?;
    assert_mentions(failure(&one.settles(0, &["a"]).await?, "a"), &["\"two\""]);
    one.kube.delete(&a.object).await?;
    zonewarden_rig::eventually("the first ledger to empty", async || {
        ensure!(one.ledger().await?.is_empty(), "it has entries");
        Ok(())
    })
    .await?;
    first.terminate().await?;
    backend.will_hold(&moved).await
}

#[tokio::test]
async fn markers_of_every_form_follow_their_records() -> Result<()> {
    let backend = Backend::bind().await?;
    let Backend::Bind(bind) = &backend else {
        unreachable!()
    };
    let scene = Scene::new(&backend, &[]).await?;
    let ours = Some("default");
    let spf = Set::new("@", "TXT", &["v=spf1 -all"]);
    let (old, foreign) = (
        Case::plain("old", "old", "192.0.2.1"),
        Case::plain("foreign", "foreign", "192.0.2.1"),
    );
    let untyped = named("old", old.published(ours)[1].clone());
    let untouchable = [vec![spf], foreign.published(Some("staging"))].concat();
    backend
        .add(&[&untouchable[..], &old.sets, std::slice::from_ref(&untyped)].concat())
        .await?;

    let (apex, mail) = (
        Case::plain("apex", "@", "192.0.2.1"),
        Case::new("mail", 0, 1, false),
    );
    let poser = object(
        "externaldns.k8s.io/v1alpha1",
        "DNSEndpoint",
        NAMESPACE,
        "poser",
    )
    .with_spec(json!({"endpoints": [
        {"dnsName": format!("a-victim.{DOMAIN}"), "recordType": "TXT", "targets": untyped.targets},
    ]}));
    for object in [
        &old.object,
        &foreign.object,
        &apex.object,
        &mail.object,
        &poser,
    ] {
        scene.kube.put(object).await?;
    }
    let mut zonewarden = scene.zonewarden(&[]).await?;
    scene.adopt_matching().await?;
    assert_mentions(
        failure(&scene.settles(4, &["foreign"]).await?, "foreign"),
        &["\"staging\""],
    );
    backend
        .will_hold(
            &[
                &untouchable[..],
                &old.sets,
                &[untyped],
                &apex.sets,
                &mail.published(ours),
            ]
            .concat(),
        )
        .await?;

    // An edit upgrades the old marker, and what is removed by hand comes back.
    let (old, apex, mail) = (
        Case::plain("old", "old", "192.0.2.2"),
        Case::plain("apex", "@", "192.0.2.2"),
        Case::new("mail", 0, 2, false),
    );
    for case in [&old, &apex, &mail] {
        scene.kube.put(&case.object).await?;
    }
    let edited = [
        untouchable.clone(),
        old.published(ours),
        apex.sets.clone(),
        mail.published(ours),
    ]
    .concat();
    backend.will_hold(&edited).await?;
    bind.update(
        DOMAIN,
        "delete old.example.test A\ndelete mx-mail-0.example.test TXT",
    )
    .await?;
    backend.will_hold(&edited).await?;

    // A dry run reads the filter as the real run does.
    let filtered = scene.args(&["--exclude-domains=old.example.test", "--dry-run"]);
    let plan = Launcher::new(&scene.cluster.admin_kubeconfig())
        .once(&filtered, 0)
        .await?;
    assert_mentions(&plan.log(), &["would hold old.example.test A"]);

    // With the ledger lost, the markers give the records back.
    scene.settles(4, &["foreign"]).await?;
    zonewarden.kill();
    for entry in scene.ledger().await? {
        scene.kube.delete(&entry).await?;
    }
    let writes = backend.writes();
    zonewarden.restart().await?;
    scene.settles(4, &["foreign"]).await?;
    ensure!(
        backend.writes() == writes,
        "getting them back wrote to the provider"
    );

    // A RecordSet has no marker, may not pose as one, and adopts nothing of another owner's.
    let site = Site {
        domain: DOMAIN.into(),
        ..Site::new(Zonewarden::NAMESPACE)
    };
    let zone = json!({"zoneRef": {"name": scene.zone().await?.name()}});
    let text = json!({"txt": {"values": old.published(ours)[1].targets}});
    let refusal = scene
        .kube
        .create(
            &site
                .record("poser", "a-victim", "TXT", text)
                .with_spec(zone.clone()),
        )
        .await;
    assert_mentions(
        &format!("{:#}", refusal.unwrap_err()),
        &["spec.txt.values[0]", "marker"],
    );
    for case in [&old, &apex, &mail, &foreign] {
        scene.kube.delete(&case.object).await?;
    }
    backend.will_hold(&untouchable).await?;
    let adopter = site
        .a("foreign", "192.0.2.1")
        .with_spec(zone)
        .with_spec(json!({"adoption": {"enabled": true}}));
    scene.kube.create(&adopter).await?;
    let refused = scene
        .kube
        .wait_for(&adopter, "Programmed=False/ProviderConflict")
        .await?;
    assert_mentions(&refused["status"].to_string(), &["staging"]);
    scene.kube.remove(&adopter).await?;

    // An encrypted marker under a prefix is written, read again and removed.
    let flags = scene.args(&[
        "--txt-prefix=o-%{record_type}.",
        "--txt-wildcard-replacement=any",
        "--txt-encrypt-enabled",
        "--txt-encrypt-aes-key=0123456789abcdef0123456789abcdef",
    ]);
    zonewarden.restart_with(&flags).await?;
    let wild = Case::plain("wild", "*", "192.0.2.1");
    for case in [&apex, &wild] {
        scene.kube.put(&case.object).await?;
    }
    scene.settles(2, &[]).await?;
    let zone = backend.dump().await?;
    for name in ["o-a", "o-a.any"] {
        let marker = zone.iter().find(|set| set.name == name);
        ensure!(
            marker.is_some_and(|set| !set.targets[0].contains("heritage")),
            "{zone:?}"
        );
    }
    for case in [&apex, &wild] {
        scene.kube.delete(&case.object).await?;
    }
    backend.will_hold(&untouchable).await
}
