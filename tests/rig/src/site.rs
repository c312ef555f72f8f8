//! The manifests that put one domain under Zonewarden, and those of records in it.

use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::{Bind, Manifest, TsigKey, Zonewarden, namespace, object};

pub const API_VERSION: &str = "dns.appthrust.io/v1alpha1";

/// The name of a site's Secret, identity, class and Zone alike.
const NAME: &str = "main";

/// One namespace with a class and a Zone in it. Adjust a manifest with [`Manifest::with`].
#[derive(Clone)]
pub struct Site {
    pub namespace: String,
    pub domain: String,
    pub provider: String,
    pub version: String,
}

impl Site {
    /// The domain `<namespace>.test`, on the RFC 2136 provider.
    pub fn new(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            domain: format!("{namespace}.test"),
            provider: "rfc2136.dns.appthrust.io".to_owned(),
            version: "v1alpha1".to_owned(),
        }
    }

    pub fn fqdn(&self, name: &str) -> String {
        match name {
            "@" => self.domain.clone(),
            _ => format!("{name}.{}", self.domain),
        }
    }

    /// All that a Zone on `bind` stands on: namespace, Secret, identity and class.
    pub fn platform(&self, bind: &Bind) -> [Value; 4] {
        [
            namespace(&self.namespace),
            self.tsig_secret(bind.key()),
            self.rfc2136_identity(bind.address(), bind.key()),
            self.class(),
        ]
    }

    pub fn tsig_secret(&self, key: &TsigKey) -> Value {
        object("v1", "Secret", &self.namespace, NAME)
            .with(json!({"stringData": {"secret": key.secret}}))
    }

    pub fn rfc2136_identity(&self, server: SocketAddr, key: &TsigKey) -> Value {
        let api_version = "rfc2136.dns.appthrust.io/v1alpha1";
        object(api_version, "RFC2136Identity", &self.namespace, NAME).with_spec(json!({
            "server": server.to_string(),
            "tsig": {
                "keyName": key.name,
                "algorithm": key.algorithm,
                "secretRef": {"name": NAME, "key": "secret"},
            },
        }))
    }

    pub fn class(&self) -> Value {
        object(API_VERSION, "ZoneClass", &self.namespace, NAME).with_spec(json!({
            "provider": self.provider_ref(),
            "controllerName": format!("{}/controller", self.provider),
            "identityRef": {"name": NAME},
        }))
    }

    pub fn zone(&self) -> Value {
        object(API_VERSION, "Zone", &self.namespace, NAME).with_spec(json!({
            "domainName": self.domain,
            "provider": self.provider_ref(),
            "zoneClassRef": {"name": NAME},
        }))
    }

    /// A RecordSet with a TTL of 300. `spec` holds its body, and anything else to set.
    pub fn record(&self, object_name: &str, name: &str, record_type: &str, spec: Value) -> Value {
        let common = json!({
            "zoneRef": {"namespace": self.namespace, "name": NAME},
            "provider": self.provider_ref(),
            "type": record_type,
            "name": name,
            "ttl": 300,
        });
        object(API_VERSION, "RecordSet", &self.namespace, object_name).with_spec(common.with(spec))
    }

    /// An A RecordSet whose object is named like its record.
    pub fn a(&self, name: &str, address: &str) -> Value {
        self.record(name, name, "A", json!({"a": {"addresses": [address]}}))
    }

    /// The address of the Zone's ZoneUnit.
    pub fn zone_unit(&self) -> Value {
        object(API_VERSION, "ZoneUnit", &self.namespace, NAME)
    }

    /// What to list or watch to find the Zone's DNSRecords.
    pub fn ledger(&self) -> Value {
        let labels = json!({
            "dns.appthrust.io/zone-namespace": self.namespace,
            "dns.appthrust.io/zone-name": NAME,
        });
        object(
            "externaldns.k8s.io/v1alpha1",
            "DNSRecord",
            Zonewarden::NAMESPACE,
            "",
        )
        .with(json!({"metadata": {"labels": labels}}))
    }

    fn provider_ref(&self) -> Value {
        json!({"name": self.provider, "version": self.version})
    }
}
