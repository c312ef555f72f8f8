//! Whether a case applies. Only the Provider's own declarations and the flags can excuse one.

use anyhow::{Context, Result};
use serde_json::json;

use crate::{
    cases::{Case, Step},
    cluster::{self, text},
    record::APEX,
    session::Session,
    target::{Adoption, Target},
};

/// Why the case does not apply, as far as that is known before anything is created.
pub fn declared(target: &Target, case: &Case) -> Option<String> {
    let types = &target.supported_types;
    let mut kinds = case.records().map(|record| record.kind.to_string());
    if let Some(kind) = kinds.find(|kind| !types.is_empty() && !types.contains(&json!(kind))) {
        Some(format!("the Provider's supportedTypes lacks {kind}"))
    } else if case.needs_explicit_adoption && target.adoption == Adoption::Matching {
        Some("it needs a RecordSet adoption with `enabled` or `recordIDs`".to_owned())
    } else if !target.options.apex && case.records().any(|record| record.leaf == APEX) {
        Some("it writes outside the run's label, which needs --apex".to_owned())
    } else {
        None
    }
}

/// The Provider's rule that refuses one of the case's records in a dry run. Any other refusal is
/// an error, since the records are valid.
pub async fn refused(session: &Session<'_>, case: &Case) -> Result<Option<String>> {
    let written = case.steps.iter().flat_map(|step| match step {
        // A batch's records are all alike.
        Step::Put(records) => records.iter().take(2).collect(),
        Step::Swap(_, record) | Step::Collide(record) => vec![record],
        _ => Vec::new(),
    });
    for record in written {
        let manifest = session.target.record_set(&case.slug(), record);
        if let Err(error) = cluster::apply(&session.record_sets.api, &manifest, true).await {
            return match broken_rules(&error) {
                Some(rules) => Ok(Some(format!("the Provider refuses {record}: {rules}"))),
                None => Err(error).with_context(|| format!("a dry run of {record}")),
            };
        }
    }
    Ok(None)
}

/// The webhook reports a Provider's `validationRules` on `spec`, and its own checks on a field.
fn broken_rules(error: &kube::Error) -> Option<String> {
    let kube::Error::Api(status) = error else {
        return None;
    };
    let status = json!(status);
    let rules = cluster::items(&status, "/details/causes")
        .map(|cause| (cause["field"] == "spec").then(|| text(cause, "/message")))
        .collect::<Option<Vec<_>>>()?;
    (!rules.is_empty()).then(|| rules.join("; "))
}
