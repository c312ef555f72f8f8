//! Reads the provider: the whole zone, a few names, or how far a change has spread.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use zonewarden_providers::Error;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Snapshot;
use zonewarden_rules::plan::batch;

use super::{Memory, Session, Taken};
use crate::engine::Engine;

/// A server may be slow to raise its serial, so every so many drift checks list the zone anyway.
const CHECKS_PER_LIST: u32 = 10;

/// The schedule of drift checks.
pub struct Drift {
    pub due: Instant,
    /// Cheap checks since the last listing.
    checks: u32,
    audit: Option<Audit>,
}

/// A listing that is paced by the account's budget. It can take long, so writes go on beside it.
struct Audit {
    /// Ends the task when dropped.
    _task: JoinSet<()>,
    listing: oneshot::Receiver<Result<Snapshot, Error>>,
    /// The names of which we have learnt something since it was booked, which it may not show.
    overtaken: Vec<Name>,
}

impl Drift {
    pub fn overtake(&mut self, names: impl IntoIterator<Item = Name>) {
        if let Some(audit) = &mut self.audit {
            audit.overtaken.extend(names);
        }
    }

    pub fn after(engine: &Engine, interval: Duration) -> Self {
        Self {
            due: next_check(engine, interval),
            checks: 0,
            audit: None,
        }
    }
}

fn next_check(engine: &Engine, interval: Duration) -> Instant {
    let now = Instant::now();
    now + batch::until_drift_check(now - engine.started, interval)
}

impl Session {
    /// Lists the zone, so that every name is planned again.
    pub async fn load(&mut self) -> Result<(), Error> {
        self.inbox.names.lock().clear();
        let names = self.engine.caches.entries.names(&self.key);
        let taken: Vec<Taken> = names
            .into_iter()
            .filter_map(|name| self.take(name))
            .collect();
        self.snapshot = self
            .engine
            .call(&self.provider.metadata.name, "list", self.records.list())
            .await?;
        let mut interval = self.engine.settings.interval;
        if !self.records.abilities().lists {
            self.read(&taken).await?;
            interval = batch::drift_interval_by_name(interval, taken.len());
        }
        self.confirmed = taken;
        self.drift = Drift::after(&self.engine, interval);
        self.find_strays();
        Ok(())
    }

    /// Makes the snapshot current for some names, by the cheapest means that the provider has.
    pub(super) async fn confirm(&mut self, taken: Vec<Taken>) -> Result<(), Error> {
        if !taken.is_empty() && !self.is_unchanged().await? && !self.read(&taken).await? {
            return self.load().await;
        }
        self.confirmed.extend(taken);
        Ok(())
    }

    /// Reads what the plans of some names rest on, unless listing the zone would be cheaper.
    async fn read(&mut self, taken: &[Taken]) -> Result<bool, Error> {
        let queries = self
            .site()
            .queries(taken.iter().map(|(name, entries)| (name, &entries[..])));
        let call = self.records.read(&queries);
        let Some(reading) = self
            .engine
            .call(&self.provider.metadata.name, "read", call)
            .await?
        else {
            return Ok(false);
        };
        let names: Vec<Name> = queries.into_iter().map(|query| query.name).collect();
        self.snapshot.refresh(&names, reading);
        self.drift.overtake(names);
        Ok(true)
    }

    async fn is_unchanged(&mut self) -> Result<bool, Error> {
        self.engine
            .call(
                &self.provider.metadata.name,
                "check",
                self.records.is_unchanged(),
            )
            .await
    }

    pub(super) async fn check_drift(&mut self, memory: &mut Memory) -> Result<(), Error> {
        if let Some(listing) = self
            .drift
            .audit
            .as_mut()
            .and_then(|audit| audit.listing.try_recv().ok())
        {
            return self.finish_audit(listing, memory);
        } else if self.drift.due > Instant::now() {
            return Ok(());
        }
        memory.forget_unless(|key| self.engine.caches.entries.get(key).is_some());
        if !self.records.abilities().lists {
            return self.load().await;
        } else if self.drift.audit.is_none()
            && !self.is_unused()
            && (self.drift.checks + 1 >= CHECKS_PER_LIST || !self.is_unchanged().await?)
        {
            match self.records.book_drift_check() {
                start if start > Instant::now() => self.start_audit(start),
                _ => return self.load().await,
            }
        }
        self.drift.checks += 1;
        self.drift.due = next_check(&self.engine, self.engine.settings.interval);
        Ok(())
    }

