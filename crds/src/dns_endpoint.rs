//! DNSEndpoint: records written out in full, for the `crd` source.
//!
//! The kind is ExternalDNS's, and a cluster may have its CRD from there. So no field may be added.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dns_record::Endpoint;

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "externaldns.k8s.io",
    version = "v1alpha1",
    kind = "DNSEndpoint",
    root = "DnsEndpoint",
    namespaced,
    status = "DnsEndpointStatus",
    doc = "DNSEndpoint asks for record sets by their full names. It is read under --source=crd.",
    annotation(
        "api-approved.kubernetes.io",
        "https://github.com/kubernetes-sigs/external-dns/pull/2007"
    )
)]
/// What to publish.
pub struct DnsEndpointSpec {
    /// The record sets. Each goes to the Zone whose domain fits its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<Endpoint>,
}

/// How far a controller has got.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DnsEndpointStatus {
    /// The last generation that a controller reported having read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}
