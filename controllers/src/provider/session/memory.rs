//! What a worker knows about entries that the ledger does not. Losing it is safe.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use zonewarden_rules::ledger::Entry;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::plan::Item;
use zonewarden_rules::plan::batch::backoff;

#[derive(Default)]
pub struct Memory {
    /// Entries whose pending proof no write has followed yet.
    unsent: HashSet<ObjectKey>,
    refusals: HashMap<ObjectKey, Refusal>,
}

struct Refusal {
    /// The entry as it was refused. An edit starts afresh.
    entry: Arc<Entry>,
    count: u32,
    /// When to try again, until that time has come.
    retry: Option<Instant>,
}

impl Memory {
    pub fn item(&self, entry: &Arc<Entry>) -> Item {
        Item {
            entry: entry.clone(),
            unsent: self.unsent.contains(&entry.metadata.key()),
            resting: self
                .refusal(entry)
                .is_some_and(|refusal| refusal.retry.is_some()),
        }
    }

    /// Whether the entry has been refused before, and so stays out of others' batches.
    pub fn is_suspect(&self, entry: &Entry) -> bool {
        self.refusal(entry).is_some()
    }

    fn refusal(&self, entry: &Entry) -> Option<&Refusal> {
        self.refusals
            .get(&entry.metadata.key())
            .filter(|refusal| refusal.entry.metadata.same_generation(&entry.metadata))
    }

    pub fn proved(&mut self, entry: &Entry) {
        self.unsent.insert(entry.metadata.key());
    }

    /// A write for the entry has taken effect, or may have.
    pub fn sent(&mut self, entry: &Entry) {
        self.unsent.remove(&entry.metadata.key());
    }

    pub fn written(&mut self, entry: &Entry) {
        self.sent(entry);
        self.refusals.remove(&entry.metadata.key());
    }

    pub fn refused(&mut self, entry: &Arc<Entry>) {
        let count = self.refusal(entry).map_or(1, |refusal| refusal.count + 1);
        let retry =
            Instant::now() + backoff(count, Duration::from_secs(2), Duration::from_secs(300));
        self.refusals.insert(
            entry.metadata.key(),
            Refusal {
                entry: entry.clone(),
                count,
                retry: Some(retry),
            },
        );
    }

    /// Ends every wait, because someone asked or because the circumstances have changed.
    pub fn retry_now(&mut self) {
        self.refusals
            .values_mut()
            .for_each(|refusal| refusal.retry = None);
    }

    pub fn next_retry(&self) -> Option<Instant> {
        self.refusals
            .values()
            .filter_map(|refusal| refusal.retry)
            .min()
    }

    /// The names whose retry has come due.
    pub fn take_due(&mut self) -> Vec<Name> {
        let now = Instant::now();
        let due = self.refusals.values_mut().filter_map(|refusal| {
            refusal
                .retry
                .take_if(|retry| *retry <= now)
                .map(|_| refusal.entry.order.slot.name.clone())
        });
        due.collect()
    }

    pub fn forget_unless(&mut self, exists: impl Fn(&ObjectKey) -> bool) {
        self.unsent.retain(&exists);
        self.refusals.retain(|key, _| exists(key));
    }
}
