//! What a worker knows about entries that the ledger does not. Losing it is safe.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use zonewarden_rules::ledger::Entry;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::plan::Item;
use zonewarden_rules::plan::batch::backoff;
use zonewarden_rules::record::Data;

/// A record that needs repair this often, with no reading between that finds it intact, is
/// reported and left alone for a while.
const MAX_REPAIRS: u32 = 3;

#[derive(Default)]
pub struct Memory {
    /// Entries whose pending proof no write has followed yet.
    unsent: HashSet<ObjectKey>,
    refusals: HashMap<ObjectKey, Refusal>,
    /// Rewrites in a row of an order that had been carried out before, and its generation.
    rewrites: HashMap<ObjectKey, (i64, u32)>,
    /// Changes that the provider is still spreading, oldest first.
    tickets: VecDeque<Ticket>,
    /// In how many of those each entry is, by UID.
    spreading: HashMap<Box<str>, usize>,
}

struct Refusal {
    /// The entry as it was refused. An edit starts afresh.
    entry: Arc<Entry>,
    count: u32,
    /// When to try again, until that time has come.
    retry: Option<Instant>,
}

struct Ticket {
    id: String,
    entries: Vec<Arc<Entry>>,
    polls: u32,
    due: Instant,
}

fn next_poll(polls: u32) -> Instant {
    Instant::now()
        + backoff(
            polls + 1,
            Duration::from_millis(250),
            Duration::from_secs(8),
        )
}

impl Memory {
    pub fn item(&self, entry: &Arc<Entry>, normalized: Option<Data>) -> Item {
        Item {
            entry: entry.clone(),
            unsent: self.unsent.contains(&entry.metadata.key()),
            resting: self
                .refusal(entry)
                .is_some_and(|refusal| refusal.retry.is_some()),
            spreading: self.spreading.contains_key(&entry.metadata.uid),
            normalized,
        }
    }

    /// Whether the entry has been refused before, and so stays out of others' batches.
    pub fn is_suspect(&self, entry: &Entry) -> bool {
        self.refusal(entry).is_some()
    }

    /// Whether another repair would be in vain. Once it has rested, it gets one more.
    pub fn keeps_drifting(&self, entry: &Entry) -> bool {
        entry.is_done() && self.rewrites_of(entry) >= MAX_REPAIRS
    }

    pub fn rewrites_of(&self, entry: &Entry) -> u32 {
        let known = self.rewrites.get(&entry.metadata.key());
        known
            .filter(|(generation, _)| *generation == entry.metadata.generation)
            .map_or(0, |(_, count)| *count)
    }

    fn refusal(&self, entry: &Entry) -> Option<&Refusal> {
        let refusal = self.refusals.get(&entry.metadata.key());
        refusal.filter(|refusal| refusal.entry.metadata.same_generation(&entry.metadata))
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
        let rewrites = self.rewrites_of(entry);
        if entry.is_done() || rewrites > 0 {
            self.rewrites.insert(
                entry.metadata.key(),
                (entry.metadata.generation, rewrites + 1),
            );
        }
    }

    /// A reading has found nothing to write for the entry.
    pub fn stayed(&mut self, entry: &Entry) {
        if entry.is_done() {
            self.rewrites.remove(&entry.metadata.key());
        }
    }

    pub fn refused(&mut self, entry: &Arc<Entry>) {
        let count = self.refusal(entry).map_or(1, |refusal| refusal.count + 1);
        let wait = match self.rewrites_of(entry).checked_sub(MAX_REPAIRS) {
            Some(excess) => backoff(
                count + excess,
                Duration::from_secs(60),
                Duration::from_secs(3600),
            ),
            None => backoff(count, Duration::from_secs(2), Duration::from_secs(300)),
        };
        let refusal = Refusal {
            entry: entry.clone(),
            count,
            retry: Some(Instant::now() + wait),
        };
        self.refusals.insert(entry.metadata.key(), refusal);
    }

    /// Ends every wait, because someone asked or because the circumstances have changed.
    pub fn retry_now(&mut self) {
        self.refusals
            .values_mut()
            .for_each(|refusal| refusal.retry = None);
        self.rewrites.clear();
    }

    pub fn next_retry(&self) -> Option<Instant> {
        self.refusals
            .values()
            .filter_map(|refusal| refusal.retry)
            .min()
    }

    /// The names at which a retry has come due. Every wait at those names ends.
    pub fn take_due(&mut self) -> HashSet<Name> {
        let now = Instant::now();
        let due = self
            .refusals
            .values()
            .filter(|refusal| refusal.retry.is_some_and(|retry| retry <= now));
        let names: HashSet<Name> = due
            .map(|refusal| refusal.entry.order.slot.name.clone())
            .collect();
        for refusal in self.refusals.values_mut() {
            refusal
                .retry
                .take_if(|_| names.contains(&refusal.entry.order.slot.name));
        }
        names
    }

    pub fn spreading(&mut self, id: String, entries: Vec<Arc<Entry>>) {
        for entry in &entries {
            *self
                .spreading
                .entry(entry.metadata.uid.clone())
                .or_default() += 1;
        }
        self.tickets.push_back(Ticket {
            id,
            entries,
            polls: 0,
            due: next_poll(0),
        });
    }

    /// Only the oldest change is asked about, so a stream of them costs few requests.
    pub fn next_poll(&self) -> Option<Instant> {
        self.tickets.front().map(|ticket| ticket.due)
    }

    pub fn ticket_to_poll(&self) -> Option<String> {
        let due = self
            .tickets
            .front()
            .filter(|ticket| ticket.due <= Instant::now());
        due.map(|ticket| ticket.id.clone())
    }

    /// Notes the answer for the oldest change, and returns its entries if it is live.
    pub fn polled(&mut self, is_live: bool) -> Vec<Arc<Entry>> {
        if let Some(ticket) = self.tickets.front_mut().filter(|_| !is_live) {
            ticket.polls += 1;
            ticket.due = next_poll(ticket.polls);
            return Vec::new();
        }
        let entries = self
            .tickets
            .pop_front()
            .map(|ticket| ticket.entries)
            .unwrap_or_default();
        for uid in entries.iter().map(|entry| &entry.metadata.uid) {
            if let Some(count) = self.spreading.remove(uid).filter(|count| *count > 1) {
                self.spreading.insert(uid.clone(), count - 1);
            }
        }
        entries
    }

    pub fn forget_unless(&mut self, exists: impl Fn(&ObjectKey) -> bool) {
        self.unsent.retain(&exists);
        self.refusals.retain(|key, _| exists(key));
        self.rewrites.retain(|key, _| exists(key));
    }
}
