//! What a provider holds, and changes to it.

use std::collections::{BTreeMap, BTreeSet};

use zonewarden_crds::RecordType;

use crate::name::Name;
use crate::record::{Data, Key};

/// An RRset as the provider holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    pub key: Key,
    pub data: Data,
    /// Whatever else the adapter needs to address exactly this RRset in a conditional write, such
    /// as where its TXT strings are split. Only the adapter reads it.
    pub handle: Option<Box<[u8]>>,
    /// The IDs of its records, sorted, where the provider gives each record one.
    pub ids: Box<[Box<str>]>,
}

/// Everything at one name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub sets: Vec<Observed>,
    /// Whether the name also has records of a type that Zonewarden does not manage. Those that may
    /// stand beside a CNAME (RFC 4035, section 2.5) do not count.
    pub has_others: bool,
}

/// A complete listing of a zone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    nodes: BTreeMap<Name, Node>,
    /// The types behind `has_others`. Few names have any, so they are kept apart.
    other_types: BTreeMap<Name, BTreeSet<Box<str>>>,
}

/// A conditional write: the provider must hold exactly `before`, and then holds `after`.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub key: Key,
    pub before: Option<Observed>,
    pub after: Option<Data>,
}

/// What a provider is able to do.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Abilities {
    /// It can list a zone. Otherwise all that is known of the zone is what was asked for by name.
    pub lists: bool,
    /// It applies all of a call's changes or none.
    pub transacts: bool,
    /// It reports TTLs. Otherwise an RRset without one has the TTL that was last written.
    pub shows_ttl: bool,
}

/// A name to read. The answer has at least these types.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Query {
    pub name: Name,
    pub kinds: Vec<RecordType>,
}

impl Abilities {
    pub const ALL: Self = Self {
        lists: true,
        transacts: true,
        shows_ttl: true,
    };
}

impl Node {
    pub fn get(&self, key: &Key) -> Option<&Observed> {
        self.sets.iter().find(|set| set.key == *key)
    }

    fn is_empty(&self) -> bool {
        self.sets.is_empty() && !self.has_others
    }
}

impl Snapshot {
    pub fn node(&self, name: &Name) -> &Node {
        static EMPTY: Node = Node {
            sets: Vec::new(),
            has_others: false,
        };
        self.nodes.get(name).unwrap_or(&EMPTY)
    }

    /// The names at and below `name`.
    pub fn subtree<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = (&'a Name, &'a Node)> {
        self.nodes
            .range(name..)
            .take_while(|(below, _)| below.is_within(name))
    }

    /// Adds an RRset, or replaces the one with its key.
    pub fn insert(&mut self, set: Observed) {
        let sets = &mut self.nodes.entry(set.key.name.clone()).or_default().sets;
        sets.retain(|other| other.key != set.key);
        // Most names have one set, and a zone can have many names.
        sets.reserve_exact(1);
        sets.push(set);
    }

    /// Notes a record of a type that Zonewarden does not manage.
    pub fn insert_other(&mut self, name: Name, kind: &str) {
        let kinds = self.other_types.entry(name.clone()).or_default();
        kinds.insert(kind.into());
        self.nodes.entry(name).or_default().has_others = true;
    }

    pub fn other_types(&self, name: &Name) -> impl Iterator<Item = &str> {
        let kinds = self.other_types.get(name);
        kinds.into_iter().flatten().map(|kind| &**kind)
    }

    /// Takes over what a newer reading of some names found.
    pub fn refresh(&mut self, names: &[Name], mut reading: Self) {
        for name in names {
            match reading.nodes.remove(name) {
                Some(node) => self.nodes.insert(name.clone(), node),
                None => self.nodes.remove(name),
            };
            self.other_types.remove(name);
            self.other_types
                .extend(reading.other_types.remove_entry(name));
        }
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(node) = self.nodes.get_mut(&key.name) {
            node.sets.retain(|set| set.key != *key);
            if node.is_empty() {
                self.nodes.remove(&key.name);
            }
        }
    }
}
