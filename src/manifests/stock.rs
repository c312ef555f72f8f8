//! The objects that a manifest is judged against: a cluster's, and those admitted before it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_providers::Provider as Adapter;
use zonewarden_rules::admission::{Source, World};
use zonewarden_rules::api_server::Kind;
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::{Bare, Class, Meta, Object, ObjectKey, RecordSet};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::record_set;
use zonewarden_rules::zone::Zone;

/// The label that the API server gives every namespace.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";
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
            rivals: rivals
                .into_iter()
                .flatten()
                .take(MAX_RIVALS)
                .cloned()
                .collect(),
        }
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
        self.stock.classes.get(key).cloned()
    }

    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        self.stock.zones.get(key).cloned()
    }

    /// Of a namespace that is not here, the one label that is certain lets most checks go ahead.
    fn namespace(&self, name: &str) -> Option<Arc<Bare>> {
        let assumed = || Meta {
            name: name.into(),
            ..Meta::default()
        };
        let found = self.stock.namespaces.get(name).cloned();
        found.or_else(|| Some(labelled(assumed())))
    }

    fn record_sets(&self, _: &Slot) -> Vec<Arc<RecordSet>> {
        self.rivals.clone()
    }

    fn is_whole(&self) -> bool {
        self.stock.is_whole
    }
}
