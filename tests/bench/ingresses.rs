//! What sources cost. The size is the number of Ingresses, or of Pods and of Secrets that no source
//! needs.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::{Manifest, Usage, eventually_within, ingress, object, pod, service_account};

use crate::{
    measure::{Table, millis, percentile, seconds},
    records::{PATIENCE, SAMPLES, SETTLE, answered},
    stage::{Stage, TENANT},
};

const FLAGS: [&str; 3] = ["--source=ingress", "--source=service", "--policy=sync"];

/// For the caches to take in what was just stored, or to fill after a start.
const CALM: Duration = Duration::from_secs(5);

pub async fn run(size: usize) -> Result<Table> {
    let mut stage = Stage::start(&FLAGS).await?;
    let mut table = Table::default();

    let empty = one_more(&stage, "early").await?;
    bulk(&stage, size, &mut table).await?;
    let full = one_more(&stage, "late").await?;
    table.row("One more Ingress in an empty zone, median", millis(empty));
    table.row("One more Ingress in the full zone, median", millis(full));
    let ratio = full.div_duration_f64(empty);
    table.row("Full over empty", format!("{ratio:.2}x"));

    let (running, restarted) = (stage.usage()?, restart(&mut stage, "restarted").await?);
    for (when, usage) in [("", running), (" after a restart", restarted)] {
        table.row(format!("Resident memory{when}"), mib(usage.resident_mib));
        table.row(format!("Peak memory{when}"), mib(usage.peak_mib));
    }
    Ok(table)
}

pub async fn bystanders(size: usize) -> Result<Table> {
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

/// An Ingress that has its target in an annotation, so that one request publishes it.
fn host(stage: &Stage, name: &str) -> Value {
    let target = json!({"external-dns.kubernetes.io/target": "192.0.2.1"});
    ingress(TENANT, name, &[stage.site.fqdn(name)])
        .with(json!({"metadata": {"annotations": target}}))
}

/// The median time from sending a create to the first DNS answer. Leaves the zone as it was.
async fn one_more(stage: &Stage, prefix: &str) -> Result<Duration> {
    let sample = |n| host(stage, &format!("{prefix}-{n}"));
    let samples: Vec<_> = (0..SAMPLES).map(sample).collect();
    let mut times = Vec::new();
    for sample in &samples {
        sleep(SETTLE).await;
        let start = Instant::now();
        stage.kube.create(sample).await?;
        answered(stage, sample, Duration::from_millis(1)).await?;
        times.push(start.elapsed());
    }
    for sample in &samples {
        stage.kube.delete(sample).await?;
    }
    for sample in &samples {
        let name = stage.site.fqdn(sample.name());
        stage.bind.dns().wait_for(&name, "A", &[]).await?;
    }
    Ok(percentile(&mut times, 50))
}

async fn bulk(stage: &Stage, size: usize, table: &mut Table) -> Result<()> {
    let hosts: Vec<_> = (0..size)
        .map(|n| host(stage, &format!("host-{n}")))
        .collect();
    let writes = writes_once_quiet(stage).await?;
    let (before, start) = (stage.usage()?, Instant::now());

    let create = async {
        stage.kube.create_all(&hosts).await?;
        anyhow::Ok(start.elapsed())
    };
    let resolve = async {
        for host in &hosts {
            answered(stage, host, Duration::from_millis(50)).await?;
        }
        Ok(start.elapsed())
    };
    let (created, in_dns) = tokio::try_join!(create, resolve)?;
    let after = writes_once_quiet(stage).await?;

    table.row("All created", seconds(created));
    table.row("All in DNS", seconds(in_dns));
    let cpu = stage.usage()?.cpu - before.cpu;
    table.row("Zonewarden's CPU for that", seconds(cpu));
    for (index, what) in ["API writes a record, without Events", "Events a record"]
        .iter()
        .enumerate()
    {
        let each = (after[index] - writes[index]) as f64 / size as f64;
        table.row(*what, format!("{each:.2}"));
    }
    Ok(())
}

/// How many writes other than Events there have been, and how many Events.
async fn writes_once_quiet(stage: &Stage) -> Result<[usize; 2]> {
    let counts = || {
        let writes = stage.cluster.zonewarden_writes()?;
        let events = writes.iter().filter(|w| w.resource == "events").count();
        anyhow::Ok([writes.len() - events, events])
    };
    eventually_within(PATIENCE, "the writes to stop", async || {
        let before = counts()?;
        sleep(Duration::from_secs(2)).await;
        ensure!(counts()? == before, "they go on");
        Ok(before)
    })
    .await
}

/// What a new process has used by the time that it has published one more host.
async fn restart(stage: &mut Stage, name: &str) -> Result<Usage> {
    stage.zonewarden.restart().await?;
    let host = host(stage, name);
    stage.kube.create(&host).await?;
    answered(stage, &host, Duration::from_millis(50)).await?;
    sleep(CALM).await;
    stage.usage()
}

fn mib(amount: f64) -> String {
    format!("{amount:.1} MiB")
}
