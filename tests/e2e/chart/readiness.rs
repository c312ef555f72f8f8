//! A replica that says it is ready can be used at once, and one that is not says why.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{API_VERSION, Manifest, Pod, Release, eventually, object};

use super::installation::{Installation, certificate_secret, crd, lease, will_log};
use crate::world::{assert_mentions, moved_to};

#[tokio::test]
async fn the_first_apply_after_readiness_succeeds_twenty_times_of_twenty() -> Result<()> {
    let i = Installation::start(json!({})).await?;
    let configuration = Release::webhook_configuration();
    let as_installed = json!({"webhooks": i.kube.get(&configuration).await?["webhooks"]});
    for round in 0..20 {
        assert_eq!(i.kube.find(&certificate_secret()).await?, None);
        assert_eq!(i.bundle().await?, "");
        let mut pods = [i.release.start_pod().await?, i.release.start_pod().await?];
        let [one, other] = &mut pods;
        tokio::select! {
            ready = one.ready() => ready?,
            ready = other.ready() => ready?,
        }
        let connections = i.release.service.relay().accepted();
        if round == 0 {
            i.create_zone().await?;
        }
        i.publish(&format!("round-{round}"), "192.0.2.1").await?;
        assert!(i.release.service.relay().accepted() > connections);

        for pod in &mut pods {
            assert!(pod.terminate().await?.success());
        }
        i.kube.delete(&certificate_secret()).await?;
        i.kube.patch(&configuration, as_installed.clone()).await?;
    }
    i.answers("round-0", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_missing_crd_or_permission_is_named_until_it_is_back() -> Result<()> {
    let i = Installation::start(json!({})).await?;
    let units = crd("zoneunits.dns.appthrust.io");
    i.kube.remove(&units).await?;
    let role = object(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        "",
        "zonewarden",
    );
    let rules = i.kube.get(&role).await?["rules"].to_string();
    let fewer: Value = serde_json::from_str(&rules.replace(r#""zones/status","#, ""))?;
    i.kube.patch(&role, json!({"rules": fewer})).await?;

    let mut pod = i.release.start_pod().await?;
    for cause in [
        "the CRD zoneunits.dns.appthrust.io is not installed",
        "lacks the permission to patch zones/status",
    ] {
        is_unready_for(&pod, cause).await?;
        will_log(&pod, cause).await?;
    }
    pod.probe("livenessProbe").await?;

    i.kube.remove(&role).await?;
    i.release.upgrade(&json!({})).await?;
    pod.ready().await?;
    i.create_zone().await?;
    i.publish("www", "192.0.2.1").await
}

/// A rollout keeps the old leader until a new replica is ready, and the old leader will never apply a
/// Provider that only the new release has.
#[tokio::test]
async fn a_follower_is_ready_without_a_provider_that_the_leader_does_not_know() -> Result<()> {
    let i = Installation::start(json!({})).await?;
    let held = lease().with_spec(json!({"holderIdentity": "an-older-release"}));
    i.kube.create(&held).await?;
    let pod = i.release.start_pod().await?;
    let mut renewals = 0;
    eventually("the follower to be ready", async || {
        renewals += 1;
        let renewal = json!({"leaseTransitions": renewals});
        i.kube.patch_spec(&held, renewal).await?;
        pod.probe("readinessProbe").await
    })
    .await?;
    let provider = object(API_VERSION, "Provider", "", &i.site.provider);
    assert_eq!(i.kube.find(&provider).await?, None);
    let bad = moved_to("default", &i.site.a("bad", "192.0.2.300"));
    let denial = i.kube.dry_run(&bad).await;
    assert_mentions(
        &denial.unwrap_err().to_string(),
        &["is not an IPv4 address"],
    );

    let released = json!({"holderIdentity": null});
    i.kube.patch_spec(&held, released).await?;
    eventually("the Provider", async || {
        i.kube.get(&provider).await?;
        pod.probe("readinessProbe").await
    })
    .await?;
    i.create_zone().await?;
    i.publish("www", "192.0.2.1").await
}

async fn is_unready_for(pod: &Pod, cause: &str) -> Result<()> {
    eventually(&format!("/readyz to say {cause:?}"), async || {
        let Err(error) = pod.probe("readinessProbe").await else {
            bail!("it is ready");
        };
        ensure!(error.to_string().contains(cause), "{error}");
        Ok(())
    })
    .await
}
