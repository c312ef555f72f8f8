//! Headless Services: a host points at the ready pods, and a pod with a hostname gets its own.

use zonewarden_rules::object::{Meta, ObjectKey};

use super::Spec;
use crate::draft::Draft;
use crate::input::Input;
use crate::kinds::Cluster;
use crate::kinds::endpoint_slice::{self, Health, Member};
use crate::kinds::node::Node;
use crate::note;
use crate::object::Content;
use crate::resource::Role;
use crate::target::Targets;

const UNREADY: &str = "no ready pod has an address";

#[derive(Debug, PartialEq)]
pub struct Headless {
    address: Address,
    unready_too: bool,
}

/// Which address stands for a pod.
#[derive(Debug, PartialEq)]
enum Address {
    Pod,
    Host,
    NodeExternal,
}

impl Headless {
    pub(super) fn new(spec: &Spec, input: &Input, draft: &mut Draft) -> Self {
        let choice = input
            .annotations
            .choice("endpoints-type", ["NodeExternalIP", "HostIP"]);
        Self {
            address: match choice.map_err(|why| draft.veto(why)) {
                Ok(Some("NodeExternalIP")) => Address::NodeExternal,
                Ok(None) if !input.flags.publish_host_ip => Address::Pod,
                _ => Address::Host,
            },
            unready_too: spec.publish_not_ready_addresses
                || input.flags.always_publish_not_ready_addresses,
        }
    }

    pub fn point(&self, draft: &mut Draft, hosts: &[String], service: &Meta, cluster: &Cluster) {
        let slices = cluster.group(Role::Slices, &service.key());
        // Kubernetes keeps an empty slice for a Service with no pods, so none at all says nothing.
        let Some(members) = endpoint_slice::members(&slices) else {
            let message = "The Service has no readable EndpointSlice. Existing records stay";
            return draft.lose(note("NoTargets", message));
        };
        let mut pods = Vec::new();
        for member in members.iter().filter(|member| !member.pod.is_empty()) {
            match self.pod(member, service, cluster) {
                Some(pod) => pods.push(pod),
                None => {
                    return draft.lose(note(
                        "InvalidObject",
                        format!("Pod {} cannot be read", member.pod),
                    ));
                }
            }
        }
        for host in hosts {
            let Some(name) = draft.host(host) else {
                continue;
            };
            draft.wait(&name, UNREADY);
            for (hostname, targets) in &pods {
                draft.point(&name, targets, UNREADY);
                if !hostname.is_empty()
                    && !name.is_wildcard()
                    && let Some(own) = draft.host(&format!("{hostname}.{name}"))
                {
                    draft.point(&own, targets, UNREADY);
                }
            }
        }
    }

    /// A pod's hostname and targets, unless the pod cannot be read.
    fn pod(&self, member: &Member, service: &Meta, cluster: &Cluster) -> Option<(String, Targets)> {
        let object = cluster.get(
            Role::Backends,
            &ObjectKey::new(&service.namespace, &member.pod),
        );
        let (hostname, annotated) = match object.as_ref().map(|object| &object.content) {
            Some(Content::Backend(pod)) => (pod.hostname.as_str(), pod.targets.clone()),
            Some(_) => return None,
            None => ("", None),
        };
        let targets = if member.health == Health::Ready || self.unready_too {
            annotated.unwrap_or_else(|| self.addresses(member, cluster))
        } else {
            Targets::none()
        };
        let hostname = if hostname.is_empty() {
            &member.hostname
        } else {
            hostname
        };
        Some((hostname.into(), targets))
    }

    fn addresses(&self, member: &Member, cluster: &Cluster) -> Targets {
        match self.address {
            Address::Pod => Targets::parse([&member.address]),
            Address::NodeExternal => Targets::parse(Node::named(&member.node, cluster).external),
            // The kubelet chooses a pod's status.hostIP in this order.
            Address::Host => {
                let node = Node::named(&member.node, cluster);
                Targets::parse(node.internal.first().or(node.external.first()))
            }
        }
    }
}
