//! A session on one external zone: a snapshot of it, kept in step with the ledger.
//!
//! Writes are conditional, so they may be planned from an old snapshot. Any other verdict is
//! reached only from a reading that began after its entries were taken from the cache.

mod memory;
mod reading;
mod send;
mod surroundings;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::consume_budget;
use tokio::time::Instant;
use zonewarden_crds::zone::RecordAdoption;
use zonewarden_providers::{Account, Error, ExternalZone, Records};
use zonewarden_rules::ledger::{Entry, Slot};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{ObjectKey, Unit};
use zonewarden_rules::observed::Snapshot;
use zonewarden_rules::plan::{Item, Mode, Plan, Site};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::registry;
use zonewarden_rules::zone::external::{Binding, Trouble};

use super::Inbox;
use crate::engine::Engine;
pub use memory::Memory;
use reading::Drift;

/// How long a batch waits for changes that are still on their way through the ledger.
const LINGER: Duration = Duration::from_millis(500);

/// The entries at one name, at one moment.
type Taken = (Name, Vec<Arc<Entry>>);

pub struct Session {
    pub binding: Binding,
    pub zone: ExternalZone,
    engine: Arc<Engine>,
    inbox: Arc<Inbox>,
    key: ObjectKey,
    pub provider: Arc<Provider>,
    scope: Arc<str>,
    mode: Mode,
    adopts_matching: bool,
    registry: Option<registry::Kind>,
    account: Arc<dyn Account>,
    records: Box<dyn Records>,
    snapshot: Snapshot,
    /// Names that the snapshot is known to be current for, and that are not planned yet.
    confirmed: Vec<Taken>,
    /// Names that have something to write, and since when there have been any.
    ready: BTreeSet<Name>,
    ready_since: Instant,
    /// Until when the next batch waits, because the last one showed that changes are streaming in.
    streaming_until: Instant,
    drift: Drift,
    /// Whether news of changed names has been dropped since the last round.
    interrupted: bool,
    /// Why the provider cannot be asked how far a change has spread. Writes go on meanwhile.
    pub unpolled: Option<Trouble>,
}

impl Session {
    pub fn new(
        engine: Arc<Engine>,
        inbox: Arc<Inbox>,
        provider: usize,
        unit: &Unit,
        mode: Mode,
        account: Arc<dyn Account>,
        (binding, zone): (Binding, ExternalZone),
    ) -> Self {
        let provider = engine.caches.built_in[provider].rules.clone();
        Self {
            scope: binding.scope(&provider.metadata.name),
            key: unit.metadata.key(),
            adopts_matching: unit.spec.zone.record_adoption == RecordAdoption::Matching,
            registry: engine.registry_of(unit),
            records: account.open(&zone),
            interrupted: false,
            unpolled: None,
            snapshot: Snapshot::default(),
            confirmed: Vec::new(),
            ready: BTreeSet::new(),
            ready_since: Instant::now(),
            streaming_until: Instant::now(),
            drift: Drift::after(&engine, engine.settings.interval),
            binding,
            zone,
            engine,
            inbox,
            provider,
            mode,
            account,
        }
    }

    pub fn interrupt(&mut self) {
        self.interrupted = true;
        self.confirmed.clear();
    }

    fn replan_all(&self) {
        let names = self.engine.caches.entries.names(&self.key);
        self.inbox.names.lock().extend(names);
    }

    /// Whether nothing is waiting to be written.
    pub fn is_idle(&self) -> bool {
        self.ready.is_empty()
    }

    /// Plans what has changed and sends at most one batch. Returns when to come back.
    pub async fn advance(&mut self, memory: &mut Memory) -> Result<Instant, Error> {
        if std::mem::take(&mut self.interrupted) {
            self.replan_all();
        }
        self.check_drift(memory).await?;
        self.plan_confirmed(memory).await?;
        self.follow_tickets(memory).await;
        self.plan_changed(memory).await?;
        if self.send_at().is_some_and(|time| time <= Instant::now()) {
            self.send_batch(memory).await?;
        }
        let unplanned = (!self.confirmed.is_empty()).then(Instant::now);
        let times = [
            unplanned,
            self.send_at(),
            memory.next_retry(),
            memory.next_poll(),
        ];
        Ok(times
            .into_iter()
            .flatten()
            .fold(self.drift.due, Instant::min))
    }

