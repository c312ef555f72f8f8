//! Zonewarden's API types, one module per kind.
//!
//! The schemas check shapes only. Ranges and rules are the webhook's, which runs after them, so
//! that one denial can list every fault. Field comments become `kubectl explain` text.

pub mod cloudflare;
pub mod common;
pub mod dns_endpoint;
pub mod dns_record;
pub mod identity;
pub mod libdns;
pub mod provider;
pub mod reason;
pub mod record_set;
pub mod rfc2136;
pub mod route53;
pub mod webhook;
pub mod zone;
pub mod zone_class;
pub mod zone_unit;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::Value;

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector};
pub use reason::Reason;
pub use record_set::RecordType;

/// The API group of the provider-neutral kinds.
pub const GROUP: &str = "dns.appthrust.io";
/// The version of every kind.
pub const VERSION: &str = "v1alpha1";
/// The field manager of Zonewarden's own writes.
pub const FIELD_MANAGER: &str = "zonewarden";

/// Every CustomResourceDefinition that Zonewarden needs.
pub fn all() -> Vec<CustomResourceDefinition> {
    vec![
        provider::Provider::crd(),
        zone_class::ZoneClass::crd(),
        zone::Zone::crd(),
        record_set::RecordSet::crd(),
        zone_unit::ZoneUnit::crd(),
        cloudflare::CloudflareIdentity::crd(),
        libdns::LibdnsIdentity::crd(),
        rfc2136::Rfc2136Identity::crd(),
        route53::Route53Identity::crd(),
        webhook::WebhookIdentity::crd(),
        with_optional_spec(dns_record::DnsRecord::crd()),
        with_optional_spec(dns_endpoint::DnsEndpoint::crd()),
    ]
}

/// ExternalDNS's kinds may have none, and our CRDs may be applied over its own.
fn with_optional_spec(mut crd: CustomResourceDefinition) -> CustomResourceDefinition {
    let versions = crd.spec.versions.iter_mut();
    versions
        .filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut())
        .for_each(|schema| schema.required = None);
    crd
}

/// Those of [`all`] whose API group ends in `group`, as one YAML stream.
pub fn yaml(group: &str) -> Result<String, serde_saphyr::ser::Error> {
    all()
        .iter()
        .filter(|crd| crd.spec.group.ends_with(group))
        .map(|crd| {
            let mut document = serde_json::json!(crd);
            tidy(&mut document);
            Ok(format!("---\n{}", serde_saphyr::to_string(&document)?))
        })
        .collect()
}

/// Unwraps descriptions, and drops `nullable` so that the API server prunes `field: null` and a
/// Provider's `has(field)` means what it says.
fn tidy(node: &mut Value) {
    match node {
        Value::Object(fields) => {
            fields.remove("nullable");
            if let Some(Value::String(text)) = fields.get_mut("description") {
                *text = text.replace('\n', " ");
            }
            fields.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_yaml_matches_the_types() {
        for (group, committed) in [
            ("", include_str!("../crds.yaml")),
            (
                "dns.appthrust.io",
                include_str!("../../deploy/chart/files/crds.yaml"),
            ),
            (
                "externaldns.k8s.io",
                include_str!("../../deploy/chart/crds/externaldns.yaml"),
            ),
        ] {
            assert!(
                super::yaml(group).unwrap() == committed,
                "the CRDs of {group:?} are stale: run `make generate`"
            );
        }
    }
}
