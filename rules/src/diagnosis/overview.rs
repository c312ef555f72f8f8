//! Every Zone at a glance. Records are counted as they are read, and only the worst are kept.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED};

use super::records::{claim_link, claimant, ledger_link, provider_link};
use super::{Event, Health, Link, Platform, Sight, Stage, advice};
use crate::ledger::Entry;
use crate::object::{ObjectKey, RecordSet};
use crate::zone::Zone;
use crate::{clip, list};

/// No more problems than this are listed.
pub const MAX_PROBLEMS: usize = 1000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub healthy: bool,
    pub controller: Link,
    pub zones: Vec<Row>,
    /// Failures first, and causes before their effects.
    pub problems: Vec<Link>,
    pub omitted_problems: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub zone: String,
    pub domain: Option<String>,
    pub provider: Option<String>,
    pub health: Health,
    /// `Programmed`, `Hidden`, or the reason why it is neither.
    pub state: String,
    pub records: Counts,
    pub held_deletions: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub programmed: usize,
    pub pending: usize,
    pub failed: usize,
    /// How many of those three are sources'.
    pub from_sources: usize,
    #[serde(skip)]
    held: usize,
}

#[derive(Debug, Default)]
pub struct Tally {
    /// Only this namespace's Zones and claims count.
    namespace: Option<String>,
    zones: BTreeMap<ObjectKey, Counts>,
    problems: BTreeSet<((Health, bool), bool, Link)>,
    omitted: usize,
}

impl Tally {
    pub fn new(platform: &Platform, namespace: Option<String>) -> Self {
        let mut tally = Self {
            namespace,
            ..Self::default()
        };
        let zones = platform.zones.keys().filter(|key| tally.covers(key));
        tally.zones = zones.map(|key| (key.clone(), Counts::default())).collect();
        tally
    }

    fn covers(&self, key: &ObjectKey) -> bool {
        let namespace = self.namespace.as_deref();
        namespace.is_none_or(|only| *only == *key.namespace)
    }

    /// The Zones that it will show.
    pub fn zones(&self) -> BTreeSet<ObjectKey> {
        self.zones.keys().cloned().collect()
    }

    pub fn add_set(&mut self, platform: &Platform, set: &RecordSet) {
        let zone = set.metadata.resolve(&set.spec.zone_ref);
        if self.covers(&zone) || self.covers(&set.metadata.key()) {
            self.count(zone, claim_link(platform, set, &[ACCEPTED, PROGRAMMED]));
        }
    }

    pub fn add_entry(&mut self, platform: &Platform, entry: &Entry) {
        let (order, zone) = (&entry.order, &entry.order.slot.zone);
        if !self.covers(zone) && !order.holders().any(|holder| self.covers(&holder.key)) {
            return;
        }
        let is_held = order.awaits_approval() && !order.delete;
        if is_held {
            self.zones.entry(zone.clone()).or_default().held += usize::from(entry.may_be_live());
        }
        if order.holder.is_source() && !(is_held && order.held) {
            let grant = platform.grant_link(&order.holder, &order.slot, order.key.kind);
            let links = [grant, provider_link("", entry), ledger_link(entry)];
            let links = links
                .into_iter()
                .filter(|it| !matches!(it.health, Health::Hidden | Health::Held));
            if let Some(mut worst) = links.min_by_key(Link::urgency) {
                worst.subject = format!("{} of {}", order.key, claimant(&order.holder));
                worst.stage = Stage::Claim;
                self.count(zone.clone(), worst).from_sources += 1;
            }
        }
    }

    fn count(&mut self, zone: ObjectKey, link: Link) -> &mut Counts {
        let health = link.health;
        self.list(link);
        let counts = self.zones.entry(zone).or_default();
        match health {
            Health::Failed => counts.failed += 1,
            Health::Pending => counts.pending += 1,
            _ => counts.programmed += 1,
        }
        counts
    }

    fn list(&mut self, link: Link) {
        if link.health <= Health::Notice {
            let is_records = link.stage == Stage::Claim;
            self.problems.insert((link.urgency(), is_records, link));
        }
        if self.problems.len() > MAX_PROBLEMS {
            self.problems.pop_last();
            self.omitted += 1;
        }
    }

    /// `warnings` are those that no entry supersedes.
    pub fn finish(mut self, platform: &Platform, warnings: &[Event]) -> Overview {
        let (controller, mut zones) = (platform.controller.link(), Vec::new());
        // Many Zones share a class.
        let mut links = BTreeSet::from([controller.clone()]);
        for (key, counts) in &self.zones {
            let own = platform.zone_links(key);
            let row = row(platform.zone(key), key, &own[0], *counts);
            // A namespace is not told off for what others have left in a Zone that it uses.
            let held = match self.covers(key) {
                true => row.held_deletions,
                false => counts.held,
            };
            links.extend((held > 0).then(|| held_link(platform.zone(key), key, held)));
            links.extend(own);
            zones.push(row);
        }
        links.extend(warnings.iter().map(|event| event.link(Health::Notice)));
        links.into_iter().for_each(|link| self.list(link));
        let problems: Vec<Link> = self.problems.into_iter().map(|(.., link)| link).collect();
        Overview {
            healthy: !problems.iter().any(|link| link.health.is_wrong()),
            controller,
            zones,
            problems,
            omitted_problems: self.omitted,
        }
    }
}

fn row(zone: &Sight<Zone>, key: &ObjectKey, link: &Link, records: Counts) -> Row {
    let zone = zone.seen();
    let held = zone.and_then(|zone| zone.status.held_deletions.as_ref());
    let held = held.and_then(|held| held.count.try_into().ok());
    Row {
        zone: key.to_string(),
        domain: zone.map(|zone| zone.spec.domain_name.clone()),
        provider: zone.map(|zone| zone.spec.provider.name.clone()),
        health: link.health,
        state: match link.health {
            Health::Ok => PROGRAMMED.into(),
            Health::Hidden => "Hidden".into(),
            _ => link.reason.clone(),
        },
        records,
        held_deletions: held.unwrap_or(records.held),
    }
}

fn held_link(zone: &Sight<Zone>, key: &ObjectKey, count: usize) -> Link {
    let mut message = format!("deletions that wait for approval: {count}");
    if let Some(held) = zone.seen().and_then(|it| it.status.held_deletions.as_ref()) {
        message += &format!(" ({})", clip(&list(&held.records), 200));
    }
    Link::new(Stage::Zone, format!("Zone {key}")).troubled(Health::Held, advice::HELD, message)
}
