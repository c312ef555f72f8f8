//! How long a start and a change of leader take. The size is the number of records stored.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use zonewarden_rig::{Bind, Cluster, Kube, Pod, Release, Site, eventually, eventually_within};

use crate::measure::{Table, seconds};

const PATIENCE: Duration = Duration::from_secs(1800);
const PACE: Duration = Duration::from_millis(10);

pub async fn run(size: usize) -> Result<Table> {
    let site = Site::new("bench");
    let bind = Bind::start(&[&site.domain]).await?;
    let cluster = Arc::new(Cluster::start().await?);
    let kube = cluster.kube()?;
    let binary = Path::new(env!("CARGO_BIN_EXE_zonewarden"));
    let release = Release::install(&cluster, binary, &json!({})).await?;
    let mut first = release.ready_pod().await?;
    fill(&kube, &site, &bind, size).await?;
    let mut table = Table::default();

    let start = Instant::now();
    let mut second = release.start_pod().await?;
    poll(async || Ok(second.probe("readinessProbe").await.is_ok())).await?;
    table.row("From start to ready", seconds(start.elapsed()));
    caught_up(&second, size).await?;
    table.row("From start to full caches", seconds(start.elapsed()));

    // The record is created once the leader is gone, so that only its successor can program it.
    let publish = async |name: &str| {
        release.service.relay().hang_up().await;
        kube.create(&site.a(name, "192.0.2.1")).await?;
        poll(async || Ok(bind.dns().rrset(&site.fqdn(name), "A").await?.is_some())).await
    };
    let start = Instant::now();
    first.terminate().await?;
    publish("after-sigterm").await?;
    let elapsed = seconds(start.elapsed());
    table.row("From SIGTERM of the leader to a new record", elapsed);

    let third = release.ready_pod().await?;
    caught_up(&third, size + 1).await?;
    let start = Instant::now();
    second.kill();
    publish("after-kill").await?;
    let elapsed = seconds(start.elapsed());
    table.row("From a kill of the leader to a new record", elapsed);
    Ok(table)
}

async fn fill(kube: &Kube, site: &Site, bind: &Bind, size: usize) -> Result<()> {
    for object in site.platform(bind).iter().chain([&site.zone()]) {
        kube.create(object).await?;
    }
    let record = |n| site.a(&format!("host-{n}"), "192.0.2.1");
    let records: Vec<_> = (0..size).map(record).collect();
    kube.create_all(&records).await?;
    eventually_within(PATIENCE, "every RecordSet's status", async || {
        kube.programmed(&records[size - 1]).await?;
        kube.expect_all_programmed(&records[0], size).await
    })
    .await
}

/// A replica counts records only once its caches are full.
async fn caught_up(pod: &Pod, records: usize) -> Result<()> {
    eventually("the replica's caches to fill", async || {
        let seen = pod
            .metric(r#"zonewarden_records{state="programmed"}"#)
            .await?;
        ensure!(seen == records as f64, "it counts {seen} records");
        Ok(())
    })
    .await
}

/// At a fixed pace: a back-off would add itself to the time measured.
async fn poll(is_done: impl AsyncFn() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done().await? {
        ensure!(start.elapsed() < PATIENCE, "gave up after {PATIENCE:?}");
        sleep(PACE).await;
    }
    Ok(())
}
