//! Which change calls for which work. Each starts only the work that it can affect.

use std::sync::Arc;
use std::time::Duration;

use zonewarden_crds::RecordType;
use zonewarden_crds::zone_unit::IN_USE;
use zonewarden_rules::ledger::{Entry, Slot};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Bare, Class, ObjectKey, RecordSet, Unit};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::zone::Zone;
use zonewarden_rules::{class, record_set};

use crate::engine::Engine;
use crate::queue::{Job, Lane};
use crate::sources::is_delegation;
use crate::store::{Cached, Store};

/// Listens to the caches, and treats what they hold now as new.
pub fn install(engine: &Arc<Engine>) {
    let caches = &engine.caches;
    for (index, provider) in caches.built_in.iter().enumerate() {
        engine
            .queue
            .push(Job::Provider(provider.rules.metadata.key()), Lane::Claim);
        on(
            engine,
            &provider.identities,
            move |engine, identity, _, _| identity_changed(engine, index, &identity.metadata.key()),
        );
    }
    on(engine, &caches.providers, |engine, provider, _, _| {
        provider_changed(engine, provider)
    });
    on(engine, &caches.classes, |engine, class, _, _| {
        class_changed(engine, class)
    });
    on(engine, &caches.zones, |engine, zone, _, _| {
        zone_changed(engine, zone)
    });
    on(engine, &caches.units, unit_changed);
    on(engine, &caches.record_sets, record_set_changed);
    on(engine, &caches.entries, entry_changed);
    if let Some(legacy) = &caches.legacy {
        on(engine, legacy, |engine, legacy, _, _| {
            engine.revisit_host(&legacy.key.name)
        });
    }
    on(engine, &caches.namespaces, namespace_changed);
}

/// `react` gets the latest known form of the object, then the object before and after.
fn on<T: Cached>(
    engine: &Arc<Engine>,
    store: &Store<T>,
    react: impl Fn(&Arc<Engine>, &T, Option<&T>, Option<&T>) + Copy + Send + Sync + 'static,
) {
    let weak = Arc::downgrade(engine);
    store.listen(move |old, new| {
        if let Some((engine, latest)) = weak.upgrade().zip(new.or(old)) {
            react(&engine, latest, old, new);
        }
    });
    store
        .all()
        .iter()
        .for_each(|object| react(engine, object, None, Some(object)));
}

fn provider_changed(engine: &Arc<Engine>, provider: &Provider) {
    let name = &*provider.metadata.name;
    engine
        .queue
        .push(Job::Provider(provider.metadata.key()), Lane::Claim);
    for zone in engine
        .caches
        .zones
        .all()
        .iter()
        .filter(|zone| zone.spec.provider.name == name)
    {
        zone_changed(engine, zone);
    }
}

fn identity_changed(engine: &Arc<Engine>, provider: usize, key: &ObjectKey) {
    engine.providers.track_identity(engine, provider, key);
    for class in engine
        .caches
        .classes
        .in_namespace(&key.namespace)
        .iter()
        .filter(|class| class::identity_key(class) == *key)
    {
        engine
            .queue
            .push(Job::Class(class.metadata.key()), Lane::Claim);
    }
}

fn class_changed(engine: &Arc<Engine>, class: &Class) {
    let key = class.metadata.key();
    for zone in engine
        .caches
        .zones
        .all()
        .iter()
        .filter(|zone| zone.class_key() == key)
    {
        zone_changed(engine, zone);
    }
    engine.queue.push(Job::Class(key), Lane::Claim);
}

fn zone_changed(engine: &Engine, zone: &Zone) {
    let key = zone.metadata.key();
    engine.providers.wake(&key);
    engine.queue.push(Job::Zone(key), Lane::Proof);
}

fn unit_changed(engine: &Arc<Engine>, latest: &Unit, old: Option<&Unit>, new: Option<&Unit>) {
    let key = latest.metadata.key();
    engine.providers.track_unit(engine, &key);
    if new.is_none() {
        engine.strays.forget(&key);
    }
    engine.queue.push(Job::Zone(key), Lane::Proof);
    let uses = |unit: &Unit| {
        (
            unit.metadata.has_finalizer(IN_USE),
            unit.spec.zone.zone_class_ref.clone(),
            unit.spec.zone.identity_ref.clone(),
        )
    };
    if old.map(uses) != new.map(uses) {
        for unit in old.into_iter().chain(new) {
            engine.queue.push(
                Job::Class(unit.metadata.resolve(&unit.spec.zone.zone_class_ref)),
                Lane::Claim,
            );
            if let Some(provider) = engine.caches.controller(&unit.spec.controller_name) {
                engine.providers.track_identity(
                    engine,
                    provider,
                    &unit.metadata.resolve(&unit.spec.zone.identity_ref),
                );
            }
        }
    }
}

