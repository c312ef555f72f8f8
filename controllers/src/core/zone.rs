//! Carries out the next step for a Zone, or else reports its status.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use zonewarden_crds::zone::{FINALIZER, HeldDeletions};
use zonewarden_crds::zone_unit::FINGERPRINT;
use zonewarden_rules::holder::Write;
use zonewarden_rules::ledger::{Entry, Holder, Slot};
use zonewarden_rules::object::{ObjectKey, Unit};
use zonewarden_rules::plan::Stray;
use zonewarden_rules::registry::Kind;
use zonewarden_rules::source::Policy;
use zonewarden_rules::zone::Zone;
use zonewarden_rules::zone::held::Held;
use zonewarden_rules::zone::lifecycle::{self, Draft, Facts, Step};
use zonewarden_rules::zone::view::View;

use crate::engine::{Engine, now};
use crate::queue::{Job, Lane};
use crate::store::Error;

impl Engine {
    /// Makes one write. Its reply is a change like any other, and brings the job back for the next.
    pub async fn reconcile_zone(&self, key: &ObjectKey) -> Result<(), Error> {
        let caches = &self.caches;
        let first = self.view(key);
        let facts = match &first {
            Some(view) => self.investigate(view).await?,
            None => Facts::default(),
        };
        let view = self.view(key);
        let zone = view.as_ref().map(|view| &view.inputs.zone);
        if zone.map(|zone| zone.metadata.resource_version)
            != first
                .as_ref()
                .map(|view| view.inputs.zone.metadata.resource_version)
        {
            // The facts are about an earlier Zone, and its change has queued this job again.
            return Ok(());
        }
        let survey = self.surveys.latest();
        let fingerprint = survey
            .as_ref()
            .and_then(|survey| survey.fingerprint.as_deref());
        let fingerprint =
            fingerprint.filter(|text| view.as_ref().is_some_and(|view| self.may_store(view, text)));
        let facts = Facts {
            fingerprint,
            ..facts
        };
        let unit = view
            .as_ref()
            .map_or_else(|| caches.units.get(key), |view| view.inputs.unit.clone());
        match (
            lifecycle::next(view.as_deref(), unit.as_deref(), facts),
            zone,
            unit,
        ) {
            (Some(Step::PutUnit(draft)), _, unit) => {
                self.put_unit(key, unit.as_deref(), *draft).await
            }
            (Some(Step::DeleteUnit), _, Some(unit)) => caches.units.delete(&unit.metadata).await,
            (Some(Step::AddFinalizer), Some(zone), _) => {
                caches
                    .zones
                    .set_finalizer(&zone.metadata, FINALIZER, true)
                    .await
            }
            (Some(step @ (Step::Finish | Step::RemoveFinalizer)), Some(zone), _) => {
                if step == Step::Finish {
                    let entries = stream::iter(caches.entries.below(&Slot::apex(key))).map(Ok);
                    entries
                        .try_for_each_concurrent(4, |entry| async move {
                            caches.entries.delete(&entry.metadata).await
                        })
                        .await?;
                }
                caches
                    .zones
                    .set_finalizer(&zone.metadata, FINALIZER, false)
                    .await
            }
            _ => match &view {
                Some(view) => self.report_zone(view, facts).await,
                None => Ok(()),
            },
        }
    }

