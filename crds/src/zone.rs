//! Zone: one DNS zone, and who may publish in it.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::common::{ObjectRef, ProviderRef, ProviderReport, any_object, conditions};
use crate::{Condition, LabelSelector};

/// Holds a Zone until its provider controller has finished with it.
pub const FINALIZER: &str = "dns.appthrust.io/zone-finalizer";
/// Any new value of this annotation makes the provider be read again.
pub const RECONCILE_REQUEST: &str = "dns.appthrust.io/reconcile-request";
/// Releases the held deletions whose token it has.
pub const APPROVE_DELETIONS: &str = "dns.appthrust.io/approve-deletions";
/// While this annotation is `true`, nothing is written to the provider.
pub const PAUSED: &str = "dns.appthrust.io/paused";

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "dns.appthrust.io",
    version = "v1alpha1",
    kind = "Zone",
    namespaced,
    category = "dns",
    status = "ZoneStatus",
    doc = "Zone is a DNS zone at a provider. It says which \
        namespaces may publish which names in it.",
    printcolumn = r#"{"name":"Domain","type":"string","jsonPath":".spec.domainName"}"#,
    printcolumn = r#"{"name":"Class","type":"string","jsonPath":".spec.zoneClassRef.name"}"#,
    printcolumn = r#"{"name":"Accepted","type":"string","jsonPath":".status.conditions[?(@.type==\"Accepted\")].reason"}"#,
    printcolumn = r#"{"name":"Programmed","type":"string","jsonPath":".status.conditions[?(@.type==\"Programmed\")].reason"}"#,
    printcolumn = r#"{"name":"Held","type":"integer","jsonPath":".status.heldDeletions.count"}"#,
    printcolumn = r#"{"name":"Name Servers","type":"string","priority":1,"jsonPath":".status.nameServers"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The zone's domain, its class and its grants.
pub struct ZoneSpec {
    /// The zone's domain, such as example.com. Cannot be changed.
    pub domain_name: String,
    /// The Provider, which must be the class's, and a version of it. Cannot be changed.
    pub provider: ProviderRef,
    /// The ZoneClass that gives access to the provider. Cannot be changed.
    pub zone_class_ref: ObjectRef,
    /// Names an existing external zone to take over. Follows the Provider's zone adoption schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub adoption: Option<Value>,
    /// Grants to other namespaces; any one rule is enough. This namespace needs none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_record_sets: Vec<Grant>,
    /// Explicit: an existing record is taken over only by a RecordSet with spec.adoption.
    /// Matching: also by any claim that equals it.
    #[serde(default)]
    pub record_adoption: RecordAdoption,
    /// Granted: Ingresses and other sources need a grant, as RecordSets do. All: sources in every
    /// watched namespace may publish any name here, and their targets are merged.
    #[serde(default)]
    pub sources: SourceAccess,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum SourceAccess {
    #[default]
    Granted,
    All,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum RecordAdoption {
    #[default]
    Explicit,
    Matching,
}

/// Lets some namespaces publish some names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Grant {
    pub namespaces: GrantedNamespaces,
    /// The names and types that they may publish.
    pub records: Vec<GrantedRecords>,
}

/// The namespaces that a grant is for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct GrantedNamespaces {
    /// The labels that a namespace needs. Must not be empty.
    pub selector: LabelSelector,
}

/// Names, and the record types allowed at them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct GrantedRecords {
    pub name: NamePattern,
    /// Record types, such as A or CNAME.
    pub types: Vec<String>,
}

/// The granted names.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct NamePattern {
    /// A regular expression that must match the whole relative name, in lower-case ASCII.
    pub pattern: String,
}

/// The state of the zone.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneStatus {
    /// The generation that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The servers to delegate the domain to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub name_servers: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<ProviderReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_deletions: Option<HeldDeletions>,
    /// Accepted: whether the Zone is valid and allowed. Programmed: whether the provider serves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions")]
    pub conditions: Vec<Condition>,
}

/// Records that have lost their claim without anyone deleting it. They stay in DNS until approved.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct HeldDeletions {
    /// How many there are.
    pub count: i64,
    /// Set the annotation dns.appthrust.io/approve-deletions to this to delete the listed records.
    pub token: String,
    /// The first 1000 of them.
    pub records: Vec<String>,
}
