//! One module for each kind that is read, and the way from one object to another.

mod dns_endpoint;
pub mod endpoint_slice;
pub mod gateway;
mod ingress;
pub mod node;
pub mod pod;
pub mod route;
pub mod service;
mod unstructured;

use std::sync::Arc;

use serde::Deserialize;
use zonewarden_rules::object::{Labels, ObjectKey};

use crate::flags::{Flags, Source};
use crate::input::Input;
use crate::object::{Content, Object};
use crate::resource::Role;
use crate::target::Targets;
use crate::{Lookup, Sources};

/// An object's cached form, `None` if it is of no interest, or why it cannot be read.
type Reading = serde_json::Result<Option<Content>>;

pub fn read(role: Role, input: &Input) -> Reading {
    match role {
        Role::Publishes(source) if !input.is_selected(source) => Ok(None),
        Role::Publishes(Source::Unstructured) => Ok(unstructured::read(input)),
        Role::Publishes(Source::Ingress) => ingress::read(input),
        Role::Publishes(Source::Service) => service::read(input),
        Role::Publishes(Source::Crd) => dns_endpoint::read(input),
        Role::Publishes(Source::Node) => node::read(input),
        Role::Publishes(Source::Pod) => pod::read(input),
        Role::Publishes(source) => route::read(source, input),
        Role::Gateways => gateway::read(input),
        Role::ListenerSets => gateway::read_listener_set(input),
        Role::Slices => Ok(endpoint_slice::read(input)),
        Role::Backends => pod::read_backend(input),
        Role::Nodes => node::read_addresses(input),
    }
}

/// The other objects, by their role. A role that is not watched has none.
pub struct Cluster<'a> {
    flags: &'a Flags,
    roles: &'a [Role],
    lookup: &'a dyn Lookup,
}

impl<'a> Cluster<'a> {
    pub fn new(sources: &'a Sources, lookup: &'a dyn Lookup) -> Self {
        Self {
            flags: &sources.flags,
            roles: &sources.roles,
            lookup,
        }
    }

    fn resource(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|known| *known == role)
    }

    fn get(&self, role: Role, key: &ObjectKey) -> Option<Arc<Object>> {
        self.lookup.get(self.resource(role)?, key)
    }

    fn group(&self, role: Role, group: &ObjectKey) -> Vec<Arc<Object>> {
        in_order(self.resource(role).map(|it| self.lookup.group(it, group)))
    }

    fn all(&self, role: Role) -> Vec<Arc<Object>> {
        in_order(self.resource(role).map(|it| self.lookup.all(it)))
    }

    fn namespace_labels(&self, name: &str) -> Option<Labels> {
        self.lookup.namespace_labels(name)
    }
}

/// Notes name the first fault found, and must not change from one evaluation to the next.
fn in_order(objects: Option<Vec<Arc<Object>>>) -> Vec<Arc<Object>> {
    let mut objects = objects.unwrap_or_default();
    objects.sort_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
    objects
}

/// The two parts of an object that sources read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Body<Spec: Default, Status: Default> {
    spec: Spec,
    status: Status,
}

/// The status of an Ingress or a Service.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Balanced {
    load_balancer: LoadBalancer,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LoadBalancer {
    ingress: Option<Vec<Entrance>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entrance {
    ip: String,
    hostname: String,
}

impl Balanced {
    const BLANK: &str = "status.loadBalancer has no address";

    fn targets(&self) -> Targets {
        let entrances = self.load_balancer.ingress.iter().flatten();
        Targets::parse(entrances.flat_map(|it| [&it.ip, &it.hostname]))
    }
}
