//! Reads the provider: the whole zone, a few names, or how far a change has spread.

use std::time::Duration;

use tokio::time::Instant;
use zonewarden_providers::Error;
use zonewarden_rules::name::Name;

use super::{Memory, Session, Taken};

/// A server may be slow to raise its serial, so every so many drift checks list the zone anyway.
const CHECKS_PER_LIST: u32 = 10;

/// The schedule of drift checks.
pub struct Drift {
    pub due: Instant,
    /// Cheap checks since the last listing.
    checks: u32,
    /// Whether `due` is the start of a listing that is booked with the account's budget.
    booked: bool,
}

impl Drift {
    pub fn after(interval: Duration) -> Self {
        Self {
            due: Instant::now() + interval,
            checks: 0,
            booked: false,
        }
    }
}

impl Session {
    /// Lists the zone, so that every name is planned again.
    pub async fn load(&mut self) -> Result<(), Error> {
        self.inbox.names.lock().clear();
        let names = self.engine.caches.entries.names(&self.key);
        let taken = names
            .into_iter()
            .filter_map(|name| self.take(name))
            .collect();
        self.snapshot = self
            .engine
            .call(&self.provider.metadata.name, "list", self.records.list())
            .await?;
        self.confirmed = taken;
        self.drift = Drift::after(self.engine.settings.interval);
        Ok(())
    }

    /// Makes the snapshot current for some names, by the cheapest means that the provider has.
    pub(super) async fn confirm(&mut self, taken: Vec<Taken>) -> Result<(), Error> {
        if !taken.is_empty() && !self.is_unchanged().await? {
            let full = |(name, _): &Taken| name.under(&self.zone.domain).ok();
            let names: Vec<Name> = taken.iter().filter_map(full).collect();
            match self
                .engine
                .call(
                    &self.provider.metadata.name,
                    "read",
                    self.records.read(&names),
                )
                .await?
            {
                Some(reading) => self.snapshot.refresh(&names, reading),
                None => return self.load().await,
            }
        }
        self.confirmed.extend(taken);
        Ok(())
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
        if self.drift.due > Instant::now() {
            return Ok(());
        } else if self.drift.booked {
            return self.load().await;
        }
        memory.forget_unless(|key| self.engine.caches.entries.get(key).is_some());
        self.drift.checks += 1;
        self.drift.booked = self.drift.checks >= CHECKS_PER_LIST || !self.is_unchanged().await?;
        self.drift.due = if self.drift.booked {
            self.records.book_drift_check()
        } else {
            Instant::now() + self.engine.settings.interval
        };
        Ok(())
    }

    /// Reports on the entries whose changes have reached all of the provider's servers.
    pub(super) async fn follow_tickets(&mut self, memory: &mut Memory) -> Result<(), Error> {
        while let Some(ticket) = memory.ticket_to_poll() {
            let is_live = self
                .engine
                .call(
                    &self.provider.metadata.name,
                    "poll",
                    self.records.is_live(&ticket),
                )
                .await?;
            let (mut reports, mut slots) = (Vec::new(), Vec::new());
            for written in memory.polled(is_live) {
                let slot = &written.order.slot;
                let entries = self
                    .take(slot.name.clone())
                    .map(|(_, entries)| entries)
                    .unwrap_or_default();
                // The snapshot has our own write, so a reading would add nothing for these.
                let mut verdicts = self.plan(&entries, memory).verdicts;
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
        Ok(())
    }
}
