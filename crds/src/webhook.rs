//! WebhookIdentity: a server that speaks ExternalDNS's webhook protocol.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::IdentityStatus;

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "webhook.dns.appthrust.io",
    version = "v1alpha1",
    kind = "WebhookIdentity",
    plural = "webhookidentities",
    namespaced,
    category = "dns",
    status = "IdentityStatus",
    doc = "WebhookIdentity names a provider that speaks ExternalDNS's webhook protocol.",
    printcolumn = r#"{"name":"URL","type":"string","jsonPath":".status.account.id"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
/// Where the provider listens.
pub struct WebhookIdentitySpec {
    /// An http or https URL, such as http://localhost:8888 for a sidecar. Only an identity in
    /// Zonewarden's own namespace may name a sidecar. Ownership of records is tied to this URL.
    #[schemars(length(min = 1, max = 1024))]
    pub url: String,
}
