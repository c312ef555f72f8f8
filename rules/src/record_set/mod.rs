//! RecordSets: whether one is sound and granted, the claim that it makes, and its status.

mod body;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::common::ProviderReport;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED};
use zonewarden_crds::record_set::{DeletionPolicy, RecordSetStatus, ResolvedZone};

use crate::condition::{State, stamp};
use crate::fault::{Fault, Findings};
use crate::grant::NotGranted;
use crate::holder::{Claim, Intent, Outcome, Wish};
use crate::ledger::{Holder, Leeway, Slot};
use crate::name::{Name, Underscores};
use crate::object::{Labels, RecordSet};
use crate::provider::{self, Payloads, Provider, Subject, Target};
use crate::record::{Data, Key};
use crate::zone::Zone;
use crate::zone::view::View;

/// The zone and the name that a RecordSet is about, even if it is invalid.
pub fn slot(set: &RecordSet) -> Slot {
    let name = Name::parse_owner(&set.spec.name, Underscores::Anywhere);
    Slot {
        zone: set.metadata.resolve(&set.spec.zone_ref),
        name: name.unwrap_or_else(|_| Name::from_labels([set.spec.name.as_bytes(), b"?"])),
    }
}

/// The RRset that a RecordSet is about, given its full name.
pub fn key(set: &RecordSet, name: Name) -> Key {
    let set_id = Some(set.spec.set_identifier.as_str()).filter(|id| !id.is_empty());
    Key {
        name,
        kind: set.spec.kind,
        set_id: set_id.map(Into::into),
    }
}

/// Judges a RecordSet, against its Zone too if that is given with the labels of the RecordSet's
/// namespace. Only a clean one with a Zone makes a wish.
pub fn check(
    set: &RecordSet,
    provider: Option<&Provider>,
    zone: Option<(&Zone, &Labels)>,
    findings: &mut Findings,
) -> Option<Wish> {
    judge_against(
        set,
        provider,
        zone.map(|(zone, labels)| (zone, Some(labels))),
        findings,
    )
}

/// [`check`] for a claim whose right to the name is settled already.
pub(crate) fn check_granted(
    set: &RecordSet,
    provider: Option<&Provider>,
    zone: &Zone,
    findings: &mut Findings,
) -> Option<Wish> {
    judge_against(set, provider, Some((zone, None)), findings)
}

fn judge_against(
    set: &RecordSet,
    provider: Option<&Provider>,
    zone: Option<(&Zone, Option<&Labels>)>,
    findings: &mut Findings,
) -> Option<Wish> {
    let served = Provider::resolve(provider, &set.spec.provider, findings);
    if !set.metadata.resolve(&set.spec.zone_ref).is_well_formed() {
        findings.add(Fault::new(
            Reason::InvalidSpec,
            "spec.zoneRef",
            &set.spec.zone_ref,
            "no object can have this name; give a Zone's metadata.name",
        ));
    }
    let domain = zone.and_then(|(zone, _)| zone.domain.as_ref().ok());
    let mut plain = set.spec.clone();
    let body = body::Body::read(&mut plain, domain);

    let document = || set.metadata.document("RecordSet", &plain);
    let payloads = Payloads {
        options: plain.options.clone(),
        adoption: plain.adoption.clone(),
        parameters: None,
    };
    let subject = served.map(|served| Subject::new(served, Target::RecordSet, payloads, &document));
    let is_waived = |check| {
        subject
            .as_ref()
            .is_some_and(|subject| subject.waives(check))
    };
    findings.add_all(
        body.faults
            .into_iter()
            .filter(|(_, check)| !check.is_some_and(is_waived))
            .map(|(fault, _)| fault),
    );
    if let Some((served, subject)) = served.zip(subject.as_ref()) {
        let supported = &served.version.section(Target::RecordSet).supported_types;
        if !supported.is_empty() && !supported.contains(&plain.kind) {
            let message = format!(
                "is not supported by this provider; use one of {}",
                crate::list(supported)
            );
            findings.add(Fault::new(
                Reason::InvalidProviderPayload,
                "spec.type",
                &plain.kind,
                message,
            ));
        }
        subject.check(findings);
    }

    let (zone, labels) = zone?;
    if let Some(labels) = labels {
        check_grant(set, body.relative.as_ref(), zone, labels, findings);
    }
    provider::check_same(
        &plain.provider,
        &zone.spec.provider,
        &format!("Zone {}", zone.metadata.key()),
        findings,
    );
    let subject = subject.filter(|_| findings.is_clean())?;
    let stored = subject
        .into_storage(Some(&|| zone.document()))
        .map_err(|fault| findings.add(fault))
        .ok()?;
    let options = stored
        .options
        .filter(|options| options.as_object().is_some_and(|fields| !fields.is_empty()));
    Some(Wish {
        key: key(set, body.relative?.under(domain?).ok()?),
        data: Data::new(body.ttl, body.values.into_iter().collect(), options),
        adoption: stored.adoption,
        leeway: Leeway::Nothing,
    })
}

