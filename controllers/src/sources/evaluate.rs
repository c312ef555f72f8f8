//! Evaluates the source objects that a change affects, and queues the hosts that they name.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tokio::time::Instant;
use zonewarden_rules::admission::World;
use zonewarden_rules::ledger::{Holder, Slot};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Labels, ObjectKey};
use zonewarden_rules::source::{Keep, Output, Publication};
use zonewarden_sources::{Lookup, Object};

use super::registry::{Subject, Topic};
use super::watch::News;
use crate::engine::Engine;
use crate::queue::{Job, Lane};
use crate::store::{Error, Store};
use crate::{Caches, telemetry};

/// For each holder, the hosts at which the ledger names it.
type Recorded = HashMap<Holder, Vec<Name>>;

/// Answers from the caches, and remembers the questions.
struct Recorder<'a> {
    caches: &'a Caches,
    topics: RefCell<Vec<Topic>>,
    /// A kind that was asked about is not listed, so "none" may have been a wrong answer.
    blind: Cell<bool>,
}

impl Recorder<'_> {
    fn ask<T: Default>(
        &self,
        resource: usize,
        topic: Topic,
        read: impl FnOnce(&Store<Object>) -> T,
    ) -> T {
        self.topics.borrow_mut().push(topic);
        let store = self.caches.sources.listed(resource);
        self.blind.set(self.blind.get() || store.is_none());
        store.map(|store| read(&store)).unwrap_or_default()
    }
}

impl Lookup for Recorder<'_> {
    fn get(&self, resource: usize, key: &ObjectKey) -> Option<Arc<Object>> {
        self.ask(resource, Topic::Object(resource, key.clone()), |store| {
            store.get(key)
        })
    }

    fn group(&self, resource: usize, group: &ObjectKey) -> Vec<Arc<Object>> {
        self.ask(resource, Topic::Group(resource, group.clone()), |store| {
            store.at(&Slot::apex(group))
        })
    }

    fn all(&self, resource: usize) -> Vec<Arc<Object>> {
        self.ask(resource, Topic::All(resource), Store::all)
    }

    fn namespace_labels(&self, name: &str) -> Option<Labels> {
        self.topics.borrow_mut().push(Topic::Namespace(name.into()));
        self.caches
            .namespace(name)
            .map(|namespace| namespace.metadata.labels.clone())
    }
}

impl Engine {
    pub fn follow_sources(self: &Arc<Self>) {
        let weak = Arc::downgrade(self);
        self.caches
            .sources
            .listen(move |news| match (weak.upgrade(), news) {
                (Some(engine), News::Kind) => engine.queue.push(Job::sources(), Lane::Claim),
                (Some(engine), News::Object { resource, old, new }) => {
                    engine.source_changed(resource, old, new)
                }
                (None, _) => {}
            });
        self.queue.push(Job::sources(), Lane::Claim);
    }

    fn source_changed(&self, resource: usize, old: Option<&Object>, new: Option<&Object>) {
        let is_same = old.zip(new).is_some_and(|(old, new)| {
            old.metadata.uid == new.metadata.uid && old.same_content(new)
        });
        // A list is evaluated as a whole, once it is complete.
        let Some(latest) = new
            .or(old)
            .filter(|_| !is_same && self.caches.sources.is_current(resource))
        else {
            return;
        };
        let key = latest.metadata.key();
        self.evaluate((resource, key.clone()), None);
        let groups = old
            .into_iter()
            .chain(new)
            .filter_map(Object::group)
            .map(|group| Topic::Group(resource, group));
        self.evaluate_readers(groups.chain([Topic::Object(resource, key), Topic::All(resource)]));
    }

    /// A namespace's labels bear on its objects' grants, and on the Gateways that take its routes.
    pub fn source_namespace_changed(&self, name: &Arc<str>) {
        self.evaluate_readers([Topic::Namespace(name.clone())]);
        let own = self
            .registry
            .lock()
            .filter(|publication| publication.holder.key.namespace == *name);
        own.iter()
            .flat_map(|publication| publication.names())
            .for_each(|name| self.revisit_host(name));
    }

    fn evaluate_readers(&self, topics: impl IntoIterator<Item = Topic>) {
        let readers: BTreeSet<Subject> = topics
            .into_iter()
            .flat_map(|topic| self.registry.lock().readers(&topic))
            .collect();
        readers
            .into_iter()
            .for_each(|subject| self.evaluate(subject, None));
    }