    /// When the next batch goes. A lone change goes at once.
    fn send_at(&self) -> Option<Instant> {
        let time = if self.ready.len() >= self.records.capacity()[1] {
            self.ready_since
        } else if self.engine.queue.is_busy(&self.key) {
            self.ready_since + LINGER
        } else {
            self.streaming_until
        };
        (!self.is_idle()).then_some(time)
    }

    async fn plan_changed(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let mut names = std::mem::take(&mut *self.inbox.names.lock());
        names.extend(memory.take_due());
        let taken: Vec<Taken> = names
            .into_iter()
            .filter_map(|name| self.take(name))
            .collect();
        self.prepare(&taken).await?;
        let mut doubtful = Vec::new();
        for (name, entries) in taken {
            match self.plan(&name, &entries, memory) {
                plan if plan.needs_reading(self.records.abilities()) => {
                    doubtful.push((name, entries))
                }
                plan => self.follow(name, plan, memory),
            }
            consume_budget().await;
        }
        self.confirm(doubtful).await?;
        self.plan_confirmed(memory).await
    }

    async fn plan_confirmed(&mut self, memory: &mut Memory) -> Result<(), Error> {
        let confirmed = std::mem::take(&mut self.confirmed);
        self.prepare(&confirmed).await?;
        for (name, entries) in confirmed {
            let plan = self.plan(&name, &entries, memory);
            if plan.transactions.is_empty() {
                entries.iter().for_each(|entry| memory.stayed(entry));
            }
            self.follow(name, plan, memory);
            consume_budget().await;
        }
        Ok(())
    }

    async fn prepare(&mut self, taken: &[Taken]) -> Result<(), Error> {
        let orders = taken
            .iter()
            .flat_map(|(_, entries)| entries)
            .map(|entry| &entry.order);
        let wanted: Vec<_> = orders
            .filter(|order| !order.delete)
            .map(|order| (&order.key, &order.data))
            .collect();
        if wanted.is_empty() {
            Ok(())
        } else {
            self.records.prepare(&wanted).await
        }
    }

    fn slot(&self, name: Name) -> Slot {
        Slot {
            zone: self.key.clone(),
            name,
        }
    }

    /// A name with reports on their way is left out; storing them brings it back.
    fn take(&self, name: Name) -> Option<Taken> {
        let slot = self.slot(name);
        let mut entries = self.engine.settled_entries(&slot)?;
        entries.retain(|entry| entry.order.is_in(&self.zone.domain));
        Some((slot.name, entries))
    }

    fn site(&self) -> Site<'_> {
        Site {
            provider: &self.provider,
            abilities: self.records.abilities(),
            domain: &self.zone.domain,
            scope: &self.scope,
            snapshot: &self.snapshot,
            registry: &self.engine.settings.registry,
            has_markers: self.has_markers(),
            adopts_matching: self.adopts_matching,
            mode: self.mode,
            around: self,
        }
    }

    fn has_markers(&self) -> bool {
        self.registry == Some(registry::Kind::Txt)
    }

    fn plan(&self, name: &Name, entries: &[Arc<Entry>], memory: &Memory) -> Plan {
        let item = |entry: &Arc<Entry>| {
            memory.item(
                entry,
                self.records.normalize(&entry.order.key, &entry.order.data),
            )
        };
        let items: Vec<Item> = entries.iter().map(item).collect();
        self.site().plan(name, &items)
    }

    fn follow(&mut self, name: Name, plan: Plan, memory: &mut Memory) {
        if let Some(host) = self
            .has_markers()
            .then(|| name.under(&self.zone.domain).ok())
            .flatten()
        {
            self.note_strays(Some(&host), plan.strays);
        }
        if !plan.transactions.is_empty() {
            if self.is_idle() {
                self.ready_since = Instant::now();
            }
            self.ready.insert(name);
        }
        for (entry, _) in &plan.proofs {
            memory.proved(entry);
        }
        for (entry, report) in plan
            .proofs
            .into_iter()
            .chain(plan.verdicts)
            .chain(plan.rulings)
        {
            self.engine.post_report(entry, report);
        }
    }
}
