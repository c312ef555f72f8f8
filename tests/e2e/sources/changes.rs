//! A name answers every query while its type or its holder changes.

use std::time::Duration;

use anyhow::Result;
use zonewarden_rig::{Prober, throughout};

use super::objects::{Objects, behind};
use super::world::shared;

/// The time between a deployment tool's delete and its create.
const PAUSE: Duration = Duration::from_millis(500);

#[tokio::test]
async fn a_host_goes_from_a_to_cname_and_back_without_a_gap() -> Result<()> {
    let w = shared("retyped").await?.start().await?;
    let app = w.serve("app", "192.0.2.1").await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("app")).await?;
    for _ in 0..3 {
        for name in ["a.example.net", "b.example.net"] {
            w.kube.put(&behind(&[name], &app)).await?;
            w.will_answer("app", "CNAME", &[&format!("{name}.")])
                .await?;
        }
        w.kube
            .put(&behind(&["192.0.2.2", "2001:db8::2"], &app))
            .await?;
        w.will_answer("app", "A", &["192.0.2.2"]).await?;
        w.will_answer("app", "AAAA", &["2001:db8::2"]).await?;
    }
    w.outlast_deletions().await?;
    prober.finish().await?;
    w.answers("app", "A", &["192.0.2.2"]).await
}

#[tokio::test]
async fn a_host_moves_between_ingresses_in_either_order_without_a_gap() -> Result<()> {
    let w = shared("moved-host").await?.start().await?;
    let first = w.serve("app", "192.0.2.1").await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("app")).await?;

    let second = w.ingress("second", &["app"], "192.0.2.2");
    w.kube.put(&second).await?;
    w.will_answer("app", "A", &["192.0.2.1", "192.0.2.2"])
        .await?;
    w.kube.delete(&first).await?;
    w.will_answer("app", "A", &["192.0.2.2"]).await?;

    // The successor's load balancer takes longer than any deletion would wait.
    let third = w.ingress("third", &["app"], "lb.example.net");
    w.kube.delete(&second).await?;
    throughout(PAUSE, async || w.answers("app", "A", &["192.0.2.2"]).await).await?;
    w.kube.put(&behind(&[], &third)).await?;
    w.outlast_deletions().await?;
    w.answers("app", "A", &["192.0.2.2"]).await?;
    w.kube.put(&third).await?;
    w.will_answer("app", "CNAME", &["lb.example.net."]).await?;

    w.kube.delete(&third).await?;
    w.kube.put(&first).await?;
    w.outlast_deletions().await?;
    prober.finish().await?;
    w.answers("app", "A", &["192.0.2.1"]).await
}
