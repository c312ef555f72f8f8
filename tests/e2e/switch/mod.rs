//! Switching from ExternalDNS and back: its markers, its DNSRecords and its owner IDs.

mod backend;
mod both_ways;
mod cases;
mod ownership;
mod predecessor;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    API_VERSION, Cluster, Kube, Manifest, Zonewarden, ZonewardenBuilder, eventually, object,
};

use crate::world::binary;
use backend::Backend;

const DOMAIN: &str = "example.test";
const NAMESPACE: &str = "default";

/// A cluster with the CRDs, and the flags that either program is started with.
struct Scene<'a> {
    cluster: Cluster,
    kube: Kube,
    backend: &'a Backend,
    flags: Vec<String>,
}

impl<'a> Scene<'a> {
    async fn new(backend: &'a Backend, flags: &[&str]) -> Result<Self> {
        let cluster = Cluster::start().await?;
        Zonewarden::builder(binary()).install(&cluster).await?;
        let sources = ["ingress", "service", "crd"].map(|source| format!("--source={source}"));
        let types = ["A", "AAAA", "CNAME", "MX", "TXT"]
            .map(|kind| format!("--managed-record-types={kind}"));
        let common = ["--policy=sync", "--interval=1s"]
            .iter()
            .chain(flags)
            .map(|flag| flag.to_string());
        Ok(Self {
            kube: cluster.kube()?,
            flags: common
                .chain(sources)
                .chain(types)
                .chain(backend.flags())
                .collect(),
            cluster,
            backend,
        })
    }

    fn args<'s>(&'s self, more: &[&'s str]) -> Vec<&'s str> {
        self.flags
            .iter()
            .map(String::as_str)
            .chain(more.iter().copied())
            .collect()
    }

    fn builder(&self, more: &[&str]) -> ZonewardenBuilder {
        let builder = Zonewarden::builder(binary()).args(&self.args(more));
        self.backend
            .env()
            .iter()
            .fold(builder, |builder, (name, value)| builder.env(name, value))
    }

    async fn zonewarden(&self, more: &[&str]) -> Result<Zonewarden> {
        self.builder(more).start(&self.cluster).await
    }

    async fn zone(&self) -> Result<Value> {
        let all = object(API_VERSION, "Zone", Zonewarden::NAMESPACE, "");
        let first = async || self.kube.list(&all).await?.pop().context("there is none");
        eventually("a Zone", first).await
    }

    async fn ledger(&self) -> Result<Vec<Value>> {
        self.kube.list(&dns_record("")).await
    }

    /// Waits until so many entries are programmed, and the others are those of these names.
    async fn settles(&self, programmed: usize, failed: &[&str]) -> Result<Vec<Value>> {
        eventually("the ledger to settle", async || {
            let entries = self.ledger().await?;
            let with = |reason: &str| -> Vec<&str> {
                let has = |entry: &&Value| {
                    entry
                        .condition("Ready")
                        .is_some_and(|ready| ready["reason"] == reason)
                };
                entries
                    .iter()
                    .filter(has)
                    .map(|entry| entry.text("/spec/endpoint/labels/name"))
                    .collect()
            };
            let (done, mut refused) = (with("Programmed").len(), with("Failed"));
            refused.sort_unstable();
            ensure!(
                done == programmed && refused == failed,
                "{done} are programmed, and {refused:?} failed"
            );
            Ok(entries)
        })
        .await
    }

    /// Waits until the Zone holds these back, and returns the token for them.
    async fn holds(&self, records: &[&str]) -> Result<String> {
        eventually(&format!("{records:?} to be held"), async || {
            let held = self.zone().await?["status"]["heldDeletions"].take();
            ensure!(
                held.get("records").unwrap_or(&json!([])) == &json!(records),
                "{held}"
            );
            Ok(held.text("/token").into())
        })
        .await
    }

    async fn approve(&self, token: &str) -> Result<()> {
        let patch =
            json!({"metadata": {"annotations": {"dns.appthrust.io/approve-deletions": token}}});
        self.kube.patch(&self.zone().await?, patch).await.map(drop)
    }

    /// The token changes with each status of a held entry, and the Zone shows that a moment later.
    async fn approve_all(&self) -> Result<()> {
        eventually("the held deletions to go", async || {
            let held = self.zone().await?["status"]["heldDeletions"].take();
            if !held.is_null() {
                self.approve(held.text("/token")).await?;
            }
            ensure!(held.is_null(), "{held}");
            Ok(())
        })
        .await
    }

    /// Adopts every record that equals its claim.
    async fn adopt_matching(&self) -> Result<()> {
        let spec = json!({"recordAdoption": "Matching"});
        self.kube
            .patch_spec(&self.zone().await?, spec)
            .await
            .map(drop)
    }
}

fn dns_record(name: &str) -> Value {
    object(
        "externaldns.k8s.io/v1alpha1",
        "DNSRecord",
        Zonewarden::NAMESPACE,
        name,
    )
}

/// Why the entry of this name has failed.
fn failure<'e>(entries: &'e [Value], name: &str) -> &'e str {
    let entry = entries
        .iter()
        .find(|entry| entry.text("/spec/endpoint/labels/name") == name);
    entry
        .and_then(|entry| entry.condition("Ready"))
        .map_or("", |ready| ready.text("/message"))
}
