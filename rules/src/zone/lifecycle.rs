//! The next write for a Zone and its ZoneUnit, from creation to deletion.
//!
//! Only a deleted Zone leads to `deletionRequested`. A Zone that merely vanished leaves its
//! ZoneUnit and its ledger in place, so that a restored Zone finds them.

use zonewarden_crds::reason::RELEASED;
use zonewarden_crds::zone::{FINALIZER, RECONCILE_REQUEST};
use zonewarden_crds::zone_unit::{FINGERPRINT, IN_USE, ZoneUnitSpec, ZoneUnitStatus};

use super::view::View;
use crate::object::{Labels, Unit, is_inherited};

/// What the shell has found out besides the view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts<'a> {
    /// The sources' fingerprint, once every entry that it would orphan is marked as held.
    pub fingerprint: Option<&'a str>,
    /// RecordSets still hold names in the zone.
    pub has_holders: bool,
    /// Zonewarden itself is being removed, so a deletion is nobody's order.
    pub teardown: bool,
}

/// The parts of a ZoneUnit that the core writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub spec: ZoneUnitSpec,
    pub annotations: Labels,
    pub finalizers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    AddFinalizer,
    PutUnit(Box<Draft>),
    /// Deletes the ZoneUnit, if it has not changed since it was read.
    DeleteUnit,
    /// Forgets the zone's remaining ledger entries, then removes the Zone's finalizer.
    Finish,
    RemoveFinalizer,
}

pub fn next(view: Option<&View>, unit: Option<&Unit>, facts: Facts<'_>) -> Option<Step> {
    let Some(view) = view else {
        return let_go(unit?);
    };
    let zone = &view.inputs.zone;
    let held = zone.metadata.has_finalizer(FINALIZER);
    if zone.metadata.is_deleting() && (facts.teardown || !held) {
        return unit
            .and_then(let_go)
            .or(held.then_some(Step::RemoveFinalizer));
    }
    let ending = zone.metadata.is_deleting() && !facts.has_holders;
    match unit {
        None if ending => return Some(Step::Finish),
        // Its binding would let the Zone keep an external zone that this class does not grant.
        Some(unit) if is_for_another_zone(unit, view) => return discard(unit),
        Some(unit) if ending && (is_released(unit) || unit.status == ZoneUnitStatus::default()) => {
            return discard(unit);
        }
        // No ZoneUnit can be made in a terminating namespace, so there this one has to last.
        Some(unit)
            if unit.metadata.is_deleting()
                && !zone.metadata.is_deleting()
                && !namespace_is_ending(view) =>
        {
            return let_go(unit);
        }
        _ => {}
    }
    // A Zone that is no longer accepted keeps its ZoneUnit as it was.
    let mut spec = view
        .verdict
        .as_ref()
        .ok()
        .or(unit.map(|unit| &unit.spec))?
        .clone();
    if !held {
        return Some(Step::AddFinalizer);
    }
    spec.zone.paused = zone.is_paused();
    spec.zone.deletion_requested = ending;
    if ending && view.verdict.is_err() {
        // The class's deletion policy is no longer this Zone's to use.
        spec.zone.parameters = None;
    }
    let mut draft = draft(
        unit,
        spec,
        !unit.is_some_and(|unit| {
            unit.metadata.is_deleting() && !unit.metadata.has_finalizer(IN_USE)
        }),
    );
    if let Some(request) = zone.metadata.annotation(RECONCILE_REQUEST) {
        draft
            .annotations
            .insert(RECONCILE_REQUEST.into(), request.into());
    }
    draft.annotations.extend(
        facts
            .fingerprint
            .map(|text| (FINGERPRINT.into(), text.into())),
    );
    put(unit, draft)
}

fn namespace_is_ending(view: &View) -> bool {
    view.inputs
        .namespace
        .as_ref()
        .is_some_and(|namespace| namespace.metadata.is_deleting())
}

fn is_released(unit: &Unit) -> bool {
    unit.spec.zone.deletion_requested
        && unit.status.conditions.iter().any(|condition| {
            // Deleting an object raises its generation, so an earlier confirmation counts then.
            let current = condition.observed_generation == Some(unit.metadata.generation)
                || unit.metadata.is_deleting();
            condition.type_ == RELEASED && condition.status == "True" && current
        })
}

/// Whether the unit is left over from a Zone of the same name with another domain or class.
fn is_for_another_zone(unit: &Unit, view: &View) -> bool {
    let own = &unit.spec.zone;
    view.verdict.as_ref().is_ok_and(|wanted| {
        wanted.zone.domain_name != own.domain_name
            || wanted.zone.zone_class_ref != unit.metadata.resolve(&own.zone_class_ref).to_ref()
    })
}

fn discard(unit: &Unit) -> Option<Step> {
    if unit.metadata.is_deleting() {
        let_go(unit)
    } else {
        Some(Step::DeleteUnit)
    }
}

fn let_go(unit: &Unit) -> Option<Step> {
    put(Some(unit), draft(Some(unit), unit.spec.clone(), false))
}

fn draft(unit: Option<&Unit>, spec: ZoneUnitSpec, in_use: bool) -> Draft {
    let metadata = unit.map(|unit| unit.metadata.clone()).unwrap_or_default();
    let mut finalizers = metadata.finalizers;
    finalizers.retain(|name| !is_inherited(name) && (in_use || name != IN_USE));
    if in_use && !finalizers.iter().any(|name| name == IN_USE) {
        finalizers.push(IN_USE.into());
    }
    Draft {
        spec,
        annotations: metadata.annotations,
        finalizers,
    }
}

fn put(unit: Option<&Unit>, draft: Draft) -> Option<Step> {
    let stored = |unit: &Unit| {
        unit.spec == draft.spec
            && unit.metadata.annotations == draft.annotations
            && unit.metadata.finalizers == draft.finalizers
    };
    (!unit.is_some_and(stored)).then(|| Step::PutUnit(Box::new(draft)))
}
