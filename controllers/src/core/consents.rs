//! Deletions that a Zone's owner has asked for, handed from the Zone's job to those of its names.
//! They are in memory only: after a restart the Zone's job works them out again.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use zonewarden_rules::ledger::Entry;
use zonewarden_rules::zone::Zone;

#[derive(Default)]
pub struct Consents {
    /// Held entries whose deletion is approved: the version that was shown, by UID.
    approved: Mutex<HashMap<Box<str>, u64>>,
    /// The UIDs of Zones whose external zone is to be emptied of the sources' records.
    evacuating: Mutex<HashSet<Box<str>>>,
}

impl Consents {
    pub fn approve(&self, entry: &Entry) {
        self.approved
            .lock()
            .insert(entry.metadata.uid.clone(), entry.metadata.resource_version);
    }

    pub fn is_approved(&self, entry: &Entry) -> bool {
        self.approved.lock().get(&entry.metadata.uid) == Some(&entry.metadata.resource_version)
    }

    /// The entry has changed, so an approval of it is spent or void.
    pub fn forget(&self, entry: &Entry) {
        self.approved.lock().remove(&entry.metadata.uid);
    }

    /// Returns whether that is a change.
    pub fn set_evacuating(&self, zone: &Zone, wanted: bool) -> bool {
        let (mut zones, uid) = (self.evacuating.lock(), &zone.metadata.uid);
        if wanted {
            zones.insert(uid.clone())
        } else {
            zones.remove(uid)
        }
    }

    pub fn is_evacuating(&self, zone: &Zone) -> bool {
        zone.metadata.is_deleting() && self.evacuating.lock().contains(&zone.metadata.uid)
    }
}
