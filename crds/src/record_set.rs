//! RecordSet: a claim on one RRset.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString, VariantArray};

use crate::Condition;
use crate::common::{ObjectRef, ProviderRef, ProviderReport, any_object, conditions};

/// Holds a RecordSet until its record is removed or released.
pub const FINALIZER: &str = "dns.appthrust.io/recordset-finalizer";

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "dns.appthrust.io",
    version = "v1alpha1",
    kind = "RecordSet",
    namespaced,
    category = "dns",
    status = "RecordSetStatus",
    doc = "RecordSet publishes the DNS records of one name and type in a Zone.",
    selectable = ".spec.zoneRef.name",
    printcolumn = r#"{"name":"Zone","type":"string","jsonPath":".spec.zoneRef.name"}"#,
    printcolumn = r#"{"name":"Record","type":"string","jsonPath":".spec.name"}"#,
    printcolumn = r#"{"name":"Type","type":"string","jsonPath":".spec.type"}"#,
    printcolumn = r#"{"name":"TTL","type":"integer","priority":1,"jsonPath":".spec.ttl"}"#,
    printcolumn = r#"{"name":"Accepted","type":"string","jsonPath":".status.conditions[?(@.type==\"Accepted\")].reason"}"#,
    printcolumn = r#"{"name":"Programmed","type":"string","jsonPath":".status.conditions[?(@.type==\"Programmed\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The name, the type and exactly the body of that type.
pub struct RecordSetSpec {
    /// The Zone to publish in. Cannot be changed.
    pub zone_ref: ObjectRef,
    /// The Provider, which must be the Zone's, and a version of it. Cannot be changed.
    pub provider: ProviderRef,
    /// The record type. Cannot be changed.
    #[serde(rename = "type")]
    pub kind: RecordType,
    /// The name, relative to the zone: @ for the apex, www, a.b, * or *.foo. Cannot be changed.
    pub name: String,
    /// Tells apart sets of one name and type under a routing policy. Cannot be changed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub set_identifier: String,
    /// How long resolvers may cache the answer: 1 to 2147483647 seconds. Required unless the
    /// provider's options say otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl: Option<i64>,
    /// The body of an A record set: IPv4 addresses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub a: Option<Addresses>,
    /// The body of an AAAA record set: IPv6 addresses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aaaa: Option<Addresses>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub txt: Option<Txt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cname: Option<Cname>,
    /// The body of an MX record set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mx: Option<Records<Mx>>,
    /// The body of a CAA record set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caa: Option<Records<Caa>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ns: Option<Ns>,
    /// The body of an SRV record set. Its name starts with _service._protocol.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub srv: Option<Records<Srv>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ptr: Option<Ptr>,
    /// Provider features. Follows the Provider's recordSet options schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub options: Option<Value>,
    /// Takes over an existing record that equals this spec. Follows the Provider's recordSet
    /// adoption schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub adoption: Option<Value>,
    /// What deleting this object does. Delete removes the record. Retain leaves it in DNS, owned by
    /// nobody.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Deserialize,
    Display,
    EnumString,
    Eq,
    Hash,
    JsonSchema,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    VariantArray,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum RecordType {
    #[default]
    A,
    Aaaa,
    Caa,
    Cname,
    Mx,
    Ns,
    Ptr,
    Srv,
    Txt,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum DeletionPolicy {
    #[default]
    Delete,
    Retain,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Addresses {
    /// The addresses, each once.
    pub addresses: Vec<String>,
}

/// The body of a TXT record set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Txt {
    /// Plain text, up to 4000 bytes each. Do not quote or split it: quotes are published as data.
    pub values: Vec<String>,
}

/// The body of a CNAME record set, which stands alone at its name.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Cname {
    /// The full name that this one is an alias of.
    pub target: String,
}

/// The body of an NS record set, which delegates a subdomain.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ns {
    /// The full names of the subdomain's servers.
    pub name_servers: Vec<String>,
}

/// The body of a PTR record set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Ptr {
    /// The full names to point to.
    pub targets: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Records<T> {
    /// The records, each once.
    pub records: Vec<T>,
}

/// A mail server.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Mx {
    /// 0 to 65535; the lowest is tried first.
    pub preference: i64,
    /// The server's full name. A single record of preference 0 and "." means no mail.
    pub exchange: String,
}

/// A rule for certificate authorities.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Caa {
    /// 0 to 255; 128 marks the rule as critical.
    pub flags: i64,
    /// The property, such as issue, issuewild or iodef.
    pub tag: String,
    /// Its value, unquoted.
    pub value: String,
}

/// A server of a service.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Srv {
    /// 0 to 65535; the lowest is tried first.
    pub priority: i64,
    /// 0 to 65535; the share of traffic among servers of one priority.
    pub weight: i64,
    /// 0 to 65535.
    pub port: i64,
    /// The server's full name, or "." if the service is not offered.
    pub target: String,
}

/// The state of the record set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordSetStatus {
    /// The generation that this status describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<ResolvedZone>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<ProviderReport>,
    /// Accepted: whether the claim is valid, allowed and holds its name. Programmed: whether the
    /// provider holds this generation's data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "conditions")]
    pub conditions: Vec<Condition>,
}

/// The Zone that spec.zoneRef resolved to.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ResolvedZone {
    #[serde(rename = "ref")]
    pub reference: ObjectRef,
}