    /// Evaluates everything, because a kind has come or gone.
    pub async fn settle_sources(&self) -> Result<(), Error> {
        let watches = &self.caches.sources;
        let mut subjects: BTreeSet<Subject> = self.registry.lock().subjects().into_iter().collect();
        let kinds = 0..watches.sources.resources().len();
        let are_current = || kinds.clone().all(|kind| watches.is_current(kind));
        let were_current = are_current();
        self.registry.lock().settled = None;
        telemetry::sources_settled(false);
        for kind in kinds.clone() {
            let objects = watches
                .listed(kind)
                .map(|store| store.all())
                .unwrap_or_default();
            subjects.extend(objects.iter().map(|object| (kind, object.metadata.key())));
        }
        let mut recorded = Recorded::new();
        for entry in self
            .caches
            .entries
            .filter(|entry| entry.order.holder.is_source())
        {
            for holder in entry.order.holders() {
                recorded
                    .entry(holder.clone())
                    .or_default()
                    .push(entry.order.key.name.clone());
            }
        }
        for subject in subjects {
            self.evaluate(subject, Some(&recorded));
            tokio::task::consume_budget().await;
        }
        self.survey().await?;
        let is_settled = were_current && are_current();
        self.registry.lock().settled = is_settled.then(Instant::now);
        telemetry::sources_settled(is_settled);
        for entry in self
            .caches
            .entries
            .filter(|entry| entry.order.holder.is_source())
        {
            self.revisit(entry.order.slot.clone());
        }
        self.revisit_zones();
        Ok(())
    }

    /// Evaluates the object as it is now. The lock keeps an older result from overtaking a newer.
    /// `recorded` is given when everything is evaluated, and not just what has changed.
    fn evaluate(&self, subject: Subject, recorded: Option<&Recorded>) {
        let is_news = recorded.is_none();
        let watches = &self.caches.sources;
        let Some(holder) = watches
            .holder(subject.0, &subject.1)
            .filter(|_| watches.is_current(subject.0))
        else {
            return;
        };
        let mut registry = self.registry.lock();
        let recorder = Recorder {
            caches: &self.caches,
            topics: RefCell::default(),
            blind: Cell::default(),
        };
        let new = watches
            .listed(subject.0)
            .and_then(|store| store.get(&subject.1))
            .map(|object| {
                let output = watches.sources.evaluate(subject.0, &object, &recorder);
                let output = (!recorder.blind.get()).then_some(output);
                let output = output.unwrap_or_else(|| {
                    Output {
                        keep: Keep::Everything,
                        ..Output::default()
                    }
                    .into()
                });
                let former = match registry.get(&holder) {
                    _ if output.keep != Keep::Everything => Vec::new(),
                    Some(old) => old.names().into_iter().cloned().collect(),
                    None => self.recorded_hosts(&holder, recorded),
                };
                let metadata = &object.metadata;
                Arc::new(Publication {
                    holder: holder.clone(),
                    uid: metadata.uid.clone(),
                    created: metadata.creation_timestamp.clone(),
                    output,
                    former,
                })
            });
        let (old, told) = registry.remove(&holder).unzip();
        let is_same = old == new;
        if let Some(new) = &new {
            registry.insert(
                new.clone(),
                subject,
                recorder.topics.take(),
                told.filter(|_| is_same).unwrap_or_default(),
            );
        }
        if is_same {
            return;
        }
        let former = old.as_ref().map(|old| old.names()).unwrap_or_default();
        former
            .iter()
            .for_each(|name| registry.withdraw((*name).clone()));
        drop(registry);
        for name in former
            .into_iter()
            .chain(new.iter().flat_map(|new| new.names()))
        {
            self.slots_of(name).for_each(|slot| {
                if is_news {
                    self.queue.push(Job::Name(slot), Lane::Claim)
                } else {
                    self.revisit(slot)
                }
            });
        }
        if let Some(new) = &new {
            self.tell_of_output(new, is_news);
        }
    }

    /// The hosts at which the ledger names a holder.
    fn recorded_hosts(&self, holder: &Holder, recorded: Option<&Recorded>) -> Vec<Name> {
        let mut hosts = match recorded {
            Some(recorded) => recorded.get(holder).cloned().unwrap_or_default(),
            None => {
                let own = self
                    .caches
                    .entries
                    .filter(|entry| entry.order.holders().any(|other| other == holder));
                own.iter()
                    .map(|entry| entry.order.key.name.clone())
                    .collect()
            }
        };
        hosts.sort();
        hosts.dedup();
        hosts
    }

    /// Decides the hosts in a domain again, because the Zones that they could go to have changed.
    pub fn reroute(&self, domain: &Name) {
        let (below, pinned) = {
            let registry = self.registry.lock();
            (
                registry.names_below(domain),
                registry.filter(|publication| publication.output.zone.is_some()),
            )
        };
        let legacy = self.caches.legacy_at(domain, true);
        below
            .iter()
            .chain(legacy.iter().map(|legacy| &legacy.key.name))
            .chain(pinned.iter().flat_map(|publication| publication.names()))
            .for_each(|name| self.revisit_host(name));
    }

    pub fn revisit_host(&self, name: &Name) {
        self.slots_of(name).for_each(|slot| self.revisit(slot));
    }

    /// The host's slot in each Zone whose domain it lies in.
    pub fn slots_of(&self, host: &Name) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(host.clone()), Name::parent).flat_map(|domain| {
            let name = host.relative_to(&domain).unwrap_or_default();
            self.caches
                .zones_of(domain)
                .into_iter()
                .map(move |zone| Slot {
                    zone: zone.metadata.key(),
                    name: name.clone(),
                })
        })
    }
}
