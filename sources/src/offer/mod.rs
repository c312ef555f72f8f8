//! Puts an endpoint in the terms of one provider: its annotations become that provider's options.

mod aws_zones;
mod cloudflare;
mod route53;
mod webhook;

use serde_json::Value as Json;
use zonewarden_rules::name::Name;
use zonewarden_rules::source::{Endpoint, Note, Offer};

use crate::annotations;
use crate::flags::Flags;

const DEFAULT_TTL: u32 = 300;

pub fn offers(
    flags: &Flags,
    endpoint: &Endpoint,
    provider: &str,
    domain: &Name,
    zone_data: Option<&Json>,
) -> Result<Vec<Offer>, Note> {
    let plain = Offer {
        kind: endpoint.kind,
        set_id: endpoint.set_id.clone(),
        ttl: endpoint.ttl.or(Some(DEFAULT_TTL)),
        any_ttl: endpoint.ttl.is_none(),
        values: endpoint.values.clone(),
        options: None,
    };
    Ok(match provider.strip_suffix(".dns.appthrust.io") {
        Some("route53") => route53::offers(flags, endpoint, plain, domain, zone_data)?,
        Some("cloudflare") => vec![cloudflare::offer(flags, endpoint, plain)?],
        Some("webhook") => vec![webhook::offer(endpoint, plain)],
        Some("rfc2136" | "libdns") => vec![Offer {
            set_id: None,
            ..plain
        }],
        _ => vec![plain],
    })
}

/// Reads the spellings of a boolean that Go does.
fn boolean(annotation: &str, text: &str) -> Result<bool, Note> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "1" => Ok(true),
        "false" | "f" | "0" => Ok(false),
        _ => Err(annotations::invalid(
            annotation,
            text,
            "use \"true\" or \"false\"",
        )),
    }
}
