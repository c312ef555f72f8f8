//! Each zone's strays, as its worker has found them, and which of them its owner has approved.
//! They are in memory only: the markers are what is stored.

use std::collections::{BTreeMap, HashMap};

use parking_lot::Mutex;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::plan::Stray;

/// By full name, each with whether it is approved.
type Found = BTreeMap<Name, Vec<(Stray, bool)>>;

#[derive(Default)]
pub struct Strays(Mutex<HashMap<ObjectKey, Found>>);

fn is_approved(found: &Found, stray: &Stray) -> bool {
    let mut known = found.get(&stray.key.name).into_iter().flatten();
    known.any(|(other, is_approved)| *is_approved && other == stray)
}

impl Strays {
    /// Replaces those at one name, or else all of the zone's. Returns whether that is news.
    pub fn set(&self, zone: &ObjectKey, only: Option<&Name>, strays: Vec<Stray>) -> bool {
        let mut zones = self.0.lock();
        let is_first = !zones.contains_key(zone);
        let found = zones.entry(zone.clone()).or_default();
        let old: Found = match only {
            Some(name) => found.remove_entry(name).into_iter().collect(),
            None => std::mem::take(found),
        };
        let mut new = Found::new();
        for stray in strays {
            let is_approved = is_approved(&old, &stray);
            new.entry(stray.key.name.clone())
                .or_default()
                .push((stray, is_approved));
        }
        let is_news = is_first || new != old;
        found.extend(new);
        is_news
    }

    pub fn forget(&self, zone: &ObjectKey) {
        self.0.lock().remove(zone);
    }

    pub fn has_any(&self, zone: &ObjectKey) -> bool {
        self.0
            .lock()
            .get(zone)
            .is_some_and(|found| !found.is_empty())
    }

    /// Those that are not approved, or `None` until the zone has been read.
    pub fn waiting(&self, zone: &ObjectKey) -> Option<Vec<Stray>> {
        let zones = self.0.lock();
        let all = zones.get(zone)?.values().flatten();
        Some(
            all.filter(|(_, is_approved)| !is_approved)
                .map(|(stray, _)| stray.clone())
                .collect(),
        )
    }

    pub fn is_approved(&self, zone: &ObjectKey, stray: &Stray) -> bool {
        self.0
            .lock()
            .get(zone)
            .is_some_and(|found| is_approved(found, stray))
    }

    /// Approves, or stops approving, those at a name that `chosen` picks.
    pub fn approve(
        &self,
        zone: &ObjectKey,
        name: &Name,
        chosen: impl Fn(&Stray) -> bool,
        wanted: bool,
    ) {
        let mut zones = self.0.lock();
        let known = zones.get_mut(zone).and_then(|found| found.get_mut(name));
        for (_, is_approved) in known
            .into_iter()
            .flatten()
            .filter(|(stray, _)| chosen(stray))
        {
            *is_approved = wanted;
        }
    }
}
