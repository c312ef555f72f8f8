use serde_json::json;
use zonewarden_rules::object::Unit;
use zonewarden_rules::zone::lifecycle::{self, Facts, Step};
use zonewarden_rules::zone::view::View;

use crate::fixtures::*;

const FINALIZED: &str = "finalizers: [dns.appthrust.io/zone-finalizer]";

fn accepted(metadata: &str) -> View {
    view(
        with_metadata(object("Zone", ""), metadata),
        Some(object("ZoneClass", "")),
    )
}

/// A ZoneUnit that its provider controller has answered.
fn unit(deletion_requested: bool, released: bool) -> Unit {
    let mut spec = accepted("").verdict.unwrap();
    spec.zone.deletion_requested = deletion_requested;
    let released = released.then(|| {
        json!({"type": "Released", "status": "True", "reason": "Released",
        "message": "", "observedGeneration": 1, "lastTransitionTime": NOW})
    });
    typed(
        json!({"metadata": yaml("generation: 1, finalizers: [dns.appthrust.io/in-use]"), "spec": spec,
        "status": {"observedGeneration": 1, "conditions": Vec::from_iter(released)}}),
    )
}

#[test]
fn only_a_deleted_zone_without_holders_requests_deletion() {
    for row @ [zone, stored, fact, expected] in rows(
        "
        new | - | - | AddFinalizer
        live | - | - | put
        live | live | - | -
        classless | - | - | -
        classless | live | - | -
        vanished | live | - | let go
        deleted | live | holders | -
        deleted | live | teardown | let go
        deleted | - | teardown | RemoveFinalizer
        deleted | live | - | request deletion
        deleted | requested | - | -
        deleted | released | - | DeleteUnit
        deleted | - | - | Finish",
    ) {
        let view = match zone {
            "new" => Some(accepted("")),
            "live" => Some(accepted(FINALIZED)),
            "deleted" => Some(accepted(&format!("{FINALIZED}, {DELETING}"))),
            "classless" => Some(view(with_metadata(object("Zone", ""), FINALIZED), None)),
            _ => None,
        };
        let unit = (!stored.is_empty()).then(|| unit(stored != "live", stored == "released"));
        let facts = Facts {
            fingerprint: None,
            has_holders: fact == "holders",
            teardown: fact == "teardown",
        };
        let step = lifecycle::next(view.as_ref(), unit.as_ref(), facts).map(|step| match step {
            Step::PutUnit(draft) if draft.spec.zone.deletion_requested => "request deletion".into(),
            Step::PutUnit(draft) if draft.finalizers.is_empty() => "let go".into(),
            Step::PutUnit(_) => "put".into(),
            other => format!("{other:?}"),
        });
        assert_eq!(step.unwrap_or_default(), expected, "{row:?}");
    }
}

#[test]
fn the_unit_follows_annotations_and_sheds_inherited_finalizers() {
    let view = accepted(&format!(
        "{FINALIZED}, annotations: {{dns.appthrust.io/paused: 'true', dns.appthrust.io/reconcile-request: now}}"
    ));
    let mut unit = unit(false, false);
    unit.metadata.finalizers.extend([
        "dns.appthrust.io/zoneunit-finalizer".into(),
        "other.example/keep".into(),
    ]);
    let Some(Step::PutUnit(draft)) = lifecycle::next(Some(&view), Some(&unit), Facts::default())
    else {
        panic!("the unit is not updated");
    };
    assert!(draft.spec.zone.paused);
    assert_eq!(
        draft.annotations["dns.appthrust.io/reconcile-request"],
        "now"
    );
    assert_eq!(
        draft.finalizers,
        ["dns.appthrust.io/in-use", "other.example/keep"]
    );
}

#[test]
fn a_zone_without_a_sound_class_takes_no_claims() {
    for (class, own, for_claims) in [
        (None, "ZoneClassNotResolved", "ZoneNotResolved"),
        (
            Some("controllerName: bare"),
            "ZoneClassNotAccepted",
            "ZoneNotAccepted",
        ),
    ] {
        let view = view(
            object("Zone", ""),
            class.map(|spec| object("ZoneClass", spec)),
        );
        assert_eq!(view.verdict.unwrap_err().reason, own);
        assert_eq!(view.closed.unwrap().reason, for_claims);
    }
}
