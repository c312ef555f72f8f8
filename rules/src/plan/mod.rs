//! The diff: what to do at the provider for the entries at one name.
//!
//! A change is planned only for an RRset that a stored proof covers, or that is created together
//! with its marker, and is conditional on what was observed. Only an order to delete, a successor's
//! `replaces`, or the approval of a stray removes anything.

mod adoption;
pub mod batch;
mod markers;
mod ownership;
mod publish;
mod strays;

use std::sync::Arc;

use zonewarden_crds::Reason;

use crate::ledger::{Entry, Holder, Order, Phase, Report};
use crate::name::Name;
use crate::observed::{Abilities, Change, Observed, Snapshot};
use crate::provider::Provider;
use crate::record::{Data, Key};
use crate::registry::Registry;
pub use strays::Stray;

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
    pub abilities: Abilities,
    pub domain: &'a Name,
    pub scope: &'a Arc<str>,
    pub snapshot: &'a Snapshot,
    pub registry: &'a Registry,
    /// Whether the Zone keeps TXT markers.
    pub has_markers: bool,
    /// Whether any entry that equals an existing RRset adopts it.
    pub adopts_matching: bool,
    pub mode: Mode,
    pub around: &'a dyn Surroundings,
}

/// What a plan for one name may ask about the rest of the cluster.
pub trait Surroundings {
    /// The zone's entries at a full name.
    fn entries_at(&self, name: &Name) -> Vec<Arc<Entry>>;
    /// What ExternalDNS calls a holder in a marker, if anything.
    fn resource(&self, holder: &Holder) -> Option<String>;
    /// The objects that ask for some of an order's values and for no others. An order lists only
    /// those that add one.
    fn sharers(&self, order: &Order) -> Vec<Holder>;
    /// Whether the flags let sources publish such a record.
    fn manages(&self, key: &Key) -> bool;
    fn is_approved(&self, stray: &Stray) -> bool;
}

/// An entry, and what only the running controller knows about it.
#[derive(Clone, Debug)]
pub struct Item {
    pub entry: Arc<Entry>,
    /// Its pending proof is newer than any write that might have taken effect. So an RRset that
    /// appears is someone else's even if it is equal, and one that is to go is still ours.
    pub unsent: bool,
    /// The provider refused it, and the next try is not due.
    pub resting: bool,
    /// It was written, and the provider is still spreading the change.
    pub spreading: bool,
    /// Its data as the provider would hold it, if that differs from the order's.
    pub normalized: Option<Data>,
}

/// Changes at one name that must reach the provider together, removals first.
#[derive(Clone, Debug, Default)]
pub struct Transaction {
    /// Relative to the zone.
    pub name: Name,
    /// Each change is to the entry's RRset, or else to its marker alone.
    pub steps: Vec<(Arc<Entry>, Change)>,
    /// Changes that no entry reports on: to markers and to strays.
    pub others: Vec<Change>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Statuses that differ from the stored ones, and are true only if the snapshot is.
    pub verdicts: Vec<(Arc<Entry>, Report)>,
    /// Pending proofs, to be stored before their RRsets are created or deleted.
    pub proofs: Vec<(Arc<Entry>, Report)>,
    /// Statuses that follow from the ledger alone.
    pub rulings: Vec<(Arc<Entry>, Report)>,
    pub transactions: Vec<Transaction>,
    pub strays: Vec<Stray>,
}

enum Step {
    Idle,
    Verdict(Report),
    Ruling(Report),
    Prove(Report),
    Write(Change),
}

