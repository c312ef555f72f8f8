//! The TXT markers that go with records: whose they are, and how they change with them.
//!
//! A TXT set that holds anything besides markers is read, and never written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;
use strum::VariantArray;
use zonewarden_crds::RecordType;

use super::adoption::Adoption;
use super::{Site, removal};
use crate::ledger::{Entry, Holder, Order};
use crate::name::Name;
use crate::observed::{Change, Observed, Query};
use crate::record::{Data, Key, Value};
use crate::registry::Marker;

/// ExternalDNS deletes a marker on Route 53 by naming this TTL.
const TTL: u32 = 300;

/// From the most to the least ours.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Owner {
    Us,
    /// The one that `--migrate-from-txt-owner` names.
    Former,
    Other,
}

pub(super) struct Found<'a> {
    pub set: &'a Observed,
    /// Of several in the set, the one that is least ours.
    pub marker: Marker,
    pub owner: Owner,
    /// Whether the set may be rewritten or removed.
    is_free: bool,
}

fn marker_key(name: Name, record: &Key) -> Key {
    Key {
        name,
        kind: RecordType::Txt,
        set_id: record.set_id.clone(),
    }
}

impl Site<'_> {
    fn typed_key(&self, key: &Key) -> Option<Key> {
        Some(marker_key(
            self.registry.naming.typed(&key.name, key.kind)?,
            key,
        ))
    }

    /// Where a record's marker may be, in the order in which ExternalDNS looks.
    fn marker_keys(&self, key: &Key, is_alias: bool) -> impl Iterator<Item = Key> {
        let naming = &self.registry.naming;
        let typed = std::iter::once_with(|| naming.typed(&key.name, key.kind));
        let as_cname = std::iter::once_with(move || {
            naming
                .typed(&key.name, RecordType::Cname)
                .filter(|_| is_alias && key.kind == RecordType::A)
        });
        let untyped = std::iter::once_with(|| {
            let applies = match key.kind {
                RecordType::A | RecordType::Cname => true,
                RecordType::Aaaa => false,
                _ => self.around.manages(key),
            };
            naming.untyped(&key.name).filter(|_| applies)
        });
        let names = typed.chain(as_cname).chain(untyped).flatten();
        names
            .filter(|name| name.is_within(self.domain))
            .map(|name| marker_key(name, key))
            .filter(move |marker| marker != key)
    }

    fn is_alias(&self, key: &Key) -> bool {
        self.observed(key)
            .is_some_and(|set| set.data.alias().is_some())
    }

    pub(super) fn read_marker(&self, key: &Key) -> Option<Found<'_>> {
        let set = self.observed(key).filter(|_| key.kind == RecordType::Txt)?;
        let markers: Vec<Marker> = set
            .data
            .values()
            .iter()
            .filter_map(|value| self.parse(value))
            .collect();
        let is_pure = markers.len() == set.data.values().len();
        let whose = |marker: &Marker| match marker.owner() {
            owner if *owner == *self.registry.owner => Owner::Us,
            owner if Some(owner) == self.registry.former_owner.as_deref() => Owner::Former,
            _ => Owner::Other,
        };
        let marker = markers.into_iter().max_by_key(whose)?;
        let owner = whose(&marker);
        // A set that was published for a claim is that claim's data, whatever it says.
        let is_claimed =
            |entry: &Arc<Entry>| entry.order.key == *key && self.proof(entry).is_some();
        let found = Found {
            set,
            marker,
            owner,
            is_free: is_pure && owner != Owner::Other,
        };
        (!self.around.entries_at(&key.name).iter().any(is_claimed)).then_some(found)
    }

    fn parse(&self, value: &Value) -> Option<Marker> {
        match value {
            Value::Txt(text) => Marker::read(text, self.registry.cipher.as_ref()),
            _ => None,
        }
    }

    /// The marker that says whose a record is.
    pub(super) fn marker_of(&self, key: &Key) -> Option<Found<'_>> {
        self.marker_keys(key, self.is_alias(key))
            .find_map(|marker| self.read_marker(&marker))
    }

    /// Where the marker is that gives a record to any owner, and what it says.
    pub(crate) fn marked(&self, key: &Key) -> Option<(&Name, Marker)> {
        let found = self.marker_of(key)?;
        Some((&found.set.key.name, found.marker))
    }

    /// Every place where a marker would be about this record.
    pub(crate) fn marker_places(&self, key: &Key) -> impl Iterator<Item = Key> {
        self.marker_keys(key, self.is_alias(key))
    }

    pub(crate) fn is_marker(&self, key: &Key) -> bool {
        self.read_marker(key).is_some()
    }

    /// Why a record is another owner's, if it is.
    pub(super) fn foreign_marker(&self, key: &Key) -> Option<String> {
        let found = self
            .marker_of(key)
            .filter(|found| found.owner == Owner::Other)?;
        Some(format!(
            "the marker {} gives {key} to the owner {:?}; have that owner delete it, or take it \
             over with --migrate-from-txt-owner",
            found.set.key.name,
            crate::clip(found.marker.owner(), 100),
        ))
    }

    /// Why an entry may not have its RRset, whatever it has proven. Admission refuses data that
    /// reads as a marker, but cannot read an encrypted one, which anyone can copy out of DNS.
    pub(super) fn usurper(&self, entry: &Entry) -> Option<String> {
        let order = &entry.order;
        if self.has_markers
            && !order.delete
            && order
                .data
                .values()
                .iter()
                .any(|value| self.parse(value).is_some())
        {
            return Some(format!(
                "{} would pass for a marker; change its text",
                order.key
            ));
        }
        order
            .is_marked()
            .then(|| self.foreign_marker(&order.key))
            .flatten()
    }

    pub(super) fn names_a_holder(&self, marker: &Marker, order: &Order) -> bool {
        self.names_one_of(marker, order.holders())
    }

    pub(super) fn names_one_of<'h>(
        &self,
        marker: &Marker,
        objects: impl IntoIterator<Item = &'h Holder>,
    ) -> bool {
        let mut resources = objects
            .into_iter()
            .filter_map(|holder| self.around.resource(holder));
        resources.any(|resource| marker.resource() == Some(&resource))
    }

    /// Where a record's marker can be written, if anywhere.
    pub(super) fn marker_place(&self, key: &Key) -> Option<Key> {
        let place = self
            .typed_key(key)
            .filter(|place| place.name.is_within(self.domain))?;
        let excludes = |kind| matches!(kind, RecordType::Cname | RecordType::Ns);
        let is_in_the_way = |set: &Observed| {
            excludes(set.key.kind)
                || (set.key == place
                    && !self.read_marker(&place).is_some_and(|found| found.is_free))
        };
        let is_rival = |entry: &Arc<Entry>| {
            let kind = entry.order.key.kind;
            (excludes(kind) || kind == RecordType::Txt) && entry.may_be_live()
        };
        let is_taken = self
            .snapshot
            .node(&place.name)
            .sets
            .iter()
            .any(is_in_the_way)
            || self.around.entries_at(&place.name).iter().any(is_rival);
        (!is_taken).then_some(place)
    }

    /// Whether the record may be created with no stored proof, because its marker will be one. The
    /// core keeps a marked entry that has no report yet, as one that may be live.
    pub(super) fn marker_proves(&self, entry: &Entry) -> bool {
        let order = &entry.order;
        order.is_marked()
            && self.abilities.transacts
            && entry.report.phase.is_none()
            && self.names_a_holder(&self.wanted_marker(order), order)
            && self.marker_place(&order.key).is_some()
    }

    fn wanted_marker(&self, order: &Order) -> Marker {
        let known = self
            .marker_of(&order.key)
            .map(|found| found.marker)
            .unwrap_or_default();
        let resource = match self.names_a_holder(&known, order) {
            true => known.resource().map(Into::into),
            false => self.around.resource(&order.holder),
        };
        known.signed(&self.registry.owner, resource)
    }

    /// The change that gives a record with this data its marker in today's form.
    fn put_marker(&self, order: &Order, data: &Data) -> Option<Change> {
        let key = self.marker_place(&order.key)?;
        let (marker, found) = (self.wanted_marker(order), self.read_marker(&key));
        let options = shared_options(&order.key, data);
        let is_right = |found: &Found<'_>| {
            let routing = |options: Option<Json>| without(options, &["ttl"]);
            found.marker == marker
                && found.set.data.values().len() == 1
                && routing(shared_options(&key, &found.set.data)) == routing(options.clone())
        };
        if found.as_ref().is_some_and(is_right) {
            return None;
        }
        let text = marker.write(self.registry.cipher.as_ref())?;
        let is_automatic = options
            .as_ref()
            .is_some_and(|options| options.get("ttl").is_some());
        let value = Value::Txt(text.into_bytes().into());
        Some(Change {
            before: found.map(|found| found.set.clone()),
            after: Some(Data::new(
                (!is_automatic).then_some(TTL),
                vec![value],
                options,
            )),
            key,
        })
    }

    /// The change for a record that is right, but that no marker gives to us. A marker of ours in an
    /// older form waits for the next edit. A RecordSet's record loses the marker of the source that
    /// had it before, by which ExternalDNS would delete it.
    pub(super) fn marker_repair(&self, entry: &Entry, data: &Data) -> Option<Change> {
        let order = &entry.order;
        if order.held {
            return None;
        } else if !order.is_marked() {
            let spent = self
                .has_markers
                .then(|| self.spent_markers(&[&order.key], &[]));
            return spent?.first().copied().map(removal);
        }
        match self.marker_of(&order.key) {
            Some(found) if found.owner == Owner::Us => None,
            found => self
                .put_marker(order, data)
                .or_else(|| self.sign_in_place(order, found?)),
        }
    }

    /// Moves a marker to our owner ID where it is, for a record that can have none in today's form.
    fn sign_in_place(&self, order: &Order, found: Found<'_>) -> Option<Change> {
        let is_its_own =
            found.is_free && !self.is_needed(&found.set.key, &order.key.name, &[&order.key]);
        let text = self
            .wanted_marker(order)
            .write(self.registry.cipher.as_ref())?;
        let Data { ttl, options, .. } = &found.set.data;
        let value = Value::Txt(text.into_bytes().into());
        is_its_own.then(|| Change {
            key: found.set.key.clone(),
            before: Some(found.set.clone()),
            after: Some(Data::new(*ttl, vec![value], options.as_deref().cloned())),
        })
    }

    /// The marker of a deleted entry whose record someone else has removed already.
    pub(super) fn leftover_marker(&self, entry: &Entry) -> Option<&Observed> {
        let order = &entry.order;
        let is_due = (self.has_markers || order.is_marked())
            && self.proof(entry).is_some()
            && self.observed(&order.key).is_none();
        let found = self.read_marker(&self.typed_key(&order.key).filter(|_| is_due)?)?;
        (found.is_free && !self.is_needed(&found.set.key, &order.key.name, &[]))
            .then_some(found.set)
    }

    /// Whether a record at `name`, other than those given, has no other marker than this one.
    fn is_needed(&self, marker: &Key, name: &Name, except: &[&Key]) -> bool {
        let mut others = self
            .snapshot
            .node(name)
            .sets
            .iter()
            .filter(|set| !except.contains(&&set.key));
        others.any(|set| {
            self.marker_of(&set.key)
                .is_some_and(|found| found.set.key == *marker)
        })
    }

    /// The markers of `records` that no other record needs, other than those that `stay`.
    pub(super) fn spent_markers(&self, records: &[&Key], stay: &[Key]) -> Vec<&Observed> {
        let mut spent = BTreeMap::new();
        for record in records {
            let markers = self
                .marker_keys(record, self.is_alias(record))
                .filter(|key| !stay.contains(key));
            let free = markers
                .filter_map(|key| self.read_marker(&key))
                .filter(|found| found.is_free);
            let unused =
                free.filter(|found| !self.is_needed(&found.set.key, &record.name, records));
            spent.extend(unused.map(|found| (&found.set.key, found.set)));
        }
        spent.into_values().collect()
    }

    /// The markers that go when an entry's RRset is created in place of others.
    pub(super) fn obsolete_markers(&self, entry: &Entry, making_room: &[&Key]) -> Vec<&Key> {
        let key = &entry.order.key;
        if !entry.order.is_marked() || self.marker_place(key).is_none() {
            return Vec::new();
        }
        let spent = self.spent_markers(&[making_room, &[key]].concat(), &[]);
        spent.into_iter().map(|set| &set.key).collect()
    }

    /// What must happen to markers along with these steps.
    pub(super) fn marker_changes(&self, steps: &[(Arc<Entry>, Change)]) -> Vec<Change> {
        let (mut changes, mut records, mut stay) = (Vec::new(), Vec::new(), Vec::new());
        for (entry, change) in steps
            .iter()
            .filter(|(entry, _)| self.has_markers || entry.order.is_marked())
        {
            let order = &entry.order;
            stay.push(change.key.clone());
            match (&change.after, self.marker_place(&order.key)) {
                (None, _) => {}
                _ if !order.is_marked() => {}
                // It keeps whatever marker it has.
                (Some(_), None) => continue,
                (Some(data), Some(place)) => {
                    changes.extend(
                        (change.key == order.key)
                            .then(|| self.put_marker(order, data))
                            .flatten(),
                    );
                    stay.push(place);
                }
            }
            records.push(&order.key);
        }
        changes.extend(self.spent_markers(&records, &stay).into_iter().map(removal));
        changes
    }

    /// What must be read for a plan of these names, which are relative to the zone.
    pub fn queries<'n>(
        &self,
        names: impl Iterator<Item = (&'n Name, &'n [Arc<Entry>])>,
    ) -> Vec<Query> {
        let mut wanted: BTreeMap<Name, BTreeSet<RecordType>> = BTreeMap::new();
        let mut want = |key: &Key| {
            let kinds = wanted.entry(key.name.clone()).or_default();
            match key.kind {
                RecordType::Cname | RecordType::Ns => kinds.extend(RecordType::VARIANTS),
                kind => kinds.extend([kind, RecordType::Cname]),
            }
        };
        for (name, entries) in names {
            let claimed = entries.iter().map(|entry| {
                let may_adopt = self.adopts_matching || Adoption::of(entry) != Adoption::Nothing;
                (
                    &entry.order.key,
                    entry.order.is_marked() || (may_adopt && !self.is_confirmed(entry)),
                )
            });
            let node = name
                .under(self.domain)
                .ok()
                .map(|name| self.snapshot.node(&name));
            let known = node
                .iter()
                .flat_map(|node| &node.sets)
                .map(|set| (&set.key, self.has_markers));
            for (key, with_markers) in claimed.chain(known) {
                want(key);
                let markers = self
                    .marker_keys(key, self.abilities.lists)
                    .filter(|_| with_markers);
                markers.for_each(|marker| want(&marker));
            }
        }
        let query = |(name, kinds): (Name, BTreeSet<RecordType>)| Query {
            name,
            kinds: kinds.into_iter().collect(),
        };
        wanted.into_iter().map(query).collect()
    }
}

/// The options that a marker has in common with its record: those that choose among sets.
fn shared_options(key: &Key, data: &Data) -> Option<Json> {
    let options = without(
        data.options.as_deref().cloned(),
        &["alias", "comment", "proxied", "tags"],
    );
    match key.set_id {
        Some(_) => options,
        None => without(options, &["providerSpecific"]),
    }
}

fn without(mut options: Option<Json>, names: &[&str]) -> Option<Json> {
    let fields = options.as_mut()?.as_object_mut()?;
    fields.retain(|name, _| !names.contains(&name.as_str()));
    if fields.is_empty() { None } else { options }
}
