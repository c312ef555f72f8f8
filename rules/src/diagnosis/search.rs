//! Picks out the records that bear on one name: its own, a wildcard over it, or a delegation above.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use zonewarden_crds::RecordType;
use zonewarden_crds::reason::PROGRAMMED;

use super::{Platform, Sight};
use crate::condition::State;
use crate::ledger::{Entry, Holder, Order};
use crate::name::Name;
use crate::object::{ObjectKey, RecordSet};
use crate::record::Key;
use crate::record_set;

/// How a record comes to answer for the name.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Name,
    Wildcard,
    Delegation,
}

/// One claimant's record. It has a RecordSet, an entry or both.
#[derive(Debug)]
pub(super) struct Found {
    pub zone: ObjectKey,
    /// Presumed, if the Zone is hidden or absent.
    pub domain: Name,
    pub key: Key,
    pub holder: Holder,
    pub via: Via,
    pub set: Option<RecordSet>,
    pub entry: Option<Entry>,
    is_live: bool,
}

#[derive(Debug)]
pub struct Search {
    pub(super) host: Name,
    /// The host, then each name above it but the root.
    ancestors: Vec<Name>,
    found: BTreeMap<(ObjectKey, Key, Holder), Found>,
    /// In each Zone, the nearest of `ancestors` that exists (RFC 4592, section 3.3.1).
    enclosers: BTreeMap<ObjectKey, usize>,
}

impl Search {
    pub fn new(host: Name) -> Self {
        let ancestors = std::iter::successors(Some(host.clone()), Name::parent);
        Self {
            ancestors: ancestors.filter(|name| !name.is_empty()).collect(),
            host,
            found: BTreeMap::new(),
            enclosers: BTreeMap::new(),
        }
    }

