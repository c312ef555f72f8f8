//! Whether work follows the change and not the zone. The size is the number of Ingresses, which are
//! first all in one zone and then spread over zones of 50.

use std::ops::Range;
use std::slice::from_ref;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::time::sleep;
use zonewarden_rig::Site;

use crate::backlog;
use crate::measure::{Notes, Table, against, mib, millis, seconds};
use crate::stage::{FLAGS, Stage, host, in_domain, one_more_in_turn, quiet, zone};

const PER_ZONE: usize = 50;
/// The default time between two drift checks.
const INTERVAL: Duration = Duration::from_secs(60);
/// Every tenth check lists the zone, so a shorter rest would have all of that cost or none.
const CHECKS: usize = 10;
const BACKLOG: usize = 5000;
/// The small bulks on each side of a large one. One alone is too short for a shared machine, whose
/// speed changes from minute to minute.
const YARDSTICKS: usize = 3;

/// The state at one size. Time and memory count from the empty zone.
#[derive(Clone, Copy, Default)]
struct Point {
    records: usize,
    to_dns: Duration,
    /// The memory with no record.
    idle_mib: f64,
    added_mib: f64,
}

pub async fn run(size: usize) -> Result<Table> {
    let mut table = table(size)?;
    one_zone(size, &mut table).await?;
    many_zones(size, &mut table).await?;
    Ok(table)
}

/// The second part alone.
pub async fn zones(size: usize) -> Result<Table> {
    let mut table = table(size)?;
    many_zones(size, &mut table).await?;
    Ok(table)
}

fn table(size: usize) -> Result<Table> {
    ensure!(size >= PER_ZONE, "the size must be at least {PER_ZONE}");
    let heads = ["One more", "Bulk time a record", "Memory a record"];
    Ok(Table::headed(heads.map(Into::into)).echoing())
}

impl Point {
    async fn empty(stage: &Stage) -> Result<Self> {
        // What the first records set up once is no cost of a record.
        stage.one_more("early", host).await?;
        Ok(Self {
            idle_mib: stage.usage()?.resident_mib,
            ..Self::default()
        })
    }

    fn time_each(&self) -> Duration {
        self.to_dns.div_f64(self.records as f64)
    }

    fn kib_each(&self) -> f64 {
        self.added_mib * 1024.0 / self.records as f64
    }

    /// Publishes more in the sites' zones, and measures again.
    async fn grow(self, stage: &Stage, sites: &[Site], records: usize) -> Result<Self> {
        let hosts = hosts(sites, self.records..records);
        let to_dns = self.to_dns + stage.publish(&hosts).await?;
        quiet(&stage.cluster).await?;
        Ok(Self {
            records,
            to_dns,
            idle_mib: self.idle_mib,
            added_mib: stage.usage()?.resident_mib - self.idle_mib,
        })
    }

    /// Sets the bulk time against the mean of the `yardsticks`, and the memory against `base`.
    async fn compare(
        &self,
        stage: &Stage,
        yardsticks: &[Duration],
        base: &Self,
    ) -> Result<[String; 3]> {
        let usual = yardsticks.iter().sum::<Duration>() / yardsticks.len() as u32;
        let memory = self.kib_each();
        Ok([
            self.one_more(stage).await?,
            format!("{} {yardsticks:.2?}", against(self.time_each(), usual)),
            format!("{memory:.2} KiB ({:.2}x)", memory / base.kib_each()),
        ])
    }

    /// In turn with an empty cluster.
    async fn one_more(&self, stage: &Stage) -> Result<String> {
        let (other, prefix) = (Stage::start(&FLAGS).await?, format!("at-{}", self.records));
        let [full, empty] = one_more_in_turn([stage, &other], &prefix, host).await?;
        Ok(against(full, empty))
    }
}

/// A new cluster with a tenth of the size in one zone.
async fn baseline(size: usize, name: &str, table: &mut Table) -> Result<(Stage, Point)> {
    let stage = Stage::serving(&[backlog::DOMAIN], &FLAGS).await?;
    let empty = Point::empty(&stage).await?;
    let base = empty.grow(&stage, from_ref(&stage.site), size / 10).await?;
    let cells = [
        base.one_more(&stage).await?,
        millis(base.time_each()),
        format!("{:.2} KiB", base.kib_each()),
    ];
    table.cells(format!("{} in {name}", base.records), cells);
    Ok((stage, base))
}

/// The time that a record takes in the bulk of `base`, in one new cluster after another.
async fn yardsticks(base: &Point) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for _ in 0..YARDSTICKS {
        let stage = Stage::start(&FLAGS).await?;
        Point::empty(&stage).await?;
        let hosts = hosts(from_ref(&stage.site), 0..base.records);
        times.push(stage.publish(&hosts).await? / base.records as u32);
    }
    Ok(times)
}

