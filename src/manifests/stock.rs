//! The objects that a manifest is judged against: a cluster's, and those admitted before it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_providers::Provider as Adapter;
use zonewarden_rules::admission::{Source, World};
use zonewarden_rules::api_server::{Kind, NAME_LABEL};
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::{Bare, Class, Meta, Object, ObjectKey, RecordSet};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::record_set;
use zonewarden_rules::zone::Zone;

/// A RecordSet is compared with no more others at its name, so that time stays linear.
pub const MAX_RIVALS: usize = 100;

#[derive(Default)]
pub struct Stock {
    /// Whether it has a cluster's objects, so that what it lacks does not exist.
    pub(super) is_whole: bool,
    built_in: Vec<BuiltIn>,
    texts: HashMap<(&'static str, ObjectKey), Box<str>>,
    namespaces: HashMap<Arc<str>, Arc<Bare>>,
    providers: HashMap<Arc<str>, Arc<Provider>>,
    classes: HashMap<ObjectKey, Arc<Class>>,
    zones: HashMap<ObjectKey, Arc<Zone>>,
    record_sets: HashMap<Slot, Vec<Arc<RecordSet>>>,
    former_namespaces: Former<Bare>,
    former_classes: Former<Class>,
    former_zones: Former<Zone>,
    /// The place in the input of the last manifest that replaced one of those.
    pub(super) last_change: usize,
}

/// What the cluster has of the objects that the input brings, each with its place in the input.
struct Former<T>(HashMap<ObjectKey, (usize, Option<Arc<T>>)>);

impl<T> Default for Former<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Former<T> {
    fn note(&mut self, key: &ObjectKey, place: usize, stored: Option<&Arc<T>>) {
        let entry = self.0.entry(key.clone());
        entry.or_insert((place, stored.cloned()));
    }

    /// The object when kubectl has got to `place`, or else as it is in the end.
    fn at(&self, place: Option<usize>, key: &ObjectKey, last: Option<&Arc<T>>) -> Option<Arc<T>> {
        match place.and_then(|place| self.0.get(key).filter(|it| it.0 > place)) {
            Some((_, former)) => former.clone(),
            None => last.cloned(),
        }
    }
}

/// Compiled when first used: that takes longer than the rest of a small check.
struct BuiltIn {
    adapter: Arc<dyn Adapter>,
    name: String,
    rules: OnceLock<Option<Arc<Provider>>>,
}

/// An object in the form in which verdicts consult it.
pub enum Typed {
    Namespace(Arc<Bare>),
    Provider(Arc<Provider>),
    Class(Arc<Class>),
    Zone(Arc<Zone>),
    RecordSet(Slot, Arc<RecordSet>),
    Other,
}

/// The stock as the RecordSets of one name see it.
pub struct View<'a> {
    pub stock: &'a Stock,
    pub rivals: Vec<Arc<RecordSet>>,
    /// The place in the input up to which it is applied. `None` for all of it.
    pub place: Option<usize>,
}

impl Stock {
    /// Only the built-in Providers.
    pub fn offline(adapters: &[Arc<dyn Adapter>]) -> Self {
        let built_in = adapters.iter().map(|adapter| BuiltIn {
            adapter: adapter.clone(),
            name: adapter.identity().group,
            rules: OnceLock::new(),
        });
        Self {
            built_in: built_in.collect(),
            ..Self::default()
        }
    }

    /// To be filled with [`Self::keep`].
    pub fn of_cluster(adapters: &[Arc<dyn Adapter>]) -> Self {
        Self {
            is_whole: true,
            ..Self::offline(adapters)
        }
    }

    /// Takes in an object of the cluster. One that cannot be read counts as absent, as in a cache.
    pub fn keep(&mut self, kind: &'static Kind, object: &Json) {
        if let (Ok(bare), Ok(typed)) = (Bare::deserialize(object), Typed::read(kind, object)) {
            self.put(kind, bare.metadata.key(), object.to_string().into(), typed);
        }
    }

    /// Keeps what the manifest at this place is about to replace.
    pub(super) fn note_change(&mut self, place: usize, key: &ObjectKey, typed: &Typed) {
        match typed {
            Typed::Namespace(_) => {
                let stored = self.namespaces.get(&key.name);
                self.former_namespaces.note(key, place, stored);
            }
            Typed::Class(_) => self.former_classes.note(key, place, self.classes.get(key)),
            Typed::Zone(_) => self.former_zones.note(key, place, self.zones.get(key)),
            _ => return,
        }
        self.last_change = self.last_change.max(place);
    }

    /// The Secrets that its identities name.
    pub fn secrets(&self) -> HashSet<ObjectKey> {
        let mut secrets = HashSet::new();
        for BuiltIn { adapter, .. } in &self.built_in {
            let kind = adapter.identity().kind;
            let identities = self.texts.iter().filter(|((it, _), _)| *it == kind);
            secrets.extend(identities.filter_map(|((_, key), text)| {
                let identity: Json = serde_json::from_str(text).ok()?;
                let secret = adapter.secret_ref(&identity["spec"]).ok()??;
                Some(ObjectKey::new(&key.namespace, &secret.name))
            }));
        }
        secrets
    }

