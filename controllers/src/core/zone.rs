//! Carries out the next step for a Zone, or else reports its status.

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use zonewarden_crds::zone::FINALIZER;
use zonewarden_rules::ledger::{Entry, Slot};
use zonewarden_rules::object::{ObjectKey, RecordSet, Unit};
use zonewarden_rules::zone::lifecycle::{self, Draft, Facts, Step};
use zonewarden_rules::zone::view::View;

use crate::engine::{Engine, now};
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
    async fn investigate(&self, view: &View) -> Result<Facts, Error> {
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
        let holder = caches
            .entries
            .find_below(&Slot::apex(&key), |slot, entries| {
                let sets = caches.record_sets.at(slot);
                let is_held_by =
                    |entry: &Entry, set: &RecordSet| entry.order.holder.key == set.metadata.key();
                entries
                    .iter()
                    .any(|entry| {
                        entry.order.delete || sets.iter().any(|set| is_held_by(entry, set))
                    })
                    .then_some(())
            });
        if holder.is_none() {
            caches.classes.refresh(&zone.class_key()).await?;
        }
        Ok(Facts {
            has_holders: holder.is_some(),
            teardown,
        })
    }

    async fn put_unit(
        &self,
        key: &ObjectKey,
        unit: Option<&Unit>,
        draft: Draft,
    ) -> Result<(), Error> {
        let labels = unit.map(|unit| &unit.metadata.labels);
        let object = json!({"metadata": {"labels": labels, "annotations": draft.annotations, "finalizers": draft.finalizers}, "spec": draft.spec});
        match unit {
            Some(unit) => self.caches.units.replace(&unit.metadata, object).await,
            None => self.caches.units.create(key, object).await,
        }
    }

    async fn report_zone(&self, view: &View, facts: Facts) -> Result<(), Error> {
        let (zones, zone) = (&self.caches.zones, &view.inputs.zone);
        if let Some(status) = view
            .status(facts.has_holders, &now())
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