    /// Flags make a Zone for each of an account's zones, and most of those may have nothing of ours.
    fn is_unused(&self) -> bool {
        self.registry.is_some()
            && !self.engine.strays.has_any(&self.key)
            && self
                .engine
                .caches
                .entries
                .find_below(&Slot::apex(&self.key), |_, _| Some(()))
                .is_none()
    }

    fn start_audit(&mut self, start: Instant) {
        let (engine, inbox, provider) = (
            self.engine.clone(),
            self.inbox.clone(),
            self.provider.clone(),
        );
        let mut records = self.account.open(&self.zone);
        let (sender, listing) = oneshot::channel();
        let mut task = JoinSet::new();
        task.spawn(async move {
            sleep_until(start).await;
            let _ = sender.send(
                engine
                    .call(&provider.metadata.name, "list", records.list())
                    .await,
            );
            inbox.wakeup.notify_one();
        });
        self.drift.audit = Some(Audit {
            _task: task,
            listing,
            overtaken: Vec::new(),
        });
    }

    /// The entries were not taken before this listing, so its names are planned as unconfirmed.
    fn finish_audit(
        &mut self,
        listing: Result<Snapshot, Error>,
        memory: &mut Memory,
    ) -> Result<(), Error> {
        let mut overtaken = self
            .drift
            .audit
            .take()
            .map(|audit| audit.overtaken)
            .unwrap_or_default();
        self.drift.due = Instant::now();
        let mut listing = listing?;
        overtaken.sort();
        overtaken.dedup();

        listing.refresh(&overtaken, std::mem::take(&mut self.snapshot));
        self.snapshot = listing;
        for entry in self.engine.caches.entries.below(&Slot::apex(&self.key)) {
            let is_shown = || overtaken.binary_search(&entry.order.key.name).is_err();
            let is_intact = || {
                self.plan(&entry.order.slot.name, std::slice::from_ref(&entry), memory)
                    .transactions
                    .is_empty()
            };
            if memory.rewrites_of(&entry) > 0 && is_shown() && is_intact() {
                memory.stayed(&entry);
            }
        }
        self.drift = Drift::after(&self.engine, self.engine.settings.interval);
        self.replan_all();
        self.find_strays();
        Ok(())
    }

    /// Reports on the entries whose changes have reached all of the provider's servers.
    pub(super) async fn follow_tickets(&mut self, memory: &mut Memory) {
        while let Some(ticket) = memory.ticket_to_poll() {
            let is_live = self
                .engine
                .call(
                    &self.provider.metadata.name,
                    "poll",
                    self.records.is_live(&ticket),
                )
                .await;
            self.unpolled = is_live
                .as_ref()
                .err()
                .map(|error| (error.reason(), error.to_string()));
            let (mut reports, mut slots) = (Vec::new(), Vec::new());
            for written in memory.polled(is_live == Ok(true)) {
                let slot = &written.order.slot;
                let entries = self
                    .take(slot.name.clone())
                    .map(|(_, entries)| entries)
                    .unwrap_or_default();
                // The snapshot has our own write, so a reading would add nothing for these.
                let mut verdicts = self.plan(&slot.name, &entries, memory).verdicts;
                verdicts.retain(|(entry, _)| entry.metadata.same_generation(&written.metadata));
                reports.extend(verdicts);
                slots.push(slot.clone());
            }
            reports
                .into_iter()
                .for_each(|(entry, report)| self.engine.post_report(entry, report));
            slots
                .iter()
                .for_each(|slot| self.engine.providers.replan(slot));
        }
    }
}