    pub(super) fn put(
        &mut self,
        kind: &'static Kind,
        key: ObjectKey,
        text: Box<str>,
        typed: Typed,
    ) {
        let is_new = self.texts.insert((&kind.name, key.clone()), text).is_none();
        match typed {
            Typed::Namespace(it) => drop(self.namespaces.insert(key.name, it)),
            Typed::Provider(it) => drop(self.providers.insert(key.name, it)),
            Typed::Class(it) => drop(self.classes.insert(key, it)),
            Typed::Zone(it) => drop(self.zones.insert(key, it)),
            // No update changes what a RecordSet claims.
            Typed::RecordSet(slot, it) if is_new => {
                self.record_sets.entry(slot).or_default().push(it);
            }
            Typed::RecordSet(..) | Typed::Other => {}
        }
    }

    pub(super) fn text(&self, kind: &'static Kind, key: &ObjectKey) -> Option<&str> {
        let text = self.texts.get(&(kind.name.as_str(), key.clone()));
        text.map(|text| &**text)
    }

    pub(super) fn lacks(&self, source: &Source) -> bool {
        match source {
            Source::Provider(key) => !self.providers.contains_key(&key.name),
            Source::Class(key) => !self.classes.contains_key(key),
            Source::Zone(key) => !self.zones.contains_key(key),
            Source::Namespace(key) => !self.namespaces.contains_key(&key.name),
        }
    }

    /// The provider whose identity kind this is.
    pub(super) fn adapter(&self, kind: &Kind) -> Option<&dyn Adapter> {
        let group = kind.api_version.split('/').next()?;
        let found = self.built_in.iter().find(|it| it.name == group);
        found.map(|it| &*it.adapter)
    }

    pub(super) fn view(&self, slot: Option<&Slot>) -> View<'_> {
        let rivals = slot.and_then(|slot| self.record_sets.get(slot));
        View {
            stock: self,
            place: None,
            rivals: rivals
                .into_iter()
                .flatten()
                .take(MAX_RIVALS)
                .cloned()
                .collect(),
        }
    }
}

impl View<'_> {
    pub fn known_namespace(&self, name: &str) -> Option<Arc<Bare>> {
        let (key, last) = (ObjectKey::global(name), self.stock.namespaces.get(name));
        self.stock.former_namespaces.at(self.place, &key, last)
    }
}

impl Typed {
    pub fn read(kind: &Kind, object: &Json) -> serde_json::Result<Self> {
        Ok(match kind.name.as_str() {
            "Namespace" => Self::Namespace(labelled(Bare::deserialize(object)?.metadata)),
            "Provider" => {
                Self::Provider(Provider::compile(Object::deserialize(object)?, false).into())
            }
            "ZoneClass" => Self::Class(Class::deserialize(object)?.into()),
            "Zone" => Self::Zone(Zone::new(Object::deserialize(object)?, None).into()),
            "RecordSet" => {
                let set = RecordSet::deserialize(object)?;
                Self::RecordSet(record_set::slot(&set), set.into())
            }
            _ => Self::Other,
        })
    }

    pub fn slot(&self) -> Option<&Slot> {
        match self {
            Self::RecordSet(slot, _) => Some(slot),
            _ => None,
        }
    }
}

fn labelled(mut metadata: Meta) -> Arc<Bare> {
    let name = metadata.name.to_string();
    metadata.labels.insert(NAME_LABEL.into(), name);
    Bare { metadata }.into()
}

impl World for View<'_> {
    fn provider(&self, name: &str) -> Option<Arc<Provider>> {
        let Some(built_in) = self.stock.built_in.iter().find(|it| it.name == name) else {
            return self.stock.providers.get(name).cloned();
        };
        let compile = || {
            zonewarden_providers::rules(&*built_in.adapter)
                .ok()
                .map(Arc::new)
        };
        built_in.rules.get_or_init(compile).clone()
    }

    fn class(&self, key: &ObjectKey) -> Option<Arc<Class>> {
        let last = self.stock.classes.get(key);
        self.stock.former_classes.at(self.place, key, last)
    }

    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        let last = self.stock.zones.get(key);
        self.stock.former_zones.at(self.place, key, last)
    }

    /// Of a namespace that is not here, the one label that is certain lets most checks go ahead.
    fn namespace(&self, name: &str) -> Option<Arc<Bare>> {
        let assumed = || Meta {
            name: name.into(),
            ..Meta::default()
        };
        let found = self.known_namespace(name);
        found.or_else(|| Some(labelled(assumed())))
    }

    fn record_sets(&self, _: &Slot) -> Vec<Arc<RecordSet>> {
        self.rivals.clone()
    }

    fn is_whole(&self) -> bool {
        self.stock.is_whole
    }
}
