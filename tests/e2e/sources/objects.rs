//! The manifests of objects that sources read, with the status that their controllers would write.

use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Site, ingress, object};

use crate::{chart::installation::Installation, world::World};

pub const PREFIX: &str = "external-dns.kubernetes.io/";
pub const LEGACY_PREFIX: &str = "external-dns.alpha.kubernetes.io/";

const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";

/// Each route kind, the version that it is served at here, and the listener that takes it.
pub const ROUTES: [(&str, &str, &str); 5] = [
    ("HTTPRoute", "v1", "HTTP"),
    ("GRPCRoute", "v1", "HTTPS"),
    ("TLSRoute", "v1alpha2", "TLS"),
    ("TCPRoute", "v1alpha2", "TCP"),
    ("UDPRoute", "v1alpha2", "UDP"),
];

/// An object of each kind that a typed source reads and a bare cluster lacks.
pub fn typed_kinds() -> Vec<Value> {
    let routes = ROUTES.map(|(kind, version, _)| (kind, version));
    let like = |(kind, version)| object(&format!("{GATEWAY_GROUP}/{version}"), kind, "any", "");
    let kinds = routes.into_iter().chain([("Gateway", "v1")]);
    kinds.map(like).collect()
}

/// With these annotations under the default prefix.
pub fn annotated(pairs: &[(&str, &str)], object: &Value) -> Value {
    annotated_under(PREFIX, pairs, object)
}

pub fn annotated_under(prefix: &str, pairs: &[(&str, &str)], object: &Value) -> Value {
    pairs.iter().fold(object.clone(), |object, (key, value)| {
        object.with(json!({"metadata": {"annotations": {format!("{prefix}{key}"): value}}}))
    })
}

pub fn labelled(key: &str, value: &str, object: &Value) -> Value {
    object.with(json!({"metadata": {"labels": {key: value}}}))
}

/// An Ingress or a Service whose load balancer has these addresses or names.
pub fn behind(targets: &[&str], object: &Value) -> Value {
    let point = |target: &&str| match target.parse::<std::net::IpAddr>() {
        Ok(_) => json!({"ip": target}),
        Err(_) => json!({"hostname": target}),
    };
    let points: Vec<_> = targets.iter().map(point).collect();
    object.with(json!({"status": {"loadBalancer": {"ingress": points}}}))
}

pub fn parent_ref(gateway: &Value) -> Value {
    json!({
        "group": GATEWAY_GROUP,
        "kind": "Gateway",
        "namespace": gateway.namespace(),
        "name": gateway.name(),
    })
}

/// A route whose status has each Gateway's verdict, `True` or `False`.
pub fn judged(verdicts: &[(&Value, &str)], route: &Value) -> Value {
    let parent = |(gateway, status): &(&Value, &str)| {
        json!({
            "parentRef": parent_ref(gateway),
            "controllerName": "example.net/gateway",
            "conditions": [{"type": "Accepted", "status": status}],
        })
    };
    let parents: Vec<_> = verdicts.iter().map(parent).collect();
    route.with(json!({"status": {"parents": parents}}))
}

/// Objects in a site's namespace, with hosts in its domain.
pub trait Objects {
    fn site(&self) -> &Site;

    /// An object in the site's namespace.
    fn object(&self, api_version: &str, kind: &str, name: &str) -> Value {
        object(api_version, kind, &self.site().namespace, name)
    }

    /// An Ingress for relative hosts, whose load balancer has this address or name.
    fn ingress(&self, name: &str, hosts: &[&str], target: &str) -> Value {
        let hosts: Vec<_> = hosts.iter().map(|host| self.site().fqdn(host)).collect();
        behind(&[target], &ingress(&self.site().namespace, name, &hosts))
    }

    /// A Service with one port, and a host named like it.
    fn service(&self, name: &str, spec: Value) -> Value {
        let service = self.object("v1", "Service", name);
        let service = service.with_spec(json!({"ports": [{"name": "web", "port": 80}]}));
        annotated(&[("hostname", &self.site().fqdn(name))], &service).with_spec(spec)
    }

