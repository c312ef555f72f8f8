//! Nodes: published under their own names, and looked up for their addresses.

use serde::Deserialize;
use zonewarden_rules::object::ObjectKey;

use super::{Body, Cluster, Reading};
use crate::input::Input;
use crate::object::{Content, Object};
use crate::resource::Role;
use crate::target::Targets;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Cordoned, and left out for it.
    pub excluded: bool,
    pub external: Vec<String>,
    pub internal: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    addresses: Vec<Address>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    r#type: String,
    address: String,
}

impl Node {
    fn parse(input: &Input) -> serde_json::Result<Self> {
        let Body::<Spec, Status> { spec, status } = input.parse()?;
        let of_type = |kind: &str| {
            let fitting = status.addresses.iter().filter(|it| it.r#type == kind);
            fitting.map(|it| it.address.clone()).collect()
        };
        Ok(Self {
            excluded: spec.unschedulable && !input.flags.no_exclude_unschedulable,
            external: of_type("ExternalIP"),
            internal: of_type("InternalIP"),
        })
    }

    pub fn of(object: &Object) -> Option<&Self> {
        match &object.content {
            Content::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The node of this name. One that is missing or unreadable has no addresses.
    pub fn named(name: &str, cluster: &Cluster) -> Self {
        if name.is_empty() {
            return Self::default();
        }
        let object = cluster.get(Role::Nodes, &ObjectKey::global(name));
        object
            .as_deref()
            .and_then(Self::of)
            .cloned()
            .unwrap_or_default()
    }
}

pub fn read_addresses(input: &Input) -> Reading {
    Ok(Some(Content::Node(Node::parse(input)?.into())))
}

pub fn read(input: &Input) -> Reading {
    let node = Node::parse(input)?;
    if node.excluded {
        return Ok(None);
    }
    let addresses = if node.external.is_empty() {
        node.internal
    } else {
        node.external
    };
    let targets = input
        .annotations
        .targets()
        .unwrap_or_else(|| Targets::parse(addresses));
    let why = "the node has no ExternalIP or InternalIP";

    let mut draft = input.draft();
    let templated = !input.templates.hosts.is_empty() || !input.templates.pairs.is_empty();
    if !templated || input.flags.combine_fqdn_annotation {
        draft.point_all(&[input.metadata.name.to_string()], &targets, why);
    }
    input
        .rendered(&[])
        .apply(input.flags, &mut draft, |draft, hosts| {
            draft.point_all(hosts, &targets, why);
        });
    Ok(input.finish(draft))
}
