//! Which kinds the chosen sources watch, and what for.

use crate::flags::{Flags, ServiceType, Source};
use crate::kinds::{endpoint_slice, gateway};

/// API groups with a dot that Kubernetes itself serves. A CRD's group always has a dot.
const BUILT_IN_GROUPS: [&str; 2] = ["discovery.k8s.io", "networking.k8s.io"];

/// One kind to watch.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub group: String,
    /// By preference.
    pub versions: Vec<String>,
    pub plural: String,
    /// The only namespace to watch. It means nothing for a cluster-scoped kind.
    pub namespace: Option<String>,
    /// May be given to the server. Reading applies it too.
    pub label_selector: String,
    /// The kind of holder that its records have, or `None` if it is only looked up.
    pub source: Option<String>,
    /// Whether it is certainly not a CRD.
    pub built_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Publishes(Source),
    Gateways,
    ListenerSets,
    Slices,
    Backends,
    Nodes,
}

pub fn needed(flags: &Flags) -> Vec<(Role, Resource)> {
    let mut all = Vec::new();
    for &source in &flags.source {
        for (holder, resource) in publishers(source, flags) {
            let resource = Resource {
                namespace: flags.namespace.clone().filter(|_| source != Source::Node),
                label_selector: flags.label_filter.to_string(),
                source: Some(holder),
                ..resource
            };
            all.push((Role::Publishes(source), resource));
        }
    }

    let has = |source| flags.source.contains(&source);
    let serves = |kind| has(Source::Service) && flags.takes_service(kind);
    let headless = serves(ServiceType::ClusterIp);
    let backed = headless || serves(ServiceType::NodePort);
    let routes = flags.source.iter().any(|source| source.route().is_some());
    let mut look_up = |role, namespace: &Option<String>, resource| {
        let namespace = namespace.clone();
        all.push((
            role,
            Resource {
                namespace,
                ..resource
            },
        ));
    };
    if backed {
        let slices = Resource {
            label_selector: endpoint_slice::SERVICE_LABEL.into(),
            ..kind("discovery.k8s.io", &["v1"], "endpointslices")
        };
        look_up(Role::Slices, &flags.namespace, slices);
    }
    if headless {
        look_up(Role::Backends, &flags.namespace, kind("", &["v1"], "pods"));
    }
    if backed || has(Source::Pod) {
        look_up(Role::Nodes, &None, kind("", &["v1"], "nodes"));
    }
    if routes {
        let gateways = kind(gateway::GROUP, &["v1", "v1beta1"], "gateways");
        look_up(Role::Gateways, &flags.gateway_namespace, gateways);
    }
    if routes && flags.gateway_listener_sets {
        let sets = kind(gateway::GROUP, &["v1"], "listenersets");
        look_up(Role::ListenerSets, &None, sets);
    }
    all
}

/// The kinds that a source publishes from, each with the name that its holders go by.
fn publishers(source: Source, flags: &Flags) -> Vec<(String, Resource)> {
    let (holder, group, versions, plural): (_, _, &[_], _) = match source {
        Source::Ingress => ("ingress", "networking.k8s.io", &["v1"], "ingresses"),
        Source::Service => ("service", "", &["v1"], "services"),
        Source::Node => ("node", "", &["v1"], "nodes"),
        Source::Pod => ("pod", "", &["v1"], "pods"),
        Source::Crd => ("crd", "externaldns.k8s.io", &["v1alpha1"], "dnsendpoints"),
        Source::GatewayHttproute => (
            "httproute",
            gateway::GROUP,
            &["v1", "v1beta1"],
            "httproutes",
        ),
        Source::GatewayGrpcroute => (
            "grpcroute",
            gateway::GROUP,
            &["v1", "v1alpha2"],
            "grpcroutes",
        ),
        Source::GatewayTlsroute => (
            "tlsroute",
            gateway::GROUP,
            &["v1", "v1alpha3", "v1alpha2"],
            "tlsroutes",
        ),
        Source::GatewayTcproute => ("tcproute", gateway::GROUP, &["v1", "v1alpha2"], "tcproutes"),
        Source::GatewayUdproute => ("udproute", gateway::GROUP, &["v1", "v1alpha2"], "udproutes"),
        Source::Unstructured => {
            return (flags.unstructured_resource.iter())
                .map(|it| (it.holder(), kind(&it.group, &[&it.version], &it.plural)))
                .collect();
        }
    };
    vec![(holder.into(), kind(group, versions, plural))]
}

fn kind(group: &str, versions: &[&str], plural: &str) -> Resource {
    Resource {
        group: group.into(),
        versions: versions.iter().map(|&version| version.into()).collect(),
        plural: plural.into(),
        namespace: None,
        label_selector: String::new(),
        source: None,
        built_in: !group.contains('.') || BUILT_IN_GROUPS.contains(&group),
    }
}
