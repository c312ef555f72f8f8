//! Cloudflare's options: proxying, the automatic TTL, a comment and tags.

use serde_json::{Map, Value as Json};
use zonewarden_rules::source::{Endpoint, Note, Offer};

use super::boolean;
use crate::flags::{Flags, as_set};
use crate::target;

/// How Cloudflare's API, and so ExternalDNS's users, write the automatic TTL.
const AUTO: u32 = 1;

pub fn offer(flags: &Flags, endpoint: &Endpoint, plain: Offer) -> Result<Offer, Note> {
    // A DNSEndpoint names these properties with whichever annotation prefix its author used.
    let property = |name: &str| {
        let named = |(key, _): &&(String, String)| key.rsplit('/').next() == Some(name);
        endpoint
            .properties
            .iter()
            .find(named)
            .map(|(_, value)| value.as_str())
    };
    let proxied = match property("cloudflare-proxied") {
        Some(text) => boolean("cloudflare-proxied", text)?,
        None => flags.cloudflare_proxied,
    } && target::points(endpoint.kind);
    let ttl = endpoint.ttl.filter(|ttl| !proxied && *ttl != AUTO);

    let mut options = Map::new();
    if proxied {
        options.insert("proxied".into(), true.into());
    }
    if ttl.is_none() {
        options.insert("ttl".into(), "Auto".into());
    }
    if let Some(comment) = property("cloudflare-record-comment").filter(|it| !it.is_empty()) {
        options.insert("comment".into(), comment.into());
    }
    let tags = property("cloudflare-tags").unwrap_or_default().split(',');
    let mut tags: Vec<&str> = tags.map(str::trim).filter(|tag| !tag.is_empty()).collect();
    as_set(&mut tags);
    if !tags.is_empty() {
        options.insert("tags".into(), tags.into());
    }
    Ok(Offer {
        set_id: None,
        ttl,
        options: (!options.is_empty()).then_some(Json::Object(options)),
        ..plain
    })
}
