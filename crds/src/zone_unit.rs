//! ZoneUnit: an accepted Zone, as its provider controller sees it.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Condition;
use crate::common::{ObjectRef, ProviderRef, ProviderReport, any_object, conditions, is_false};
use crate::zone::RecordAdoption;

/// Keeps a ZoneUnit, and the class and identity that it names, while a Zone needs them. Deleting
/// a namespace would otherwise remove them before its records are cleaned up.
pub const IN_USE: &str = "dns.appthrust.io/in-use";

/// The annotation that says under which cluster, flags and release the sources' entries were made.
pub const FINGERPRINT: &str = "dns.appthrust.io/fingerprint";

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "dns.appthrust.io",
    version = "v1alpha1",
    kind = "ZoneUnit",
    namespaced,
    status = "ZoneUnitStatus",
    doc = "ZoneUnit hands an accepted Zone to its provider controller. Zonewarden \
        writes it; deleting it changes nothing in DNS.",
    printcolumn = r#"{"name":"Domain","type":"string","jsonPath":".spec.zone.domainName"}"#,
    printcolumn = r#"{"name":"Controller","type":"string","jsonPath":".spec.controllerName"}"#,
    printcolumn = r#"{"name":"Programmed","type":"string","jsonPath":".status.zone.conditions[?(@.type==\"Programmed\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The zone to program, with every payload in storage form.
pub struct ZoneUnitSpec {
    /// The Provider and its storage version.
    pub provider: ProviderRef,
    /// The controller that is to program the zone.
    #[serde(default)]
    pub controller_name: String,
    pub zone: UnitZone,
}

/// The Zone, and what its class gives it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitZone {
    /// The Zone.
    #[serde(rename = "ref")]
    pub reference: ObjectRef,
    /// The UID of the Zone.
    #[serde(default)]
    pub uid: String,
    /// The generation of the Zone that this was made from.
    #[serde(default)]
    pub observed_generation: i64,
    /// The domain, in lower-case ASCII with no final dot.
    pub domain_name: String,
    /// The Zone's class.
    pub zone_class_ref: ObjectRef,
    /// The class's identity.
    #[serde(default)]
    pub identity_ref: ObjectRef,
    /// The class's parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub parameters: Option<Value>,
    /// The external zone to take over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub adoption: Option<Value>,
    /// Whether the class lets this Zone take an external zone that it did not create.
    #[serde(default, skip_serializing_if = "is_false")]
    pub may_adopt: bool,
    /// Under Matching, a DNSRecord that equals an existing record takes it over.
    #[serde(default)]
    pub record_adoption: RecordAdoption,
    /// While true, the controller must write nothing to the provider.
    #[serde(default, skip_serializing_if = "is_false")]
    pub paused: bool,
    /// The Zone was deleted and holds no more records. The controller applies its deletion policy,
    /// then sets the Released condition.
    #[serde(default, skip_serializing_if = "is_false")]
    pub deletion_requested: bool,
}

/// The provider controller's report.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneUnitStatus {
    /// The generation that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Released: the controller has carried out deletionRequested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions")]
    pub conditions: Vec<Condition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<ProviderReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<UnitZoneStatus>,
}

/// The state of the external zone. All but provider.state is copied to the Zone.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitZoneStatus {
    /// Accepted and Programmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions")]
    pub conditions: Vec<Condition>,
    /// The servers to delegate the domain to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub name_servers: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<ProviderReport>,
}
