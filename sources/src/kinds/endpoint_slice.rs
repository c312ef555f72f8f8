//! EndpointSlices: where a Service's pods are, and how ready. They spare caching every pod.

use std::sync::Arc;

use serde::Deserialize;

use crate::input::Input;
use crate::object::{Content, Object};

pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";

#[derive(Debug, PartialEq)]
pub struct Slice {
    pub service: Arc<str>,
    /// `None` if they cannot be read.
    members: Option<Box<[Member]>>,
}

/// One endpoint. A text is empty where the slice does not give it.
#[derive(Debug, PartialEq)]
pub struct Member {
    pub address: Box<str>,
    pub pod: Box<str>,
    pub node: Box<str>,
    pub hostname: Box<str>,
    pub health: Health,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Health {
    Unready,
    /// Terminating, but still serving.
    Draining,
    Ready,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Body {
    address_type: String,
    endpoints: Option<Vec<Endpoint>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Endpoint {
    addresses: Vec<Box<str>>,
    conditions: Conditions,
    hostname: Box<str>,
    node_name: Box<str>,
    target_ref: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conditions {
    ready: Option<bool>,
    serving: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    name: Box<str>,
}

pub fn read(input: &Input) -> Option<Content> {
    let service = input.metadata.labels.get(SERVICE_LABEL)?.as_str().into();
    // An unreadable slice must still be found through its Service, which then keeps its records.
    let members = match input.parse::<Body>() {
        Ok(body) if body.address_type == "FQDN" => return None,
        Ok(body) => Some(body.endpoints.into_iter().flatten().map(member).collect()),
        Err(_) => None,
    };
    Some(Content::Slice(Slice { service, members }.into()))
}

fn member(endpoint: Endpoint) -> Member {
    let Reference { kind, name } = endpoint.target_ref;
    Member {
        address: endpoint.addresses.into_iter().next().unwrap_or_default(),
        pod: if kind == "Pod" { name } else { Box::default() },
        node: endpoint.node_name,
        hostname: endpoint.hostname,
        // The API defines an absent `ready` as true.
        health: match (endpoint.conditions.ready, endpoint.conditions.serving) {
            (None | Some(true), _) => Health::Ready,
            (_, Some(true)) => Health::Draining,
            _ => Health::Unready,
        },
    }
}

/// The members of all of a Service's slices, unless it has no slice or one cannot be read.
pub fn members(slices: &[Arc<Object>]) -> Option<Vec<&Member>> {
    let mut all = Vec::new();
    for slice in slices {
        let Content::Slice(slice) = &slice.content else {
            return None;
        };
        all.extend(slice.members.as_deref()?);
    }
    (!slices.is_empty()).then_some(all)
}
