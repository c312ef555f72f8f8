//! What objects cost that no source needs. The size is the number of Pods, and of Secrets.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use tokio::time::sleep;
use zonewarden_rig::{Manifest, Usage, object, pod, service_account};

use crate::measure::{Table, mib};
use crate::stage::{Stage, TENANT, host};

const FLAGS: [&str; 3] = ["--source=ingress", "--source=service", "--policy=sync"];

/// For the caches to take in what was just stored, or to fill after a start.
const CALM: Duration = Duration::from_secs(5);

pub async fn run(size: usize) -> Result<Table> {
    let mut stage = Stage::start(&FLAGS).await?;
    stage.kube.create(&service_account(TENANT)).await?;
    let alone = restart(&mut stage, "alone").await?;

    let bystander = |n| {
        let name = format!("bystander-{n}");
        let labels = json!({"app": format!("app-{}", n % 100), "pod-template-hash": "5d9c7b6f4"});
        let secret = json!({"stringData": {"key": "x".repeat(1024)}});
        [
            pod(TENANT, &name).with(json!({"metadata": {"labels": labels}})),
            object("v1", "Secret", TENANT, &name).with(secret),
        ]
    };
    let bystanders: Vec<_> = (0..size).flat_map(bystander).collect();
    stage.kube.create_all(&bystanders).await?;
    sleep(CALM).await;
    let (running, restarted) = (stage.usage()?, restart(&mut stage, "crowded").await?);

    let mut table = Table::default();
    table.row("Resident memory without them", mib(alone.resident_mib));
    for (when, usage) in [("as they arrive", running), ("at start-up", restarted)] {
        let resident = usage.resident_mib - alone.resident_mib;
        table.row(format!("Resident memory added {when}"), mib(resident));
        let peak = usage.peak_mib - alone.peak_mib;
        table.row(format!("Peak memory added {when}"), mib(peak));
    }
    Ok(table)
}

/// What a new process has used by the time that it has published one more host.
async fn restart(stage: &mut Stage, name: &str) -> Result<Usage> {
    stage.zonewarden.restart().await?;
    stage.publish(&[host(&stage.site, name)]).await?;
    sleep(CALM).await;
    stage.usage()
}