/// A refusal never shows the Zone's selectors or patterns, which may name other tenants.
fn check_grant(
    set: &RecordSet,
    name: Option<&Name>,
    zone: &Zone,
    labels: &Labels,
    findings: &mut Findings,
) {
    let namespace = &set.metadata.namespace;
    if *namespace == zone.metadata.namespace {
        return;
    }
    let (field, value, what) =
        match zone
            .grants()
            .allow(labels, name.unwrap_or(&Name::default()), set.spec.kind)
        {
            Err(NotGranted::Namespace) => (
                "metadata.namespace",
                namespace.to_string(),
                "this namespace is not granted any record".into(),
            ),
            // A malformed name is reported as such.
            _ if name.is_none() => return,
            Err(NotGranted::Name) => (
                "spec.name",
                set.spec.name.clone(),
                format!("this name is not granted to {namespace}"),
            ),
            Err(NotGranted::Type) => (
                "spec.type",
                set.spec.kind.to_string(),
                format!("this type is not granted to {namespace} here"),
            ),
            Ok(()) => return,
        };
    let message = format!(
        "{what} in Zone {}; ask the Zone's owner to extend allowedRecordSets",
        zone.metadata.key()
    );
    findings.add(Fault::new(Reason::NotAllowedByZone, field, &value, message));
}

/// What a stored RecordSet asks of the ledger. `teardown` says that Zonewarden is being removed.
pub fn claim(
    set: &RecordSet,
    view: Option<&View>,
    labels: Option<&Labels>,
    teardown: bool,
) -> Claim {
    let intent = match (set.metadata.is_deleting(), set.spec.deletion_policy) {
        (false, _) => judge(set, view, labels),
        (true, _) if teardown => Intent::Abandon,
        (true, DeletionPolicy::Retain) => Intent::Retain,
        (true, DeletionPolicy::Delete) if view.is_none() => Intent::Abandon,
        (true, DeletionPolicy::Delete) => Intent::Delete,
    };
    let holder = Holder::record_set(set.metadata.key());
    Claim {
        created: set.metadata.creation_timestamp.clone(),
        generation: set.metadata.generation,
        ..Claim::new(holder, &key(set, Name::default()), intent)
    }
}

fn judge(set: &RecordSet, view: Option<&View>, labels: Option<&Labels>) -> Intent {
    let Some(view) = view else {
        let key = set.metadata.resolve(&set.spec.zone_ref);
        let message = format!("Zone {key} does not exist; create it, or correct spec.zoneRef");
        return Intent::Frozen(State::of(Reason::ZoneNotResolved, message));
    };
    let waiting = || {
        Intent::Frozen(State::of(
            Reason::Reconciling,
            "waiting to see the RecordSet's namespace",
        ))
    };
    if let Some(closed) = &view.closed {
        return Intent::Frozen(closed.clone());
    }
    let Some(labels) = labels else {
        return waiting();
    };
    let zone = &view.inputs.zone;
    let mut findings = Findings::default();
    let provider = view.inputs.provider.as_deref();
    let wish = check(set, provider, Some((zone, labels)), &mut findings);
    // The view has only the Zone's Provider, and its opinion of another provider's payloads is noise.
    let is_mismatch = |fault: &Fault| fault.reason == Reason::ProviderMismatch;
    if findings.faults.iter().any(is_mismatch) {
        findings
            .faults
            .retain(|fault| is_mismatch(fault) || fault.is_forbidden());
    }
    match (findings.refusal(), wish) {
        (Some(state), _) if state.is(Reason::NotAllowedByZone) => Intent::Denied(state),
        (Some(state), _) => Intent::Frozen(state),
        (None, Some(wish)) => Intent::Publish(wish),
        (None, None) => waiting(),
    }
}

/// A RecordSet's status, and whether it only says that work is under way.
pub fn status(
    set: &RecordSet,
    outcome: &Outcome,
    view: Option<&View>,
    now: &Time,
) -> Option<(RecordSetStatus, bool)> {
    let stored_data = || {
        set.status
            .provider
            .as_ref()
            .and_then(|report| report.data.clone())
    };
    let (accepted, programmed, data): (State, State, Option<Json>) = match outcome {
        Outcome::Released => return None,
        Outcome::Refused(state) => (
            state.clone(),
            State::of(
                Reason::Reconciling,
                "the RecordSet is not accepted; DNS stays as it is",
            ),
            stored_data(),
        ),
        Outcome::Holds(entry) => {
            let report = entry.as_ref().and_then(|entry| entry.current_report());
            let stalled = view.and_then(|view| view.stalled.clone());
            let pending = || State::of(Reason::ProviderChangePending, "waiting for the provider");
            (
                report
                    .and_then(|report| report.note(ACCEPTED))
                    .unwrap_or(State::holds(ACCEPTED)),
                report
                    .and_then(|report| report.programmed())
                    .or(stalled)
                    .unwrap_or_else(pending),
                report.map_or_else(stored_data, |report| {
                    report.provider_data.as_deref().cloned()
                }),
            )
        }
    };
    let passing = programmed.is(Reason::ProviderChangePending)
        || !(accepted.is_true() || accepted.is_false());
    let generation = set.metadata.generation;
    let status = RecordSetStatus {
        observed_generation: Some(generation),
        zone: view.map(|view| ResolvedZone {
            reference: view.inputs.zone.metadata.key().to_ref(),
        }),
        provider: data.map(|data| ProviderReport {
            data: Some(data),
            state: None,
        }),
        conditions: stamp(
            [(ACCEPTED, accepted), (PROGRAMMED, programmed)],
            generation,
            &set.status.conditions,
            now,
        ),
    };
    Some((status, passing))
}
