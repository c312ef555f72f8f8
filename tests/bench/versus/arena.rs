//! One program, with a cluster and a hosted zone to itself.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::route53::{FakeRoute53, Route53Account};
use zonewarden_rig::{Cluster, Kube, Manifest, Process, Scratch, Site, Usage, Zonewarden};

use crate::measure::{PATIENCE, percentile};
use crate::stage::{binary, grant, tenant};

/// Some peers take seconds for each.
const SAMPLES: usize = 15;

pub struct Arena {
    pub program: Option<Program>,
    pub cluster: Cluster,
    pub kube: Kube,
    pub aws: Route53Account,
    pub site: Site,
    zone: String,
    fake: FakeRoute53,
}

pub enum Program {
    Zonewarden(Box<Zonewarden>),
    Peer { process: Process, _dir: Scratch },
}

impl Arena {
    pub async fn new() -> Result<Self> {
        let (cluster, fake) = (Cluster::start().await?, FakeRoute53::start()?);
        let (kube, aws, site) = (cluster.kube()?, fake.home(), Site::on_route53("bench"));
        kube.create(&tenant()).await?;
        let zone = aws.create_zone(&site.domain);
        Ok(Self {
            program: None,
            cluster,
            kube,
            aws,
            site,
            zone,
            fake,
        })
    }

    pub fn env(&self) -> Vec<(String, String)> {
        vec![
            ("AWS_ENDPOINT_URL".into(), self.fake.url()),
            ("AWS_REGION".into(), "eu-west-1".into()),
        ]
    }

    pub async fn start_zonewarden(&mut self, flags: &[&str]) -> Result<()> {
        let mut builder = Zonewarden::builder(binary()).args(flags);
        for (name, value) in self.env() {
            builder = builder.env(&name, &value);
        }
        self.program = Some(Program::Zonewarden(
            builder.start(&self.cluster).await?.into(),
        ));
        Ok(())
    }

    /// Creates a Zone that adopts the hosted zone, and grants the tenant its names.
    pub async fn adopt_zone(&self) -> Result<()> {
        let adoption = json!({"adoption": {"hostedZoneId": self.zone}});
        let zone = self.site.zone().with_spec(grant()).with_spec(adoption);
        let [namespace, identity, class] = self.aws.platform(&self.site);
        let class = class.with_spec(json!({
            "allowedZones": {"namespaces": {"from": "Same"}},
            "parameters": {"zoneCreationPolicy": "Deny"},
        }));
        for object in [&namespace, &identity, &class, &zone] {
            self.kube.create(object).await?;
        }
        self.kube.programmed(&zone).await.map(drop)
    }

    pub fn usage(&self) -> Result<Usage> {
        Usage::of(match &self.program {
            Some(Program::Zonewarden(zonewarden)) => zonewarden.process().id(),
            Some(Program::Peer { process, .. }) => process.id(),
            None => anyhow::bail!("no program is running"),
        })
    }

    /// Creates the objects, and gives the time from the first request until the provider has all.
    pub async fn publish(&self, objects: &[Value]) -> Result<Duration> {
        // Polled at a fixed pace: a back-off would add itself to the time measured.
        let pause = Duration::from_micros(500 + 2 * objects.len() as u64);
        let start = Instant::now();
        let arrive = async {
            for host in objects.iter().map(|object| self.site.fqdn(object.name())) {
                while self.aws.sets_at(&self.zone, &host)?.is_empty() {
                    ensure!(start.elapsed() < PATIENCE, "{host} never arrived");
                    sleep(pause).await;
                }
            }
            Ok(start.elapsed())
        };
        Ok(tokio::try_join!(self.kube.create_all(objects), arrive)?.1)
    }

    /// The median time to publish one object.
    pub async fn one_more(&self, object: impl Fn(&str) -> Value) -> Result<Duration> {
        let mut times = Vec::new();
        for sample in 0..SAMPLES {
            // Uneven, so that a program that polls is met at every point of its cycle.
            sleep(Duration::from_millis(600 + 67 * sample as u64)).await;
            times.push(self.publish(&[object(&format!("more-{sample}"))]).await?);
        }
        Ok(percentile(&mut times, 50))
    }
}
