//! Where most scenarios start: a programmed Zone on BIND that grants a tenant its names.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::{Bind, Cluster, Kube, Manifest, Site, Usage, Zonewarden, ingress, namespace};

use crate::measure::{PATIENCE, percentile};

pub const TENANT: &str = "tenant";
/// Those that publish a [`host`].
pub const FLAGS: [&str; 2] = ["--source=ingress", "--policy=sync"];

const SAMPLES: usize = 101;
/// For the writes that trail a change to end before the next measurement starts.
const SETTLE: Duration = Duration::from_millis(50);

pub struct Stage {
    pub zonewarden: Zonewarden,
    pub cluster: Cluster,
    pub bind: Bind,
    pub kube: Kube,
    pub site: Site,
}

impl Stage {
    pub async fn start(args: &[&str]) -> Result<Self> {
        Self::serving(&[], args).await
    }

    /// BIND serves these other domains as well, which have no Zone yet.
    pub async fn serving(others: &[&str], args: &[&str]) -> Result<Self> {
        let site = Site::new("bench");
        let bind = Bind::start(&[&[&*site.domain], others].concat()).await?;
        let cluster = Cluster::start().await?;
        let zonewarden = Zonewarden::builder(binary())
            .args(args)
            .start(&cluster)
            .await?;
        let kube = cluster.kube()?;
        let zone = site.zone().with_spec(grant());
        for object in site.platform(&bind).iter().chain([&tenant(), &zone]) {
            kube.create(object).await?;
        }
        kube.programmed(&zone).await?;
        Ok(Self {
            zonewarden,
            cluster,
            bind,
            kube,
            site,
        })
    }

    pub fn usage(&self) -> Result<Usage> {
        Usage::of(self.zonewarden.process().id())
    }

    /// Creates RecordSets or Ingresses, and gives the time from the first request until all answer.
    pub async fn publish(&self, objects: &[Value]) -> Result<Duration> {
        let start = Instant::now();
        tokio::try_join!(self.kube.create_all(objects), self.answered(objects))?;
        Ok(start.elapsed())
    }

    /// Polls at a fixed pace: a back-off would add itself to the time measured.
    pub async fn answered(&self, objects: &[Value]) -> Result<()> {
        let pause = Duration::from_micros(500 + 5 * objects.len() as u64);
        let start = Instant::now();
        for object in objects {
            let name = match object.text("/spec/rules/0/host") {
                "" => self.site.fqdn(object.text("/spec/name")),
                host => host.into(),
            };
            while self.bind.dns().rrset(&name, "A").await?.is_none() {
                ensure!(start.elapsed() < PATIENCE, "{name} never answered");
                sleep(pause).await;
            }
        }
        Ok(())
    }

    /// The median time to publish one object. They stay, so each call needs a `prefix` of its own.
    pub async fn one_more(
        &self,
        prefix: &str,
        object: fn(&Site, &str) -> Value,
    ) -> Result<Duration> {
        Ok(one_more_in_turn([self], prefix, object).await?[0])
    }

    /// The time that the API server takes for the create, and the time to DNS.
    pub async fn time_one(&self, object: Value) -> Result<[Duration; 2]> {
        let start = Instant::now();
        self.kube.create(&object).await?;
        let created = start.elapsed();
        self.answered(&[object]).await?;
        Ok([created, start.elapsed()])
    }
}

/// [`Stage::one_more`] for each. They take turns, so that a change in the machine's speed meets all alike.
pub async fn one_more_in_turn<const N: usize>(
    stages: [&Stage; N],
    prefix: &str,
    object: fn(&Site, &str) -> Value,
) -> Result<[Duration; N]> {
    let mut times = stages.map(|_| Vec::new());
    for sample in 0..SAMPLES {
        for (stage, times) in stages.iter().zip(&mut times) {
            sleep(SETTLE).await;
            let object = object(&stage.site, &format!("{prefix}-{sample}"));
            times.push(stage.time_one(object).await?[1]);
        }
    }
    Ok(times.map(|mut times| percentile(&mut times, 50)))
}

pub fn binary() -> PathBuf {
    let built = || env!("CARGO_BIN_EXE_zonewarden").into();
    env::var_os("ZONEWARDEN_BINARY").map_or_else(built, PathBuf::from)
}

pub fn tenant() -> Value {
    namespace(TENANT).with(json!({"metadata": {"labels": {"team": TENANT}}}))
}

/// The part of a Zone's spec that lets the tenant have A records.
pub fn grant() -> Value {
    json!({"allowedRecordSets": [{
        "namespaces": {"selector": {"matchLabels": {"team": TENANT}}},
        "records": [{"name": {"pattern": "[a-z0-9-]+"}, "types": ["A"]}],
    }]})
}

/// The stage's platform, with another domain.
pub fn in_domain(domain: &str) -> Site {
    Site {
        domain: domain.into(),
        ..Site::new("bench")
    }
}

/// A Zone that is named after its domain, and has the [`grant`].
pub fn zone(site: &Site) -> Value {
    let name = json!({"metadata": {"name": site.domain}});
    site.zone().with(name).with_spec(grant())
}

/// An A RecordSet of the tenant's.
pub fn record(site: &Site, name: &str) -> Value {
    let record = site.a(name, "192.0.2.1");
    record.with(json!({"metadata": {"namespace": TENANT}}))
}

/// An Ingress of the tenant's. It has its target in an annotation, so that one request publishes it.
pub fn host(site: &Site, name: &str) -> Value {
    let target = json!({"external-dns.kubernetes.io/target": "192.0.2.1"});
    ingress(TENANT, name, &[site.fqdn(name)]).with(json!({"metadata": {"annotations": target}}))
}

/// Waits until the program under test has stopped writing to the cluster, and says when that was.
pub async fn quiet(cluster: &Cluster) -> Result<Instant> {
    let start = Instant::now();
    let (mut mark, mut since) = (cluster.audit_log_size()?, start);
    while since.elapsed() < Duration::from_millis(1500) {
        ensure!(start.elapsed() < PATIENCE, "the writes never stopped");
        sleep(Duration::from_millis(20)).await;
        let now = cluster.audit_log_size()?;
        if now != mark {
            (mark, since) = (now, Instant::now());
        }
    }
    Ok(since)
}
