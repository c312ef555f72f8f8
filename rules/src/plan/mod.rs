//! The diff: what to do at the provider for the entries at one name.
//!
//! A change is planned only for an RRset that a stored proof covers, and is conditional on what
//! was observed. Only an order to delete, or a successor's `replaces`, removes anything.

mod adoption;
pub mod batch;

use std::sync::Arc;

use zonewarden_crds::{Reason, RecordType};

use crate::ledger::{Entry, Phase, Proof, Report};
use crate::name::Name;
use crate::observed::{Change, Observed, Snapshot};
use crate::provider::{Party, Provider, Sharing};
use crate::record::{Data, Key};
use adoption::Adoption;

/// Which writes the zone takes now.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Mode {
    Open,
    /// The identity has stopped working, and its last good credential is only for cleaning up.
    DeletesOnly,
    Paused,
}

/// An external zone, as the provider controller knows it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub provider: &'a Provider,
    pub scope: &'a Arc<str>,
    pub snapshot: &'a Snapshot,
    /// Whether any entry that equals an existing RRset adopts it.
    pub adopts_matching: bool,
    pub mode: Mode,
}

/// Whether an RRset has an entry of a holder in the given namespace.
pub type IsHeldBy<'a> = &'a dyn Fn(&Key, &str) -> bool;

/// An entry, and what only the running controller knows about it.
#[derive(Clone, Debug)]
pub struct Item {
    pub entry: Arc<Entry>,
    /// Its pending proof is newer than any write that might have taken effect, so an RRset that
    /// appears is someone else's even if it is equal.
    pub unsent: bool,
    /// The provider refused it, and the next try is not due.
    pub resting: bool,
    /// It was written, and the provider is still spreading the change.
    pub spreading: bool,
    /// Its data as the provider would hold it, if that differs from the order's.
    pub normalized: Option<Data>,
}

/// Changes that must reach the provider together, removals first.
#[derive(Clone, Debug, Default)]
pub struct Transaction {
    pub steps: Vec<(Arc<Entry>, Change)>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Statuses that differ from the stored ones, and are true only if the snapshot is.
    pub verdicts: Vec<(Arc<Entry>, Report)>,
    /// Pending proofs, to be stored before their RRsets are created.
    pub proofs: Vec<(Arc<Entry>, Report)>,
    /// Statuses that follow from the ledger alone.
    pub rulings: Vec<(Arc<Entry>, Report)>,
    pub transactions: Vec<Transaction>,
}

enum Step {
    Idle,
    Verdict(Report),
    Ruling(Report),
    Prove(Report),
    Write(Change),
}

