//! Held deletions: records that lost their claim without anyone asking, or that never had one here,
//! and their approval.

use std::sync::Arc;

use zonewarden_crds::zone::{APPROVE_DELETIONS, HeldDeletions};

use super::Zone;
use crate::digest;
use crate::ledger::{Entry, Order};
use crate::plan::Stray;

/// A Zone's status lists at most this many, and a token covers only what is listed.
pub const MAX_LISTED: usize = 1000;

pub struct Held {
    pub entries: Vec<Arc<Entry>>,
    pub strays: Vec<Stray>,
    pub status: Option<HeldDeletions>,
}

impl Held {
    /// `entries` and `strays` are the zone's, in a stable order.
    pub fn among(zone: &Zone, mut entries: Vec<Arc<Entry>>, mut strays: Vec<Stray>) -> Self {
        entries.retain(|entry| {
            entry.order.awaits_approval() && !entry.order.delete && entry.may_be_live()
        });
        let count = entries.len() + strays.len();
        entries.truncate(MAX_LISTED);
        strays.truncate(MAX_LISTED - entries.len());
        let held = entries.iter().map(|entry| describe(&entry.order));
        let marked = strays.iter().map(|stray| match &stray.resource {
            Some(resource) => format!("{} marked for {resource}", stray.key),
            None => format!("{} marked for no object", stray.key),
        });
        let status = (count > 0).then(|| HeldDeletions {
            count: count as i64,
            token: token(zone, &entries, &strays),
            records: held.chain(marked).collect(),
        });
        Self {
            entries,
            strays,
            status,
        }
    }

    /// Whether the Zone's annotation releases the list. It is the whole list or none.
    pub fn is_approved(&self, zone: &Zone) -> bool {
        let token = zone.metadata.annotation(APPROVE_DELETIONS).map(str::trim);
        self.status
            .as_ref()
            .is_some_and(|status| token == Some(&status.token))
    }
}

fn describe(order: &Order) -> String {
    if order.holds_values {
        let holders = crate::list(order.kept.iter().map(|(holder, _)| holder));
        format!("the targets of {holders} in {}", order.key)
    } else {
        format!("{} from {}", order.key, order.holder)
    }
}

/// A token that was left on the Zone must never fit a later list. Entries see to that with their
/// versions. Strays have none, and another cluster may put the very same ones back, so their token
/// ends in the version that the Zone had when the list was first shown.
fn token(zone: &Zone, entries: &[Arc<Entry>], strays: &[Stray]) -> String {
    let versions = entries
        .iter()
        .map(|entry| format!("{} {}", entry.metadata.uid, entry.metadata.resource_version));
    let contents = strays
        .iter()
        .map(|stray| format!("{} {} {:?}", stray.key, stray.digest, stray.resource));
    let list = digest(&crate::list(versions.chain(contents)), 8);
    match &zone.status.held_deletions {
        _ if strays.is_empty() => list,
        Some(shown) if shown.token.starts_with(&list) => shown.token.clone(),
        _ => format!("{list}-{}", zone.metadata.resource_version),
    }
}
