//! The next step for an entry whose RRset is to exist.

use std::borrow::Cow;

use zonewarden_crds::{Reason, RecordType};

use super::adoption::Adoption;
use super::ownership::announcing;
use super::{Item, Site, Step};
use crate::ledger::{Entry, Leeway, Phase, Proof, Report};
use crate::name::Name;
use crate::observed::{Change, Observed};
use crate::provider::{Party, Sharing};
use crate::record::{Data, Key};

impl Site<'_> {
    pub(super) fn publish(&self, item: &Item, making_room: &[&Key]) -> Step {
        let entry = &item.entry;
        let order = &entry.order;
        let is_confirmed = self.is_confirmed(entry);
        let adoption = Adoption::of(entry);
        if is_confirmed && adoption.strays_from(entry) {
            let message = "spec.adoption names other records than those in \
                status.provider.data; correct it or remove it";
            return Step::Ruling(self.refused(entry, Reason::ManagedResourceMismatch, message));
        }
        let seen = self.seen(item);
        let desired = desired(item, seen.as_deref());
        if let Some(observed) = self.ours(item) {
            return self.maintain(item, &observed, &desired);
        }
        if let Some(why) = self.usurper(entry) {
            Step::Verdict(self.refused(entry, Reason::ProviderConflict, &why))
        } else if order.held && !is_confirmed && order.inherited.is_none() && seen.is_none() {
            // There is nothing to hold, and the entry would keep others from the name.
            let message = "the record lost its claim before it was created";
            Step::Verdict(self.refused(entry, Reason::ExternalResourceNotFound, message))
        } else if order.held && (!is_confirmed || order.inherited.is_some()) {
            Step::Idle
        } else if seen.is_some() || (adoption != Adoption::Nothing && !is_confirmed) {
            Step::Verdict(
                match self.adopt(
                    entry,
                    seen.as_deref(),
                    &asked(item, seen.as_deref()),
                    &adoption,
                ) {
                    Ok(observed) => self.taken(entry, observed, &desired),
                    Err((reason, message)) => self.refused(entry, reason, &message),
                },
            )
        } else if let Some(why) = self.obstacle(entry, making_room, is_confirmed) {
            Step::Verdict(self.refused(entry, Reason::ProviderConflict, &why))
        } else {
            self.create(entry, &desired)
        }
    }

    fn maintain(&self, item: &Item, observed: &Observed, desired: &Data) -> Step {
        let entry = &item.entry;
        let is_equal = observed.data == *desired;
        if is_equal && item.spreading {
            return Step::Idle;
        }
        let change = match is_equal {
            true => self.marker_repair(entry, desired),
            false => Some(Change {
                key: observed.key.clone(),
                before: Some(observed.clone()),
                after: Some(desired.clone()),
            }),
        };
        match change.filter(|_| self.is_confirmed(entry)) {
            Some(change) => Step::Write(change),
            None => Step::Verdict(self.taken(entry, observed, desired)),
        }
    }

    /// The report that confirms an RRset as the entry's. It is stored before the RRset is changed,
    /// which would end its likeness to whatever made it ours.
    fn taken(&self, entry: &Entry, observed: &Observed, desired: &Data) -> Report {
        let is_done = observed.data == *desired && self.marker_repair(entry, desired).is_none();
        let phase = if is_done {
            Phase::Programmed
        } else {
            Phase::Accepted
        };
        self.owned(entry, phase, observed, observed.data.ttl)
    }

    fn create(&self, entry: &Entry, desired: &Data) -> Step {
        let pending = Proof {
            scope: self.scope.clone(),
            pending: Some(desired.digest().into()),
            leaving: false,
            adopted: None,
            ttl: desired.ttl.filter(|_| !self.abilities.shows_ttl),
        };
        if self.is_confirmed(entry)
            || self.proof(entry) == Some(&pending)
            || self.marker_proves(entry)
        {
            return Step::Write(Change {
                key: entry.order.key.clone(),
                before: None,
                after: Some(desired.clone()),
            });
        }
        Step::Prove(announcing(entry, pending))
    }

    /// The RRset that an entry may take over, or why there is none.
    fn adopt<'o>(
        &self,
        entry: &Entry,
        seen: Option<&'o Observed>,
        desired: &Data,
        adoption: &Adoption<'_>,
    ) -> Result<&'o Observed, (Reason, String)> {
        let key = &entry.order.key;
        let exists = |id: &&str| {
            let root = Name::default();
            let mut sets = self
                .snapshot
                .subtree(&root)
                .flat_map(|(_, node)| &node.sets);
            sets.any(|set| set.ids.iter().any(|other| **other == **id))
        };
        let (not_found, mismatch) = (
            Reason::ExternalResourceNotFound,
            Reason::ExternalResourceMismatch,
        );
        if let Some(why) = seen.and_then(|_| self.foreign_marker(key)) {
            return Err((Reason::ProviderConflict, why));
        }
        Err(match (seen, adoption) {
            (Some(observed), Adoption::Nothing)
                if self.adopts_matching && observed.data == *desired =>
            {
                return Ok(observed);
            }
            (_, Adoption::Nothing) => (Reason::ProviderConflict, self.why_foreign(entry)),
            (Some(observed), _) if adoption.names(observed) && observed.data == *desired => {
                return Ok(observed);
            }
            (Some(observed), _) if adoption.names(observed) => (
                mismatch,
                format!(
                    "{key} is {} at the provider, not {desired}; \
                     make the spec equal to adopt it, then edit it",
                    observed.data
                ),
            ),
            (_, Adoption::ByIds(ids)) => match ids.iter().find(|id| !exists(id)) {
                Some(id) => (
                    not_found,
                    format!("the zone has no record {id}; correct spec.adoption"),
                ),
                None => (
                    mismatch,
                    format!("spec.adoption must list exactly the records of {key}"),
                ),
            },
            (_, Adoption::ByName) => (
                not_found,
                format!("there is no {key} to adopt; remove spec.adoption to create it"),
            ),
        })
    }

    fn why_foreign(&self, entry: &Entry) -> String {
        let (key, zone) = (&entry.order.key, &entry.order.slot.zone);
        let matching =
            format!("make it equal and set spec.recordAdoption: Matching on Zone {zone}");
        if !entry.order.holder.is_source() {
            format!(
                "{key} exists at the provider and is not ours; \
                 remove it there, or take it over with spec.adoption"
            )
        } else if entry.order.is_marked() && self.stray(key).is_some() {
            format!(
                "{key} has our owner ID, but other values and another object's name, so it is \
                 held; approve the held deletions of Zone {zone} to replace it"
            )
        } else if entry.order.is_marked() && self.marker_place(key).is_none() {
            format!(
                "{key} exists at the provider, and no marker can say whose it is, as at an apex \
                 or a very long label; to adopt it, {matching}"
            )
        } else {
            format!("{key} exists at the provider and is not ours; remove it there, or {matching}")
        }
    }

    /// What stands in the way of creating the entry's RRset.
    fn obstacle(&self, entry: &Entry, making_room: &[&Key], is_confirmed: bool) -> Option<String> {
        let order = &entry.order;
        let key = &order.key;
        let node = self.snapshot.node(&key.name);
        let sharing = Sharing {
            provider: Some(self.provider),
            zone: None,
            relative: &order.slot.name,
        };
        let leaving = self.obsolete_markers(entry, making_room);
        let party = |key| Party { key, holder: None };
        for other in node
            .sets
            .iter()
            .map(|set| &set.key)
            .filter(|other| !making_room.contains(other) && !leaving.contains(other))
        {
            if let Some(why) = sharing.clash(party(key), party(other)) {
                return Some(format!(
                    "{other} exists at the provider, and {why}; remove it there first"
                ));
            }
        }
        if key.kind == RecordType::Cname && node.has_others {
            return Some(format!(
                "{} has other records at the provider, and a CNAME stands alone at its name",
                key.name
            ));
        }
        let namespace = &order.holder.key.namespace;
        let is_tenants = |key: &Key| {
            self.around.entries_at(&key.name).iter().any(|entry| {
                entry.order.key == *key
                    && entry.may_be_live()
                    && entry.order.holder.key.namespace == *namespace
            })
        };
        let hides_others = key.kind == RecordType::Ns
            && !is_confirmed
            && *namespace != order.slot.zone.namespace
            && self.snapshot.subtree(&key.name).any(|(_, node)| {
                node.has_others || node.sets.iter().any(|set| !is_tenants(&set.key))
            });
        hides_others.then(|| {
            format!(
                "delegating {} would hide records that exist at or below it; \
                 ask the Zone's owner to delegate it",
                key.name
            )
        })
    }
}

/// What the provider should hold, given what it does.
fn desired<'a>(item: &'a Item, seen: Option<&'a Observed>) -> Cow<'a, Data> {
    match (item.entry.order.leeway, seen) {
        (Leeway::Data, Some(observed)) => Cow::Borrowed(&observed.data),
        _ => asked(item, seen),
    }
}

/// What an RRset must equal to be adopted. Leeway excuses only its TTL.
fn asked<'a>(item: &'a Item, seen: Option<&Observed>) -> Cow<'a, Data> {
    match seen.filter(|_| item.entry.order.leeway != Leeway::Nothing) {
        Some(observed) => item.data().with_ttl_of(&observed.data),
        None => Cow::Borrowed(item.data()),
    }
}
