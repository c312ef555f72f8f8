//! An API server that cannot be read says nothing about what is wanted.

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::{Relay, eventually, object, throughout};

use super::objects::Objects;
use super::world::PAST_THE_GRACE;
use crate::chart::installation::{Installation, lease};
use crate::world::assert_mentions;

const HOSTS: usize = 20;

#[tokio::test]
async fn neither_an_outage_nor_a_refused_list_deletes_anything_across_restarts() -> Result<()> {
    let values = json!({"sources": ["ingress"], "policy": "sync"});
    let i = Installation::start(values.clone()).await?;
    let relay = Relay::to(i.cluster.address()).await?;
    let mut first = i.release.start_pod_via(relay.address()).await?;
    first.ready().await?;
    i.create_zone().await?;
    let hosts: Vec<_> = (0..HOSTS).map(|n| format!("host-{n}")).collect();
    let ingress = |host: &str| i.ingress(host, &[host], "192.0.2.1");
    for host in &hosts {
        i.kube.put(&ingress(host)).await?;
        i.will_answer(host, &["192.0.2.1"]).await?;
    }
    let changes = i.bind.changes_logged();
    let nothing_changes = async || {
        throughout(PAST_THE_GRACE, async || {
            ensure!(i.bind.changes_logged() == changes, "{}", i.bind.log());
            Ok(())
        })
        .await
    };

    relay.cut();
    i.kube.delete(&ingress(&hosts[0])).await?;
    nothing_changes().await?;
    first.kill();
    let second = i.release.start_pod_via(relay.address()).await?;
    nothing_changes().await?;
    assert!(second.probe("readinessProbe").await.is_err());

    // All else can be read again, so the controllers run, with no Ingress in sight.
    let binding = "ClusterRoleBinding";
    let binding = object(
        "rbac.authorization.k8s.io/v1",
        binding,
        "",
        "zonewarden-sources",
    );
    i.kube.delete(&binding).await?;
    i.kube
        .patch_spec(&lease(), json!({"holderIdentity": null}))
        .await?;
    relay.mend();
    eventually("the new pod to lead", async || {
        ensure!(second.leads().await?, "{}", second.process().log_tail());
        Ok(())
    })
    .await?;
    nothing_changes().await?;
    let why = second.probe("readinessProbe").await.unwrap_err();
    assert_mentions(&why.to_string(), &["ingresses"]);

    i.release.upgrade(&values).await?;
    i.will_answer(&hosts[0], &[]).await?;
    for host in &hosts[1..] {
        i.answers(host, &["192.0.2.1"]).await?;
    }
    Ok(())
}