/// One for each zone in turn, which leaves the least to batch.
fn hosts(sites: &[Site], numbers: Range<usize>) -> Vec<Value> {
    numbers
        .map(|n| host(&sites[n % sites.len()], &format!("host-{n}")))
        .collect()
}

async fn one_zone(size: usize, table: &mut Table) -> Result<()> {
    let (mut stage, base) = baseline(size, "one zone", table).await?;
    let (mut point, mut times) = (base, yardsticks(&base).await?);
    for total in [size * 2 / 5, size] {
        point = point.grow(&stage, from_ref(&stage.site), total).await?;
        times.extend(yardsticks(&base).await?);
        let cells = point.compare(&stage, &times, &base).await?;
        table.cells(format!("{total} in one zone"), cells);
    }
    table.rows(backlog::beside(&stage, BACKLOG).await?);
    table.rows(rest_and_restart(&mut stage, "Both zones").await?);
    Ok(())
}

async fn many_zones(size: usize, table: &mut Table) -> Result<()> {
    let (stage, base) = baseline(size, "one zone, again", table).await?;
    drop(stage);
    let mut times = yardsticks(&base).await?;

    let site = |n| in_domain(&format!("zone-{n}.test"));
    let sites: Vec<Site> = (0..size / PER_ZONE).map(site).collect();
    let domains = sites.iter().map(|site| &*site.domain);
    let domains: Vec<&str> = domains.chain([backlog::DOMAIN]).collect();
    let mut stage = Stage::serving(&domains, &FLAGS).await?;
    let (empty, start) = (Point::empty(&stage).await?, Instant::now());
    let zones: Vec<_> = sites.iter().map(zone).collect();
    stage.kube.create_all(&zones).await?;
    let set_up = quiet(&stage.cluster).await? - start;
    stage
        .kube
        .expect_all_programmed(&zones[0], zones.len() + 1)
        .await?;

    let point = empty.grow(&stage, &sites, sites.len() * PER_ZONE).await?;
    times.extend(yardsticks(&base).await?);
    // Single changes go to one of the many.
    stage.site = sites[0].clone();
    let name = format!("{} zones of {PER_ZONE}", sites.len());
    table.cells(name, point.compare(&stage, &times, &base).await?);
    table.row("Many zones: all Zones Programmed", seconds(set_up));
    table.rows(backlog::beside(&stage, BACKLOG).await?);
    table.rows(rest_and_restart(&mut stage, "Many zones").await?);
    Ok(())
}

async fn rest_and_restart(stage: &mut Stage, what: &str) -> Result<Notes> {
    let writes = |stage: &Stage| {
        anyhow::Ok(
            stage
                .cluster
                .zonewarden_writes()?
                .into_iter()
                .filter(|it| !it.resource.ends_with("configurations"))
                .count()
                + stage.bind.changes_logged(),
        )
    };
    quiet(&stage.cluster).await?;
    let (written, mut after) = (writes(stage)?, stage.usage()?);
    let mut shares = Vec::new();
    for _ in 0..CHECKS {
        sleep(INTERVAL).await;
        let before = std::mem::replace(&mut after, stage.usage()?);
        shares.push((after.cpu - before.cpu).div_duration_f64(INTERVAL) * 100.0);
    }
    let share = shares.iter().sum::<f64>() / CHECKS as f64;

    stage.zonewarden.terminate().await?;
    let start = Instant::now();
    stage.zonewarden.restart().await?;
    // It is done once it has led for a while and uses next to no CPU.
    let mut last = Duration::ZERO;
    while let used = stage.usage()?.cpu
        && used - last > Duration::from_millis(40)
    {
        last = used;
        sleep(Duration::from_secs(2)).await;
    }
    let (took, written) = (start.elapsed(), writes(stage)? - written);
    let restarted = stage.usage()?;
    // Or nothing would have been written for want of a leader.
    let first = stage.publish(&[host(&stage.site, "restarted")]).await?;
    let notes = [
        ("CPU at rest", format!("{share:.2}% of a core")),
        ("the same by the minute", format!("{shares:.2?}")),
        ("peak memory", mib(after.peak_mib)),
        ("writes at rest and in a restart", written.to_string()),
        ("at rest again after a restart", seconds(took)),
        ("peak memory after it", mib(restarted.peak_mib)),
    ];
    let notes = notes.map(|(measure, value)| (format!("{what}: {measure}"), value));
    ensure!(
        first < Duration::from_secs(1),
        "it was not at work yet, and took {first:?} for a record: {notes:?}"
    );
    Ok(notes.into())
}
