//! Held deletions: records that lost their claim without anyone asking, and their approval.

use std::sync::Arc;

use zonewarden_crds::zone::{APPROVE_DELETIONS, HeldDeletions};

use super::Zone;
use crate::digest;
use crate::ledger::Entry;

/// A Zone's status lists at most this many, and a token covers only what is listed.
pub const MAX_LISTED: usize = 1000;

pub struct Held {
    listed: Vec<Arc<Entry>>,
    pub status: Option<HeldDeletions>,
}

impl Held {
    /// `entries` are the zone's, in a stable order.
    pub fn among(entries: impl IntoIterator<Item = Arc<Entry>>) -> Self {
        let is_held =
            |entry: &Arc<Entry>| entry.order.held && !entry.order.delete && entry.may_be_live();
        let mut listed: Vec<Arc<Entry>> = entries.into_iter().filter(is_held).collect();
        let count = listed.len();
        listed.truncate(MAX_LISTED);
        // With the versions in it, a token that was left on the Zone can never fit a later list.
        let versions = listed
            .iter()
            .map(|entry| format!("{} {}", entry.metadata.uid, entry.metadata.resource_version));
        let status = (count > 0).then(|| HeldDeletions {
            count: count as i64,
            token: digest(&crate::list(versions), 8),
            records: listed
                .iter()
                .map(|entry| format!("{} from {}", entry.order.key, entry.order.holder))
                .collect(),
        });
        Self { listed, status }
    }

    /// The entries that the Zone's annotation releases: the whole list or none.
    pub fn approved(&self, zone: &Zone) -> &[Arc<Entry>] {
        let token = zone.metadata.annotation(APPROVE_DELETIONS).map(str::trim);
        let is_approved = self
            .status
            .as_ref()
            .is_some_and(|status| token == Some(&status.token));
        if is_approved { &self.listed } else { &[] }
    }
}
