//! RFC2136Identity: a DNS server that takes signed dynamic updates.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::{IdentityStatus, SecretKeyRef};

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "rfc2136.dns.appthrust.io",
    version = "v1alpha1",
    kind = "RFC2136Identity",
    root = "Rfc2136Identity",
    plural = "rfc2136identities",
    namespaced,
    category = "dns",
    status = "IdentityStatus",
    doc = "RFC2136Identity names a primary DNS server, and the TSIG key \
        that may update and transfer its zones.",
    printcolumn = r#"{"name":"Server","type":"string","jsonPath":".spec.server"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
/// The server and its key.
pub struct Rfc2136IdentitySpec {
    /// The primary server as host:port, reached over TCP. Ownership of records is tied to this
    /// address, so prefer a name that will not change.
    #[schemars(length(min = 1))]
    pub server: String,
    pub tsig: Tsig,
}

/// The key that signs every request.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tsig {
    /// The key's name on the server.
    #[schemars(length(min = 1))]
    pub key_name: String,
    /// The key's algorithm.
    #[serde(default)]
    pub algorithm: TsigAlgorithm,
    /// Where the key is kept, in base64 as tsig-keygen prints it.
    pub secret_ref: SecretKeyRef,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TsigAlgorithm {
    #[default]
    HmacSha256,
    HmacSha384,
    HmacSha512,
}
