//! Tells from what a former run left in the cluster whether it had other flags than this one.

use std::sync::Arc;

use zonewarden_crds::zone::PAUSED;
use zonewarden_crds::zone_unit::FINGERPRINT;
use zonewarden_rules::ledger::Entry;
use zonewarden_rules::object::Unit;
use zonewarden_rules::preview::{OTHER_FLAGS, Trouble};
use zonewarden_rules::shorthand::{FROZEN, made_for};
use zonewarden_rules::zone::Zone;

use crate::Settings;

/// `zones` are as they were before the pass.
pub fn other_provider(zones: &[Arc<Zone>], settings: &Settings) -> Option<Trouble> {
    let ours = settings.shorthand.as_ref().map(|it| it.service.to_string());
    let theirs = zones
        .iter()
        .filter(|zone| zone.metadata.annotation(PAUSED) != Some(FROZEN))
        .filter_map(|zone| made_for(&zone.metadata, &settings.namespace));
    let theirs: Vec<&str> = theirs.collect();
    // A Zone of an earlier provider stays unfrozen if someone had paused it.
    let is_same = ours.is_some_and(|ours| theirs.contains(&&*ours));
    let message = format!("it last ran with --provider={}", theirs.first()?);
    (!is_same).then(|| Trouble::new("flags", OTHER_FLAGS, message))
}

/// A unit keeps its fingerprint when its Zone is frozen, or the last source is switched off. So one
/// that matches is enough, and without sources only a record that one still holds counts.
pub fn other_sources(
    units: &[Arc<Unit>],
    entries: &[Arc<Entry>],
    fingerprint: Option<&str>,
) -> Option<Trouble> {
    let stored = units.iter();
    let stored: Vec<&str> = stored
        .filter_map(|it| it.metadata.annotation(FINGERPRINT))
        .collect();
    let message = match fingerprint {
        Some(ours) if stored.is_empty() || stored.contains(&ours) => return None,
        Some(_) => {
            "it last ran with other flags for sources, another --policy or another release".into()
        }
        None => {
            let mut orders = entries.iter().map(|entry| &entry.order);
            let holder = &orders.find(|it| it.holder.is_source() && !it.held)?.holder;
            format!("it last ran with --source, and publishes {holder}")
        }
    };
    Some(Trouble::new("flags", OTHER_FLAGS, message))
}