    /// The Zones that the host lies in, with their domains.
    pub fn covering<'p>(
        &self,
        platform: &'p Platform,
    ) -> impl Iterator<Item = (&'p ObjectKey, &'p Name)> {
        let zones = platform.zones.iter();
        zones
            .filter_map(|(key, zone)| Some((key, zone.seen()?.domain.as_ref().ok()?)))
            .filter(|(_, domain)| self.host.is_within(domain))
    }

    /// The Zones that the chain may show.
    pub fn zones(&self, platform: &Platform) -> BTreeSet<ObjectKey> {
        let claimed = self.found.values().map(|found| &found.zone);
        let covering = self.covering(platform).map(|(key, _)| key);
        claimed.chain(covering).cloned().collect()
    }

    /// Whether the very name has a claim, apart from any that presume too much.
    pub fn has_claim(&self, platform: &Platform) -> bool {
        let mut all = self.found.values();
        all.any(|found| found.via == Via::Name && !found.is_last_resort(platform))
    }

    pub fn orders(&self) -> impl Iterator<Item = &Order> {
        let found = self.found.values();
        found.filter_map(|found| Some(&found.entry.as_ref()?.order))
    }

    pub fn add_set(&mut self, platform: &Platform, set: RecordSet) {
        let slot = record_set::slot(&set);
        let domain = match platform.zone(&slot.zone) {
            Sight::Seen(zone) => zone.domain.clone().ok(),
            Sight::Hidden => self.presume(&slot.name, set.spec.kind),
            // Any tenant's typo could otherwise be blamed for this name.
            Sight::Absent => self.presume(&slot.name, set.spec.kind).filter(|presumed| {
                let domains: Vec<_> = self.covering(platform).map(|(_, it)| it).collect();
                slot.name.under(presumed).as_ref() == Ok(&self.host)
                    && (domains.contains(&presumed) || domains.is_empty() && !slot.name.is_empty())
            }),
        };
        let Some((name, domain)) = domain.and_then(|it| Some((slot.name.under(&it).ok()?, it)))
        else {
            return;
        };
        let is_live =
            State::find(&set.status.conditions, PROGRAMMED).is_some_and(|it| it.is_true());
        let (key, holder) = (record_set::key(&set, name), set.metadata.key());
        if let Some(found) = self.add(slot.zone, domain, key, Holder::record_set(holder), is_live) {
            found.set = Some(set);
        }
    }

    pub fn add_entry(&mut self, entry: Entry) {
        let order = entry.order.clone();
        let mut domains = self.ancestors.iter();
        let Some(domain) = domains.find(|domain| order.is_in(domain)).cloned() else {
            return;
        };
        let is_live = entry.may_be_live();
        if let Some(found) = self.add(order.slot.zone, domain, order.key, order.holder, is_live) {
            found.entry = Some(entry);
        }
    }

    fn add(
        &mut self,
        zone: ObjectKey,
        domain: Name,
        key: Key,
        holder: Holder,
        is_live: bool,
    ) -> Option<&mut Found> {
        let shared = self.ancestors.iter().position(|it| key.name.is_within(it));
        if let Some(shared) = shared.filter(|_| is_live) {
            let nearest = self.enclosers.entry(zone.clone()).or_insert(shared);
            *nearest = shared.min(*nearest);
        }
        let via = self.via(&key.name, key.kind, &domain)?;
        let place = (zone.clone(), key.clone(), holder.clone());
        let found = self.found.entry(place).or_insert(Found {
            zone,
            domain,
            key,
            holder,
            via,
            set: None,
            entry: None,
            is_live,
        });
        found.is_live |= is_live;
        Some(found)
    }

    fn via(&self, name: &Name, kind: RecordType, domain: &Name) -> Option<Via> {
        let is_above = |name: &Name| *name != self.host && self.host.is_within(name);
        if *name == self.host {
            Some(Via::Name)
        } else if name.is_wildcard() && name.parent().is_some_and(|parent| is_above(&parent)) {
            Some(Via::Wildcard)
        } else {
            (kind == RecordType::Ns && name != domain && is_above(name)).then_some(Via::Delegation)
        }
    }

    /// The domain under which a relative name would bear on the host.
    fn presume(&self, relative: &Name, kind: RecordType) -> Option<Name> {
        let fits = |domain: &&Name| {
            let name = relative.under(domain);
            name.is_ok_and(|name| self.via(&name, kind, domain).is_some())
                && (relative.as_str() != "*" || domain.labels().count() > 1)
        };
        self.ancestors.iter().find(fits).cloned()
    }

    /// The delegation that hides the host in a Zone: the one nearest to its apex.
    pub(super) fn cut(&self, zone: &ObjectKey) -> Option<&Found> {
        let mut all = self.found.values();
        all.find(|found| found.zone == *zone && found.via == Via::Delegation && found.is_live)
    }

    /// The claims on the very name, in any Zone. Failing those, what answers in its place.
    pub(super) fn answers(&self, platform: &Platform) -> Vec<&Found> {
        let pick = |wanted: &dyn Fn(&Found) -> bool| -> Vec<&Found> {
            self.found.values().filter(|found| wanted(found)).collect()
        };
        let own = pick(&|it| it.via == Via::Name && !it.is_last_resort(platform));
        let astray = pick(&|it| it.via == Via::Name && it.is_astray(platform));
        let mut others = pick(&|it| it.via != Via::Name && self.stands_in(platform, it));
        let depth = |found: &Found| {
            (
                found.domain.labels().count(),
                found.key.name.labels().count(),
            )
        };
        let deepest = others.iter().map(|found| depth(found)).max();
        others.retain(|found| Some(depth(found)) == deepest);
        let apexes = pick(&|it| it.via == Via::Name);
        let mut choices = [own, astray, others, apexes].into_iter();
        choices.find(|it| !it.is_empty()).unwrap_or_default()
    }

    fn stands_in(&self, platform: &Platform, found: &Found) -> bool {
        let cut = self.cut(&found.zone);
        if found.via == Via::Delegation {
            let mut domains = self.covering(platform);
            return cut.is_none_or(|cut| cut.key.name == found.key.name)
                && !domains.any(|(_, domain)| domain.is_within(&found.key.name));
        }
        let encloser = self.enclosers.get(&found.zone);
        cut.is_none() && encloser.is_none_or(|at| found.key.name.is_within(&self.ancestors[*at]))
    }
}

impl Found {
    /// A RecordSet whose Zone does not exist.
    fn is_astray(&self, platform: &Platform) -> bool {
        self.entry.is_none() && matches!(platform.zone(&self.zone), Sight::Absent)
    }

    /// The apex of a hidden Zone would fit any name at all.
    fn is_last_resort(&self, platform: &Platform) -> bool {
        self.is_astray(platform) || (self.is_presumed(platform) && self.key.name == self.domain)
    }

    pub fn is_presumed(&self, platform: &Platform) -> bool {
        self.entry.is_none() && platform.zone(&self.zone).seen().is_none()
    }
}
