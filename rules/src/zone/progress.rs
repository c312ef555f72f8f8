//! What the built-in provider controller reports on a ZoneUnit.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;
use zonewarden_crds::Reason;
use zonewarden_crds::common::ProviderReport;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, RELEASED};
use zonewarden_crds::zone_unit::{UnitZoneStatus, ZoneUnitStatus};

use super::external::{Binding, Creation, ExternalZone, Tenure, Trouble};
use crate::condition::{State, stamp};
use crate::object::Unit;

#[derive(Clone, Debug)]
pub enum Progress<'a> {
    /// A zone is about to be created.
    Creating(&'a Creation),
    /// It was not created, so a zone that appears is not ours.
    NotCreated(Trouble),
    /// The zone is ours. `trouble` is why it cannot be written to for now.
    Bound {
        binding: &'a Binding,
        zone: &'a ExternalZone,
        trouble: Option<Trouble>,
    },
    /// Nothing new is known of the zone.
    Stuck(Trouble),
    /// `deletionRequested` is carried out.
    Released,
}

impl Progress<'_> {
    /// The status that follows the one that `latest` has, as an answer to `generation`.
    pub fn status(self, latest: &Unit, generation: i64, now: &Time) -> ZoneUnitStatus {
        let mut zone: UnitZoneStatus = latest.status.zone.clone().unwrap_or_default();
        let mut data = zone.provider.take().and_then(|report| report.data);
        let mut tenure = Tenure::of(latest);
        let released = matches!(self, Self::Released);
        let trouble = match self {
            Self::Creating(creation) => {
                tenure.creating = Some(creation.clone());
                // A retry keeps showing its last failure, rather than flicker.
                let failure = State::find(&zone.conditions, PROGRAMMED).filter(State::is_false);
                let failure =
                    failure.and_then(|state| Some((state.reason.parse().ok()?, state.message)));
                failure.or(Some((
                    Reason::ProviderChangePending,
                    "the zone is being created".into(),
                )))
            }
            Self::NotCreated(trouble) => {
                tenure.creating = None;
                Some(trouble)
            }
            Self::Bound {
                binding,
                zone: external,
                trouble,
            } => {
                tenure = Tenure {
                    binding: Some(binding.clone()),
                    creating: None,
                };
                (zone.name_servers, data) = (external.name_servers.clone(), external.data.clone());
                trouble
            }
            Self::Stuck(trouble) => Some(trouble),
            Self::Released => {
                (tenure, data) = (Tenure::default(), None);
                Some((
                    Reason::ProviderChangePending,
                    "the Zone is being deleted".into(),
                ))
            }
        };
        let state = (tenure != Tenure::default()).then(|| json!(tenure));
        zone.provider = Some(ProviderReport { data, state })
            .filter(|report| *report != ProviderReport::default());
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
                &latest.status.conditions,
                now,
            ),
            provider: None,
            zone: Some(zone),
        }
    }
}
