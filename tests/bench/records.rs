//! Whether work follows the change and not the zone. The size is the number of RecordSets.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::time::sleep;
use zonewarden_rig::{Manifest, eventually_within};

use crate::{
    measure::{Table, millis, percentile, seconds},
    stage::Stage,
};

pub const SAMPLES: usize = 101;
pub const PATIENCE: Duration = Duration::from_secs(1800);

/// For the writes that trail a change to end before the next measurement starts.
pub const SETTLE: Duration = Duration::from_millis(200);

const DRIFT_INTERVAL: &str = "10s";
/// Long enough for two drift checks.
const REST: Duration = Duration::from_secs(25);

pub async fn run(size: usize) -> Result<Table> {
    let stage = Stage::start(&["--interval", DRIFT_INTERVAL]).await?;
    let mut table = Table::default();

    let empty = one_more(&stage).await?;
    bulk(&stage, size, &mut table).await?;
    let full = one_more(&stage).await?;
    table.row("One more record in an empty zone, median", millis(empty));
    table.row("One more record in the full zone, median", millis(full));
    let ratio = full.div_duration_f64(empty);
    table.row("Full over empty", format!("{ratio:.2}x"));

    at_rest(&stage, &mut table).await?;
    let usage = stage.usage()?;
    table.row("Resident memory", format!("{:.0} MiB", usage.resident_mib));
    table.row("Peak memory", format!("{:.0} MiB", usage.peak_mib));
    Ok(table)
}

/// The median time from sending a create to the first DNS answer. Leaves the zone as it was.
async fn one_more(stage: &Stage) -> Result<Duration> {
    let mut times = Vec::new();
    for sample in 0..SAMPLES {
        let record = stage.record(&format!("sample-{sample}"));
        sleep(SETTLE).await;
        let start = Instant::now();
        stage.kube.create(&record).await?;
        answered(stage, &record, Duration::from_millis(1)).await?;
        times.push(start.elapsed());
        stage.kube.programmed(&record).await?;
        stage.kube.remove(&record).await?;
    }
    Ok(percentile(&mut times, 50))
}

async fn bulk(stage: &Stage, size: usize, table: &mut Table) -> Result<()> {
    let record = |n| stage.record(&format!("host-{n}"));
    let records: Vec<_> = (0..size).map(record).collect();
    let writes = stage.cluster.zonewarden_writes()?.len();
    let serial = stage.bind.dns().serial(&stage.site.domain).await?;
    let (before, start) = (stage.usage()?, Instant::now());

    let create = async {
        stage.kube.create_all(&records).await?;
        anyhow::Ok(start.elapsed())
    };
    let resolve = async {
        for record in &records {
            answered(stage, record, Duration::from_millis(50)).await?;
        }
        Ok(start.elapsed())
    };
    let (created, in_dns) = tokio::try_join!(create, resolve)?;
    // Listing them all is costly, so it starts only once the newest is done.
    eventually_within(PATIENCE, "every RecordSet's status", async || {
        stage.kube.programmed(&records[size - 1]).await?;
        stage.kube.expect_all_programmed(&records[0], size).await
    })
    .await?;
    let programmed = start.elapsed();

    let cpu = stage.usage()?.cpu - before.cpu;
    let writes = stage.cluster.zonewarden_writes()?.len() - writes;
    let updates = stage.bind.dns().serial(&stage.site.domain).await? - serial;
    table.row("All created", seconds(created));
    table.row("All in DNS", seconds(in_dns));
    table.row("All seen Programmed", seconds(programmed));
    table.row("Zonewarden's CPU for that", seconds(cpu));
    let each = writes as f64 / size as f64;
    table.row("API writes a record, Events included", format!("{each:.2}"));
    table.row("DNS updates", updates.to_string());
    Ok(())
}

async fn at_rest(stage: &Stage, table: &mut Table) -> Result<()> {
    let counts = || {
        let api = stage.cluster.zonewarden_writes()?.len();
        anyhow::Ok((api, stage.bind.changes_logged()))
    };
    sleep(SETTLE).await;
    let (api, dns) = counts()?;
    sleep(REST).await;
    let (api_after, dns_after) = counts()?;
    let rest = format!("in {REST:?} at rest");
    table.row(format!("API writes {rest}"), (api_after - api).to_string());
    table.row(format!("DNS writes {rest}"), (dns_after - dns).to_string());
    Ok(())
}

/// Polls at a fixed pace: a back-off would add itself to the time measured.
pub async fn answered(stage: &Stage, record: &Value, pause: Duration) -> Result<()> {
    let (name, start) = (stage.site.fqdn(record.name()), Instant::now());
    while stage.bind.dns().rrset(&name, "A").await?.is_none() {
        ensure!(start.elapsed() < PATIENCE, "{name} never answered");
        sleep(pause).await;
    }
    Ok(())
}
