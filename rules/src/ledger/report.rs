//! An entry's status: how far the provider controller got, and its proof of ownership.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use strum::{EnumString, IntoStaticStr};
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, READY, Truth};
use zonewarden_crds::{Condition, Reason};

use crate::condition::{State, stamp};

/// The condition that holds the proof of ownership.
pub const OWNED: &str = "Owned";
/// The condition whose message becomes the RecordSet's `status.provider.data`.
pub const PROVIDER_DATA: &str = "ProviderData";

/// How many distinct reports a thread remembers.
const RECENT: usize = 16;

/// The reason of the `Ready` condition.
#[derive(Clone, Copy, Debug, EnumString, Eq, IntoStaticStr, PartialEq)]
pub enum Phase {
    Accepted,
    Programmed,
    Failed,
}

/// Why an RRset is ours.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Proof {
    /// The provider, account and external zone. The proof is void anywhere else.
    #[serde(deserialize_with = "crate::shared::deserialize")]
    pub scope: Arc<str>,
    /// Until the first write is confirmed, only an RRset with this digest is ours.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending: Option<Box<str>>,
    /// `pending` is that of an RRset that is about to be deleted, not created.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leaving: bool,
    /// A digest of the record IDs that `adoption` named when they were this RRset's. Edits may have
    /// given it others since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted: Option<Box<str>>,
    /// The TTL that was last written, where the provider does not show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The generation of the order that this answers.
    pub generation: Option<i64>,
    pub phase: Option<Phase>,
    pub proof: Option<Proof>,
    /// `Accepted` and `Programmed` conditions for the holder, where the phase does not say it all.
    pub notes: Vec<(&'static str, State)>,
    pub provider_data: Option<Box<Json>>,
}

impl Report {
    pub fn new(generation: i64, phase: Phase, proof: Option<Proof>) -> Self {
        Self {
            generation: Some(generation),
            phase: Some(phase),
            proof,
            ..Self::default()
        }
    }

    pub fn failed(generation: i64, proof: Option<Proof>, reason: Reason, message: &str) -> Self {
        Self {
            notes: vec![(reason.condition(), State::of(reason, message))],
            ..Self::new(generation, Phase::Failed, proof)
        }
    }

    /// The same as `Arc::new(self)`, but for its address: most entries of a zone have equal reports.
    pub fn shared(self) -> Arc<Self> {
        thread_local!(static SEEN: RefCell<VecDeque<Arc<Report>>> = RefCell::default());
        SEEN.with_borrow_mut(|seen| {
            let known = seen.iter().position(|other| **other == self);
            let report = known.and_then(|at| seen.remove(at));
            let report = report.unwrap_or_else(|| Arc::new(self));
            seen.truncate(RECENT - 1);
            seen.push_front(report.clone());
            report
        })
    }

    pub fn note(&self, condition: &str) -> Option<State> {
        self.notes
            .iter()
            .find(|(of, _)| *of == condition)
            .map(|(_, state)| state.clone())
    }

    /// The holder's `Programmed` condition, unless the change is still on its way.
    pub fn programmed(&self) -> Option<State> {
        self.note(PROGRAMMED).or(match self.phase? {
            Phase::Accepted => None,
            Phase::Programmed => Some(State::holds(PROGRAMMED)),
            Phase::Failed => Some(State::of(
                Reason::Reconciling,
                "the provider controller does not accept the record",
            )),
        })
    }

    pub(super) fn read(conditions: &[Condition]) -> Self {
        let find = |name: &str| conditions.iter().find(|condition| condition.type_ == name);
        let ready = find(READY);
        let phase = ready.and_then(|ready| ready.reason.parse().ok());
        let mut notes: Vec<_> = [ACCEPTED, PROGRAMMED]
            .into_iter()
            .filter_map(|name| Some((name, State::find(conditions, name)?)))
            .collect();
        if let Some(ready) = ready.filter(|_| {
            phase == Some(Phase::Failed) && notes.iter().all(|(_, state)| state.is_true())
        }) {
            notes = vec![(
                PROGRAMMED,
                State::of(Reason::ProviderInvalidRequest, &ready.message),
            )];
        }
        // Another controller's proof is in a form of its own, and matches no scope of ours.
        let proof = find(OWNED)
            .filter(|owned| owned.status != "False")
            .map(|owned| serde_json::from_str(&owned.message).unwrap_or_default());
        Self {
            generation: ready.and_then(|ready| ready.observed_generation),
            phase,
            proof,
            notes,
            provider_data: find(PROVIDER_DATA)
                .and_then(|data| serde_json::from_str(&data.message).ok()),
        }
    }

    /// The DNSRecord's conditions.
    pub fn conditions(&self, now: &Time) -> Vec<Condition> {
        let state = |truth, reason: &'static str, message| State {
            truth,
            reason: reason.into(),
            message,
        };
        let ready = self.phase.map(|phase| {
            let truth = if phase == Phase::Programmed {
                Truth::True
            } else {
                Truth::False
            };
            let message = self
                .notes
                .first()
                .map(|(_, note)| note.message.clone())
                .unwrap_or_default();
            (READY, state(truth, phase.into(), message))
        });
        let owned = self.proof.as_ref().map(|proof| {
            let (truth, reason) = if proof.pending.is_some() {
                (Truth::Unknown, "Pending")
            } else {
                (Truth::True, OWNED)
            };
            (OWNED, state(truth, reason, json!(proof).to_string()))
        });
        let data = self.provider_data.as_ref().map(|data| {
            (
                PROVIDER_DATA,
                state(Truth::True, "Reported", data.to_string()),
            )
        });
        let states = ready
            .into_iter()
            .chain(owned)
            .chain(self.notes.iter().cloned())
            .chain(data);
        stamp(states, self.generation.unwrap_or_default(), &[], now)
    }
}
