//! Fields that several kinds share.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Condition;

/// A Provider and one of its served versions.
#[derive(Clone, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub struct ProviderRef {
    /// Name of the Provider, such as rfc2136.dns.appthrust.io.
    pub name: String,
    /// The version whose schemas this object follows, such as v1alpha1.
    pub version: String,
}

/// A reference to an object that may be in another namespace.
#[derive(Clone, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub struct ObjectRef {
    /// Name of the object.
    pub name: String,
    /// Its namespace. Defaults to the namespace of the object that refers to it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
}

/// A reference to an object in the same namespace.
#[derive(Clone, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub struct LocalRef {
    /// Name of the object.
    pub name: String,
}

/// What a provider controller reports about an external resource.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ProviderReport {
    /// Facts for users, such as IDs. Follows the Provider's statusProviderData schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub data: Option<Value>,
    /// The provider controller's own bookkeeping. Its shape may change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_object")]
    pub state: Option<Value>,
}

/// The schema of a payload whose shape a Provider defines.
pub(crate) fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// The schema of a list of conditions, keyed by type.
pub(crate) fn conditions(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "items": generator.subschema_for::<Condition>(),
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    })
}

pub(crate) fn is_false(value: &bool) -> bool {
    !value
}
