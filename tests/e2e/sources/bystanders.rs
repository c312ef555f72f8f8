//! Objects that no source needs.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, Usage, object, pod, service_account};

use super::objects::Objects;
use super::world::private;
use crate::world::World;

/// The peak memory of a new process, by the time that it has published a Service.
async fn peak_after_restart(w: &World, name: &str) -> Result<f64> {
    w.zonewarden().await.terminate().await?;
    w.zonewarden().await.restart().await?;
    w.kube.put(&w.load_balancer(name, &["192.0.2.1"])).await?;
    w.will_answer(name, "A", &["192.0.2.1"]).await?;
    Ok(Usage::of(w.zonewarden().await.process().id())?.peak_mib)
}

#[tokio::test]
async fn pods_and_secrets_that_no_record_needs_are_not_kept_in_memory() -> Result<()> {
    let w = private("bystanders", &[], &["--source=service", "--policy=sync"]).await?;
    let alone = peak_after_restart(&w, "alone").await?;

    // Over 30 MiB of each.
    let ballast = json!({"metadata": {"annotations": {"note": "x".repeat(16 << 10)}}});
    let bystander = |n| {
        let (namespace, name) = (&w.site.namespace, format!("bystander-{n}"));
        [
            pod(namespace, &name),
            object("v1", "Secret", namespace, &name),
        ]
        .map(|object| object.with(ballast.clone()))
    };
    w.kube.create(&service_account(&w.site.namespace)).await?;
    w.kube
        .create_all(&Vec::from_iter((0..2000).flat_map(bystander)))
        .await?;

    let crowded = peak_after_restart(&w, "crowded").await?;
    assert!(crowded < alone + 20.0, "{alone} MiB, then {crowded} MiB");
    Ok(())
}
