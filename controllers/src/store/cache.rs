//! The objects of one kind, fed by a watch and by the replies to our own requests.
//!
//! Replies make a controller see its own writes at once. They can overtake the watch or trail it,
//! so resource versions decide which is newer, and nothing deleted comes back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::{Meta, ObjectKey};

/// What a cache keeps of an object.
pub trait Cached: Send + Sync + Sized + 'static {
    fn meta(&self) -> &Meta;

    /// Where else the object is indexed.
    fn slot(&self) -> Option<Slot> {
        None
    }
}

/// An object before and after.
pub type Change<T> = (Option<Arc<T>>, Option<Arc<T>>);

pub struct Cache<T> {
    pub objects: BTreeMap<ObjectKey, Arc<T>>,
    pub slots: BTreeMap<Slot, Vec<Arc<T>>>,
    /// The watch has delivered everything up to this version.
    pub watermark: u64,
    /// Objects that we know are deleted, though the watch may still bring news of them.
    buried: HashSet<Box<str>>,
    /// While a list is under way, the objects that replies have told of: the list may be older.
    /// True for those that were not cached before, which it may lack for that reason.
    overtaken: Option<HashMap<ObjectKey, bool>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self {
            objects: BTreeMap::new(),
            slots: BTreeMap::new(),
            watermark: 0,
            buried: HashSet::new(),
            overtaken: Some(HashMap::new()),
        }
    }
}

impl<T: Cached> Cache<T> {
    pub fn watched(&mut self, object: Arc<T>) -> Option<Change<T>> {
        self.watermark = self.watermark.max(object.meta().resource_version);
        self.offer(object)
    }

    /// The watch says that the object at `version` is gone.
    pub fn watched_removal(
        &mut self,
        key: &ObjectKey,
        uid: &str,
        version: u64,
    ) -> Option<Change<T>> {
        self.watermark = self.watermark.max(version);
        self.buried.remove(uid);
        let cached = self.objects.get(key)?.meta();
        (cached.resource_version <= version).then(|| self.set(key.clone(), None))
    }

    pub fn replied(&mut self, object: Arc<T>) -> Option<Change<T>> {
        if object.meta().resource_version <= self.watermark {
            return None;
        }
        if let Some(overtaken) = &mut self.overtaken {
            let key = object.meta().key();
            let cached = self.objects.get(&key);
            let is_new = cached.is_none_or(|cached| cached.meta().uid != object.meta().uid);
            *overtaken.entry(key).or_default() |= is_new;
        }
        self.offer(object)
    }

    /// A reply shows that the object at `version` is of no interest.
    pub fn replied_irrelevant(&mut self, key: &ObjectKey, version: u64) -> Option<Change<T>> {
        let cached = self.objects.get(key)?.meta();
        (cached.resource_version < version).then(|| self.set(key.clone(), None))
    }

    /// A reply says that this object is gone.
    pub fn replied_removal(&mut self, key: &ObjectKey, uid: &str) -> Option<Change<T>> {
        self.objects
            .get(key)
            .filter(|cached| *cached.meta().uid == *uid)?;
        self.buried.insert(uid.into());
        Some(self.set(key.clone(), None))
    }

    pub fn spans_zones(&self) -> bool {
        let mut zones = self.slots.keys().map(|slot| &slot.zone);
        let ends = zones.next().zip(zones.next_back());
        ends.is_some_and(|(first, last)| first != last)
    }

    pub fn start_list(&mut self) {
        self.overtaken = Some(HashMap::new());
    }

    /// Replaces the contents with a complete list, in one step.
    pub fn finish_list(&mut self, mut listed: BTreeMap<ObjectKey, Arc<T>>) -> Vec<Change<T>> {
        self.watermark = listed
            .values()
            .map(|object| object.meta().resource_version)
            .max()
            .unwrap_or(0);
        let mut still_buried = HashSet::new();
        listed.retain(|_, object| {
            self.buried
                .take(&object.meta().uid)
                .map(|uid| still_buried.insert(uid))
                .is_none()
        });
        self.buried = still_buried;
        for (key, is_new) in self.overtaken.take().unwrap_or_default() {
            if !is_new && !listed.contains_key(&key) {
                continue;
            }
            let version = |object: &Arc<T>| object.meta().resource_version;
            let in_list = listed.get(&key).map_or(self.watermark, version);
            if let Some(cached) = self
                .objects
                .get(&key)
                .filter(|cached| version(cached) > in_list)
            {
                listed.insert(key, cached.clone());
            }
        }
        let gone: Vec<ObjectKey> = self
            .objects
            .keys()
            .filter(|key| !listed.contains_key(key))
            .cloned()
            .collect();
        let mut changes: Vec<Change<T>> = gone.into_iter().map(|key| self.set(key, None)).collect();
        for (key, object) in listed {
            if !self
                .objects
                .get(&key)
                .is_some_and(|cached| Arc::ptr_eq(cached, &object))
            {
                changes.push(self.set(key, Some(object)));
            }
        }
        changes
    }

