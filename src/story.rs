//! Puts a plan into the log.

use zonewarden_rules::preview::{Action, Plan};

/// One line for each step and each trouble. `mood` comes before a step's verb.
pub fn tell(plan: &Plan, mood: &str) {
    for part in &plan.zones {
        let zone = part.zone.as_str();
        if let Some(action) = part.external_zone {
            tracing::info!(zone, "{mood} {action} the external zone {}", part.domain);
        }
        for record in &part.records {
            let holder = record.holder.as_deref();
            match record.action {
                Action::Hold | Action::Refuse => tracing::warn!(zone, holder, "{mood} {record}"),
                _ => tracing::info!(zone, holder, "{mood} {record}"),
            }
        }
    }
    plan.notices.iter().for_each(|it| tracing::info!("{it}"));
    plan.failures.iter().for_each(|it| tracing::error!("{it}"));
}

/// The whole plan in one line.
pub fn summary(plan: &Plan) -> String {
    let counts = plan
        .counts()
        .map(|(action, count)| format!("{count} to {action}"));
    let mut text = format!(
        "Zones: {}; records: {}",
        plan.zones.len(),
        zonewarden_rules::list(counts)
    );
    for action in [Action::Create, Action::Delete] {
        let zones = plan.zones.iter();
        let count = zones.filter(|it| it.external_zone == Some(action)).count();
        if count > 0 {
            text += &format!("; external zones to {action}: {count}");
        }
    }
    if !plan.failures.is_empty() {
        text += &format!("; INCOMPLETE, failures: {}", plan.failures.len());
    }
    text
}
