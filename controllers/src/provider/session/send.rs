//! Sends a batch, and finds out which record is at fault if the provider refuses it.

use std::collections::BTreeSet;

use tokio::time::Instant;
use zonewarden_crds::Reason;
use zonewarden_providers::{Applied, Error};
use zonewarden_rules::observed::{Change, Node};
use zonewarden_rules::plan::Transaction;
use zonewarden_rules::plan::batch::{self, Batch};

use super::{LINGER, Memory, Session};
use crate::events::Tone;

/// Records that were refused before go one by one, and only so many between two batches.
const RETRIES_PER_BATCH: usize = 8;

impl Session {
    pub(super) async fn send_batch(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let mut calls = self.gather(memory);
        if calls.last().is_some_and(|batch| batch.len() > 1) && self.is_idle() {
            self.streaming_until = Instant::now() + LINGER;
        }
        // Whether a reading has shown that the snapshot is right about the names in these calls.
        let mut is_verified = false;
        while let Some(mut transactions) = calls.pop() {
            if self
                .engine
                .caches
                .units
                .get(&self.key)
                .is_none_or(|unit| self.engine.is_paused(&unit))
            {
                // The worker will start afresh on that change, and plan every name again.
                return Ok(());
            }
            let changes = batch::changes(&transactions);
            let error = match self
                .engine
                .call(
                    &self.provider.metadata.name,
                    "apply",
                    self.records.apply(&changes),
                )
                .await
            {
                Ok(applied) => {
                    self.applied(&transactions, &changes, applied, memory);
                    continue;
                }
                Err(error) => error,
            };
            match error {
                Error::Stale(_) if !is_verified => {
                    let pending = || calls.iter().flatten().chain(&transactions);
                    let nodes = |session: &Self| -> Vec<Node> {
                        pending()
                            .flat_map(Transaction::changes)
                            .map(|change| session.snapshot.node(&change.key.name).clone())
                            .collect()
                    };
                    let expected = nodes(self);
                    let names: BTreeSet<_> = pending()
                        .map(|transaction| transaction.name.clone())
                        .collect();
                    self.confirm(
                        names
                            .into_iter()
                            .filter_map(|name| self.take(name))
                            .collect(),
                    )
                    .await?;
                    if nodes(self) != expected {
                        return Ok(());
                    }
                    // The search below changes what the reading showed, so these are taken afresh.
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
            let plan = self.plan(&name, &entries, memory);
            if plan.has_reports() {
                self.engine.providers.replan(&self.slot(name));
                continue;
            }
            // A name's retries go together first: some, like the TTLs of weighted sets, pass only so.
            let mut retries = Batch::new(capacity);
            for transaction in plan.transactions {
                let weight = |change: &Change| self.records.weight(change);
                if !Batch::new(capacity).has_room(&transaction, weight) {
                    let message = "the record set is too large for one request to the \
                        provider; give it fewer or shorter values";
                    self.refused(
                        &transaction,
                        Reason::ProviderInvalidRequest,
                        message,
                        memory,
                    );
                } else if transaction
                    .suspects()
                    .any(|entry| memory.keeps_drifting(entry))
                {
                    let message = "the record does not stay as it is written: the provider alters \
                        it, or something else keeps changing it";
                    self.refused(&transaction, Reason::ProviderConflict, message, memory);
                } else if !transaction.suspects().any(|entry| memory.is_suspect(entry)) {
                    is_full |= !batch.add(transaction, weight);
                    postponed.extend(is_full.then(|| name.clone()));
                } else if calls.len() >= RETRIES_PER_BATCH || !retries.add(transaction, weight) {
                    postponed.push(name.clone());
                }
            }
            calls
                .extend(Some(retries.transactions).filter(|transactions| !transactions.is_empty()));
        }
        self.ready.extend(postponed);
        calls.extend(Some(batch.transactions).filter(|transactions| !transactions.is_empty()));
        calls
    }

    fn applied(
        &mut self,
        transactions: &[Transaction],
        changes: &[Change],
        applied: Applied,
        memory: &mut Memory,
    ) {
        tracing::info!(zone = %self.key, changes = changes.len(), "updated the provider");
        changes
            .iter()
            .for_each(|change| self.snapshot.remove(&change.key));
        applied
            .sets
            .into_iter()
            .for_each(|set| self.snapshot.insert(set));
        self.drift
            .overtake(changes.iter().map(|change| change.key.name.clone()));
        for sweep in transactions
            .iter()
            .filter(|transaction| transaction.steps.is_empty())
        {
            self.engine.providers.replan(&self.slot(sweep.name.clone()));
        }
        let mut spreading = Vec::new();
        for (entry, change) in transactions
            .iter()
            .flat_map(|transaction| &transaction.steps)
        {
            tracing::debug!(zone = %self.key, record = %change.key, deleted = change.after.is_none(), "changed a record");
            memory.written(entry);
            let is_repair =
                entry.is_done() && change.after.is_some() && change.key == entry.order.key;
            if is_repair {
                crate::telemetry::drift_repaired(&self.provider.metadata.name);
                let what = if change.before.is_some() {
                    "changed"
                } else {
                    "removed"
                };
                let note = format!(
                    "{} was {what} at the provider, and has been put back",
                    change.key
                );
                self.engine
                    .tell(&entry.order.holder, Tone::Warning, "DriftRepaired", &note);
            }
            // A removal is reported at once: until then its proof would cover a newcomer's equal record.
            let report = self.site().written(entry, change);
            if applied.ticket.is_some() && change.after.is_some() {
                spreading.push(entry.clone());
            } else if report != *entry.report {
                self.engine.post_report(entry.clone(), report);
            }
        }
        if let Some(ticket) = applied.ticket.filter(|_| !spreading.is_empty()) {
            memory.spreading(ticket, spreading);
        }
    }

    fn refused(
        &self,
        transaction: &Transaction,
        reason: Reason,
        message: &str,
        memory: &mut Memory,
    ) {
        if transaction.steps.is_empty() {
            self.keep_strays(&transaction.name, message);
        }
        for entry in transaction.suspects() {
            memory.refused(entry);
            let report = self.site().refused(entry, reason, message);
            if report != *entry.report {
                self.engine.post_report(entry.clone(), report);
            }
            // An entry that this one was to replace may now have to go alone.
            self.engine.providers.replan(&entry.order.slot);
        }
    }
}
