//! The properties that ExternalDNS passes to a webhook provider.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use zonewarden_rules::source::{Endpoint, Offer};

pub fn offer(endpoint: &Endpoint, plain: Offer) -> Offer {
    // A prefix says which provider a property is for. One without a prefix is for all.
    let is_passed = |name: &str| match name.split_once('/') {
        Some((provider, _)) => provider == "webhook",
        None => !name.is_empty(),
    };
    let by_name: BTreeMap<_, _> = endpoint
        .properties
        .iter()
        .filter(|(name, _)| is_passed(name))
        .map(|(name, value)| (name, json!({"name": name, "value": value})))
        .collect();
    let properties: Vec<Json> = by_name.into_values().collect();
    Offer {
        options: (!properties.is_empty()).then(|| json!({"providerSpecific": properties})),
        ..plain
    }
}
