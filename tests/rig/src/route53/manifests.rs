//! The manifests that put a site on Route 53, and record sets as its API shows them.

use serde_json::{Value, json};

use super::xml;
use crate::{Manifest, Site, object};

impl Site {
    /// The domain `<namespace>.test`, on the Route 53 provider.
    pub fn on_route53(namespace: &str) -> Self {
        Self {
            provider: "route53.dns.appthrust.io".into(),
            ..Self::new(namespace)
        }
    }

    /// An identity that uses Zonewarden's own keys, with no role.
    pub fn route53_identity(&self, account: &str) -> Value {
        let (api_version, class) = ("route53.dns.appthrust.io/v1alpha1", self.class());
        let name = class.text("/spec/identityRef/name");
        object(api_version, "Route53Identity", &self.namespace, name).with_spec(json!({
            "accountID": account,
            "region": "eu-west-1",
            "credentials": {"runtime": {}},
        }))
    }
}

/// A simple record set. Add routing with [`Manifest::with`].
pub fn record_set(name: &str, record_type: &str, ttl: u32, values: &[impl AsRef<str>]) -> Value {
    let records: Vec<Value> = values
        .iter()
        .map(|value| json!({"Value": value.as_ref()}))
        .collect();
    let name = format!("{}.", name.trim_end_matches('.'));
    json!({"Name": name, "Type": record_type, "TTL": ttl, "ResourceRecords": records})
}

/// A record set's values, as they are spelled.
pub fn values(set: &Value) -> Vec<&str> {
    xml::items(&set["ResourceRecords"])
        .iter()
        .map(|record| record.text("/Value"))
        .collect()
}
