//! Upgrading, uninstalling and installing again leave DNS as it is.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Cluster, Manifest, Pod, Release, eventually, namespace, throughout};

use super::installation::{Installation, NAMESPACE, crd, read};
use crate::world::{QUIET, assert_mentions, binary};

#[tokio::test]
async fn dns_and_ownership_outlast_an_upgrade_a_reinstall_and_removal() -> Result<()> {
    let mut cluster = Cluster::start().await?;
    cluster.start_controller_manager()?;
    let mut i = Installation::on(cluster, json!({})).await?;
    let mut pods = i.release.ready_pair().await?;
    i.create_zone().await?;
    for name in ["www", "api", "released"] {
        i.publish(name, "192.0.2.1").await?;
    }

    let (before, bundle) = (state(&i).await?, i.bundle().await?);
    let values = json!({"interval": "1s", "webhook": {"port": 10250}});
    let mut configurations = i.kube.watch(&Release::webhook_configuration()).await?;
    i.release.upgrade(&values).await?;
    // The replicas would put a lost bundle back, so every version on the way counts.
    let mark = json!({"metadata": {"annotations": {"upgraded": "yes"}}});
    i.kube
        .patch(&Release::webhook_configuration(), mark)
        .await?;
    let is_marked = |live: &Value| live.text("/metadata/annotations/upgraded") == "yes";
    for version in configurations.until(is_marked).await? {
        assert_eq!(version.text("/webhooks/0/clientConfig/caBundle"), bundle);
    }
    for pod in &mut pods {
        let new = i.release.ready_pod().await?;
        assert!(std::mem::replace(pod, new).terminate().await?.success());
    }
    stays(&i, &pods, &before).await?;
    i.publish("www", "192.0.2.2").await?;

    // As in a cluster, the pods outlive their roles.
    let before = state(&i).await?;
    i.release.uninstall().await?;
    for pod in &mut pods {
        assert!(pod.terminate().await?.success());
    }
    assert_eq!(i.kube.find(&Release::webhook_configuration()).await?, None);
    i.release = Release::install(&i.cluster, &binary(), &values).await?;
    let mut pods = i.release.ready_pair().await?;
    stays(&i, &pods, &before).await?;
    i.publish("www", "192.0.2.3").await?;
    i.kube.remove(&i.site.a("api", "192.0.2.1")).await?;
    i.answers("api", &[]).await?;

    pods.iter_mut().for_each(Pod::kill);
    let refused = i.kube.create(&i.site.a("new", "192.0.2.1")).await;
    assert_mentions(
        &refused.unwrap_err().to_string(),
        &["failed calling webhook"],
    );
    let released = i.site.a("released", "192.0.2.1");
    i.kube.delete(&released).await?;
    let no_finalizers = json!({"metadata": {"finalizers": null}});
    i.kube.patch(&released, no_finalizers).await?;
    i.kube.gone(&released).await?;

    i.release.helm.shell(&removal_commands()?).await?;
    let left = i.kube.list(&crd("")).await?;
    let left: Vec<_> = left.iter().map(Manifest::name).collect();
    let shared = [
        "dnsendpoints.externaldns.k8s.io",
        "dnsrecords.externaldns.k8s.io",
    ];
    assert_eq!(left, shared);
    assert_eq!(i.kube.find(&namespace(NAMESPACE)).await?, None);
    i.answers("released", &["192.0.2.1"]).await?;
    i.answers("www", &["192.0.2.3"]).await
}

/// The zone's serial, and each ledger entry with its labels, its order and its proof of ownership.
async fn state(i: &Installation) -> Result<Value> {
    let serial = i.bind.dns().serial(&i.site.domain).await?;
    Ok(json!([serial, i.kube.list(&i.site.ledger()).await?]))
}

/// Waits for a leader to read the zone, and then watches for any change.
async fn stays(i: &Installation, pods: &[Pod; 2], before: &Value) -> Result<()> {
    let calls = "zonewarden_provider_call_duration_seconds_count";
    eventually("a leader to call the provider", async || {
        ensure!(pods[0].metric(calls).await? + pods[1].metric(calls).await? > 0.0);
        Ok(())
    })
    .await?;
    throughout(QUIET, async || {
        let now = state(i).await?;
        ensure!(now == *before, "{before:#}\nhas become\n{now:#}");
        Ok(())
    })
    .await
}

/// The manual's own commands, for the rig's namespace.
fn removal_commands() -> Result<String> {
    let manual = read("docs/manual/install.md")?;
    let section = manual.split("To uninstall for good").nth(1);
    let block = section.and_then(|text| text.split("```").nth(1)?.strip_prefix("sh\n"));
    let block = block.context("the manual does not say how to uninstall for good")?;
    Ok(block.replace("namespace zonewarden", &format!("namespace {NAMESPACE}")))
}
