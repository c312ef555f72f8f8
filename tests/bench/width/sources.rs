//! Each source, publishing into one zone on BIND.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Site, Zonewarden, namespace, object, service_account};

use super::{ADDRESS, Width, answers};
use crate::stage::{TENANT, host, quiet};

/// With no drift check, all work belongs to the case that is measured.
pub const FLAGS: [&str; 14] = [
    "--interval=1h",
    "--policy=sync",
    "--source=crd",
    "--source=gateway-grpcroute",
    "--source=gateway-httproute",
    "--source=gateway-tcproute",
    "--source=gateway-tlsroute",
    "--source=gateway-udproute",
    "--source=ingress",
    "--source=node",
    "--source=pod",
    "--source=service",
    "--source=unstructured",
    "--unstructured-resource=caches.v1.example.net",
];

/// They apply to every source, so they are switched on only for the last case.
const TEMPLATES: [&str; 3] = [
    r#"--fqdn-template={{if eq .Kind "Cache"}}{{.Spec.host}}{{end}}"#,
    "--target-template={{.Spec.address}}",
    "--combine-fqdn-annotation",
];

const GATEWAY_API: &str = "gateway.networking.k8s.io/v1";
/// Each kind of route, and the protocol of the listener that takes it.
const ROUTES: [(&str, &str); 5] = [
    ("HTTPRoute", "HTTP"),
    ("GRPCRoute", "HTTPS"),
    ("TLSRoute", "TLS"),
    ("TCPRoute", "TCP"),
    ("UDPRoute", "UDP"),
];

/// Makes the object that publishes a name.
type Maker = fn(&Site, &str) -> Value;

const SOURCES: [(&str, Maker); 6] = [
    ("ingress", host),
    ("service", service),
    ("crd", dns_endpoint),
    ("gateway-routes", route),
    ("node", node),
    ("pod", pod),
];

impl Width {
    pub async fn sources(&mut self) -> Result<()> {
        let kube = &self.stage.kube;
        kube.create(&service_account(TENANT)).await?;
        kube.put(&gateway()).await?;
        // Nodes publish with the rights of Zonewarden's own namespace.
        let label = json!({"metadata": {"labels": {"team": TENANT}}});
        kube.patch(&namespace(Zonewarden::NAMESPACE), label).await?;
        for (source, maker) in SOURCES {
            self.source(source, maker).await?;
        }

        let zonewarden = &mut self.stage.zonewarden;
        zonewarden.terminate().await?;
        zonewarden
            .restart_with(&[&FLAGS[..], &TEMPLATES].concat())
            .await?;
        quiet(&self.stage.cluster).await?;
        self.source("unstructured", cache).await
    }

    async fn source(&mut self, source: &str, maker: Maker) -> Result<()> {
        let (site, dns) = (self.stage.site.clone(), self.stage.bind.dns());
        let is_done = async |name: &str| answers(dns, &site, name).await;
        let (label, batch) = (format!("Source {source}"), (source, self.size));
        self.publish(&label, batch, |name| maker(&site, name), is_done)
            .await
    }
}

/// An object of each kind that a bare cluster lacks.
pub fn kinds() -> Vec<Value> {
    let routes = ROUTES.map(|(kind, _)| object(GATEWAY_API, kind, TENANT, ""));
    [&routes[..], &[gateway(), cache(&Site::new(TENANT), "")]].concat()
}

fn annotated(key: &str, host: &str, object: Value) -> Value {
    let annotations = json!({format!("external-dns.kubernetes.io/{key}"): host});
    object.with(json!({"metadata": {"annotations": annotations}}))
}

/// An ExternalName, which takes none of the rig's few cluster IPs.
fn service(site: &Site, name: &str) -> Value {
    let service = object("v1", "Service", TENANT, name);
    annotated("hostname", &site.fqdn(name), service)
        .with_spec(json!({"type": "ExternalName", "externalName": ADDRESS}))
}

fn dns_endpoint(site: &Site, name: &str) -> Value {
    let endpoint = json!({"dnsName": site.fqdn(name), "recordType": "A", "targets": [ADDRESS]});
    object("externaldns.k8s.io/v1alpha1", "DNSEndpoint", TENANT, name)
        .with_spec(json!({"endpoints": [endpoint]}))
}

fn gateway() -> Value {
    let listeners = ROUTES.iter().zip(8000..).map(|((_, protocol), port)| {
        json!({"name": protocol.to_lowercase(), "protocol": protocol, "port": port})
    });
    object(GATEWAY_API, "Gateway", TENANT, "edge")
        .with_spec(json!({"gatewayClassName": "any", "listeners": listeners.collect::<Value>()}))
        .with(json!({"status": {"addresses": [{"type": "IPAddress", "value": ADDRESS}]}}))
}

/// An accepted route. Numbered names spread over the kinds.
fn route(site: &Site, name: &str) -> Value {
    let (kind, _) = ROUTES[name.bytes().map(usize::from).sum::<usize>() % ROUTES.len()];
    let parent = json!({"name": gateway().name()});
    let verdict = json!({
        "parentRef": parent,
        "controllerName": "example.net/gateway",
        "conditions": [{"type": "Accepted", "status": "True"}],
    });
    let route = object(GATEWAY_API, kind, TENANT, name)
        .with(json!({"spec": {"parentRefs": [parent]}, "status": {"parents": [verdict]}}));
    match kind {
        "TCPRoute" | "UDPRoute" => annotated("hostname", &site.fqdn(name), route),
        _ => route.with_spec(json!({"hostnames": [site.fqdn(name)]})),
    }
}

fn node(site: &Site, name: &str) -> Value {
    let status = json!({"addresses": [{"type": "ExternalIP", "address": ADDRESS}]});
    object("v1", "Node", "", &site.fqdn(name)).with(json!({"status": status}))
}

fn pod(site: &Site, name: &str) -> Value {
    let status = json!({"phase": "Running", "podIP": ADDRESS, "podIPs": [{"ip": ADDRESS}]});
    annotated(
        "internal-hostname",
        &site.fqdn(name),
        zonewarden_rig::pod(TENANT, name),
    )
    .with(json!({"status": status}))
}

fn cache(site: &Site, name: &str) -> Value {
    object("example.net/v1", "Cache", TENANT, name)
        .with_spec(json!({"host": site.fqdn(name), "address": ADDRESS}))
}
