//! Strays: records whose marker has our owner ID, and that no entry owns.
//!
//! They may be another cluster's, so they are listed, and removed only once that list is approved.

use zonewarden_crds::RecordType;

use super::markers::Owner;
use super::{Mode, Site, Transaction, removal};
use crate::name::Name;
use crate::record::Key;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Stray {
    pub key: Key,
    /// The object that its marker names.
    pub resource: Option<Box<str>>,
    /// Of its data, so that an approval does not outlast a change.
    pub digest: Box<str>,
}

impl Site<'_> {
    /// The RRset as a stray, if its marker would make it one.
    pub(super) fn stray(&self, key: &Key) -> Option<Stray> {
        let set = self
            .observed(key)
            .filter(|_| self.has_markers && self.around.manages(key))?;
        let found = self
            .marker_of(key)
            .filter(|found| found.owner == Owner::Us)?;
        // A marker with no type would otherwise cover the zone's own name servers.
        let is_infrastructure = key.kind == RecordType::Ns && key.name == *self.domain;
        (!is_infrastructure && self.read_marker(key).is_none()).then(|| Stray {
            key: key.clone(),
            resource: found
                .marker
                .resource()
                .map(|text| crate::clip(text, 300).into()),
            digest: set.data.digest().into(),
        })
    }

    /// Those at a name. One that a claim is taking over counts until that claim's proof is stored.
    pub(super) fn strays_at(&self, name: &Name) -> Vec<Stray> {
        let entries = self.around.entries_at(name);
        let is_known = |key: &Key| {
            entries
                .iter()
                .any(|entry| entry.order.key == *key && self.proof(entry).is_some())
        };
        let keys = self.snapshot.node(name).sets.iter().map(|set| &set.key);
        keys.filter(|key| !is_known(key))
            .filter_map(|key| self.stray(key))
            .collect()
    }

    pub fn all_strays(&self) -> Vec<Stray> {
        let names = self.snapshot.subtree(self.domain);
        names.flat_map(|(name, _)| self.strays_at(name)).collect()
    }

    /// The removal of a stray that is approved. One that a claim is waiting for is changed in place.
    pub(super) fn sweep(&self, stray: &Stray) -> Option<Transaction> {
        let key = &stray.key;
        let is_due = self.mode == Mode::Open
            && self.around.is_approved(stray)
            && !self
                .around
                .entries_at(&key.name)
                .iter()
                .any(|entry| entry.order.key == *key);
        let set = self.observed(key).filter(|_| is_due)?;
        let sets = std::iter::once(set).chain(self.spent_markers(&[key], &[]));
        Some(Transaction {
            others: sets.map(removal).collect(),
            ..Transaction::default()
        })
    }
}
