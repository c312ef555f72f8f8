//! The core's verdict on a Zone, and the status that reports it.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use zonewarden_crds::Reason;
use zonewarden_crds::common::{ProviderRef, ProviderReport};
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED};
use zonewarden_crds::zone::{HeldDeletions, ZoneStatus};
use zonewarden_crds::zone_unit::{UnitZone, ZoneUnitSpec};

use super::{Zone, external};
use crate::class;
use crate::condition::{State, stamp};
use crate::fault::Findings;
use crate::object::{Bare, Class, Unit};
use crate::provider::Provider;
use crate::registry;

/// Everything that the verdict on a Zone rests on.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub zone: Arc<Zone>,
    pub provider: Option<Arc<Provider>>,
    pub class: Option<Arc<Class>>,
    pub namespace: Option<Arc<Bare>>,
    pub unit: Option<Arc<Unit>>,
}

#[derive(Debug)]
pub struct View {
    pub inputs: Inputs,
    /// The ZoneUnit of an accepted Zone, or why the Zone is not accepted.
    pub verdict: Result<ZoneUnitSpec, State>,
    /// Why the Zone takes no claims, as a RecordSet reports it.
    pub closed: Option<State>,
    /// Why the provider is not being written to, as a RecordSet reports it.
    pub stalled: Option<State>,
}

fn same<T>(a: &Option<Arc<T>>, b: &Option<Arc<T>>) -> bool {
    a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr)
}

impl Inputs {
    /// Whether both hold the very same objects.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.zone, &other.zone)
            && same(&self.provider, &other.provider)
            && same(&self.class, &other.class)
            && same(&self.namespace, &other.namespace)
            && same(&self.unit, &other.unit)
    }

    /// What the provider controller last said of the external zone.
    fn reported(&self, condition: &str) -> Option<State> {
        State::find(
            &self.unit.as_ref()?.status.zone.as_ref()?.conditions,
            condition,
        )
    }

    fn judge(&self) -> Result<ZoneUnitSpec, State> {
        let (zone, provider) = (&self.zone, self.provider.as_deref());
        let class_key = zone.class_key();
        let policy = self.class.as_deref().zip(
            self.namespace
                .as_ref()
                .map(|namespace| &namespace.metadata.labels),
        );
        let Some(class) = &self.class else {
            let message = format!(
                "ZoneClass {class_key} does not exist; create it, or correct spec.zoneClassRef"
            );
            return Err(State::of(Reason::ZoneClassNotResolved, message));
        };
        // The class comes first, so that only a Zone that it allows has its patterns compiled and kept.
        let mut findings = Findings::default();
        if let Some((class, labels)) = policy {
            class::check_allows(class, zone, labels, &mut findings);
        }
        findings.refusal().map_or(Ok(()), Err)?;
        let adoption = zone.check(provider, policy, &mut findings);
        findings.refusal().map_or(Ok(()), Err)?;
        let (Some(_), Some(storage), Ok(domain)) =
            (policy, provider.and_then(Provider::storage), &zone.domain)
        else {
            return Err(State::of(
                Reason::Reconciling,
                "waiting to see the Zone's namespace",
            ));
        };
        let parameters = class::check(class, provider, &mut findings);
        let objection = State::find(&class.status.conditions, ACCEPTED).filter(State::is_false);
        if let Some(state) = findings.refusal().or(objection) {
            let message = format!(
                "ZoneClass {class_key} is not accepted ({}); ask its owner to repair it",
                state.reason
            );
            return Err(State::of(Reason::ZoneClassNotAccepted, message));
        }
        if class.metadata.is_deleting() && self.unit.is_none() {
            return Err(State::of(
                Reason::ZoneClassNotAccepted,
                format!("ZoneClass {class_key} is being deleted"),
            ));
        }
        Ok(ZoneUnitSpec {
            provider: ProviderRef {
                name: zone.spec.provider.name.clone(),
                version: storage.name.clone(),
            },
            controller_name: class.spec.controller_name.clone(),
            zone: UnitZone {
                reference: zone.metadata.key().to_ref(),
                uid: zone.metadata.uid.to_string(),
                observed_generation: zone.metadata.generation,
                domain_name: domain.to_string(),
                zone_class_ref: class_key.to_ref(),
                identity_ref: class::identity_key(class).to_ref(),
                parameters,
                adoption,
                may_adopt: class::lets_adopt(class, zone),
                record_adoption: zone.spec.record_adoption,
                paused: zone.is_paused(),
                deletion_requested: false,
            },
        })
    }
}

