//! The body of one call to the batch endpoint.
//!
//! Cloudflare stores a batch as one transaction, but its name servers see the operations one by
//! one, deletes first. So an edit reuses the records that are there and deletes only a surplus,
//! which also keeps their IDs. It is a PATCH, because a PUT resets the fields that it leaves out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use zonewarden_rules::observed::Change;

use super::record::{Attributes, Record};

/// What every plan allows in one batch.
pub const MAX_OPERATIONS: usize = 200;

#[derive(Default, Serialize)]
pub struct Batch {
    deletes: Vec<Json>,
    patches: Vec<Json>,
    posts: Vec<Json>,
    /// Records of the changed sets that are right already.
    #[serde(skip)]
    kept: Vec<Record>,
}

#[derive(Default, Deserialize)]
pub struct Outcome {
    patches: Option<Vec<Record>>,
    posts: Option<Vec<Record>>,
}

/// The most operations that a change can take.
pub fn operations(change: &Change) -> usize {
    let before = change.before.as_ref().map_or(0, |set| set.ids.len());
    before.max(change.after.as_ref().map_or(0, |data| data.values().len()))
}

impl Batch {
    /// Adds what turns the records of an RRset into the change's `after`.
    pub fn add(&mut self, change: &Change, present: Vec<Record>) {
        let key = &change.key;
        let after = change.after.clone().unwrap_or_default();
        let attributes = Attributes::of(&after);
        let patch = |record: &Record, value| {
            let mut body = attributes.body(key, value);
            body["id"] = json!(record.id);
            body
        };
        let mut missing: BTreeSet<_> = after.values().iter().collect();
        let mut spare = Vec::new();
        for record in present {
            match missing.take(&record.value(key.kind)) {
                Some(_) if record.attributes() == attributes => self.kept.push(record),
                Some(value) => self.patches.push(patch(&record, value)),
                None => spare.push(record),
            }
        }
        for value in missing {
            match spare.pop() {
                Some(record) => self.patches.push(patch(&record, value)),
                None => self.posts.push(attributes.body(key, value)),
            }
        }
        let surplus = spare.iter().map(|record| json!({"id": record.id}));
        self.deletes.extend(surplus);
    }

    pub fn is_empty(&self) -> bool {
        self.deletes.is_empty() && self.patches.is_empty() && self.posts.is_empty()
    }

    /// The records that the changed sets have now, unless Cloudflare's answer leaves some out.
    pub fn result(self, outcome: Outcome) -> Option<Vec<Record>> {
        let expected = self.kept.len() + self.patches.len() + self.posts.len();
        let written = [outcome.patches, outcome.posts].into_iter().flatten();
        let records: Vec<Record> = written.flatten().chain(self.kept).collect();
        (records.len() == expected).then_some(records)
    }
}
