//! CloudflareIdentity: a Cloudflare API token.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::{IdentityStatus, SecretKeyRef};

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "cloudflare.dns.appthrust.io",
    version = "v1alpha1",
    kind = "CloudflareIdentity",
    plural = "cloudflareidentities",
    namespaced,
    category = "dns",
    status = "IdentityStatus",
    doc = "CloudflareIdentity names the API token with which \
        Zonewarden reaches zones at Cloudflare.",
    printcolumn = r#"{"name":"Account","type":"string","jsonPath":".status.account.id"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The token, and the account to use it in.
pub struct CloudflareIdentitySpec {
    pub access_token: AccessToken,
    /// Confines the identity to this account. Needed only to create zones with a token that reaches
    /// several accounts, or when the token's account cannot be discovered.
    #[serde(rename = "accountID", default, skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = r"^[0-9a-f]{32}$"))]
    pub account_id: Option<String>,
}

/// An API token of a user or of an account. It may be limited to some zones.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AccessToken {
    /// Where the token is kept, with no "Bearer" before it.
    pub secret_ref: SecretKeyRef,
}
