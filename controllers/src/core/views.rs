//! The verdict on each Zone, worked out once for each state of the objects that it rests on.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use zonewarden_rules::admission::World;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::zone::view::{Inputs, View};

use crate::engine::Engine;
use crate::queue::{Job, Lane};

#[derive(Default)]
pub struct Views(Mutex<HashMap<ObjectKey, Arc<View>>>);

impl Engine {
    /// The view of a Zone as the caches have it now. If it treats claims differently from the last
    /// one, the zone's names are decided again.
    pub fn view(&self, key: &ObjectKey) -> Option<Arc<View>> {
        let caches = &self.caches;
        let inputs = caches.zone(key).map(|zone| Inputs {
            provider: caches.provider(&zone.spec.provider.name),
            class: caches.class(&zone.class_key()),
            namespace: caches.namespace(&key.namespace),
            unit: caches.units.get(key),
            zone,
        });
        let known = self.views.0.lock().get(key).cloned();
        if known
            .as_ref()
            .zip(inputs.as_ref())
            .is_some_and(|(view, inputs)| view.inputs.is(inputs))
        {
            return known;
        }
        let view = inputs.map(|inputs| Arc::new(View::new(inputs)));
        let replaced = match &view {
            Some(view) => self.views.0.lock().insert(key.clone(), view.clone()),
            None => self.views.0.lock().remove(key),
        };
        let is_alike = match (&view, &replaced) {
            (Some(view), Some(replaced)) => view.treats_claims_like(replaced),
            (view, replaced) => view.is_none() && replaced.is_none(),
        };
        if !is_alike {
            for view in view.iter().chain(&replaced) {
                view.inputs
                    .zone
                    .domain
                    .iter()
                    .for_each(|domain| self.queue.push(Job::domain(domain), Lane::Claim));
            }
            for name in caches
                .record_sets
                .names(key)
                .into_iter()
                .chain(caches.entries.names(key))
            {
                self.revisit(Slot {
                    zone: key.clone(),
                    name,
                });
            }
        }
        view
    }

    /// Decides a name again because something around it has changed.
    pub fn revisit(&self, slot: Slot) {
        let lane = if self.caches.entries.at(&slot).is_empty() {
            Lane::Claim
        } else {
            Lane::Status
        };
        self.queue.push(Job::Name(slot), lane);
    }
}