    fn offer(&mut self, object: Arc<T>) -> Option<Change<T>> {
        let meta = object.meta();
        let key = meta.key();
        let is_newer = self
            .objects
            .get(&key)
            .is_none_or(|cached| cached.meta().resource_version < meta.resource_version);
        (is_newer && !self.buried.contains(&meta.uid)).then(|| self.set(key, Some(object)))
    }

    fn set(&mut self, key: ObjectKey, new: Option<Arc<T>>) -> Change<T> {
        // The old key is dropped too, or it would keep the old object's strings alive.
        let old = self.objects.remove(&key);
        if let Some((old, slot)) = old.as_ref().and_then(|old| Some((old, old.slot()?)))
            && let Some(mut others) = self.slots.remove(&slot)
        {
            others.retain(|other| !Arc::ptr_eq(other, old));
            if !others.is_empty() {
                self.slots.insert(slot, others);
            }
        }
        if let Some(new) = &new {
            self.objects.insert(new.meta().key(), new.clone());
            if let Some(slot) = new.slot() {
                let others = self.slots.entry(slot).or_default();
                let place = others.partition_point(|other| other.meta().key() < key);
                others.reserve_exact(1);
                others.insert(place, new.clone());
            }
        }
        (old, new)
    }
}

#[cfg(test)]
mod tests {
    use zonewarden_rules::name::Name;
    use zonewarden_rules::object::Bare;

    use super::*;

    fn object(uid: &str, resource_version: u64) -> Arc<Bare> {
        Arc::new(Bare {
            metadata: Meta {
                name: "a".into(),
                uid: uid.into(),
                resource_version,
                ..Meta::default()
            },
        })
    }

    fn key() -> ObjectKey {
        ObjectKey::global("a")
    }

    fn version(cache: &Cache<Bare>) -> Option<u64> {
        cache
            .objects
            .get(&key())
            .map(|object| object.metadata.resource_version)
    }

    /// Its namespace stands for its zone.
    struct Record(Meta);

    impl Cached for Record {
        fn meta(&self) -> &Meta {
            &self.0
        }

        fn slot(&self) -> Option<Slot> {
            Some(Slot {
                zone: ObjectKey::global(&self.0.namespace),
                name: Name::from_dotted(&self.0.name),
            })
        }
    }

    #[test]
    fn it_spans_zones_only_while_two_have_objects() {
        let record = |zone: &str, name: &str| {
            Arc::new(Record(Meta {
                namespace: zone.into(),
                name: name.into(),
                ..Meta::default()
            }))
        };
        let mut cache = Cache::default();
        for name in ["a", "z"] {
            assert!(!cache.spans_zones());
            cache.watched(record("one", name));
        }
        assert!(!cache.spans_zones());
        // Its name sorts between the others.
        let other = record("two", "m");
        cache.watched(other.clone());
        assert!(cache.spans_zones());
        cache.watched_removal(&other.0.key(), "", 1);
        assert!(!cache.spans_zones());
    }

    #[test]
    fn the_watch_does_not_undo_a_newer_reply() {
        let mut cache = Cache::default();
        cache.replied(object("new", 9));
        assert!(cache.watched(object("old", 3)).is_none());
        assert!(cache.watched_removal(&key(), "old", 4).is_none());
        assert_eq!(version(&cache), Some(9));
    }

    #[test]
    fn a_late_reply_does_not_bring_a_deleted_object_back() {
        let mut cache = Cache::default();
        cache.watched(object("u", 3));
        cache.watched_removal(&key(), "u", 4);
        cache.replied(object("u", 3));
        assert_eq!(version(&cache), None);
    }

    #[test]
    fn a_late_event_or_list_does_not_bring_back_what_we_deleted() {
        let mut cache = Cache::default();
        cache.watched(object("u", 3));
        cache.replied_removal(&key(), "u");
        cache.watched(object("u", 4));
        cache.finish_list([(key(), object("u", 4))].into());
        assert_eq!(version(&cache), None);
    }

    #[test]
    fn an_object_that_was_edited_and_deleted_during_a_list_is_gone() {
        let mut cache = Cache::default();
        cache.watched(object("u", 3));
        cache.start_list();
        cache.replied(object("u", 4));
        cache.finish_list(BTreeMap::new());
        assert_eq!(version(&cache), None);
    }

    #[test]
    fn a_list_keeps_only_what_was_written_while_it_ran() {
        let mut cache = Cache::default();
        cache.start_list();
        cache.replied(object("u", 9));
        cache.finish_list(BTreeMap::new());
        assert_eq!(version(&cache), Some(9));
        cache.start_list();
        cache.finish_list(BTreeMap::new());
        assert_eq!(version(&cache), None);
    }
}
