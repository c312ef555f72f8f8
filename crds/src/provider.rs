//! Provider: what a DNS provider accepts.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::RecordType;
use crate::common::any_object;

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "dns.appthrust.io",
    version = "v1alpha1",
    kind = "Provider",
    category = "dns",
    doc = "Provider declares the payloads and rules of one DNS provider. The \
        webhook enforces them on ZoneClasses, Zones and RecordSets.",
    printcolumn = r#"{"name":"Display Name","type":"string","jsonPath":".spec.display.name"}"#,
    printcolumn = r#"{"name":"Storage","type":"string","jsonPath":".spec.versions[?(@.storage==true)].name"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
/// The provider's name for people, and its API versions.
pub struct ProviderSpec {
    pub display: Display,
    /// The provider's API versions. Exactly one has storage: true.
    pub versions: Vec<ProviderVersion>,
}

/// How the provider is shown to people.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Display {
    /// The product's name.
    pub name: String,
    /// A sentence about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logo: Option<Logo>,
}

/// The provider's logo.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Logo {
    /// Address of the image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// One API version of a provider.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProviderVersion {
    /// The name that objects give in spec.provider.version.
    pub name: String,
    /// Whether objects may use this version.
    pub served: bool,
    /// Whether this is the version that the provider controller reads.
    #[serde(default)]
    pub storage: bool,
    /// Objects that use a deprecated version are admitted with a warning.
    #[serde(default)]
    pub deprecated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
    /// Rules for ZoneClasses. Schema: parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone_class: Option<Section>,
    /// Rules for Zones. Schemas: adoption, statusProviderData.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<Section>,
    /// Rules for RecordSets. Schemas: options, adoption, statusProviderData.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_set: Option<Section>,
    /// Rules over two record sets at one name, bound as self and other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone_unit: Option<PairSection>,
}

/// Where the provider's credentials are described.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Identity {
    pub resource: IdentityResource,
}

/// The kind that a ZoneClass's identityRef names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct IdentityResource {
    /// Its API group.
    pub group: String,
    /// Its kind.
    pub kind: String,
    /// Always Namespaced.
    pub scope: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Section {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schemas: Option<Schemas>,
    /// CEL rules over self, the whole object.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validation_rules: Vec<ValidationRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
    /// Reasons that the provider controller may report besides the standard ones. Not for zoneClass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub additional_condition_reasons: Vec<ConditionReason>,
    /// The record types that the provider can hold; all if empty. For recordSet only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supported_types: Vec<RecordType>,
    /// Standard checks to switch off: require-ttl, require-a-addresses, require-aaaa-addresses,
    /// require-txt-values, forbid-cname-apex, forbid-txt-non-printable-ascii. For recordSet only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disable_validations: Vec<DisabledValidation>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PairSection {
    /// CEL rules that must hold for two record sets to share a name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validation_rules: Vec<ValidationRule>,
    /// Standard checks to switch off: forbid-cname-coexistence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disable_validations: Vec<DisabledValidation>,
}

/// Schemas of the provider's payloads. A payload without one may be any object.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Schemas {
    /// Schema of spec.parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameters: Option<PayloadSchema>,
    /// Schema of spec.adoption.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adoption: Option<PayloadSchema>,
    /// Schema of spec.options.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<PayloadSchema>,
    /// Schema of status.provider.data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_provider_data: Option<PayloadSchema>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct PayloadSchema {
    /// An OpenAPI v3 schema as in a CustomResourceDefinition, without references.
    #[serde(
        rename = "openAPIV3Schema",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(schema_with = "any_object")]
    pub open_api_v3_schema: Option<Value>,
}

/// A check written in CEL.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ValidationRule {
    /// An expression that is true for a valid object.
    pub rule: String,
    /// What the user is told when it is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// A standard check that does not apply to this provider.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct DisabledValidation {
    /// The name of the check.
    pub name: String,
    /// A CEL expression; the check is off where it is true.
    pub when: String,
}

/// How this version's payloads become the storage version's.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversion {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to_storage: Option<ToStorage>,
}

/// Required of every served version but the storage version.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ToStorage {
    /// A CEL expression from self ({parameters}, {adoption} or {options, adoption}) to the same
    /// fields in storage form. omit() drops a field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cel: Option<String>,
}

/// A condition reason of the provider's own.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConditionReason {
    /// Accepted or Programmed.
    pub condition_type: String,
    /// True, False or Unknown.
    pub status: String,
    /// The reason, in PascalCase.
    pub reason: String,
    /// What it means and what to do.
    pub description: String,
}
