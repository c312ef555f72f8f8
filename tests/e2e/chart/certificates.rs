//! No admission request fails while the certificate and its CA are replaced.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tokio::time::{Instant, sleep};
use zonewarden_rig::{Cluster, Manifest, Pod, object, tls_secret};

use super::installation::{Installation, NAMESPACE, certificate_secret, stand_in, will_log};

const LONG_AGO: i32 = 2001;
const FAR_OFF: i32 = 2999;

#[tokio::test]
async fn its_own_certificate_is_renewed_and_healed_under_load() -> Result<()> {
    let i = Installation::start(json!({"webhook": {"certificateLifetime": "20s"}})).await?;
    let host = format!("zonewarden.{NAMESPACE}.svc");
    let expired = tls_secret(certificate_secret().name(), &host, LONG_AGO)?;
    i.kube.create(&expired).await?;
    let pods = i.release.ready_pair().await?;
    i.create_zone().await?;

    // By the second renewal the first CA has expired.
    for _ in 0..2 {
        across_a_switch(&i, &pods, async { Ok(()) }).await?;
    }
    across_a_switch(&i, &pods, i.kube.delete(&expired)).await?;
    let spoil = async { i.kube.apply(&expired).await.map(drop) };
    across_a_switch(&i, &pods, spoil).await?;

    let logs = pods.each_ref().map(|pod| pod.process().log()).concat();
    for reason in ["is due for renewal", "does not exist", "expired"] {
        let mut issued = logs
            .lines()
            .filter(|line| line.contains("issued a webhook"));
        assert!(issued.any(|line| line.contains(reason)), "{reason}: {logs}");
    }
    i.publish("www", "192.0.2.1").await
}

#[tokio::test]
async fn cert_managers_certificate_is_only_read_and_can_be_replaced_under_load() -> Result<()> {
    let cluster = Cluster::start().await?;
    for kind in ["Issuer", "Certificate"] {
        stand_in(&cluster.kube()?, "cert-manager.io", kind).await?;
    }
    let i = Installation::on(cluster, json!({"certManager": {"enabled": true}})).await?;
    let named = |kind, name| object("cert-manager.io/v1", kind, NAMESPACE, name);
    let request = i.kube.get(&named("Certificate", "zonewarden")).await?;
    let issuer = named("Issuer", request.text("/spec/issuerRef/name"));
    assert!(i.kube.get(&issuer).await?["spec"]["selfSigned"].is_object());
    let issue = async || {
        let (name, host) = (
            request.text("/spec/secretName"),
            request.text("/spec/dnsNames/0"),
        );
        i.kube.apply(&tls_secret(name, host, FAR_OFF)?).await
    };

    let mut pods = [i.release.start_pod().await?, i.release.start_pod().await?];
    will_log(&pods[0], "zonewarden-webhook-tls does not exist").await?;
    assert!(pods[0].probe("readinessProbe").await.is_err());
    issue().await?;
    for pod in &mut pods {
        pod.ready().await?;
    }
    i.create_zone().await?;

    across_a_switch(&i, &pods, async { issue().await.map(drop) }).await?;
    let mut last = json!(null);
    across_a_switch(&i, &pods, async {
        i.kube.delete(&certificate_secret()).await?;
        admit(&i, &pods).await?;
        last = issue().await?;
        Ok(())
    })
    .await?;
    assert_eq!(i.kube.get(&last).await?, last);
    i.publish("www", "192.0.2.1").await
}

/// Makes the change, and keeps the webhook busy until each replica has served a new certificate.
async fn across_a_switch(
    i: &Installation,
    pods: &[Pod; 2],
    change: impl Future<Output = Result<()>>,
) -> Result<()> {
    let switches = |pod: &Pod| pod.process().log().matches("serving a new").count();
    let (before, bundle) = (pods.each_ref().map(switches), i.bundle().await?);
    let deadline = Instant::now() + Duration::from_secs(60);
    change.await?;
    while pods.iter().zip(before).any(|(pod, n)| switches(pod) == n) {
        ensure!(Instant::now() < deadline, "the old certificate stays");
        admit(i, pods).await?;
        sleep(Duration::from_millis(100)).await;
    }
    assert_ne!(i.bundle().await?, bundle, "the CA is the same");
    admit(i, pods).await
}

/// Two requests for each replica: one on the connection that is open, and one after a handshake.
async fn admit(i: &Installation, pods: &[Pod; 2]) -> Result<()> {
    let (relay, record) = (i.release.service.relay(), i.site.a("probe", "192.0.2.9"));
    for pod in pods {
        pod.probe("readinessProbe").await?;
        let context = || pod.process().log_tail();
        i.kube.dry_run(&record).await.with_context(context)?;
        relay.hang_up().await;
        let connections = relay.accepted();
        i.kube.dry_run(&record).await.with_context(context)?;
        assert!(relay.accepted() > connections);
    }
    Ok(())
}
