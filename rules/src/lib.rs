//! Every decision that Zonewarden makes, as pure functions: no I/O, no clock and no async.

pub mod admission;
pub mod api_server;
pub mod cel;
pub mod class;
pub mod condition;
pub mod diagnosis;
pub mod domain_filter;
pub mod fault;
pub mod grant;
pub mod holder;
pub mod import;
pub mod lease;
pub mod ledger;
pub mod name;
pub mod object;
pub mod observed;
pub mod pace;
pub mod plan;
pub mod preview;
pub mod provider;
pub mod record;
pub mod record_set;
pub mod registry;
pub mod schema;
pub mod selector;
pub mod shared;
pub mod shorthand;
pub mod source;
pub mod txt;
pub mod zone;
pub mod zone_file;

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// The first `bytes` bytes of the SHA-256 of `text`, in hex.
pub fn digest(text: &str, bytes: usize) -> String {
    hex::encode(&Sha256::digest(text)[..bytes])
}

/// `text`, cut to about `limit` bytes for a message.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}...", &text[..text.floor_char_boundary(limit)]).into()
}

/// Items for a message, separated by commas.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
