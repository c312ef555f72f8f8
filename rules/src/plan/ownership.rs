//! Whether an RRset that exists is an entry's own.

use std::borrow::Cow;

use super::adoption::{self, Adoption};
use super::markers::Owner;
use super::{Item, Site, Step, removal};
use crate::ledger::{Entry, Phase, Proof, Report};
use crate::observed::Observed;

impl Site<'_> {
    pub(super) fn proof<'e>(&self, entry: &'e Entry) -> Option<&'e Proof> {
        entry
            .report
            .proof
            .as_ref()
            .filter(|proof| proof.scope == *self.scope)
    }

    pub(super) fn is_confirmed(&self, entry: &Entry) -> bool {
        self.proof(entry)
            .is_some_and(|proof| proof.pending.is_none())
    }

    /// The RRset with the entry's key. A TTL that the provider does not show is taken to be the one
    /// last written, or else the one wanted.
    pub(super) fn seen(&self, item: &Item) -> Option<Cow<'_, Observed>> {
        let mut observed = Cow::Borrowed(self.observed(&item.entry.order.key)?);
        if !self.abilities.shows_ttl && observed.data.ttl.is_none() {
            let written = self.proof(&item.entry).and_then(|proof| proof.ttl);
            observed.to_mut().data.ttl = item.data().ttl.map(|wanted| written.unwrap_or(wanted));
        }
        Some(observed)
    }

    /// The entry's RRset, if it exists and is proven to be ours.
    pub(super) fn ours(&self, item: &Item) -> Option<Cow<'_, Observed>> {
        let entry = &item.entry;
        let observed = self.seen(item).filter(|_| self.usurper(entry).is_none())?;
        let by_proof = self.proof(entry).is_some_and(|proof| {
            proof.pending.as_ref().is_none_or(|digest| {
                let is_equal = || **digest == observed.data.digest();
                match proof.leaving {
                    true => item.unsent || is_equal() || self.is_remnant(entry, &observed),
                    false => item.spreading || (!item.unsent && is_equal()),
                }
            })
        });
        // What ExternalDNS had programmed counts until we first report on the entry.
        let inherited = entry
            .order
            .inherited
            .as_deref()
            .filter(|_| entry.report.generation.is_none());
        let by_inheritance =
            inherited.is_some_and(|digest| *digest == observed.data.targets_digest());
        (by_proof || by_inheritance || self.marker_grants(item, &observed)).then_some(observed)
    }

    /// Without transactions, a delete that breaks off may leave some of the values.
    fn is_remnant(&self, entry: &Entry, observed: &Observed) -> bool {
        let (left, all) = (observed.data.values(), entry.order.data.values());
        !self.abilities.transacts
            && !left.is_empty()
            && left.iter().all(|value| all.contains(value))
    }

    /// The next step in deleting an RRset that is ours. Its proof is first narrowed to this very
    /// data: if the provider's answer were lost, it would cover whatever was created there next.
    pub(super) fn withdraw(&self, entry: &Entry, observed: &Observed) -> Step {
        let pending = Some(observed.data.digest().into());
        match self.proof(entry).filter(|proof| proof.pending != pending) {
            Some(proof) => Step::Prove(announcing(
                entry,
                Proof {
                    pending,
                    leaving: true,
                    ..proof.clone()
                },
            )),
            None => Step::Write(removal(observed)),
        }
    }

    /// Clusters often share an owner ID, so a marker alone does not make a record this claim's.
    fn marker_grants(&self, item: &Item, observed: &Observed) -> bool {
        let order = &item.entry.order;
        let found = order
            .is_marked()
            .then(|| self.marker_of(&order.key))
            .flatten();
        found
            .filter(|found| found.owner != Owner::Other)
            .is_some_and(|found| {
                observed.data.targets() == item.data().targets()
                    || self.names_a_holder(&found.marker, order)
                    || self.names_one_of(&found.marker, &self.around.sharers(order))
                    || self
                        .stray(&order.key)
                        .is_some_and(|stray| self.around.is_approved(&stray))
            })
    }

    /// The report on an entry whose RRset is ours, and has this TTL.
    pub(super) fn owned(
        &self,
        entry: &Entry,
        phase: Phase,
        observed: &Observed,
        ttl: Option<u32>,
    ) -> Report {
        let proof = Proof {
            scope: self.scope.clone(),
            pending: None,
            leaving: false,
            adopted: Adoption::of(entry).digest(),
            ttl: ttl.filter(|_| !self.abilities.shows_ttl),
        };
        Report {
            provider_data: adoption::provider_data(observed),
            ..Report::new(entry.metadata.generation, phase, Some(proof))
        }
    }
}

/// The report that stores a pending proof. A retry keeps showing its last failure, rather than flicker.
pub(super) fn announcing(entry: &Entry, proof: Proof) -> Report {
    let failure = entry
        .current_report()
        .filter(|report| report.phase == Some(Phase::Failed));
    let report = failure
        .cloned()
        .unwrap_or_else(|| Report::new(entry.metadata.generation, Phase::Accepted, None));
    Report {
        proof: Some(proof),
        ..report
    }
}
