//! An entry's `adoption`, and record IDs where the provider has them.

use serde_json::{Value as Json, json};

use crate::digest;
use crate::ledger::Entry;
use crate::observed::Observed;

/// What an entry asks to take over.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Adoption<'a> {
    Nothing,
    /// The RRset of its name and type.
    ByName,
    /// Exactly these records, sorted.
    ByIds(Vec<&'a str>),
}

impl<'a> Adoption<'a> {
    pub fn of(entry: &'a Entry) -> Self {
        match entry.order.adoption.as_deref() {
            Some(adoption) if adoption["enabled"] != false => {
                match adoption["recordIDs"].as_array() {
                    Some(ids) => Self::ByIds(sorted(ids.iter())),
                    None => Self::ByName,
                }
            }
            _ => Self::Nothing,
        }
    }

    pub fn names(&self, observed: &Observed) -> bool {
        match self {
            Self::Nothing => false,
            Self::ByName => true,
            Self::ByIds(ids) => ids.iter().copied().eq(observed.ids.iter().map(|id| &**id)),
        }
    }

    /// What a proof remembers of it.
    pub fn digest(&self) -> Option<Box<str>> {
        match self {
            Self::ByIds(ids) => Some(digest(&ids.join(","), 16).into()),
            _ => None,
        }
    }

    /// Whether it names other records than those that the entry is known to manage.
    pub fn strays_from(&self, entry: &Entry) -> bool {
        let Self::ByIds(ids) = self else {
            return false;
        };
        let records = entry
            .report
            .provider_data
            .as_deref()
            .and_then(|data| data["records"].as_array());
        let managed = sorted(records.into_iter().flatten().map(|record| &record["id"]));
        *ids != managed
            && entry
                .report
                .proof
                .as_ref()
                .is_some_and(|proof| proof.adopted != self.digest())
    }
}

/// The holder's `status.provider.data` for an RRset.
pub fn provider_data(observed: &Observed) -> Option<Box<Json>> {
    let records: Vec<Json> = observed.ids.iter().map(|id| json!({"id": id})).collect();
    (!records.is_empty()).then(|| json!({"records": records}).into())
}

fn sorted<'a>(ids: impl Iterator<Item = &'a Json>) -> Vec<&'a str> {
    let mut ids: Vec<&str> = ids.filter_map(Json::as_str).collect();
    ids.sort_unstable();
    ids
}
