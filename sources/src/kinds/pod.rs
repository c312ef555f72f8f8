//! Pods: published by annotation, domain or template, and looked up behind headless Services.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::node::Node;
use super::{Body, Cluster, Reading};
use crate::draft::Draft;
use crate::flags::Flags;
use crate::input::Input;
use crate::object::Content;
use crate::target::Targets;
use crate::template::Rendered;

const NO_ADDRESS: &str = "the pod has no address";

/// A pod that publishes.
#[derive(Debug, PartialEq)]
pub struct Pod {
    draft: Draft,
    /// The hosts that point at its node.
    node_hosts: Vec<String>,
    node: String,
    rendered: Rendered,
    addresses: Targets,
}

/// What a pod adds to its entry in an EndpointSlice. Most add nothing, and are not cached.
#[derive(Debug, PartialEq)]
pub struct Backend {
    pub hostname: String,
    pub targets: Option<Targets>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    hostname: String,
    host_network: bool,
    node_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    #[serde(rename = "podIP")]
    pod_ip: String,
    #[serde(rename = "podIPs")]
    pod_ips: Vec<PodIp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodIp {
    ip: String,
}

pub fn read_backend(input: &Input) -> Reading {
    let hostname = input.parse::<Body<Spec, IgnoredAny>>()?.spec.hostname;
    let targets = input.annotations.targets();
    let matters = !hostname.is_empty() || targets.is_some();
    Ok(matters.then(|| Content::Backend(Backend { hostname, targets }.into())))
}

pub fn read(input: &Input) -> Reading {
    let Body::<Spec, Status> { spec, status } = input.parse()?;
    let (flags, annotations) = (input.flags, &input.annotations);
    if flags.ignore_non_host_network_pods && !spec.host_network {
        return Ok(None);
    }
    let mut node_hosts = annotations.hosts("hostname");
    let mut own_hosts = annotations.hosts("internal-hostname");
    let domain = flags.pod_source_domain.iter();
    own_hosts.extend(domain.map(|domain| format!("{}.{domain}", input.metadata.name)));
    let annotated = annotations.targets();
    if annotated.is_some() {
        own_hosts.append(&mut node_hosts);
    }

    let mut draft = input.draft();
    let targets = annotated.unwrap_or_else(|| Targets::parse([&status.pod_ip]));
    draft.point_all(&own_hosts, &targets, NO_ADDRESS);
    let pod = Pod {
        draft,
        node_hosts,
        node: spec.node_name,
        rendered: input.rendered(&[]),
        addresses: Targets::parse(status.pod_ips.iter().map(|it| &it.ip)),
    };
    if pod.node_hosts.is_empty() {
        return Ok(input.finish(pod.on(&Node::default(), flags)));
    }
    Ok(Some(Content::Pod(pod.into())))
}

impl Pod {
    pub fn evaluate(&self, cluster: &Cluster) -> Draft {
        self.on(&Node::named(&self.node, cluster), cluster.flags)
    }

    fn on(&self, node: &Node, flags: &Flags) -> Draft {
        let mut draft = self.draft.clone();
        // Kubernetes calls a node's IPv6 addresses internal even where the world can reach them.
        let ipv6 = node.internal.iter().filter(|address| address.contains(':'));
        let targets = Targets::parse(node.external.iter().chain(ipv6));
        draft.point_all(
            &self.node_hosts,
            &targets,
            "the pod is on no node with an ExternalIP",
        );
        self.rendered.apply(flags, &mut draft, |draft, hosts| {
            draft.point_all(hosts, &self.addresses, NO_ADDRESS);
        });
        draft
    }
}