    /// Reads live whatever a deletion would rest on.
    async fn investigate(&self, view: &View) -> Result<Facts<'static>, Error> {
        let (caches, zone) = (&self.caches, &view.inputs.zone);
        let key = zone.metadata.key();
        if !zone.metadata.is_deleting() {
            if view
                .inputs
                .unit
                .as_ref()
                .is_some_and(|unit| unit.metadata.is_deleting())
            {
                caches
                    .namespaces
                    .refresh(&ObjectKey::global(&key.namespace))
                    .await?;
            }
            return Ok(Facts::default());
        }
        let teardown = self.is_tearing_down(&caches.zones.resource).await?;
        let apex = Slot::apex(&key);
        let any = |wanted: &dyn Fn(&Entry) -> bool| {
            caches
                .entries
                .find_below(&apex, |_, entries| {
                    entries.iter().any(|entry| wanted(entry)).then_some(())
                })
                .is_some()
        };
        let has_record_set = |entry: &Entry| {
            let sets = caches.record_sets.at(&entry.order.slot);
            sets.iter()
                .any(|set| entry.order.holder == Holder::record_set(set.metadata.key()))
        };
        let waits = any(&has_record_set);
        if !waits {
            caches.classes.refresh(&zone.class_key()).await?;
        }
        let may_empty = !waits && !teardown && self.settings.policy == Policy::Sync;
        let evacuating = may_empty && self.view(&key).is_some_and(|view| view.deletes_zone());
        if self.consents.set_evacuating(zone, evacuating) {
            caches.entries.names(&key).into_iter().for_each(|name| {
                self.revisit(Slot {
                    zone: key.clone(),
                    name,
                })
            });
        }
        let is_going = |entry: &Entry| {
            entry.order.delete
                || (evacuating && entry.order.holder.is_source() && !entry.order.awaits_approval())
        };
        Ok(Facts {
            has_holders: waits || any(&is_going),
            teardown,
            fingerprint: None,
        })
    }

    /// Whether the unit may have this fingerprint: every entry that has no claim under it is held.
    fn may_store(&self, view: &View, fingerprint: &str) -> bool {
        let stored = view
            .inputs
            .unit
            .as_ref()
            .and_then(|unit| unit.metadata.annotation(FINGERPRINT));
        let settled = self.registry.lock().settled;
        if stored == Some(fingerprint)
            || view.closed.is_some()
            || settled.is_none()
            || self.is_unnamed(&view.inputs.zone)
        {
            return false;
        }
        let key = view.inputs.zone.metadata.key();
        let mut entries = self.caches.entries.below(&Slot::apex(&key));
        entries.retain(|entry| entry.order.holder.is_source() && !entry.order.held);
        let mut unmarked = entries
            .iter()
            .map(|entry| &entry.order.slot)
            .filter(|slot| {
                let writes = self
                    .decide(slot, &self.caches.record_sets.at(slot), true)
                    .decision
                    .writes;
                writes.iter().any(Write::disposes_of_orphan)
            });
        let Some(first) = unmarked.next() else {
            // Had the sources been unsettled or the Zone closed meanwhile, nothing would have shown.
            let is_same = |now: Arc<View>| now.inputs.is(&view.inputs);
            return self.registry.lock().settled == settled && self.view(&key).is_some_and(is_same);
        };
        std::iter::once(first)
            .chain(unmarked)
            .for_each(|slot| self.revisit(slot.clone()));
        self.queue
            .push_after(Duration::from_secs(1), Job::Zone(key), Lane::Status);
        false
    }

    /// Passes an approval on to the names, and returns what is still held.
    fn held_deletions(&self, zone: &Zone) -> Option<HeldDeletions> {
        let key = zone.metadata.key();
        let slot = |stray: &Stray| Slot {
            zone: key.clone(),
            name: zone
                .domain
                .as_ref()
                .ok()
                .and_then(|domain| stray.key.name.relative_to(domain))
                .unwrap_or_default(),
        };
        let held = || {
            let mut entries = self.caches.entries.below(&Slot::apex(&key));
            entries
                .retain(|entry| entry.order.awaits_approval() && !self.consents.is_approved(entry));
            let mut strays = self.strays.waiting(&key).unwrap_or_default();
            // The worker may be yet to look at an entry that has just been made.
            strays.retain(|stray| {
                let entries = self.caches.entries.at(&slot(stray));
                !entries
                    .iter()
                    .any(|entry| entry.order.key == stray.key && entry.may_be_live())
            });
            Held::among(zone, entries, strays)
        };
        if !self.are_strays_known(zone) {
            return zone.status.held_deletions.clone();
        }
        let shown = held();
        if !shown.is_approved(zone) {
            return shown.status;
        }
        for entry in &shown.entries {
            self.consents.approve(entry);
            self.queue
                .push(Job::Name(entry.order.slot.clone()), Lane::Claim);
        }
        for stray in &shown.strays {
            self.strays
                .approve(&key, &stray.key.name, |other| other == stray, true);
            self.providers.replan(&slot(stray));
        }
        held().status
    }

    /// Until its claim has come through the queue, a record that is being taken over looks stray.
    fn are_strays_known(&self, zone: &Zone) -> bool {
        let key = zone.metadata.key();
        if zone.registry(&self.settings.namespace) != Some(Kind::Txt) {
            return true;
        } else if !self.strays.has_any(&key) {
            return self.strays.waiting(&key).is_some() || zone.status.held_deletions.is_none();
        }
        let is_busy = self.queue.is_busy(&key);
        if is_busy {
            self.show_strays(&key);
        }
        !is_busy && self.registry.lock().settled.is_some()
    }

    pub fn show_strays(&self, zone: &ObjectKey) {
        self.queue.push_after(
            Duration::from_millis(200),
            Job::Zone(zone.clone()),
            Lane::Idle,
        );
    }

    async fn put_unit(
        &self,
        key: &ObjectKey,
        unit: Option<&Unit>,
        draft: Draft,
    ) -> Result<(), Error> {
        let labels = unit.map(|unit| &unit.metadata.labels);
        let Draft {
            spec,
            annotations,
            finalizers,
        } = draft;
        let metadata =
            json!({"labels": labels, "annotations": annotations, "finalizers": finalizers});
        let object = json!({"metadata": metadata, "spec": spec});
        match unit {
            Some(unit) => self.caches.units.replace(&unit.metadata, object).await,
            None => self.caches.units.create(key, object).await,
        }
    }

    async fn report_zone(&self, view: &View, facts: Facts<'_>) -> Result<(), Error> {
        let (zones, zone) = (&self.caches.zones, &view.inputs.zone);
        if let Some(status) = view
            .status(facts.has_holders, self.held_deletions(zone), &now())
            .filter(|status| *status != zone.status)
        {
            zones.set_status(&zone.metadata, &status).await?;
            self.events.transition(
                &zones.resource,
                &zone.metadata,
                &zone.status.conditions,
                &status.conditions,
            );
        }
        Ok(())
    }
}
