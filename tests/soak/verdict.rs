//! Compares the zone and the cluster with what users have asked for.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::Value;
use zonewarden_rig::Manifest;

use crate::churn::{Churn, FOREIGN, FOREIGN_ADDRESS, Kind};
use crate::fleet::Fleet;

#[derive(Default)]
pub struct Gaps {
    pub foreign: Vec<String>,
    pub missing: Vec<String>,
    pub leftovers: Vec<String>,
    pub stuck: Vec<String>,
}

pub fn few(all: &[String]) -> &[String] {
    &all[..all.len().min(10)]
}

/// BIND logs every change, so one that was undone later counts too.
pub fn foreign_touched(fleet: &Fleet) -> Vec<String> {
    let log = fleet.bind.log();
    let is_change = |line: &&str| line.contains("': adding an RR") || line.contains("': delet");
    let lines = log
        .lines()
        .filter(is_change)
        .filter(|line| line.contains(FOREIGN));
    lines.map(Into::into).collect()
}

fn reason(set: &Value) -> &str {
    set.condition("Programmed")
        .map_or("", |state| state.text("/reason"))
}

impl Gaps {
    pub async fn find(fleet: &Fleet, churn: &Churn) -> Result<Self> {
        let (site, mut gaps) = (&churn.site, Self::default());
        let mut zone: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for line in fleet.bind.dump(&site.domain).await? {
            zone.entry(line.name)
                .or_default()
                .push(line.data.trim_end_matches('.').into());
        }
        zone.remove(&site.domain);
        let mut claimed = BTreeSet::new();
        for host in churn.hosts.lock().iter() {
            let name = site.fqdn(&host.label);
            let (list, wanted) = match (host.kind, &host.wanted) {
                (Kind::Foreign, _) => (&mut gaps.foreign, FOREIGN_ADDRESS),
                (_, Some(wanted)) => (&mut gaps.missing, &**wanted),
                (_, None) => continue,
            };
            let found = zone.remove(&name).unwrap_or_default();
            list.extend((found != [wanted]).then(|| format!("{name} is {found:?}, not {wanted}")));
            claimed.extend(host.wanted.is_some().then_some(name));
        }
        gaps.leftovers.extend(zone.into_keys());
        // The rest costs the API server much more.
        if gaps.missing.len() > claimed.len() / 2 {
            return Ok(gaps);
        }
        for set in churn.kube.list(&site.a("", "")).await? {
            let due = if set.name().starts_with(FOREIGN) {
                "ProviderConflict"
            } else {
                "Programmed"
            };
            if reason(&set) != due || !claimed.contains(&site.fqdn(set.name())) {
                gaps.stuck
                    .push(format!("{}: {}", set.name(), set["status"]));
            }
        }
        for entry in churn.kube.list(&site.ledger()).await? {
            if !claimed.remove(entry.text("/spec/endpoint/dnsName")) {
                gaps.leftovers
                    .push(format!("{} {}", entry["spec"], entry["status"]));
            } else if entry
                .condition("Ready")
                .is_none_or(|it| it["reason"] == "Accepted")
            {
                gaps.stuck
                    .push(format!("{}: {}", entry.name(), entry["status"]));
            }
        }
        Ok(gaps)
    }

    pub fn ensure_none(&self) -> Result<()> {
        for (what, found) in [
            ("foreign records differ", &self.foreign),
            ("wanted records are wrong or missing", &self.missing),
            ("records or entries are left behind", &self.leftovers),
            ("objects are stuck", &self.stuck),
        ] {
            ensure!(
                found.is_empty(),
                "{} {what}: {:#?}",
                found.len(),
                few(found)
            );
        }
        Ok(())
    }
}
