//! Services: hosts from annotations and templates, at targets that follow from the Service's type.

mod headless;
mod node_port;

use serde::Deserialize;
use zonewarden_rules::object::Meta;

use super::{Balanced, Body, Cluster, Reading};
use crate::draft::Draft;
use crate::flags::ServiceType;
use crate::input::Input;
use crate::note;
use crate::object::Content;
use crate::target::Targets;
use crate::template::Rendered;
use headless::Headless;
use node_port::NodePort;

/// A Service whose targets are in other objects.
#[derive(Debug, PartialEq)]
pub struct Service {
    draft: Draft,
    hosts: Vec<String>,
    rendered: Rendered,
    backing: Backing,
}

#[derive(Debug, PartialEq)]
enum Backing {
    Headless(Headless),
    NodePort(NodePort),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    r#type: ServiceType,
    #[serde(rename = "clusterIP")]
    cluster_ip: String,
    #[serde(rename = "externalIPs")]
    external_ips: Vec<String>,
    external_name: String,
    external_traffic_policy: String,
    publish_not_ready_addresses: bool,
    ports: Vec<node_port::Port>,
}

pub fn read(input: &Input) -> Reading {
    let Body::<Spec, Balanced> { spec, status } = input.parse()?;
    if !input.flags.takes_service(spec.r#type) {
        return Ok(None);
    }
    let annotations = &input.annotations;
    let mut hosts = annotations.hosts("hostname");
    let internal_hosts = annotations.hosts("internal-hostname");
    let rendered = input.rendered(&hosts);
    if hosts.is_empty() && internal_hosts.is_empty() && rendered.is_empty() {
        return Ok(None);
    }

    let mut draft = input.draft().with_routing(annotations);
    let annotated = annotations.targets();
    let backing = match spec.r#type {
        _ if annotated.is_some() => None,
        ServiceType::NodePort => Some(Backing::NodePort(NodePort::new(&spec, input, &mut draft))),
        ServiceType::ClusterIp if spec.cluster_ip == "None" => {
            Some(Backing::Headless(Headless::new(&spec, input, &mut draft)))
        }
        _ => None,
    };
    if let Some(backing) = backing {
        hosts.extend(internal_hosts);
        let service = Service {
            draft,
            hosts,
            rendered,
            backing,
        };
        return Ok(Some(Content::Service(service.into())));
    }

    let cluster_ip = Targets::parse([&spec.cluster_ip]);
    let public = annotated.clone().or_else(|| match spec.r#type {
        ServiceType::ClusterIp => input
            .flags
            .publish_internal_services
            .then(|| cluster_ip.clone()),
        _ if !spec.external_ips.is_empty() => Some(Targets::parse(&spec.external_ips)),
        ServiceType::ExternalName => Some(Targets::parse([&spec.external_name])),
        _ => Some(status.targets()),
    });
    let internal = match &public {
        Some(public) if annotated.is_some() || spec.r#type == ServiceType::ExternalName => public,
        _ => &cluster_ip,
    };
    draft.point_all(&internal_hosts, internal, "the Service has no cluster IP");
    let point = |draft: &mut Draft, hosts: &[String]| {
        if let Some(targets) = &public {
            draft.point_all(hosts, targets, Balanced::BLANK);
        }
    };
    point(&mut draft, &hosts);
    rendered.apply(input.flags, &mut draft, point);
    if public.is_none() && !hosts.is_empty() && !draft.has_answer() {
        let message = "A ClusterIP Service is not published under its hostname annotation; \
                       use internal-hostname, add a target annotation, or change its type";
        draft.tell(note("InternalService", message));
    }
    Ok(input.finish(draft))
}

impl Service {
    pub fn evaluate(&self, metadata: &Meta, cluster: &Cluster) -> Draft {
        let point = |draft: &mut Draft, hosts: &[String]| match &self.backing {
            _ if hosts.is_empty() => {}
            Backing::Headless(headless) => headless.point(draft, hosts, metadata, cluster),
            Backing::NodePort(node_port) => node_port.point(draft, hosts, metadata, cluster),
        };
        let mut draft = self.draft.clone();
        point(&mut draft, &self.hosts);
        self.rendered.apply(cluster.flags, &mut draft, point);
        draft
    }
}
