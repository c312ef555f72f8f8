//! Sends a batch, and finds out which record is at fault if the provider refuses it.

use zonewarden_crds::Reason;
use zonewarden_providers::Error;
use zonewarden_rules::observed::{Change, Node, Observed};
use zonewarden_rules::plan::Transaction;
use zonewarden_rules::plan::batch::{self, Batch};

use super::{Memory, Session};

/// Records that were refused before go one by one, and only so many between two batches.
const RETRIES_PER_BATCH: usize = 8;

impl Session {
    pub(super) async fn send_batch(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let mut calls = self.gather(memory);
        // Whether a listing has shown that the snapshot is right about the names in these calls.
        let mut is_verified = false;
        while let Some(mut transactions) = calls.pop() {
            if self
                .engine
                .caches
                .units
                .get(&self.key)
                .is_none_or(|unit| self.engine.is_paused(&unit))
            {
                // That change ends this session, and the next one plans every name again.
                return Ok(());
            }
            let changes = batch::changes(&transactions);
            let error = match self.records.apply(&changes).await {
                Ok(sets) => {
                    self.applied(&transactions, &changes, sets, memory);
                    continue;
                }
                Err(error) => error,
            };
            match error {
                Error::Stale(_) if !is_verified => {
                    let all = || {
                        calls
                            .iter()
                            .flatten()
                            .chain(&transactions)
                            .flat_map(Transaction::changes)
                    };
                    let nodes = |session: &Self| -> Vec<Node> {
                        all()
                            .map(|change| session.snapshot.node(&change.key.name).clone())
                            .collect()
                    };
                    let expected = nodes(self);
                    self.load().await?;
                    if nodes(self) != expected {
                        return Ok(());
                    }
                    // The search below changes what the listing showed, so these are taken afresh.
                    self.inbox
                        .names
                        .lock()
                        .extend(self.confirmed.drain(..).map(|(name, _)| name));
                    self.inbox.wakeup.notify_one();
                    is_verified = true;
                    calls.push(transactions);
                }
                Error::Stale(_) | Error::Refused(_) | Error::Forbidden(_)
                    if transactions.len() > 1 =>
                {
                    let half = transactions.split_off(transactions.len() / 2);
                    calls.extend([half, transactions]);
                }
                Error::Stale(_) | Error::Refused(_) | Error::Forbidden(_) => {
                    transactions.iter().for_each(|transaction| {
                        self.refused(transaction, error.reason(), &error.to_string(), memory)
                    });
                }
                Error::Unavailable(_) => {
                    transactions
                        .iter()
                        .flat_map(|transaction| &transaction.steps)
                        .for_each(|(entry, _)| memory.sent(entry));
                    return Err(error);
                }
                Error::Denied(_) | Error::NoZone(_) | Error::Unreachable(_) => return Err(error),
            }
        }
        Ok(())
    }

    /// The calls to make now, last first. Names are planned once more, from the latest entries.
    fn gather(&mut self, memory: &mut Memory) -> Vec<Vec<Transaction>> {
        let capacity = self.records.capacity();
        let mut batch = Batch::new(capacity);
        let mut calls = Vec::new();
        let mut postponed = Vec::new();
        let mut is_full = false;
        while !is_full && let Some(name) = self.ready.pop_first() {
            let Some((name, entries)) = self.take(name) else {
                continue;
            };
            let plan = self.plan(&entries, memory);
            if !(plan.verdicts.is_empty() && plan.proofs.is_empty()) {
                self.engine.providers.replan(&self.slot(name));
                continue;
            }
            for transaction in plan.transactions {
                let weight = |change: &Change| self.records.weight(change);
                if !Batch::new(capacity).has_room(&transaction, weight) {
                    let message = "the record set is too large for one request to the provider; give it fewer or shorter values";
                    self.refused(
                        &transaction,
                        Reason::ProviderInvalidRequest,
                        message,
                        memory,
                    );
                } else if !transaction.suspects().any(|entry| memory.is_suspect(entry)) {
                    is_full |= !batch.add(transaction, weight);
                    postponed.extend(is_full.then(|| name.clone()));
                } else if calls.len() < RETRIES_PER_BATCH {
                    calls.push(vec![transaction]);
                } else {
                    postponed.push(name.clone());
                }
            }
        }
        self.ready.extend(postponed);
        calls.extend(Some(batch.transactions).filter(|transactions| !transactions.is_empty()));
        calls
    }

    fn applied(
        &mut self,
        transactions: &[Transaction],
        changes: &[Change],
        sets: Vec<Observed>,
        memory: &mut Memory,
    ) {
        tracing::info!(zone = %self.key, changes = changes.len(), "updated the provider");
        changes
            .iter()
            .for_each(|change| self.snapshot.remove(&change.key));
        sets.into_iter().for_each(|set| self.snapshot.insert(set));
        for (entry, change) in transactions
            .iter()
            .flat_map(|transaction| &transaction.steps)
        {
            tracing::debug!(zone = %self.key, record = %change.key, deleted = change.after.is_none(), "changed a record");
            memory.written(entry);
            let sets = &self.engine.caches.record_sets;
            if let Some(holder) = sets
                .get(&entry.order.holder.key)
                .filter(|_| entry.is_done() && change.after.is_some())
            {
                let what = if change.before.is_some() {
                    "changed"
                } else {
                    "removed"
                };
                self.engine.events.warn(
                    &sets.resource,
                    &holder.metadata,
                    "DriftRepaired",
                    &format!(
                        "{} was {what} at the provider, and has been put back",
                        change.key
                    ),
                );
            }
            let report = self.site().written(entry, change);
            if report != entry.report {
                self.engine.post_report(entry.clone(), report);
            }
        }
    }

    fn refused(
        &self,
        transaction: &Transaction,
        reason: Reason,
        message: &str,
        memory: &mut Memory,
    ) {
        for entry in transaction.suspects() {
            memory.refused(entry);
            let report = self.site().refused(entry, reason, message);
            if report != entry.report {
                self.engine.post_report(entry.clone(), report);
            }
            // An entry that this one was to replace may now have to go alone.
            self.engine.providers.replan(&entry.order.slot);
        }
    }
}
