//! Writes the objects that the flags stand for, and freezes the Zones that they no longer name.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::sleep;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::shorthand::{LABEL, Service, Step, Wanted, freeze, made_for};
use zonewarden_rules::zone::Zone;

use crate::caches::BuiltIn;
use crate::engine::Engine;
use crate::events::{Tone, reference};
use crate::queue::{Job, Lane};
use crate::store::{Cached, Error, Store};

/// How often a write is tried while its object keeps changing, and how long the watch gets to
/// bring each change.
const ATTEMPTS: usize = 20;
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Eq, PartialEq)]
enum Outcome {
    Unchanged,
    Written,
    Foreign,
}

impl Engine {
    pub(super) fn provider_of(&self, service: Service) -> Result<&BuiltIn, String> {
        let name = service.provider();
        let mut all = self.caches.built_in.iter();
        all.find(|provider| *provider.rules.metadata.name == name)
            .ok_or_else(|| format!("the Provider {name} is not built in"))
    }

    pub(super) async fn freeze_other_providers(&self) -> Result<(), String> {
        let _under_way = self.mandate.hold().await;
        let flags = self.settings.shorthand.as_ref();
        let service = flags.map(|flags| flags.service.to_string());
        let home = &self.settings.namespace;
        self.freeze(|zone| made_for(&zone.metadata, home) != service.as_deref())
            .await
    }

    pub(super) async fn apply_shorthand(&self, wanted: &Wanted) -> Result<(), String> {
        let _under_way = self.mandate.hold().await;
        let (caches, key) = (&self.caches, &wanted.key);
        let named: HashSet<ObjectKey> = wanted.zones.iter().map(|(key, _)| key.clone()).collect();
        self.freeze(|zone| !named.contains(&zone.metadata.key()))
            .await?;
        let identities = &self.provider_of(wanted.service)?.identities;
        if self.put(identities, key, |it| wanted.identity(it)).await? == Outcome::Foreign {
            return Err(in_the_way(&identities.resource.kind, [key]));
        }
        if self
            .put(&caches.classes, key, |it| wanted.class(it))
            .await?
            == Outcome::Foreign
        {
            return Err(in_the_way("ZoneClass", [key]));
        }

        let _applying = match named.iter().all(|key| caches.zones.get(key).is_some()) {
            true => None,
            false => Some(self.shorthand.applying.write().await),
        };
        self.shorthand.named.lock().retain(|it| named.contains(it));
        let mut foreign = Vec::new();
        for (key, spec) in &wanted.zones {
            let outcome = self.put(&caches.zones, key, |it| wanted.zone(spec, it));
            foreign.extend((outcome.await? == Outcome::Foreign).then_some(key));
            if self.shorthand.named.lock().insert(key.clone()) {
                self.reroute(&Name::from_dotted(&spec.domain_name));
                for name in caches.entries.names(key) {
                    let zone = key.clone();
                    self.revisit(Slot { zone, name });
                }
                self.queue.push(Job::Zone(key.clone()), Lane::Claim);
            }
        }
        match foreign.is_empty() {
            true => Ok(()),
            false => Err(in_the_way("Zone", foreign)),
        }
    }

    async fn freeze(&self, is_dropped: impl Fn(&Zone) -> bool) -> Result<(), String> {
        let zones = &self.caches.zones;
        let is_due = |zone: &Zone| self.is_from_flags(zone) && is_dropped(zone);
        for zone in zones.in_namespace(&self.settings.namespace) {
            let key = zone.metadata.key();
            let step =
                |found: Option<&Zone>| found.filter(|it| is_due(it)).map_or(Step::Rest, freeze);
            if self.put(zones, &key, step).await? == Outcome::Written {
                let message = format!(
                    "Zone {key} is frozen, since the flags no longer name it. Its records stay in \
                     DNS, even if you delete the Zone"
                );
                tracing::warn!("{message}");
                let object = reference(&zones.resource, &key, &zone.metadata.uid);
                self.events.send(object, Tone::Warning, "Frozen", &message);
            }
        }
        Ok(())
    }

    async fn put<T: Cached>(
        &self,
        store: &Store<T>,
        key: &ObjectKey,
        decide: impl Fn(Option<&T>) -> Step,
    ) -> Result<Outcome, String> {
        let kind = &store.resource.kind;
        let failed = |why: &dyn std::fmt::Display| format!("cannot write {kind} {key}: {why}");
        for _ in 0..ATTEMPTS {
            let found = store.get(key);
            let written = match (decide(found.as_deref()), &found) {
                (Step::Rest, _) | (Step::Annotate(..), None) => return Ok(Outcome::Unchanged),
                (Step::Yield, _) => return Ok(Outcome::Foreign),
                _ if !self.mandate.is_valid() => return Err(failed(&"no longer the leader")),
                (Step::Put(object), Some(found)) => store.replace(found.meta(), object).await,
                (Step::Annotate(name, value), Some(found)) => {
                    store.annotate(found.meta(), name, value).await
                }
                (Step::Put(object), None) => store.create(key, object).await,
            };
            match written {
                Ok(()) => {
                    let verb = found.map_or("created", |_| "updated");
                    tracing::info!("{verb} {kind} {key} from the flags");
                    return Ok(Outcome::Written);
                }
                Err(Error::Outdated(_)) => sleep(PAUSE).await,
                Err(why) => return Err(failed(&why)),
            }
        }
        Err(failed(&"it keeps changing"))
    }
}

fn in_the_way<'a>(kind: &str, keys: impl IntoIterator<Item = &'a ObjectKey>) -> String {
    format!(
        "{kind} {} was not made by these flags, and stays as it is; \
         delete it, or give it the label {LABEL} with the value of --provider",
        zonewarden_rules::list(keys)
    )
}
