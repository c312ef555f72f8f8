//! The ValidatingWebhookConfiguration that sends writes to this server.

use serde_json::{Value as Json, json};
use zonewarden_crds::{FIELD_MANAGER, GROUP, VERSION};
use zonewarden_rules::ledger::ZONE_NAMESPACE_LABEL;

/// The configuration for a server at `url` whose controllers act as `user`. It has no CA bundle.
///
/// Deletes and metadata-only updates never match, so they work while the server is down.
pub fn configuration(name: &str, url: &str, user: &str) -> Json {
    // The manager counts too, because outside a cluster a person may share the controllers' user.
    let not_our_own = json!({
        "name": "not-zonewarden",
        "expression": format!(
            "request.userInfo.username != {} || !has(request.options.fieldManager) || request.options.fieldManager != '{FIELD_MANAGER}'",
            json!(user)
        ),
    });
    let spec_changes = json!({
        "name": "spec-changes",
        "expression": "oldObject == null || object.spec != oldObject.spec",
    });
    let webhook = |name: &str,
                   group: &str,
                   operations: &[&str],
                   resources: &[&str],
                   conditions: &[&Json]| {
        json!({
            "name": format!("{name}.{GROUP}"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": url},
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "timeoutSeconds": 10,
            "rules": [{"apiGroups": [group], "apiVersions": [VERSION], "operations": operations, "resources": resources}],
            "matchConditions": conditions,
        })
    };
    let kinds = ["providers", "zoneclasses", "zones", "recordsets"];
    let statuses = [
        "zoneclasses/status",
        "zones/status",
        "recordsets/status",
        "zoneunits/status",
    ];
    let mut ledger = webhook(
        "ledger",
        "externaldns.k8s.io",
        &["UPDATE"],
        &["dnsrecords/status"],
        &[&not_our_own],
    );
    ledger["objectSelector"] =
        json!({"matchExpressions": [{"key": ZONE_NAMESPACE_LABEL, "operator": "Exists"}]});
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [
            webhook("validate", GROUP, &["CREATE", "UPDATE"], &kinds, &[&not_our_own, &spec_changes]),
            webhook("status", GROUP, &["UPDATE"], &statuses, &[&not_our_own]),
            ledger,
        ],
    })
}
