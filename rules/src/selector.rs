//! Label selectors over namespaces.

use zonewarden_crds::{LabelSelector, Reason};

use crate::fault::{Fault, Findings};
use crate::object::Labels;

pub fn is_empty(selector: &LabelSelector) -> bool {
    selector.match_labels.iter().flatten().next().is_none()
        && selector.match_expressions.iter().flatten().next().is_none()
}

/// A malformed requirement matches nothing, so that a typo never widens a grant.
pub fn matches(selector: &LabelSelector, labels: &Labels) -> bool {
    selector
        .match_labels
        .iter()
        .flatten()
        .all(|(key, value)| labels.get(key) == Some(value))
        && selector
            .match_expressions
            .iter()
            .flatten()
            .all(|requirement| {
                let values = requirement.values.as_deref().unwrap_or_default();
                let label = labels.get(&requirement.key);
                let listed = label.is_some_and(|value| values.contains(value));
                match (requirement.operator.as_str(), values.is_empty()) {
                    ("In", false) => listed,
                    ("NotIn", false) => !listed,
                    ("Exists", true) => label.is_some(),
                    ("DoesNotExist", true) => label.is_none(),
                    _ => false,
                }
            })
}

pub fn check(selector: &LabelSelector, field: &str, findings: &mut Findings) {
    for (index, requirement) in selector.match_expressions.iter().flatten().enumerate() {
        let has_values = requirement.values.iter().flatten().next().is_some();
        let message = match (requirement.operator.as_str(), has_values) {
            ("In" | "NotIn", true) | ("Exists" | "DoesNotExist", false) => continue,
            ("In" | "NotIn", false) => "needs at least one entry in values",
            ("Exists" | "DoesNotExist", true) => "takes no values; remove them",
            _ => "use In, NotIn, Exists or DoesNotExist",
        };
        let field = format!("{field}.matchExpressions[{index}].operator");
        findings.add(Fault::new(
            Reason::InvalidSpec,
            field,
            &requirement.operator,
            message,
        ));
    }
}
