//! Route53Identity: an AWS account, and how to get credentials for it.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::identity::IdentityStatus;

#[derive(Clone, CustomResource, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "route53.dns.appthrust.io",
    version = "v1alpha1",
    kind = "Route53Identity",
    plural = "route53identities",
    namespaced,
    category = "dns",
    status = "IdentityStatus",
    doc = "Route53Identity names an AWS account, and the roles that lead \
        to it from Zonewarden's own credentials.",
    printcolumn = r#"{"name":"Account","type":"string","jsonPath":".spec.accountID"}"#,
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
/// The account and the way to it.
pub struct Route53IdentitySpec {
    /// The 12 digits of the account that holds the zones. Credentials for any other are not used.
    #[serde(rename = "accountID")]
    #[schemars(pattern(r"^[0-9]{12}$"))]
    pub account_id: String,
    /// Where STS is called, such as eu-west-1. It also selects the partition.
    #[schemars(pattern(r"^[a-z]{2,4}(-[a-z0-9]+)+-[0-9]+$"))]
    pub region: String,
    pub credentials: CredentialSource,
    /// Roles to assume in this order, each with the credentials of the one before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assume_role_chain: Vec<Role>,
}

/// Where the first credentials come from.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct CredentialSource {
    pub runtime: Runtime,
}

/// Write {}. Uses what the AWS SDK finds in Zonewarden's pod, such as Pod Identity, IRSA or keys
/// in the environment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Runtime {}

/// An IAM role.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    /// Such as arn:aws:iam::123456789012:role/dns.
    #[serde(rename = "roleARN")]
    #[schemars(pattern(r"^arn:aws[^:]*:iam::[0-9]{12}:role/\S+$"))]
    pub role_arn: String,
    /// The external ID that the role's trust policy asks for, if any.
    #[serde(
        default,
        rename = "externalID",
        skip_serializing_if = "String::is_empty"
    )]
    pub external_id: String,
    /// The name under which CloudTrail shows the calls. Defaults to zonewarden.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 64))]
    pub session_name: String,
}
