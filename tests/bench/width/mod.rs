//! All else that users call, on one cluster. The size is the number of objects in each case.

mod admission;
mod cost;
mod providers;
mod sources;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, future::try_join_all, stream};
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::{Bind, Cluster, Dns, Manifest, Site, Zonewarden, route53::FakeRoute53};

pub use cost::Cost;

use crate::measure::{Table, millis, percentile, seconds};
use crate::stage::{Stage, binary, grant, record, tenant};

pub const CLIENTS: usize = 16;

const ADDRESS: &str = "192.0.2.1";
const SAMPLES: usize = 7;
/// Between samples. It keeps them within Route 53's five requests a second.
const SETTLE: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(1);
/// For one object, once the one before it is done.
const DEADLINE: Duration = Duration::from_secs(120);

struct Width {
    stage: Stage,
    size: usize,
    table: Table,
}

pub async fn run(size: usize) -> Result<Table> {
    let [site, granting, adopting, plain] = ["bench", "grants", "adoption", "bind"].map(Site::new);
    let existing = names("old", size).map(|name| format!("{name} 300 A {ADDRESS}\n"));
    let bind = Bind::builder()
        .zone(&site.domain, "")
        .zone(&granting.domain, "")
        .zone(&adopting.domain, &existing.collect::<String>())
        .zone(&plain.domain, "");
    let route53 = FakeRoute53::start()?;
    let stage = start(site, bind.start().await?, &route53).await?;
    let columns = [
        "Count",
        "One, median",
        "All",
        "Writes stop",
        "CPU",
        "API writes each",
    ];
    let table = Table::headed(columns.map(String::from));
    let mut width = Width { stage, size, table };

    width.stage.kube.create(&tenant()).await?;
    width
        .open(
            &width.stage.site,
            width.stage.site.platform(&width.stage.bind),
        )
        .await?;
    width.denials().await?;
    width.many_grants(&granting).await?;
    width.large_sets().await?;
    width.adoption(&adopting).await?;
    width.providers(&plain, &route53).await?;
    width.sources().await?;
    Ok(width.table)
}

async fn start(site: Site, bind: Bind, route53: &FakeRoute53) -> Result<Stage> {
    let cluster = Cluster::start().await?;
    let kube = cluster.kube()?;
    try_join_all(sources::kinds().iter().map(|like| kube.define(like))).await?;
    let zonewarden = Zonewarden::builder(binary())
        .args(&sources::FLAGS)
        .env("AWS_ENDPOINT_URL", &route53.url());
    Ok(Stage {
        zonewarden: zonewarden.start(&cluster).await?,
        cluster,
        bind,
        kube,
        site,
    })
}

/// The names of a case: those of its bulk, and then one for each sample.
fn names(prefix: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count + SAMPLES).map(move |n| format!("{prefix}-{n}"))
}

async fn answers(dns: Dns, site: &Site, name: &str) -> Result<bool> {
    Ok(dns.query(&site.fqdn(name), "A").await? == [ADDRESS])
}

/// A RecordSet of the tenant's, with a label that tells it from those of other sites.
fn claim(site: &Site, name: &str) -> Value {
    record(site, name).with(json!({"metadata": {"labels": {"site": site.namespace}}}))
}

impl Width {
    /// Gives a site its platform and a programmed Zone that grants the tenant its names.
    async fn open(&self, site: &Site, platform: impl IntoIterator<Item = Value>) -> Result<()> {
        let zone = site.zone().with_spec(grant());
        for object in platform.into_iter().chain([zone.clone()]) {
            self.stage.kube.create(&object).await?;
        }
        self.stage.kube.programmed(&zone).await.map(drop)
    }

    /// Stores `count` objects at once and then a few singly, each timed until its name `is_done`.
    async fn publish(
        &mut self,
        label: &str,
        (prefix, count): (&str, usize),
        object: impl Fn(&str) -> Value,
        is_done: impl AsyncFn(&str) -> Result<bool>,
    ) -> Result<()> {
        let kube = &self.stage.kube;
        let names: Vec<_> = names(prefix, count).collect();
        let objects: Vec<_> = names.iter().map(|name| object(name)).collect();
        let publish = async |names: &[String], objects: &[Value]| {
            let store = stream::iter(objects).map(Ok);
            let store = store.try_for_each_concurrent(CLIENTS, |object| kube.put(object));
            let wait = async {
                for name in names {
                    let start = Instant::now();
                    while !is_done(name).await? {
                        ensure!(start.elapsed() < DEADLINE, "{name} was never published");
                        sleep(POLL).await;
                    }
                }
                Ok(())
            };
            tokio::try_join!(store, wait)
                .map(drop)
                .context(label.to_owned())
        };
        let reported = async || match objects[0].text("/kind") {
            "RecordSet" => kube.expect_all_programmed(&objects[0], count).await,
            _ => Ok(()),
        };
        let bulk = publish(&names[..count], &objects[..count]);
        let cost = Cost::of(&self.stage, bulk, reported).await?;

        let mut times = Vec::new();
        for at in count..names.len() {
            let start = Instant::now();
            publish(&names[at..=at], &objects[at..=at]).await?;
            times.push(start.elapsed());
            sleep(SETTLE).await;
        }
        let cells = [
            count.to_string(),
            millis(percentile(&mut times, 50)),
            seconds(cost.acted),
            seconds(cost.settled),
            seconds(cost.cpu),
            cost.writes_each(count),
        ];
        self.table.cells(label, cells);
        Ok(())
    }

    /// Makes `count` calls, one after another.
    async fn repeat(
        &mut self,
        label: &str,
        count: usize,
        call: impl AsyncFn() -> Result<()>,
    ) -> Result<()> {
        let (before, mut times) = (self.stage.usage()?, Vec::new());
        for _ in 0..count {
            let start = Instant::now();
            call().await.context(label.to_owned())?;
            times.push(start.elapsed());
        }
        let cells = [
            count.to_string(),
            millis(percentile(&mut times, 50)),
            seconds(times.iter().sum()),
            String::new(),
            seconds(self.stage.usage()?.cpu - before.cpu),
        ];
        self.table.cells(label, cells);
        Ok(())
    }
}
