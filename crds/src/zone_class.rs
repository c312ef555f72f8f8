//! ZoneClass: a platform team's offer of a provider account.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::common::{LocalRef, ProviderRef, any_object, conditions};
use crate::{Condition, LabelSelector};

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "dns.appthrust.io",
    version = "v1alpha1",
    kind = "ZoneClass",
    plural = "zoneclasses",
    namespaced,
    category = "dns",
    status = "ZoneClassStatus",
    doc = "ZoneClass offers a provider account to Zones, and says who may use it.",
    printcolumn = r#"{"name":"Provider","type":"string","jsonPath":".spec.provider.name"}"#,
    printcolumn = r#"{"name":"Identity","type":"string","jsonPath":".spec.identityRef.name"}"#,
    printcolumn = r#"{"name":"Accepted","type":"string","jsonPath":".status.conditions[?(@.type==\"Accepted\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Accepted\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The provider, its credentials and the Zones that may use them.
pub struct ZoneClassSpec {
    /// The Provider and its version. Cannot be changed.
    pub provider: ProviderRef,
    /// The controller that programs this class's zones, as domain/path. For a built-in provider it
    /// is the provider's name followed by /controller. Cannot be changed.
    pub controller_name: String,
    /// The provider's identity object, in this namespace.
    pub identity_ref: LocalRef,
    /// Settings that follow the Provider's zoneClass parameters schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub parameters: Option<Value>,
    #[serde(default)]
    pub allowed_zones: AllowedZones,
}

/// Which Zones may use this class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct AllowedZones {
    #[serde(default)]
    pub namespaces: AllowedNamespaces,
    /// A Zone's domain must be one of these, or lie under one. Without the list, a Zone in another
    /// namespace may create an external zone but not take one that exists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub domains: Vec<String>,
}

/// The namespaces whose Zones may use this class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct AllowedNamespaces {
    /// Same (this namespace only), Selector or All.
    #[serde(default)]
    pub from: FromNamespaces,
    /// The labels that a namespace needs under from: Selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum FromNamespaces {
    #[default]
    Same,
    Selector,
    All,
}

/// What the provider controller makes of the class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ZoneClassStatus {
    /// Accepted: whether the class can be used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions")]
    pub conditions: Vec<Condition>,
}
