//! What a run is aimed at, and the manifests that follow from it. Nothing here writes.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use kube::Client;
use serde_json::{Value, json};

use crate::{
    cluster::{self, API_VERSION, text},
    record::{APEX, Record, plain_name},
};

/// On every object of a run, with the run's DNS label as its value.
pub const RUN_LABEL: &str = "dns.appthrust.io/conformance-run";

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The ZoneClass to test. The run's objects go in its namespace
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub class: String,
    /// The domain of the run's Zone. No other Zone may have it
    #[arg(long)]
    pub domain: String,
    /// The Zone's spec.adoption, to work in a zone that exists at the provider
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    pub zone_adoption: Option<Value>,
    /// Runs only these groups or cases, such as lifecycle or txt/quotes
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Allows a TXT record at the domain itself, which must have none
    #[arg(long)]
    pub apex: bool,
    /// Reads back with recordAdoption: Matching even if the Provider has an adoption payload
    #[arg(long)]
    pub matching: bool,
    /// How long to wait for any one change
    #[arg(long, default_value = "5m", value_parser = humantime::parse_duration)]
    pub timeout: Duration,
}

fn json_object(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str(text).map(Value::Object)
}

/// How a RecordSet takes over a record that exists.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Adoption {
    Enabled,
    RecordIds,
    /// By being equal to it, under the Zone's `recordAdoption: Matching`.
    Matching,
}

pub struct Target {
    pub options: Options,
    pub namespace: String,
    pub domain: String,
    /// The DNS label that the records lie under, and the name of the Zone.
    pub label: String,
    pub adoption: Adoption,
    /// Empty means all.
    pub supported_types: Vec<Value>,
    class: Value,
}

impl Target {
    pub async fn discover(client: &Client, options: Options) -> Result<Self> {
        let Some((namespace, name)) = options.class.split_once('/') else {
            bail!("--class is {:?}; write it as NAMESPACE/NAME", options.class);
        };
        let class = cluster::get(&cluster::api(client, "ZoneClass", Some(namespace)), name).await?;
        let class = class.with_context(|| format!("there is no ZoneClass {}", options.class))?;
        let section = record_set_section(client, &class).await?;
        let fields = &section["schemas"]["adoption"]["openAPIV3Schema"]["properties"];
        let adoption = match (fields.get("recordIDs"), fields.get("enabled")) {
            _ if options.matching => Adoption::Matching,
            (Some(_), _) => Adoption::RecordIds,
            (None, Some(_)) => Adoption::Enabled,
            (None, None) => Adoption::Matching,
        };
        let supported_types = section["supportedTypes"].as_array();
        let target = Self {
            namespace: namespace.to_owned(),
            domain: plain_name(&options.domain),
            label: format!("conformance-{:08x}", fastrand::u32(..)),
            adoption,
            supported_types: supported_types.cloned().unwrap_or_default(),
            class,
            options,
        };
        target.check_harmless(client).await?;
        Ok(target)
    }

    async fn check_harmless(&self, client: &Client) -> Result<()> {
        ensure!(
            !(self.deletes_zones() && self.options.zone_adoption.is_some()),
            "ZoneClass {} has zoneDeletionPolicy: Delete, so the end of the run would delete the \
             adopted zone; use a class with Retain",
            self.options.class
        );
        let zones = cluster::api(client, "Zone", None);
        for zone in cluster::list(&zones, &Default::default()).await? {
            ensure!(
                plain_name(text(&zone, "/spec/domainName")) != self.domain,
                "Zone {}/{} already has the domain {}; choose a domain that no Zone has",
                text(&zone, "/metadata/namespace"),
                text(&zone, "/metadata/name"),
                self.domain
            );
        }
        Ok(())
    }

    pub fn deletes_zones(&self) -> bool {
        self.class["spec"]["parameters"]["zoneDeletionPolicy"] == "Delete"
    }

    pub fn provider(&self) -> &str {
        text(&self.class, "/spec/provider/name")
    }

    pub fn selector(&self) -> String {
        format!("{RUN_LABEL}={}", self.label)
    }

    pub fn zone(&self) -> Value {
        let mut spec = json!({
            "domainName": self.domain,
            "zoneClassRef": {"name": self.class["metadata"]["name"]},
        });
        if let Some(adoption) = &self.options.zone_adoption {
            spec["adoption"] = adoption.clone();
        }
        if self.adoption == Adoption::Matching {
            spec["recordAdoption"] = json!("Matching");
        }
        self.manifest("Zone", &self.label, spec)
    }

    /// The RecordSet for a record of the case that has this slug.
    pub fn record_set(&self, slug: &str, record: &Record) -> Value {
        let mut spec = json!({
            "zoneRef": {"name": self.label},
            "name": self.relative_name(slug, record),
            "type": record.kind.to_string(),
            "ttl": record.ttl,
        });
        let (field, body) = record.body();
        spec[field] = body;
        self.manifest("RecordSet", &self.object_name(slug, record), spec)
    }

    /// What the names of a case's RecordSets start with, and no other case's.
    pub fn prefix(&self, slug: &str) -> String {
        format!("{}.{slug}.", self.label)
    }

    /// The same for every spelling of the record's name.
    pub fn object_name(&self, slug: &str, record: &Record) -> String {
        let mut leaf = plain_name(&record.leaf);
        leaf.retain(|c| c.is_ascii_alphanumeric());
        let name = format!("{}{}-{leaf}", self.prefix(slug), record.kind);
        name.trim_end_matches('-').to_lowercase()
    }

    pub fn full_name(&self, slug: &str, record: &Record) -> String {
        match self.relative_name(slug, record).as_str() {
            APEX => self.domain.clone(),
            name => format!("{}.{}", plain_name(name), self.domain),
        }
    }

    fn relative_name(&self, slug: &str, record: &Record) -> String {
        match record.leaf.as_str() {
            APEX => APEX.to_owned(),
            "" => format!("{slug}.{}", self.label),
            leaf => format!("{leaf}.{slug}.{}", self.label),
        }
    }

    fn manifest(&self, kind: &str, name: &str, mut spec: Value) -> Value {
        spec["provider"] = self.class["spec"]["provider"].clone();
        json!({
            "apiVersion": API_VERSION,
            "kind": kind,
            "metadata": {
                "namespace": self.namespace,
                "name": name,
                "labels": {RUN_LABEL: self.label},
            },
            "spec": spec,
        })
    }
}

/// What the class's Provider declares about RecordSets, in the class's version.
async fn record_set_section(client: &Client, class: &Value) -> Result<Value> {
    let name = text(class, "/spec/provider/name");
    let version = text(class, "/spec/provider/version");
    let provider = cluster::get(&cluster::api(client, "Provider", None), name).await?;
    let provider = provider.with_context(|| format!("there is no Provider {name}"))?;
    let mut versions = cluster::items(&provider, "/spec/versions");
    let served = versions.find(|served| served["name"] == version);
    let served = served.with_context(|| format!("Provider {name} has no version {version}"))?;
    Ok(served["recordSet"].clone())
}
