//! What users do all along, and what they expect of it.
//!
//! Names come in three kinds: a RecordSet's, an Ingress's, and foreign ones, which RecordSets claim
//! in vain and give up again.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use futures::future::try_join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::{Kube, Manifest, Site, eventually_within, ingress};

use crate::PATIENCE;
use crate::fleet::Fleet;

pub const FOREIGN: &str = "foreign-";
pub const FOREIGN_ADDRESS: &str = "203.0.113.1";
const USERS: usize = 4;
/// Between two changes of one user's.
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Kind {
    RecordSet,
    Ingress,
    Foreign,
}

#[derive(Clone)]
pub struct Host {
    pub kind: Kind,
    pub label: String,
    /// The address, or for a CNAME the target, that its object asks for.
    pub wanted: Option<String>,
    /// Counts its creations and deletions.
    pub life: u32,
    /// Whether it has answered in this life, as wanted.
    pub is_lit: bool,
}

pub struct Churn {
    pub kube: Kube,
    pub site: Site,
    pub hosts: Mutex<Vec<Host>>,
    /// The hosts that were changed last.
    pub recent: Mutex<Vec<usize>>,
    serial: Cell<u32>,
}

pub fn foreign_zone(count: usize) -> String {
    (0..count)
        .map(|n| format!("{FOREIGN}{n} 300 A {FOREIGN_ADDRESS}\n"))
        .collect()
}

impl Churn {
    pub fn new(fleet: &Fleet, records: usize) -> Result<Self> {
        let host = |kind, label| Host {
            kind,
            label,
            wanted: None,
            life: 0,
            is_lit: false,
        };
        let ours = (0..records).map(|n| match n % 5 {
            0 => host(Kind::Ingress, format!("ingress-{n}")),
            _ => host(Kind::RecordSet, format!("set-{n}")),
        });
        let foreign = (0..records / 5).map(|n| host(Kind::Foreign, format!("{FOREIGN}{n}")));
        Ok(Self {
            kube: fleet.cluster.kube()?,
            site: fleet.site.clone(),
            hosts: Mutex::new(ours.chain(foreign).collect()),
            recent: Mutex::default(),
            serial: Cell::default(),
        })
    }

    fn fresh_address(&self) -> String {
        let [_, high, middle, low] = self.serial.replace(self.serial.get() + 1).to_be_bytes();
        format!("10.{high}.{middle}.{low}")
    }

    fn object(&self, host: &Host, target: &str) -> Value {
        if host.kind != Kind::Ingress {
            return self.site.a(&host.label, target);
        }
        let annotations = json!({"external-dns.kubernetes.io/target": target});
        ingress(
            &self.site.namespace,
            &host.label,
            &[self.site.fqdn(&host.label)],
        )
        .with(json!({"metadata": {"annotations": annotations}}))
    }

    pub async fn fill(&self) -> Result<()> {
        let mut objects = Vec::new();
        for host in self
            .hosts
            .lock()
            .iter_mut()
            .filter(|host| host.kind != Kind::Foreign)
        {
            let address = self.fresh_address();
            objects.push(self.object(host, &address));
            (host.wanted, host.is_lit) = (Some(address), false);
        }
        self.kube.create_all(&objects).await
    }

    /// Keeps making changes while `storm` lasts, and says how many it made.
    pub async fn during<T>(
        &self,
        rng: &mut Rng,
        storm: impl Future<Output = Result<T>>,
    ) -> Result<(usize, T)> {
        let (is_over, changes) = (Cell::new(false), Cell::new(0));
        let user = async |number: usize, mut rng: Rng| {
            let own: Vec<usize> = (number..self.hosts.lock().len()).step_by(USERS).collect();
            let mut index = own[0];
            while !is_over.get() {
                // Often the same host again, while its last change is still under way.
                if rng.u8(..3) > 0 {
                    index = own[rng.usize(..own.len())];
                }
                self.change(index, &mut rng).await?;
                changes.set(changes.get() + 1);
                sleep(PAUSE).await;
            }
            anyhow::Ok(())
        };
        let users = try_join_all((0..USERS).map(|number| user(number, rng.fork())));
        let storm = async {
            let result = storm.await;
            is_over.set(true);
            result
        };
        let (_, result) = tokio::try_join!(users, storm)?;
        Ok((changes.get(), result))
    }

    async fn change(&self, index: usize, rng: &mut Rng) -> Result<()> {
        let host = self.hosts.lock()[index].clone();
        let address = self.fresh_address();
        let wanted = match (host.kind, &host.wanted, rng.u8(..10)) {
            (Kind::Foreign, Some(_), _) | (_, Some(_), 0..2) => None,
            // Equal values do not make a foreign record ours.
            (Kind::Foreign, None, 0..5) => Some(FOREIGN_ADDRESS.to_owned()),
            (Kind::Ingress, _, 2..6) => Some(format!("lb-{}.example.net", self.serial.get())),
            _ => Some(address),
        };
        let object = self.object(&host, wanted.as_deref().unwrap_or_default());
        if host.wanted.is_none() && !matches!(self.kube.find(&object).await, Ok(None)) {
            // It is still being deleted, which the verdict will look into.
            return Ok(());
        }
        {
            let host = &mut self.hosts.lock()[index];
            if host.wanted.is_some() != wanted.is_some() {
                (host.life, host.is_lit) = (host.life + 1, false);
            }
            host.wanted.clone_from(&wanted);
            let mut recent = self.recent.lock();
            recent.insert(0, index);
            recent.truncate(50);
        }
        eventually_within(
            PATIENCE,
            "the API server to take a change",
            async || match wanted {
                Some(_) => self.kube.apply(&object).await.map(drop),
                None if self.kube.find(&object).await?.is_none() => Ok(()),
                None => self.kube.delete(&object).await,
            },
        )
        .await
    }
}
