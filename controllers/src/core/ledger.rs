//! Writes the core's decisions to the ledger, and takes over the DNSRecords that ExternalDNS left.

use std::time::Duration;

use serde_json::{Value as Json, json};
use zonewarden_rules::holder::{Decision, Write};
use zonewarden_rules::ledger::{
    Legacy, OWNER_LABEL, Order, Slot, ZONE_NAMESPACE_LABEL, owner_label,
};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Meta, ObjectKey};
use zonewarden_rules::registry::Kind;

use crate::engine::Engine;
use crate::events::Tone;
use crate::queue::{Job, Lane};
use crate::store::Error;

impl Engine {
    pub(super) async fn write_ledger(&self, write: &Write) -> Result<(), Error> {
        let entries = &self.caches.entries;
        match write {
            Write::Create(order) => self.create_entry(order).await,
            Write::Update(entry, order) => self.replace_entry(&entry.metadata, order).await,
            Write::Remove(entry) => entries.delete(&entry.metadata).await,
        }
    }

    async fn replace_entry(&self, stored: &Meta, order: &Order) -> Result<(), Error> {
        self.caches
            .entries
            .replace(stored, self.entry_object(order, stored.clone()))
            .await
    }

    async fn create_entry(&self, order: &Order) -> Result<(), Error> {
        let (entries, key) = (&self.caches.entries, self.entry_key(order).await);
        let result = entries
            .create(&key, self.entry_object(order, Meta::default()))
            .await;
        let Err(Error::Outdated(_)) = result else {
            return result;
        };
        let Ok(rival) = entries.peek(&key).await else {
            return result;
        };
        match rival.labels.get(OWNER_LABEL) {
            Some(owner) if *owner != owner_label(&self.settings.registry.owner) => {
                let why = format!(
                    "DNSRecord {key} belongs to the owner {owner}; to take it over, run Zonewarden \
                     with --migrate-from-txt-owner={owner}"
                );
                if order.holder.is_source() {
                    self.tell_once(&order.holder, Tone::Warning, "RecordSetConflict", &why);
                }
                Err(Error::Failed(why))
            }
            // ExternalDNS left it with data that cannot be read, so it will never become an entry.
            _ if !rival.labels.contains_key(ZONE_NAMESPACE_LABEL)
                && self
                    .caches
                    .legacy
                    .as_ref()
                    .is_some_and(|it| it.get(&key).is_none()) =>
            {
                self.replace_entry(&rival, order).await
            }
            _ => result,
        }
    }

    /// ExternalDNS's name serves only where one Zone can want it.
    async fn entry_key(&self, order: &Order) -> ObjectKey {
        let key = |name: String| ObjectKey::new(&self.settings.namespace, &name);
        if order.registry != Some(Kind::Crd) {
            return key(order.object_name());
        }
        let short = key(order.legacy_name());
        let is_sole = self.heirs(&order.key.name).await == [order.slot.clone()];
        let occupant = self.caches.entries.get(&short);
        match is_sole
            && occupant.is_none_or(|it| it.order.slot == order.slot && it.order.key == order.key)
        {
            true => short,
            false => key(order.object_name()),
        }
    }

    fn entry_object(&self, order: &Order, mut metadata: Meta) -> Json {
        let owner = &self.settings.registry.owner;
        let zone = self.caches.zones.get(&order.slot.zone);
        let provider = zone.as_ref().map_or("", |zone| &zone.spec.provider.name);
        metadata.labels.extend(order.labels(owner));
        json!({"metadata": metadata.editable(), "spec": order.spec(owner, provider)})
    }

    /// A host's slots in the Zones of the crd registry that have the longest domain.
    async fn heirs(&self, host: &Name) -> Vec<Slot> {
        let _all_there = self.shorthand.applying.read().await;
        let keeps_crd = |slot: &Slot| {
            let zone = self.caches.zones.get(&slot.zone);
            zone.is_some_and(|zone| zone.registry(&self.settings.namespace) == Some(Kind::Crd))
        };
        let mut slots: Vec<Slot> = self.slots_of(host).filter(keeps_crd).collect();
        let nearest = slots.first().map(|slot| slot.name.clone());
        slots.retain(|slot| Some(&slot.name) == nearest.as_ref());
        slots
    }

    /// Turns ExternalDNS's DNSRecords at a name into entries. True means that `decision` was made
    /// without them, and the name will come up again.
    pub(super) async fn inherit(&self, slot: &Slot, decision: &Decision) -> Result<bool, Error> {
        let (caches, job) = (&self.caches, Job::Name(slot.clone()));
        let zone = caches
            .legacy
            .as_ref()
            .and_then(|_| caches.zones.get(&slot.zone));
        let host = zone.and_then(|zone| slot.name.under(zone.domain.as_ref().ok()?).ok());
        let found = host.iter().flat_map(|host| caches.legacy_at(host, false));
        let claimed = |legacy: &Legacy| {
            decision.writes.iter().find_map(|write| match write {
                Write::Create(order) if order.key == legacy.key => Some(order),
                _ => None,
            })
        };
        let mut found: Vec<_> = found.collect();
        // One that is in the way of a claim must be seated before that claim is decided.
        found.sort_by_key(|legacy| claimed(legacy).is_some());
        for legacy in found {
            let heirs = self.heirs(&legacy.key.name).await;
            let has_entry = |slot: &Slot| {
                caches
                    .entries
                    .at(slot)
                    .iter()
                    .any(|entry| entry.order.key == legacy.key)
            };
            let is_converted = caches.entries.get(&legacy.metadata.key()).is_some();
            if is_converted || !heirs.contains(slot) {
                continue;
            } else if heirs.iter().all(has_entry) {
                caches.entries.delete(&legacy.metadata).await?;
                continue;
            }
            let Some(order) = legacy
                .successor(slot, claimed(&legacy))
                .filter(|_| !has_entry(slot))
            else {
                continue;
            };
            if order.held && self.registry.lock().settled.is_none() {
                self.queue
                    .push_after(Duration::from_secs(1), job, Lane::Claim);
                return Ok(true);
            } else if heirs.len() == 1 {
                self.replace_entry(&legacy.metadata, &order).await?;
            } else {
                self.create_entry(&order).await?;
            }
            self.queue.push(job, Lane::Claim);
            return Ok(true);
        }
        Ok(false)
    }
}
