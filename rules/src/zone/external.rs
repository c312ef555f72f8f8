//! External zones: which one a ZoneUnit gets, and what its provider controller reports.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use zonewarden_crds::Reason;
use zonewarden_crds::common::ProviderReport;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, RELEASED};
use zonewarden_crds::zone_unit::{UnitZoneStatus, ZoneUnitStatus};

use crate::condition::{State, stamp};
use crate::name::Name;
use crate::object::Unit;

/// A zone at the provider.
#[derive(Clone, Debug, PartialEq)]
pub struct ExternalZone {
    /// Tells this zone from others in its account.
    pub id: String,
    pub domain: Name,
    pub name_servers: Vec<String>,
    /// Becomes the Zone's `status.provider.data`.
    pub data: Option<Json>,
}

/// The external zone that a ZoneUnit manages. It is stored in `status.zone.provider.state`.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Binding {
    pub account: String,
    pub zone: String,
}

/// What a provider controller has to say about a zone.
#[derive(Clone, Debug)]
pub enum Progress<'a> {
    /// The zone is ours. `trouble` is why it cannot be written to for now.
    Bound {
        binding: &'a Binding,
        zone: &'a ExternalZone,
        trouble: Option<(Reason, String)>,
    },
    /// Nothing new is known of the zone.
    Stuck(Reason, String),
    /// `deletionRequested` is carried out.
    Released,
}

impl Binding {
    pub fn of(unit: &Unit) -> Option<Self> {
        Self::deserialize(
            unit.status
                .zone
                .as_ref()?
                .provider
                .as_ref()?
                .state
                .as_ref()?,
        )
        .ok()
    }

    /// What proofs of ownership in this zone name.
    pub fn scope(&self, provider: &str) -> Arc<str> {
        format!("{provider}/{}/{}", self.account, self.zone).into()
    }
}

/// Picks the unit's zone among those of its domain.
pub fn choose(
    unit: &Unit,
    account: &str,
    found: Vec<ExternalZone>,
) -> Result<ExternalZone, (Reason, String)> {
    let spec = &unit.spec.zone;
    let domain = &spec.domain_name;
    if !spec.may_adopt && Binding::of(unit).is_none_or(|binding| binding.account != account) {
        let class = &spec.zone_class_ref;
        let message = format!(
            "taking the existing zone {domain} through ZoneClass {}/{} is not granted; ask its owner to list the domain in allowedZones.domains",
            class.namespace, class.name
        );
        return Err((Reason::DeniedByPolicy, message));
    }
    found.into_iter().next().ok_or_else(|| {
        (
            Reason::ExternalResourceNotFound,
            format!("the provider does not serve {domain}; create the zone there"),
        )
    })
}

/// Refuses a unit whose external zone is another's. A unit that has stored its binding keeps it;
/// among several that have, as after a restore, the oldest does.
pub fn check_sole<'a>(
    unit: &Unit,
    binding: &Binding,
    others: impl Iterator<Item = &'a Unit>,
) -> Result<(), (Reason, String)> {
    let is_bound = |candidate: &Unit| {
        candidate.spec.provider.name == unit.spec.provider.name
            && Binding::of(candidate).as_ref() == Some(binding)
    };
    let outranks =
        |other: &Unit| !is_bound(unit) || other.metadata.seniority() < unit.metadata.seniority();
    let mut rivals = others.filter(|other| {
        other.metadata.key() != unit.metadata.key() && is_bound(other) && outranks(other)
    });
    match rivals.next() {
        None => Ok(()),
        Some(rival) => {
            let message = format!(
                "the external zone {} is managed by Zone {}; use that Zone, or delete it and its ZoneUnit first",
                unit.spec.zone.domain_name,
                rival.metadata.key()
            );
            Err((Reason::ProviderConflict, message))
        }
    }
}

/// A unit's status after some progress.
pub fn status(
    stored: &ZoneUnitStatus,
    generation: i64,
    progress: Progress<'_>,
    now: &Time,
) -> ZoneUnitStatus {
    let mut zone: UnitZoneStatus = stored.zone.clone().unwrap_or_default();
    let released = matches!(progress, Progress::Released);
    let trouble = match progress {
        Progress::Bound {
            binding,
            zone: external,
            trouble,
        } => {
            zone.name_servers = external.name_servers.clone();
            zone.provider = Some(ProviderReport {
                data: external.data.clone(),
                state: Some(json!(binding)),
            });
            trouble
        }
        Progress::Stuck(reason, message) => Some((reason, message)),
        Progress::Released => {
            zone.provider = None;
            Some((
                Reason::ProviderChangePending,
                "the Zone is being deleted".into(),
            ))
        }
    };
    let (accepted, programmed) = match trouble {
        None => (State::holds(ACCEPTED), State::holds(PROGRAMMED)),
        Some((reason, message)) if reason.condition() == ACCEPTED => (
            State::of(reason, message),
            State::of(
                Reason::Reconciling,
                "the Zone is not accepted; DNS stays as it is",
            ),
        ),
        Some((reason, message)) => (State::holds(ACCEPTED), State::of(reason, message)),
    };
    zone.conditions = stamp(
        [(ACCEPTED, accepted), (PROGRAMMED, programmed)],
        generation,
        &zone.conditions,
        now,
    );
    ZoneUnitStatus {
        observed_generation: Some(generation),
        conditions: stamp(
            released.then(|| (RELEASED, State::holds(RELEASED))),
            generation,
            &stored.conditions,
            now,
        ),
        provider: None,
        zone: Some(zone),
    }
}
