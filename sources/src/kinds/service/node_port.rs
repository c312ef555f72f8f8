//! NodePort Services: a host points at the nodes, and SRV records give the ports.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Meta, ObjectKey};
use zonewarden_rules::record::Value;

use super::Spec;
use crate::draft::Draft;
use crate::input::Input;
use crate::kinds::node::Node;
use crate::kinds::{Cluster, endpoint_slice};
use crate::note;
use crate::object::Object;
use crate::resource::Role;
use crate::target::Targets;

#[derive(Debug, PartialEq)]
pub struct NodePort {
    /// Whether only nodes with one of its pods take its traffic.
    local: bool,
    access: Option<&'static str>,
    /// Empty unless SRV records are published.
    ports: Vec<Port>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    protocol: Option<String>,
    node_port: u16,
}

impl NodePort {
    pub(super) fn new(spec: &Spec, input: &Input, draft: &mut Draft) -> Self {
        let access = input.annotations.choice("access", ["public", "private"]);
        let wanted = |port: &&Port| port.node_port > 0 && input.flags.manages(RecordType::Srv);
        Self {
            local: spec.external_traffic_policy == "Local",
            access: access.map_err(|why| draft.veto(why)).unwrap_or_default(),
            ports: spec.ports.iter().filter(wanted).cloned().collect(),
        }
    }

    pub fn point(&self, draft: &mut Draft, hosts: &[String], service: &Meta, cluster: &Cluster) {
        let (nodes, why) = if self.local {
            (
                nodes_with_pods(service, cluster),
                "no node with one of its pods has a fitting address",
            )
        } else {
            (
                cluster.all(Role::Nodes),
                "no schedulable node has a fitting address",
            )
        };
        let targets = self.addresses(&nodes);
        for host in hosts {
            if let Some(name) = draft.host(host) {
                draft.point(&name, &targets, why);
                self.add_ports(draft, &name, &service.name);
            }
        }
    }

    fn addresses(&self, objects: &[Arc<Object>]) -> Targets {
        let (mut external, mut internal) = (Vec::new(), Vec::new());
        for object in objects {
            let Some(node) = Node::of(object) else {
                let message = format!("Node {} cannot be read", object.metadata.name);
                return Targets(Err(note("InvalidObject", message)));
            };
            if !node.excluded {
                external.extend(&node.external);
                internal.extend(&node.internal);
            }
        }
        let public = self
            .access
            .map_or(!external.is_empty(), |access| access == "public");
        Targets::parse(if public { external } else { internal })
    }

    fn add_ports(&self, draft: &mut Draft, host: &Name, service: &str) {
        for port in self.ports.iter().filter(|_| !host.is_wildcard()) {
            let protocol = port.protocol.as_deref().unwrap_or("tcp");
            if let Some(name) =
                draft.name(&format!("_{service}._{protocol}.{host}"), RecordType::Srv)
            {
                let value = Value::Srv {
                    priority: 0,
                    weight: 50,
                    port: port.node_port,
                    target: host.clone(),
                };
                draft.add(&name, RecordType::Srv, value);
            }
        }
    }
}

/// The nodes that have the Service's healthiest pods.
fn nodes_with_pods(service: &Meta, cluster: &Cluster) -> Vec<Arc<Object>> {
    let slices = cluster.group(Role::Slices, &service.key());
    let mut members = endpoint_slice::members(&slices).unwrap_or_default();
    members.retain(|member| !member.node.is_empty());
    let best = members.iter().map(|member| member.health).max();
    members.retain(|member| Some(member.health) == best);
    let names: BTreeSet<&str> = members.iter().map(|member| &*member.node).collect();
    let node = |name| cluster.get(Role::Nodes, &ObjectKey::global(name));
    names.into_iter().filter_map(node).collect()
}
