//! Reports on their way to the ledger.
//!
//! A name is not planned while it has any here, so a plan always starts from what is stored. A
//! report is retried until it is stored: it may be the only record of a write.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use zonewarden_rules::ledger::{Entry, Phase, Report, Slot};

use crate::engine::{Engine, now};
use crate::queue::{Job, Lane};
use crate::store::Error;

type Letter = (Arc<Entry>, Arc<Report>);

#[derive(Default)]
pub struct Outbox(Mutex<HashMap<Slot, Vec<Letter>>>);

impl Engine {
    pub(super) fn post_report(&self, entry: Arc<Entry>, report: Report) {
        let slot = entry.order.slot.clone();
        // Only `Programmed` has nothing waiting for it, and does no harm if a crash loses it.
        let lane = if report.phase == Some(Phase::Programmed) {
            Lane::Status
        } else {
            Lane::Proof
        };
        {
            let mut outbox = self.providers.outbox.0.lock();
            let letters = outbox.entry(slot.clone()).or_default();
            letters.reserve_exact(1);
            letters.push((entry, report.shared()));
        }
        self.queue.push(Job::Reports(slot), lane);
    }

    /// The entries at a name, once every report on them is stored.
    pub(super) fn settled_entries(&self, slot: &Slot) -> Option<Vec<Arc<Entry>>> {
        let letters = self.providers.outbox.0.lock().get(slot).cloned();
        let entries = self.caches.entries.at(slot);
        let Some(letters) = letters else {
            return Some(entries);
        };
        let is_answered = |entry: &Arc<Entry>| {
            entry.is_done()
                || letters
                    .iter()
                    .any(|letter| letter.0.metadata.same_generation(&entry.metadata))
        };
        if !entries.iter().all(is_answered) {
            self.queue.push(Job::Reports(slot.clone()), Lane::Proof);
        }
        None
    }

    pub async fn store_reports(&self, slot: &Slot) -> Result<(), Error> {
        let (outbox, entries) = (&self.providers.outbox.0, &self.caches.entries);
        let next = || {
            outbox
                .lock()
                .get(slot)
                .and_then(|letters| letters.first().cloned())
        };
        while let Some((entry, report)) = next() {
            let still_exists = || {
                entries
                    .get(&entry.metadata.key())
                    .is_some_and(|now| now.metadata.uid == entry.metadata.uid)
            };
            if still_exists() {
                let stored = entries
                    .set_status(
                        &entry.metadata,
                        &json!({"conditions": report.conditions(&now())}),
                    )
                    .await;
                stored.or_else(|error| if still_exists() { Err(error) } else { Ok(()) })?;
            }
            let mut outbox = outbox.lock();
            if outbox.get_mut(slot).is_some_and(|letters| {
                letters.remove(0);
                letters.is_empty()
            }) {
                outbox.remove(slot);
            }
        }
        Ok(())
    }
}
