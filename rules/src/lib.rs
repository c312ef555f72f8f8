//! Every decision that Zonewarden makes, as pure functions: no I/O, no clock and no async.

pub mod cel;
pub mod name;
pub mod observed;
pub mod record;
pub mod schema;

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
