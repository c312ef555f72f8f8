//! DNSRecord: one entry of the ledger.
//!
//! The kind is ExternalDNS's, and a cluster may have its CRD from there. So no field may be added.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Condition;
use crate::common::conditions;

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "externaldns.k8s.io",
    version = "v1alpha1",
    kind = "DNSRecord",
    root = "DnsRecord",
    namespaced,
    status = "DnsRecordStatus",
    doc = "DNSRecord tracks one record set that a controller manages at a DNS \
        provider. Deleting it leaves the record in DNS and gives up its \
        ownership.",
    annotation(
        "api-approved.kubernetes.io",
        "https://github.com/kubernetes-sigs/external-dns/pull/5372"
    ),
    printcolumn = r#"{"name":"DNS Name","type":"string","jsonPath":".spec.endpoint.dnsName"}"#,
    printcolumn = r#"{"name":"Type","type":"string","jsonPath":".spec.endpoint.recordType"}"#,
    printcolumn = r#"{"name":"Set ID","type":"string","jsonPath":".spec.endpoint.setIdentifier"}"#,
    printcolumn = r#"{"name":"Targets","type":"string","jsonPath":".spec.endpoint.targets"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#
)]
// It has one writer, and tracking who wrote each field is a sixth of the API server's work.
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
/// What the provider should hold.
pub struct DnsRecordSpec {
    pub endpoint: Endpoint,
}

/// One record set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    /// The full name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub dns_name: String,
    /// The record type.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub record_type: String,
    /// Tells apart sets of one name and type.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub set_identifier: String,
    /// The values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The TTL in seconds.
    #[serde(rename = "recordTTL", default, skip_serializing_if = "Option::is_none")]
    pub record_ttl: Option<i64>,
    /// In a DNSRecord: the zone, the holder and the orders for the provider controller.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Settings for an ExternalDNS provider.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provider_specific: Vec<Property>,
}

/// One setting.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Property {
    /// Its name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its value.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
}

/// The provider controller's report.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct DnsRecordStatus {
    /// Ready has the reason Accepted, Programmed or Failed. Owned is the proof of ownership.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "checked_conditions")]
    pub conditions: Vec<Condition>,
}

/// With the limits that Kubernetes states for a condition, as ExternalDNS's CRD has them.
fn checked_conditions(generator: &mut SchemaGenerator) -> Schema {
    const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    let kind = format!(r"^({LABEL}(\.{LABEL})*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$");
    let reason = "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$";
    let mut schema = conditions(generator).to_value();
    for (field, limit, value) in [
        ("message", "maxLength", json!(32768)),
        ("observedGeneration", "minimum", json!(0)),
        ("reason", "minLength", json!(1)),
        ("reason", "maxLength", json!(1024)),
        ("reason", "pattern", json!(reason)),
        ("status", "enum", json!(["True", "False", "Unknown"])),
        ("type", "maxLength", json!(316)),
        ("type", "pattern", json!(kind)),
    ] {
        schema["items"]["properties"][field][limit] = value;
    }
    schema.try_into().unwrap_or_default()
}
