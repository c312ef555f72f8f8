//! Whether work follows the change and not the zone. The size is the number of Ingresses, which are
//! first all in one zone and then spread over zones of 50.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::time::sleep;
use zonewarden_rig::Site;

use crate::backlog;
use crate::measure::{Notes, Table, mib, millis, seconds};
use crate::stage::{FLAGS, Stage, host, in_domain, quiet, zone};

const PER_ZONE: usize = 50;
/// The default time between two drift checks.
const INTERVAL: Duration = Duration::from_secs(60);
/// Every tenth check lists the zone, so a shorter rest would have all of that cost or none.
const CHECKS: usize = 10;
const BACKLOG: usize = 5000;

/// The state at one size. Times and memory count from the empty zone.
#[derive(Clone, Copy, Default)]
struct Point {
    records: usize,
    one_more: Duration,
    to_dns: Duration,
    added_mib: f64,
}

pub async fn run(size: usize) -> Result<Table> {
    let heads = ["One more", "Bulk time a record", "Memory a record"];
    let mut table = Table::headed(heads.map(Into::into));
    let (points, mut notes) = one_zone(size).await?;
    let (empty, base) = (points[0], points[1]);
    let (spread, more) = many_zones(size).await?;
    notes.extend(more);

    let named = points
        .iter()
        .map(|point| (format!("{} in one zone", point.records), point));
    for (name, point) in
        named.chain([(format!("{} zones of {PER_ZONE}", size / PER_ZONE), &spread)])
    {
        let ratio = point.one_more.div_duration_f64(empty.one_more);
        let mut cells = vec![format!("{} ({ratio:.2}x)", millis(point.one_more))];
        if point.records > 0 {
            let (time, memory) = (point.time_each(), point.kib_each());
            let ratio = time.div_duration_f64(base.time_each());
            cells.push(format!("{} ({ratio:.2}x)", millis(time)));
            cells.push(format!(
                "{memory:.2} KiB ({:.2}x)",
                memory / base.kib_each()
            ));
        }
        table.cells(name, cells);
    }
    table.rows(notes);
    Ok(table)
}

impl Point {
    fn time_each(&self) -> Duration {
        self.to_dns.div_f64(self.records as f64)
    }

    fn kib_each(&self) -> f64 {
        self.added_mib * 1024.0 / self.records as f64
    }

    /// Publishes more, and measures again. `idle_mib` is the memory with no record.
    async fn grow(self, stage: &Stage, hosts: &[Value], idle_mib: f64) -> Result<Self> {
        let records = self.records + hosts.len();
        let to_dns = self.to_dns + stage.publish(hosts).await?;
        quiet(&stage.cluster).await?;
        Ok(Self {
            records,
            to_dns,
            added_mib: stage.usage()?.resident_mib - idle_mib,
            one_more: stage.one_more(&format!("at-{records}"), host).await?,
        })
    }
}

async fn one_zone(size: usize) -> Result<(Vec<Point>, Notes)> {
    let mut stage = Stage::serving(&[backlog::DOMAIN], &FLAGS).await?;
    let one_more = stage.one_more("early", host).await?;
    let idle = stage.usage()?.resident_mib;
    let mut points = vec![Point {
        one_more,
        ..Point::default()
    }];
    for total in [size / 10, size * 2 / 5, size] {
        let last = points[points.len() - 1];
        let hosts: Vec<_> = (last.records..total)
            .map(|n| host(&stage.site, &format!("host-{n}")))
            .collect();
        points.push(last.grow(&stage, &hosts, idle).await?);
    }
    let mut notes = rest_and_restart(&mut stage, "One zone").await?;

    notes.extend(backlog::beside(&stage, BACKLOG).await?);
    Ok((points, notes))
}

async fn many_zones(size: usize) -> Result<(Point, Notes)> {
    let site = |n| in_domain(&format!("zone-{n}.test"));
    let sites: Vec<Site> = (0..size / PER_ZONE).map(site).collect();
    let domains: Vec<&str> = sites.iter().map(|site| &*site.domain).collect();
    let mut stage = Stage::serving(&domains, &FLAGS).await?;
    stage.one_more("early", host).await?;
    let (idle, start) = (stage.usage()?.resident_mib, Instant::now());
    let zones: Vec<_> = sites.iter().map(zone).collect();
    stage.kube.create_all(&zones).await?;
    let set_up = quiet(&stage.cluster).await? - start;
    stage
        .kube
        .expect_all_programmed(&zones[0], zones.len() + 1)
        .await?;

    // One for each zone in turn, which leaves the least to batch.
    let hosts =
        (0..sites.len() * PER_ZONE).map(|n| host(&sites[n % sites.len()], &format!("host-{n}")));
    let point = Point::default()
        .grow(&stage, &hosts.collect::<Vec<_>>(), idle)
        .await?;
    let mut notes = vec![("Many zones: all Zones Programmed".into(), seconds(set_up))];
    notes.extend(rest_and_restart(&mut stage, "Many zones").await?);
    Ok((point, notes))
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
    ensure!(first < Duration::from_secs(1), "it was not at work yet");
    let notes = [
        ("CPU at rest", format!("{share:.2}% of a core")),
        ("the same by the minute", format!("{shares:.2?}")),
        ("peak memory", mib(after.peak_mib)),
        ("writes at rest and in a restart", written.to_string()),
        ("at rest again after a restart", seconds(took)),
        ("peak memory after it", mib(restarted.peak_mib)),
    ];
    Ok(notes
        .map(|(measure, value)| (format!("{what}: {measure}"), value))
        .into())
}
