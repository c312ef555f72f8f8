//! LibdnsIdentity: an account at one of the vendors that host simple zones.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::{IdentityStatus, SecretKeyRef};

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "libdns.dns.appthrust.io",
    version = "v1alpha1",
    kind = "LibdnsIdentity",
    plural = "libdnsidentities",
    namespaced,
    category = "dns",
    status = "IdentityStatus",
    doc = "LibdnsIdentity names a DNS vendor, and the Secret that gives access to an account there.",
    printcolumn = r#"{"name":"Vendor","type":"string","jsonPath":".spec.vendor"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The vendor and its configuration.
pub struct LibdnsIdentitySpec {
    /// One of digitalocean, dnsimple, exoscale, gandi, godaddy, hetzner, linode, ovh, powerdns,
    /// scaleway and transip.
    #[schemars(length(min = 1))]
    pub vendor: String,
    /// Where the vendor's configuration is kept, as one JSON object.
    pub config_secret_ref: SecretKeyRef,
}