impl View {
    pub fn new(inputs: Inputs) -> Self {
        let verdict = inputs.judge();
        let key = inputs.zone.metadata.key();
        let refusal = verdict
            .as_ref()
            .err()
            .cloned()
            .or(inputs.reported(ACCEPTED).filter(State::is_false));
        let closed = refusal.map(|state| {
            let reason = if state.is_false() {
                Reason::ZoneNotAccepted
            } else {
                Reason::ZoneNotResolved
            };
            State::of(
                reason,
                format!(
                    "Zone {key} is not accepted ({}); see its status",
                    state.reason
                ),
            )
        });
        let stalled = if inputs.zone.is_paused() {
            Some(State::of(
                Reason::ProviderChangePending,
                format!("Zone {key} is paused"),
            ))
        } else {
            // The Zone's message may describe the platform's account: tenants get the reason only.
            inputs
                .reported(PROGRAMMED)
                .filter(State::is_false)
                .map(|state| State {
                    message: format!("Zone {key} is not programmed; see its status"),
                    ..state
                })
        };
        Self {
            inputs,
            verdict,
            closed,
            stalled,
        }
    }

    /// Whether deleting the Zone would delete its external zone.
    pub fn deletes_zone(&self) -> bool {
        let policy = self
            .verdict
            .as_ref()
            .ok()
            .and_then(|spec| spec.zone.parameters.as_ref());
        policy.is_some_and(|parameters| parameters["zoneDeletionPolicy"] == "Delete")
            && self
                .inputs
                .unit
                .as_deref()
                .is_some_and(external::deletes_zone)
    }

    /// Whether every claim would fare the same under both views.
    pub fn treats_claims_like(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.inputs.zone.metadata, &other.inputs.zone.metadata);
        own.same_generation(theirs)
            && own.is_deleting() == theirs.is_deleting()
            && own.annotation(registry::ANNOTATION) == theirs.annotation(registry::ANNOTATION)
            && same(&self.inputs.provider, &other.inputs.provider)
            // An alias within the zone needs its ID.
            && self.inputs.zone.status.provider == other.inputs.zone.status.provider
            && (&self.closed, &self.stalled) == (&other.closed, &other.stalled)
    }

    /// The Zone's status, unless the provider controller has yet to answer the latest change.
    pub fn status(
        &self,
        has_holders: bool,
        held_deletions: Option<HeldDeletions>,
        now: &Time,
    ) -> Option<ZoneStatus> {
        let Inputs { zone, unit, .. } = &self.inputs;
        let report = unit.as_ref().and_then(|unit| unit.status.zone.as_ref());
        let waiting = |message: &str| State::of(Reason::Reconciling, message);
        let (accepted, mut programmed) = match &self.verdict {
            Err(state) => (
                state.clone(),
                waiting("the Zone is not accepted; DNS stays as it is"),
            ),
            Ok(_) if unit.as_ref().is_some_and(|unit| is_behind(unit, zone)) => return None,
            Ok(spec) => (
                self.inputs
                    .reported(ACCEPTED)
                    .unwrap_or(State::holds(ACCEPTED)),
                self.inputs
                    .reported(PROGRAMMED)
                    .unwrap_or_else(|| waiting(&format!("waiting for {}", spec.controller_name))),
            ),
        };
        if zone.metadata.is_deleting() && has_holders {
            let name = &zone.metadata.name;
            let message = format!(
                "deletion waits for the zone's RecordSets: kubectl get recordsets \
                 -A --field-selector spec.zoneRef.name={name}"
            );
            programmed = State::of(Reason::ProviderChangePending, message);
        }
        let generation = zone.metadata.generation;
        let data = report.and_then(|report| report.provider.as_ref()?.data.clone());
        Some(ZoneStatus {
            observed_generation: Some(generation),
            held_deletions,
            name_servers: report
                .map(|report| report.name_servers.clone())
                .unwrap_or_default(),
            provider: data.map(|data| ProviderReport {
                data: Some(data),
                state: None,
            }),
            conditions: stamp(
                [(ACCEPTED, accepted), (PROGRAMMED, programmed)],
                generation,
                &zone.status.conditions,
                now,
            ),
        })
    }
}

fn is_behind(unit: &Unit, zone: &Zone) -> bool {
    let unanswered = unit
        .status
        .observed_generation
        .is_some_and(|seen| seen != unit.metadata.generation);
    unanswered || unit.spec.zone.observed_generation != zone.metadata.generation
}