fn record_set_changed(
    engine: &Arc<Engine>,
    latest: &RecordSet,
    old: Option<&RecordSet>,
    new: Option<&RecordSet>,
) {
    engine.stopwatches.follow(old, new);
    let slot = record_set::slot(latest);
    let is_news = match (old, new) {
        (Some(old), Some(new)) => !old.metadata.same_generation(&new.metadata),
        (None, Some(new)) => new.status.observed_generation != Some(new.metadata.generation),
        (_, None) => false,
    };
    // Only with the webhook out of the way can a RecordSet move.
    if let Some(former) = old.map(record_set::slot).filter(|former| *former != slot) {
        engine.queue.push(Job::Name(former), Lane::Status);
    }
    if new.is_none() {
        release_zone(engine, &slot.zone);
    }
    engine.queue.push(
        Job::Name(slot),
        if is_news { Lane::Claim } else { Lane::Status },
    );
}

fn entry_changed(engine: &Arc<Engine>, latest: &Entry, old: Option<&Entry>, new: Option<&Entry>) {
    let slot = &latest.order.slot;
    engine.providers.replan(slot);
    if let Some(old) = old {
        engine.consents.forget(old);
        new.inspect(|new| engine.tell_of_report(old, new));
    }
    if old
        .into_iter()
        .chain(new)
        .any(|entry| entry.order.awaits_approval())
    {
        // Entries tend to be held in numbers, and one status will do for all.
        engine.queue.push_after(
            Duration::from_millis(200),
            Job::Zone(slot.zone.clone()),
            Lane::Status,
        );
    }
    if latest.order.is_marked()
        && !new.is_some_and(Entry::may_be_live)
        && engine.strays.has_any(&slot.zone)
    {
        engine.show_strays(&slot.zone);
    }
    if old.is_some_and(is_delegation) != new.is_some_and(is_delegation) {
        engine
            .queue
            .push(Job::domain(&latest.order.key.name), Lane::Claim);
    }
    engine.queue.push(Job::Name(slot.clone()), Lane::Status);
    if old.is_some_and(|old| new.is_none_or(|new| new.order.holder != old.order.holder)) {
        release_zone(engine, &slot.zone);
        // A delegation above this name may have been waiting for it to go.
        let parents = |name: &Name| std::iter::successors(name.parent(), Name::parent);
        for (name, host) in parents(&slot.name).zip(parents(&latest.order.key.name)) {
            let above = Slot {
                zone: slot.zone.clone(),
                name,
            };
            let is_set = engine
                .caches
                .record_sets
                .at(&above)
                .iter()
                .any(|set| set.spec.kind == RecordType::Ns);
            if is_set || engine.source_delegates(&host) {
                engine.queue.push(Job::Name(above), Lane::Status);
            }
        }
    }
}

/// A Zone that is being deleted may have lost its last holder.
fn release_zone(engine: &Engine, zone: &ObjectKey) {
    if engine
        .caches
        .zones
        .get(zone)
        .is_some_and(|zone| zone.metadata.is_deleting())
    {
        engine.queue.push(Job::Zone(zone.clone()), Lane::Status);
    }
}

fn namespace_changed(engine: &Arc<Engine>, latest: &Bare, old: Option<&Bare>, _: Option<&Bare>) {
    if old.is_some_and(|old| old.metadata.labels == latest.metadata.labels) {
        return;
    }
    let name = &latest.metadata.name;
    engine.source_namespace_changed(name);
    engine
        .caches
        .zones
        .in_namespace(name)
        .iter()
        .for_each(|zone| zone_changed(engine, zone));
    engine
        .caches
        .record_sets
        .in_namespace(name)
        .iter()
        .for_each(|set| engine.revisit(record_set::slot(set)));
}