    fn load_balancer(&self, name: &str, targets: &[&str]) -> Value {
        let spec = json!({"type": "LoadBalancer"});
        behind(targets, &self.service(name, spec))
    }

    /// A Gateway with a listener for each kind of route.
    fn gateway(&self, name: &str, address: &str) -> Value {
        let listeners = ROUTES.iter().zip(8000..).map(|((_, _, protocol), port)| {
            json!({"name": protocol.to_lowercase(), "protocol": protocol, "port": port})
        });
        let listeners: Vec<_> = listeners.collect();
        self.object(&format!("{GATEWAY_GROUP}/v1"), "Gateway", name)
            .with_spec(json!({"gatewayClassName": "any", "listeners": listeners}))
            .with(json!({"status": {"addresses": [{"type": "IPAddress", "value": address}]}}))
    }

    /// A route for a host named like it, which the Gateway has accepted.
    fn route(&self, kind: &str, version: &str, name: &str, gateway: &Value) -> Value {
        let route = self.object(&format!("{GATEWAY_GROUP}/{version}"), kind, name);
        let route = route.with_spec(json!({"parentRefs": [parent_ref(gateway)]}));
        self.routing(name, &judged(&[(gateway, "True")], &route))
    }

    fn http_route(&self, name: &str, gateway: &Value) -> Value {
        self.route("HTTPRoute", "v1", name, gateway)
    }

    /// The route with this one host. TCP and UDP routes have no field for it.
    fn routing(&self, host: &str, route: &Value) -> Value {
        let host = self.site().fqdn(host);
        match route.text("/kind") {
            "TCPRoute" | "UDPRoute" => annotated(&[("hostname", &host)], route),
            _ => route.with_spec(json!({"hostnames": [host]})),
        }
    }

    /// A DNSEndpoint with one endpoint for each relative name, type and target.
    fn dns_endpoint(&self, name: &str, records: &[(&str, &str, &str)]) -> Value {
        let endpoint = |(name, kind, target): &(&str, &str, &str)| {
            let name = self.site().fqdn(name);
            json!({"dnsName": name, "recordType": kind, "targets": [target]})
        };
        let endpoints: Vec<_> = records.iter().map(endpoint).collect();
        self.object("externaldns.k8s.io/v1alpha1", "DNSEndpoint", name)
            .with_spec(json!({"endpoints": endpoints}))
    }

    /// A ready Pod, labelled `app: web`.
    fn pod(&self, name: &str, node: &str, address: &str) -> Value {
        let pod = zonewarden_rig::pod(&self.site().namespace, name);
        labelled("app", "web", &pod)
            .with_spec(json!({"nodeName": node}))
            .with(json!({"status": {
                "phase": "Running",
                "conditions": [{"type": "Ready", "status": "True"}],
                "podIP": address,
                "podIPs": [{"ip": address}],
            }}))
    }

    /// A Service's EndpointSlice. Each entry is a Pod's name, addresses and readiness.
    fn slice(&self, service: &str, entries: &[(&str, &[&str], bool)]) -> Value {
        let endpoint = |(pod, addresses, ready): &(&str, &[&str], bool)| {
            json!({
                "addresses": addresses,
                "conditions": {"ready": ready},
                "targetRef": {"kind": "Pod", "namespace": self.site().namespace, "name": pod},
            })
        };
        let endpoints: Vec<_> = entries.iter().map(endpoint).collect();
        let name = format!("{service}-x7k2p");
        let slice = self.object("discovery.k8s.io/v1", "EndpointSlice", &name);
        labelled("kubernetes.io/service-name", service, &slice)
            .with(json!({"addressType": "IPv4", "endpoints": endpoints}))
    }
}

impl Objects for World {
    fn site(&self) -> &Site {
        &self.site
    }
}

impl Objects for Installation {
    fn site(&self) -> &Site {
        &self.site
    }
}