impl Site<'_> {
    /// `items` are the entries at `name`, which is relative to the zone.
    pub fn plan(&self, name: &Name, items: &[Item]) -> Plan {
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
            let step = self.permit(item, self.publish(item, &making_room));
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
                    .insert(0, (item.entry.clone(), removal(&observed))),
                _ if !item.entry.order.delete => {}
                Some(observed) => plan.add(
                    item,
                    self.permit(item, self.withdraw(&item.entry, &observed)),
                ),
                None => plan.add(
                    item,
                    match self.leftover_marker(&item.entry) {
                        Some(marker) => self.permit(item, Step::Write(removal(marker))),
                        None => Step::Verdict(Report::new(
                            item.entry.metadata.generation,
                            Phase::Programmed,
                            None,
                        )),
                    },
                ),
            }
        }
        if swap_is_ready && !swap.steps.is_empty() {
            plan.transactions.push(swap);
        }
        for transaction in &mut plan.transactions {
            transaction.others = self.marker_changes(&transaction.steps);
        }
        if let Some(host) = self
            .has_markers
            .then(|| name.under(self.domain).ok())
            .flatten()
        {
            plan.strays = self.strays_at(&host);
        }
        plan.transactions
            .extend(plan.strays.iter().filter_map(|stray| self.sweep(stray)));
        for transaction in &mut plan.transactions {
            transaction.name = name.clone();
        }
        plan
    }

    fn observed(&self, key: &Key) -> Option<&Observed> {
        self.snapshot.node(&key.name).get(key)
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
                ..Report::clone(&entry.report)
            }),
            Step::Prove(_) | Step::Write(_) if !allowed => Step::Idle,
            step => step,
        }
    }

    /// The report on an entry whose change the provider has made and the snapshot shows.
    pub fn written(&self, entry: &Entry, change: &Change) -> Report {
        let Some(observed) = self
            .observed(&entry.order.key)
            .filter(|_| !entry.order.delete)
        else {
            return Report::new(entry.metadata.generation, Phase::Programmed, None);
        };
        let ttl = match &change.after {
            Some(data) if change.key == entry.order.key => data.ttl,
            _ => self.proof(entry).and_then(|proof| proof.ttl),
        };
        self.owned(entry, Phase::Programmed, observed, ttl)
    }

    /// The report on an entry that cannot be programmed. A pending proof is withdrawn, unless it is
    /// the only record of a write that took effect. A proof for another scope stays until this one
    /// gives a new proof, so that pointing the identity back restores it. Another owner's marker
    /// ends any proof.
    pub fn refused(&self, entry: &Entry, reason: Reason, message: &str) -> Report {
        let is_pending = self
            .proof(entry)
            .is_some_and(|proof| proof.pending.is_some());
        let void = (is_pending && !entry.order.delete) || self.usurper(entry).is_some();
        let proof = entry.report.proof.clone().filter(|_| !void);
        Report {
            provider_data: entry.report.provider_data.clone(),
            ..Report::failed(entry.metadata.generation, proof, reason, message)
        }
    }
}

impl Item {
    /// The order's data as the provider would hold it.
    fn data(&self) -> &Data {
        self.normalized.as_ref().unwrap_or(&self.entry.order.data)
    }
}

impl Plan {
    /// Whether anything must be stored in the ledger.
    pub fn has_reports(&self) -> bool {
        !(self.verdicts.is_empty() && self.proofs.is_empty() && self.rulings.is_empty())
    }

    /// Whether it must be made again from a fresh reading. Where zones cannot be listed, a name
    /// that was never read looks free.
    pub fn needs_reading(&self, abilities: Abilities) -> bool {
        !self.verdicts.is_empty() || (!abilities.lists && !self.proofs.is_empty())
    }

    fn add(&mut self, item: &Item, step: Step) {
        let entry = item.entry.clone();
        match step {
            Step::Verdict(report) if report != *entry.report => self.verdicts.push((entry, report)),
            Step::Ruling(report) if report != *entry.report => self.rulings.push((entry, report)),
            Step::Prove(report) => self.proofs.push((entry, report)),
            Step::Write(change) => self.transactions.push(Transaction {
                steps: vec![(entry, change)],
                ..Transaction::default()
            }),
            _ => {}
        }
    }
}

impl Transaction {
    /// A marker is written before its record and removed after it, for providers that go one by one.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        let others = |stays| {
            self.others
                .iter()
                .filter(move |change| change.after.is_some() == stays)
        };
        let steps = self.steps.iter().map(|(_, change)| change);
        others(true).chain(steps).chain(others(false))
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
