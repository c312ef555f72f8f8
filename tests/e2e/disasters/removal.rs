//! CRDs, namespaces and finalizers that are removed while Zonewarden runs.

use anyhow::Result;
use zonewarden_rig::{Cluster, Zonewarden, eventually, namespace};

use super::{adopt_equal_records, crd, is_held, populate, prove_ownership, strip_finalizers};
use crate::sources::world::{INGRESSES, PAST_THE_GRACE, private};
use crate::world::{Stack, World, binary};

/// Fails if the zone changes before a deletion would have been carried out.
async fn stays(w: &World, serial: u32) -> Result<()> {
    zonewarden_rig::throughout(PAST_THE_GRACE, async || {
        anyhow::ensure!(
            w.serial().await? == serial,
            "{:#?}",
            w.bind.dump(&w.site.domain).await?
        );
        Ok(())
    })
    .await
}

#[tokio::test]
async fn each_crd_can_be_deleted_and_brought_back() -> Result<()> {
    let w = private("lost-crds", &[], &INGRESSES).await?;
    let [set, _] = populate(&w).await?;
    for name in [
        "recordsets.dns.appthrust.io",
        "zones.dns.appthrust.io",
        "dnsrecords.externaldns.k8s.io",
    ] {
        let serial = w.serial().await?;
        w.kube.remove(&crd(name)).await?;
        stays(&w, serial).await?;
        if name.starts_with("recordsets") {
            w.holds_back(1).await?;
        }

        Zonewarden::builder(binary()).install(w.cluster()).await?;
        for object in [&w.site.zone(), &set] {
            eventually("the kind to be back", async || w.kube.apply(object).await).await?;
        }
        if name.starts_with("dnsrecords") {
            adopt_equal_records(&w).await?;
        }
        w.kube.programmed(&set).await?;
        assert_eq!(w.serial().await?, serial, "{name}");
        prove_ownership(&w).await?;
    }
    Ok(())
}

#[tokio::test]
async fn nothing_is_deleted_along_with_the_controllers_namespace() -> Result<()> {
    let mut cluster = Cluster::start().await?;
    let zonewarden = Zonewarden::builder(binary())
        .args(&INGRESSES)
        .start(&cluster)
        .await?;
    cluster.start_controller_manager()?;
    let setup = World::named("lost-home").on(Stack::new(zonewarden, cluster));
    let w = setup.private().start().await?;
    populate(&w).await?;
    let (old_set, old_web) = (
        w.site.a("old-set", "192.0.2.3"),
        w.serve("old-web", "192.0.2.4").await?,
    );
    w.publish(&old_set).await?;
    let (serial, home) = (w.serial().await?, namespace(Zonewarden::NAMESPACE));

    // As when a whole installation is pruned, its objects go in the same breath.
    for object in [&home, &old_set, &old_web] {
        w.kube.delete(object).await?;
    }
    w.kube.gone(&home).await?;
    w.kube.gone(&old_set).await?;
    stays(&w, serial).await?;

    w.kube.create(&home).await?;
    w.zonewarden().await.restart().await?;
    adopt_equal_records(&w).await?;
    assert_eq!(w.serial().await?, serial);
    prove_ownership(&w).await
}

#[tokio::test]
async fn objects_that_are_forced_out_leave_their_records_until_they_return() -> Result<()> {
    let w = private("forced", &[], &INGRESSES).await?;
    let [set, _] = populate(&w).await?;
    let serial = w.serial().await?;
    let platform = [w.identity(), w.site.class(), w.site.zone()];

    // These wait for the RecordSet, until someone loses patience.
    for object in platform.iter().rev().chain([&w.site.zone_unit()]) {
        w.kube.delete(object).await?;
        if w.kube.find(object).await?.is_some() {
            strip_finalizers(&w, object).await.ok();
        }
        w.kube.gone(object).await?;
    }
    w.zonewarden().await.kill();
    w.kube.delete(&set).await?;
    strip_finalizers(&w, &set).await?;
    w.zonewarden().await.restart().await?;
    w.kube
        .wait_until(&w.entry("set").await?, "held", is_held)
        .await?;
    stays(&w, serial).await?;

    for object in &platform {
        w.kube.create(object).await?;
    }
    w.holds_back(1).await?;
    w.publish(&set).await?;
    assert_eq!(w.serial().await?, serial);
    prove_ownership(&w).await
}
