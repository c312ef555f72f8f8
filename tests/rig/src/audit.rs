//! Zonewarden's writes, and its listings of Secrets, as the API server's audit log has them.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

const LISTING: [&str; 2] = ["list", "watch"];

/// One request to change something, whether or not it succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiWrite {
    pub verb: String,
    /// The plural, such as `recordsets`.
    pub resource: String,
    pub uri: String,
    pub code: u64,
}

pub fn policy(user: &str) -> Value {
    // Asking who one is, or what one may do, is a POST that stores nothing.
    let questions = json!([{"group": "authentication.k8s.io"}, {"group": "authorization.k8s.io"}]);
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "None", "resources": questions},
            // The leader renews its Lease whether or not anything happens.
            {"level": "None", "resources": [{"group": "coordination.k8s.io"}]},
            {
                "level": "Metadata",
                "users": [user],
                "verbs": ["create", "update", "patch", "delete", "deletecollection"],
            },
            {
                "level": "Metadata",
                "users": [user],
                "verbs": LISTING,
                "resources": [{"group": "", "resources": ["secrets"]}],
            },
        ],
    })
}

pub fn writes(log: &str) -> Result<Vec<ApiWrite>> {
    let mut requests = read(log)?;
    requests.retain(|request| !LISTING.contains(&request.verb.as_str()));
    Ok(requests)
}

pub fn secret_listings(log: &str) -> Result<Vec<String>> {
    let requests = read(log)?.into_iter();
    let listings = requests.filter(|request| LISTING.contains(&request.verb.as_str()));
    Ok(listings.map(|request| request.uri).collect())
}

fn read(log: &str) -> Result<Vec<ApiWrite>> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    fs::read_to_string(log)?
        .split_inclusive('\n')
        // The last line may be only half written.
        .filter(|line| line.ends_with('\n'))
        .map(|line| {
            let event: Value = serde_json::from_str(line)?;
            Ok(ApiWrite {
                verb: text(&event["verb"]),
                resource: text(&event["objectRef"]["resource"]),
                uri: text(&event["requestURI"]),
                code: event["responseStatus"]["code"].as_u64().unwrap_or_default(),
            })
        })
        .collect()
}
