//! One copy of the texts that thousands of cached objects have in common, such as their namespace.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

/// A thread that has seen more starts afresh, which costs only a second copy of each.
const LIMIT: usize = 4096;
const MAX_BYTES: usize = 512;

thread_local! {
    static SEEN: RefCell<HashSet<Arc<str>>> = RefCell::default();
}

/// The same as `text.into()`, but for its address.
pub fn text(text: &str) -> Arc<str> {
    SEEN.with_borrow_mut(|seen| {
        if let Some(known) = seen.get(text) {
            return known.clone();
        } else if seen.len() == LIMIT {
            seen.clear();
        }
        let new: Arc<str> = text.into();
        seen.extend((text.len() <= MAX_BYTES).then(|| new.clone()));
        new
    })
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Arc<str>, D::Error> {
    Ok(text(&String::deserialize(input)?))
}
