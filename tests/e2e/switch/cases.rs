//! Objects of many shapes, each with the records that ExternalDNS publishes for it.

use serde_json::{Value, json};
use zonewarden_rig::{Manifest, ingress, object};

use super::backend::{BALANCERS, Set};
use super::{DOMAIN, NAMESPACE};
use crate::sources::objects::{annotated, behind};

pub const SHAPES: [&str; 10] = [
    "address", "pair", "six", "balancer", "wild", "service", "external", "mail", "weighted",
    "turns",
];

#[derive(Clone)]
pub struct Case {
    pub object: Value,
    pub sets: Vec<Set>,
}

impl Case {
    /// An Ingress with one host and one address.
    pub fn plain(name: &str, host: &str, address: &str) -> Self {
        let set = Set::new(host, "A", &[address]);
        Self {
            object: behind(&[address], &ingress(NAMESPACE, name, &[set.host()])),
            sets: vec![set],
        }
    }

    /// The `n`th object of a shape. Each `version` of it has other targets.
    pub fn new(shape: &str, n: usize, version: u8, on_aws: bool) -> Self {
        let name = format!("{shape}-{n}");
        let host = format!("{name}.{DOMAIN}");
        let (address, target) = (
            format!("192.0.2.{version}"),
            format!("v{version}.example.net"),
        );
        let routed = |targets: &[&str]| {
            behind(
                targets,
                &ingress(NAMESPACE, &name, std::slice::from_ref(&host)),
            )
        };
        let service = |spec| {
            annotated(
                &[("hostname", &host)],
                &object("v1", "Service", NAMESPACE, &name).with_spec(spec),
            )
        };
        let one = |kind, target: &str| vec![Set::new(&name, kind, &[target])];
        let (object, sets) = match shape {
            "pair" => {
                let both = [&address, "198.51.100.1"];
                (
                    annotated(&[("ttl", "60")], &routed(&both)),
                    vec![Set {
                        ttl: Some(60),
                        ..Set::new(&name, "A", &both)
                    }],
                )
            }
            "six" => {
                let six = format!("2001:db8::{version}");
                (
                    routed(&[&address, &six]),
                    [one("A", &address), one("AAAA", &six)].concat(),
                )
            }
            "balancer" => {
                let balancer = format!("v{version}.{BALANCERS}");
                let kinds: &[&str] = if on_aws { &["A", "AAAA"] } else { &["CNAME"] };
                (
                    routed(&[&balancer]),
                    kinds.iter().flat_map(|kind| one(kind, &balancer)).collect(),
                )
            }
            "wild" => return Self::plain(&name, &format!("*.{name}"), &address),
            "service" => {
                let spec = json!({"type": "LoadBalancer", "ports": [{"port": 80}], "allocateLoadBalancerNodePorts": false});
                (behind(&[&address], &service(spec)), one("A", &address))
            }
            "external" => (
                service(json!({"type": "ExternalName", "externalName": target})),
                one("CNAME", &target),
            ),
            "mail" => {
                let (exchange, text) = (format!("10 {target}"), format!("v={version}"));
                let endpoints = json!({"endpoints": [
                    {"dnsName": host, "recordType": "MX", "targets": [exchange]},
                    {"dnsName": host, "recordType": "TXT", "targets": [if on_aws { format!("\"{text}\"") } else { text.clone() }]},
                ]});
                let object = object(
                    "externaldns.k8s.io/v1alpha1",
                    "DNSEndpoint",
                    NAMESPACE,
                    &name,
                );
                (
                    object.with_spec(endpoints),
                    [one("MX", &exchange), one("TXT", &text)].concat(),
                )
            }
            "weighted" if on_aws => {
                // moto deletes every set that has the identifier, whatever its name.
                let (id, weight) = (format!("blue-{n}"), version.to_string());
                let object = annotated(
                    &[("set-identifier", &id), ("aws-weight", &weight)],
                    &routed(&[&address]),
                );
                (
                    object,
                    vec![Set {
                        weighted: Some((id, weight)),
                        ..Set::new(&name, "A", &[&address])
                    }],
                )
            }
            "turns" if version == 2 => (routed(&[&target]), one("CNAME", &target)),
            _ => (routed(&[&address]), one("A", &address)),
        };
        Self { object, sets }
    }

    /// What ExternalDNS calls the object.
    pub fn resource(&self) -> String {
        let kind = self
            .object
            .text("/kind")
            .replace("DNSEndpoint", "crd")
            .to_lowercase();
        format!("{kind}/{NAMESPACE}/{}", self.object.name())
    }

    /// Its records, and their markers if there is an owner to mark them for.
    pub fn published(&self, owner: Option<&str>) -> Vec<Set> {
        let markers = self.sets.iter().filter(|set| set.name != "@");
        let markers = markers.filter_map(|set| Some(set.marker(owner?, &self.resource())));
        self.sets.iter().cloned().chain(markers).collect()
    }
}
