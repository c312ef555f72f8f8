//! Conditions: what they say, apart from when they were stamped.

use std::borrow::Cow;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use zonewarden_crds::reason::Truth;
use zonewarden_crds::{Condition, Reason};

use crate::clip;

const MAX_MESSAGE: usize = 2000;

/// The content of one condition.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct State {
    pub truth: Truth,
    pub reason: Cow<'static, str>,
    pub message: String,
}

impl State {
    pub fn of(reason: Reason, message: impl AsRef<str>) -> Self {
        Self {
            truth: reason.truth(),
            reason: Cow::Borrowed(reason.into()),
            message: clip(message.as_ref(), MAX_MESSAGE).into(),
        }
    }

    /// A true condition of the given type.
    pub fn holds(condition: &'static str) -> Self {
        Self {
            truth: Truth::True,
            reason: condition.into(),
            message: String::new(),
        }
    }

    /// The condition of the given type in a list.
    pub fn find(conditions: &[Condition], condition: &str) -> Option<Self> {
        let found = conditions.iter().find(|each| each.type_ == condition)?;
        Some(Self {
            truth: found.status.parse().unwrap_or(Truth::Unknown),
            reason: found.reason.clone().into(),
            message: found.message.clone(),
        })
    }

    pub fn is_true(&self) -> bool {
        self.truth == Truth::True
    }

    pub fn is_false(&self) -> bool {
        self.truth == Truth::False
    }

    pub fn is(&self, reason: Reason) -> bool {
        self.reason == <&str>::from(reason)
    }
}

/// Turns states into conditions. One whose status has not changed keeps its time, so an unchanged
/// status compares equal to the stored one and need not be written.
pub fn stamp<'a>(
    states: impl IntoIterator<Item = (&'a str, State)>,
    generation: i64,
    stored: &[Condition],
    now: &Time,
) -> Vec<Condition> {
    let stamp_one = |(condition, state): (&str, State)| {
        let status = state.truth.to_string();
        let same = stored
            .iter()
            .find(|old| old.type_ == condition && old.status == status);
        Condition {
            last_transition_time: same.map_or(now, |old| &old.last_transition_time).clone(),
            message: state.message,
            observed_generation: Some(generation),
            reason: state.reason.into(),
            status,
            type_: condition.into(),
        }
    };
    states.into_iter().map(stamp_one).collect()
}

/// The first condition that has newly turned false, which deserves an Event.
pub fn new_trouble<'a>(old: &[Condition], new: &'a [Condition]) -> Option<&'a Condition> {
    new.iter().find(|condition| {
        condition.status == "False"
            && condition.reason != <&str>::from(Reason::ProviderChangePending)
            && !old
                .iter()
                .any(|was| was.type_ == condition.type_ && was.reason == condition.reason)
    })
}