impl Site<'_> {
    pub fn plan(&self, items: &[Item], is_held_by: IsHeldBy<'_>) -> Plan {
        let replaces = |new: &Item, old: &Item| {
            !new.entry.order.delete && new.entry.order.replaces.contains(&old.entry.metadata.name)
        };
        let (old, new): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| {
            item.entry.order.delete || items.iter().any(|other| replaces(other, item))
        });
        let mut plan = Plan::default();
        let mut swap = Transaction::default();
        let mut successors: Vec<&Item> = Vec::new();
        let mut swap_is_ready = true;
        for item in new {
            let making_room: Vec<&Key> = old
                .iter()
                .filter(|old| replaces(item, old) && self.ours(old).is_some())
                .map(|old| &old.entry.order.key)
                .collect();
            let step = self.permit(item, self.publish(item, &making_room, is_held_by));
            if !making_room.is_empty() && matches!(step, Step::Prove(_) | Step::Write(_)) {
                successors.push(item);
                if let Step::Write(change) = step {
                    swap.steps.push((item.entry.clone(), change));
                    continue;
                }
                swap_is_ready = false;
            }
            plan.add(item, step);
        }
        for item in old {
            match self.ours(item) {
                Some(observed) if successors.iter().any(|new| replaces(new, item)) => swap
                    .steps
                    .insert(0, (item.entry.clone(), removal(observed))),
                _ if !item.entry.order.delete => {}
                Some(observed) => plan.add(item, self.permit(item, Step::Write(removal(observed)))),
                None => plan.add(
                    item,
                    Step::Verdict(Report::new(
                        item.entry.metadata.generation,
                        Phase::Programmed,
                        None,
                    )),
                ),
            }
        }
        if swap_is_ready && !swap.steps.is_empty() {
            plan.transactions.push(swap);
        }
        plan
    }

    fn observed(&self, key: &Key) -> Option<&Observed> {
        self.snapshot.node(&key.name).get(key)
    }

    fn proof<'e>(&self, entry: &'e Entry) -> Option<&'e Proof> {
        entry
            .report
            .proof
            .as_ref()
            .filter(|proof| proof.scope == *self.scope)
    }

    /// The entry's RRset, if it exists and the proof covers it.
    fn ours(&self, item: &Item) -> Option<&Observed> {
        let observed = self.observed(&item.entry.order.key)?;
        match &self.proof(&item.entry)?.pending {
            None => Some(observed),
            Some(digest) => (item.spreading
                || (!item.unsent && **digest == observed.data.digest()))
            .then_some(observed),
        }
    }

    /// The report on an entry whose RRset is ours.
    fn owned(&self, entry: &Entry, phase: Phase, observed: &Observed) -> Report {
        let proof = Proof {
            scope: self.scope.clone(),
            pending: None,
            adopted: Adoption::of(entry).digest(),
        };
        Report {
            provider_data: adoption::provider_data(observed),
            ..Report::new(entry.metadata.generation, phase, Some(proof))
        }
    }

    fn publish(&self, item: &Item, making_room: &[&Key], is_held_by: IsHeldBy<'_>) -> Step {
        let entry = &item.entry;
        let (order, generation) = (&entry.order, entry.metadata.generation);
        let (key, desired) = (&order.key, item.normalized.as_ref().unwrap_or(&order.data));
        let write = |before: Option<&Observed>| {
            Step::Write(Change {
                key: key.clone(),
                before: before.cloned(),
                after: Some(desired.clone()),
            })
        };
        let is_confirmed = self
            .proof(entry)
            .is_some_and(|proof| proof.pending.is_none());
        let adoption = Adoption::of(entry);
        if is_confirmed && adoption.strays_from(entry) {
            let message = "spec.adoption names other records than those in \
                status.provider.data; correct it or remove it";
            return Step::Ruling(self.refused(entry, Reason::ManagedResourceMismatch, message));
        }
        match (self.observed(key), self.ours(item).is_some()) {
            (Some(observed), true) if observed.data == *desired && item.spreading => Step::Idle,
            (Some(observed), true) if observed.data == *desired => {
                Step::Verdict(self.owned(entry, Phase::Programmed, observed))
            }
            (Some(observed), true) if is_confirmed => write(Some(observed)),
            // Once overwritten, the RRset would no longer match the pending proof.
            (Some(observed), true) => Step::Verdict(self.owned(entry, Phase::Accepted, observed)),
            _ if order.held && !is_confirmed => Step::Idle,
            (observed, _)
                if observed.is_some() || (adoption != Adoption::Nothing && !is_confirmed) =>
            {
                Step::Verdict(match self.adopt(key, desired, &adoption) {
                    Ok(observed) => self.owned(entry, Phase::Programmed, observed),
                    Err((reason, message)) => self.refused(entry, reason, &message),
                })
            }
            _ => {
                if let Some(why) = self.obstacle(entry, making_room, is_confirmed, is_held_by) {
                    return Step::Verdict(self.refused(entry, Reason::ProviderConflict, &why));
                }
                let pending = Proof {
                    scope: self.scope.clone(),
                    pending: Some(desired.digest().into()),
                    adopted: None,
                };
                if is_confirmed || self.proof(entry) == Some(&pending) {
                    return write(None);
                }
                // A retry keeps showing its last failure, rather than flicker.
                let failure = entry
                    .current_report()
                    .filter(|report| report.phase == Some(Phase::Failed));
                let report = failure
                    .cloned()
                    .unwrap_or_else(|| Report::new(generation, Phase::Accepted, None));
                Step::Prove(Report {
                    proof: Some(pending),
                    ..report
                })
            }
        }
    }

    /// The RRset that an entry may take over, or why there is none.
    fn adopt(
        &self,
        key: &Key,
        desired: &Data,
        adoption: &Adoption<'_>,
    ) -> Result<&Observed, (Reason, String)> {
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
        Err(match (self.observed(key), adoption) {
            (Some(observed), Adoption::Nothing)
                if self.adopts_matching && observed.data == *desired =>
            {
                return Ok(observed);
            }
            (_, Adoption::Nothing) => (
                Reason::ProviderConflict,
                format!(
                    "{key} exists at the provider and is not ours; \
             remove it there, or take it over with spec.adoption"
                ),
            ),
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

    /// What stands in the way of creating the entry's RRset.
    fn obstacle(
        &self,
        entry: &Entry,
        making_room: &[&Key],
        is_confirmed: bool,
        is_held_by: IsHeldBy<'_>,
    ) -> Option<String> {
        let order = &entry.order;
        let key = &order.key;
        let node = self.snapshot.node(&key.name);
        let sharing = Sharing {
            provider: Some(self.provider),
            zone: None,
            relative: &order.slot.name,
        };
        let party = |key| Party { key, holder: None };
        for other in node
            .sets
            .iter()
            .map(|set| &set.key)
            .filter(|other| !making_room.contains(other))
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
        let hides_others = key.kind == RecordType::Ns
            && !is_confirmed
            && *namespace != order.slot.zone.namespace
            && self.snapshot.subtree(&key.name).any(|(_, node)| {
                node.has_others || node.sets.iter().any(|set| !is_held_by(&set.key, namespace))
            });
        hides_others.then(|| {
            format!(
                "delegating {} would hide records that exist at or below it; \
 ask the Zone's owner to delegate it",
                key.name
            )
        })
    }

    /// Holds back a write that is not allowed now.
    fn permit(&self, item: &Item, step: Step) -> Step {
        let entry = &item.entry;
        let allowed =
            self.mode == Mode::Open || (self.mode == Mode::DeletesOnly && entry.order.delete);
        match step {
            Step::Prove(_) | Step::Write(_) if item.resting => Step::Idle,
            // `Programmed` would be untrue of a record that is left to drift.
            Step::Write(_) if !allowed && entry.is_done() => Step::Verdict(Report {
                phase: Some(Phase::Accepted),
                ..entry.report.clone()
            }),
            Step::Prove(_) | Step::Write(_) if !allowed => Step::Idle,
            step => step,
        }
    }

    /// The report on an entry whose change the provider has made and the snapshot shows.
    pub fn written(&self, entry: &Entry) -> Report {
        match self.observed(&entry.order.key) {
            Some(observed) => self.owned(entry, Phase::Programmed, observed),
            None => Report::new(entry.metadata.generation, Phase::Programmed, None),
        }
    }

    /// The report on an entry that cannot be programmed. A pending proof is withdrawn, unless it is
    /// the only record of a write that took effect. A proof for another scope stays until this one
    /// gives a new proof, so that pointing the identity back restores it.
    pub fn refused(&self, entry: &Entry, reason: Reason, message: &str) -> Report {
        let void = self
            .proof(entry)
            .is_some_and(|proof| proof.pending.is_some())
            && !entry.order.delete;
        let proof = entry.report.proof.clone().filter(|_| !void);
        Report {
            provider_data: entry.report.provider_data.clone(),
            ..Report::failed(entry.metadata.generation, proof, reason, message)
        }
    }
}

impl Plan {
    /// Whether anything must be stored in the ledger.
    pub fn has_reports(&self) -> bool {
        !(self.verdicts.is_empty() && self.proofs.is_empty() && self.rulings.is_empty())
    }

    fn add(&mut self, item: &Item, step: Step) {
        let entry = item.entry.clone();
        match step {
            Step::Verdict(report) if report != entry.report => self.verdicts.push((entry, report)),
            Step::Ruling(report) if report != entry.report => self.rulings.push((entry, report)),
            Step::Prove(report) => self.proofs.push((entry, report)),
            Step::Write(change) => self.transactions.push(Transaction {
                steps: vec![(entry, change)],
            }),
            _ => {}
        }
    }
}

impl Transaction {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.steps.iter().map(|(_, change)| change)
    }

    /// The entries at fault if the provider refuses: in a swap, the new ones.
    pub fn suspects(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let is_swap = self.steps.len() > 1;
        self.steps
            .iter()
            .filter(move |(_, change)| !is_swap || change.after.is_some())
            .map(|(entry, _)| entry)
    }
}

fn removal(observed: &Observed) -> Change {
    Change {
        key: observed.key.clone(),
        before: Some(observed.clone()),
        after: None,
    }
}
