use std::sync::Arc;

use serde_json::{Value as Json, json};
use zonewarden_rules::admission::{self, Request, Source, Verdict, World};
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::{Bare, Class, ObjectKey, RecordSet};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::zone::Zone;

use crate::fixtures::*;

/// Has the Provider `acme`, whatever is called `main`, and an A record set at `www`.
struct Cluster;

impl World for Cluster {
    fn provider(&self, name: &str) -> Option<Arc<Provider>> {
        let version = "zone: {schemas: {statusProviderData: {openAPIV3Schema: {required: [id]}}},
            additionalConditionReasons: [{conditionType: Programmed, status: 'False', reason: Quota, description: a}]}";
        (name == "acme").then(|| provider(&[version]).into())
    }
    fn class(&self, key: &ObjectKey) -> Option<Arc<Class>> {
        (&*key.name == "main").then(|| typed(object("ZoneClass", "")))
    }
    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        (&*key.name == "main").then(|| zone("").into())
    }
    fn namespace(&self, _: &str) -> Option<Arc<Bare>> {
        Some(Arc::default())
    }
    fn record_sets(&self, slot: &Slot) -> Vec<Arc<RecordSet>> {
        let set = typed(with_metadata(object("RecordSet", ""), "name: first"));
        Vec::from_iter((slot.name.as_str() == "www").then_some(set))
    }
}

fn review(kind: &str, new: Json, old: Option<Json>) -> Verdict {
    let (object, old) = (&new.to_string(), old.map(|old| old.to_string()));
    let request = Request {
        kind,
        status: new["status"].is_object(),
        object,
        old_object: old.as_deref(),
    };
    admission::review(request, &Cluster).unwrap()
}

#[test]
fn fixed_fields_may_be_respelt_but_not_changed() {
    for [kind, spec, field] in rows(
        "
        ZoneClass | controllerName: other.example/controller | controllerName
        ZoneClass | provider: {version: v2} | provider.version
        ZoneClass | identityRef: {name: other} | -
        Zone | domainName: example.org | domainName
        Zone | zoneClassRef: {name: other} | zoneClassRef
        Zone | provider: {name: other} | provider.name
        Zone | domainName: Example.COM., zoneClassRef: {namespace: dns} | -
        RecordSet | zoneRef: {name: other} | zoneRef
        RecordSet | provider: {name: other} | provider.name
        RecordSet | type: TXT | type
        RecordSet | name: other | name
        RecordSet | setIdentifier: eu | setIdentifier
        RecordSet | name: WWW, ttl: 5, zoneRef: {namespace: ''} | -",
    ) {
        let findings = review(kind, object(kind, ""), Some(object(kind, spec))).findings;
        if field.is_empty() {
            assert_eq!(faults(&findings), "", "{spec}");
        } else {
            assert_eq!(faults(&findings), format!("InvalidSpec spec.{field}"));
            assert!(findings.faults[0].message.contains("immutable"));
        }
    }
}

#[test]
fn retain_is_admitted_on_a_broken_object_but_carries_no_other_edit() {
    for [kind, old, new, expected] in rows("
        RecordSet | ttl: 0 | ttl: 0, deletionPolicy: Retain | -
        RecordSet | ttl: 5 | ttl: 0, deletionPolicy: Retain | InvalidSpec spec.ttl
        RecordSet | provider: {name: gone} | provider: {name: gone}, deletionPolicy: Retain | -
        ZoneClass | provider: {name: gone}, parameters: {zoneDeletionPolicy: Delete} | provider: {name: gone}, parameters: {zoneDeletionPolicy: Retain} | -") {
        assert_eq!(faults(&review(kind, object(kind, new), Some(object(kind, old))).findings), expected);
    }
}

#[test]
fn a_missing_referent_or_a_rival_is_only_a_warning() {
    for [kind, spec, warning] in rows(
        "
        Zone | zoneClassRef: {name: later} | ZoneClass dns/later
        RecordSet | zoneRef: {name: later} | Zone dns/later
        RecordSet | type: CNAME, cname: {target: a} | RecordSetConflict",
    ) {
        let findings = review(kind, object(kind, spec), None).findings;
        assert_eq!(faults(&findings), "");
        assert!(findings.warnings.concat().contains(warning), "{findings:?}");
    }
}

#[test]
fn a_denial_doubts_what_it_rests_on_and_an_admission_does_not() {
    let create = |set| review("RecordSet", set, None);
    assert_eq!(create(object("RecordSet", "")).doubts, []);
    let denied = create(with_metadata(object("RecordSet", ""), "namespace: shop"));
    assert_eq!(
        faults(&denied.findings),
        "NotAllowedByZone metadata.namespace"
    );
    assert!(
        denied
            .doubts
            .contains(&Source::Zone(ObjectKey::new("dns", "main")))
    );
    assert!(
        denied
            .doubts
            .contains(&Source::Namespace(ObjectKey::global("shop")))
    );
    let unknown = create(object("RecordSet", "provider: {name: new}"));
    assert!(
        unknown
            .doubts
            .contains(&Source::Provider(ObjectKey::global("new")))
    );
}

#[test]
fn a_status_needs_known_reasons_and_data_that_fits() {
    for [status, reason, data, expected] in rows(
        "
        True | Programmed | id: 1 | -
        False | ProviderConflict | id: 1 | -
        Unknown | Reconciling | id: 1 | -
        False | Quota | id: 1 | -
        True | Quota | id: 1 | InvalidProviderPayload status.conditions[0].reason
        False | InvalidAdoption | id: 1 | InvalidProviderPayload status.conditions[0].reason
        True | Programmed | - | InvalidProviderPayload status.provider.data.id",
    ) {
        let mut zone = object("Zone", "");
        zone["status"] = json!({"provider": {"data": yaml(data)}, "conditions": [
            {"type": "Programmed", "status": status, "reason": reason, "message": "", "lastTransitionTime": NOW}]});
        assert_eq!(
            faults(&review("Zone", zone, None).findings),
            expected,
            "{reason}"
        );
    }
}
