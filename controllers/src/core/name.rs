//! Decides the claims on one name, writes the result to the ledger, and reports to the claimants.

use std::sync::Arc;
use std::time::Duration;

use zonewarden_crds::record_set::FINALIZER;
use zonewarden_crds::{Reason, RecordType};
use zonewarden_rules::admission::World;
use zonewarden_rules::condition::State;
use zonewarden_rules::holder::{Claim, Contest, Decision, Outcome};
use zonewarden_rules::ledger::{Entry, Holder, Slot};
use zonewarden_rules::object::RecordSet;
use zonewarden_rules::record_set;
use zonewarden_rules::zone::view::View;

use crate::engine::{Engine, now};
use crate::queue::{Job, Lane};
use crate::sources::Bidding;
use crate::store::Error;

/// How long a change may be under way before its RecordSet says so. Most are done well before, and
/// save that write.
const PATIENCE: Duration = Duration::from_secs(1);

/// One name, decided. The RecordSets' claims come first, then the sources'.
pub struct Round {
    view: Option<Arc<View>>,
    bidding: Bidding,
    pub decision: Decision,
}

impl Engine {
    /// Decides a name from the caches, and writes nothing.
    pub fn decide(&self, slot: &Slot, sets: &[Arc<RecordSet>], teardown: bool) -> Round {
        let caches = &self.caches;
        let entries = caches.entries.at(slot);
        let view = self.view(&slot.zone);
        let claim = |set: &Arc<RecordSet>| {
            let namespace = caches.namespace(&set.metadata.namespace);
            let labels = namespace
                .as_ref()
                .map(|namespace| &namespace.metadata.labels);
            record_set::claim(set, view.as_deref(), labels, teardown)
        };
        let bidding = view
            .as_ref()
            .map(|view| self.bidding(slot, view, &entries))
            .unwrap_or_default();
        let claims: Vec<Claim> = sets
            .iter()
            .map(claim)
            .chain(bidding.award.claims.iter().cloned())
            .collect();
        let delegates = claims
            .iter()
            .any(|claim| claim.kind == RecordType::Ns && !slot.name.is_empty());
        let subtree = if delegates {
            caches.entries.below(slot)
        } else {
            Vec::new()
        };
        let decision = Contest {
            slot,
            view: view.as_deref(),
            registry: view
                .as_ref()
                .and_then(|view| view.inputs.zone.registry(&self.settings.namespace)),
            claims: &claims,
            entries: &entries,
            subtree: &subtree,
        }
        .decide();
        Round {
            view,
            bidding,
            decision,
        }
    }

    /// Decides a name, reading live whatever a deletion would rest on.
    async fn decide_with_care(&self, slot: &Slot, sets: &[Arc<RecordSet>]) -> Result<Round, Error> {
        let entries = self.caches.entries.at(slot);
        let is_leaving = |set: &Arc<RecordSet>| {
            let holds = |entry: &Arc<Entry>| {
                !entry.order.delete && entry.order.holder == Holder::record_set(set.metadata.key())
            };
            set.metadata.is_deleting() && entries.iter().any(holds)
        };
        let teardown = sets.iter().any(is_leaving)
            && self
                .is_tearing_down(&self.caches.record_sets.resource)
                .await?;
        let round = self.decide(slot, sets, teardown);
        let absent = round.decision.departed_sources();
        if absent.is_empty() {
            return Ok(round);
        }
        for holder in &absent {
            self.caches.sources.refresh(holder).await?;
        }
        self.survey().await?;
        Ok(self.decide(slot, sets, teardown))
    }

    pub async fn reconcile_name(&self, slot: &Slot, lane: Lane) -> Result<(), Error> {
        let caches = &self.caches;
        let sets = caches.record_sets.at(slot);
        let Round {
            view,
            bidding,
            decision,
        } = self.decide_with_care(slot, &sets).await?;
        let view = view.as_deref();
        if let Some(grace) = bidding.grace {
            self.queue
                .push_after(grace, Job::Name(slot.clone()), Lane::Claim);
        }
        self.tell_of_bidding(slot, bidding, &decision.outcomes[sets.len()..]);

        // The finalizer comes first, so that no entry can outlive its RecordSet unnoticed.
        for (set, _) in sets
            .iter()
            .zip(&decision.outcomes)
            .filter(|(_, outcome)| matches!(outcome, Outcome::Holds(_)))
        {
            caches
                .record_sets
                .set_finalizer(&set.metadata, FINALIZER, true)
                .await?;
        }
        if self.inherit(slot, &decision).await? {
            return Ok(());
        }
        if lane.is_urgent() || !decision.writes.is_empty() {
            for write in &decision.writes {
                if let Err(error) = self.write_ledger(write).await {
                    if let Error::Failed(why) = &error {
                        self.report_ledger_failure(slot, &sets, &decision.outcomes, view, why)
                            .await?;
                    }
                    return Err(error);
                }
            }
            self.queue.push(Job::Name(slot.clone()), Lane::Status);
            return Ok(());
        }
        // One claimant whose status cannot be written must not keep the others from theirs.
        let mut result = Ok(());
        for (set, outcome) in sets.iter().zip(&decision.outcomes) {
            result = result.and(self.report_record_set(slot, set, outcome, view, lane).await);
        }
        result
    }

    /// Tells the claimants who are waiting on the ledger why nothing is happening.
    async fn report_ledger_failure(
        &self,
        slot: &Slot,
        sets: &[Arc<RecordSet>],
        outcomes: &[Outcome],
        view: Option<&View>,
        why: &str,
    ) -> Result<(), Error> {
        let message = format!("the DNSRecord cannot be written, and will be retried: {why}");
        let outcome = Outcome::Refused(State::of(Reason::Reconciling, message));
        for (set, _) in sets
            .iter()
            .zip(outcomes)
            .filter(|(_, outcome)| matches!(outcome, Outcome::Holds(None)))
        {
            self.report_record_set(slot, set, &outcome, view, Lane::Idle)
                .await?;
        }
        Ok(())
    }

    async fn report_record_set(
        &self,
        slot: &Slot,
        set: &RecordSet,
        outcome: &Outcome,
        view: Option<&View>,
        lane: Lane,
    ) -> Result<(), Error> {
        let sets = &self.caches.record_sets;
        match record_set::status(set, outcome, view, &now()) {
            None => sets.set_finalizer(&set.metadata, FINALIZER, false).await?,
            Some((status, _)) if status == set.status => {}
            Some((_, true)) if lane != Lane::Idle => {
                self.queue
                    .push_after(PATIENCE, Job::Name(slot.clone()), Lane::Idle)
            }
            Some((status, _)) => {
                sets.set_status(&set.metadata, &status).await?;
                self.events.transition(
                    &sets.resource,
                    &set.metadata,
                    &set.status.conditions,
                    &status.conditions,
                );
            }
        }
        Ok(())
    }
}
