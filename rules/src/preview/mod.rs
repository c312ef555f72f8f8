//! The plan that a person is shown: what a pass of the controllers does to each zone, what it leaves
//! undone, and what it could not look at.

mod findings;

use std::fmt;

use serde::Serialize;
use serde_json::Value as Json;
use strum::{Display, EnumIter};
use zonewarden_crds::{Condition, RecordType};

use crate::condition::State;
use crate::record::{Data, Value};
pub use findings::{Effects, Findings, Refusal};

/// The reason of a notice that the cluster's Zonewarden last ran with other flags than the plan's.
pub const OTHER_FLAGS: &str = "OtherFlags";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Plan {
    /// Every Zone, with or without changes.
    pub zones: Vec<ZonePlan>,
    /// What could not be read or worked on. Unless this is empty, the plan is incomplete.
    pub failures: Vec<Trouble>,
    /// What is left out on purpose, or for a fault of one source object.
    pub notices: Vec<Trouble>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZonePlan {
    /// `namespace/name`.
    pub zone: String,
    /// Empty for a Zone that RecordSets name and that does not exist.
    pub domain: String,
    /// `Create` or `Delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_zone: Option<Action>,
    /// The class's parameters, which the provider applies where the zone differs from them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Json>,
    pub records: Vec<RecordPlan>,
}

#[derive(Clone, Copy, Debug, Display, EnumIter, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Adopt,
    Create,
    Change,
    Delete,
    Hold,
    Refuse,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordPlan {
    pub action: Action,
    pub name: String,
    /// Absent where a source is refused the whole name.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<RecordType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_identifier: Option<String>,
    /// `kind/namespace/name`. A TXT marker has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Content>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Content>,
    #[serde(flatten)]
    pub cause: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Content {
    pub values: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Json>,
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Cause {
    pub reason: String,
    pub message: String,
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Trouble {
    pub subject: String,
    #[serde(flatten)]
    pub cause: Cause,
}

impl Plan {
    /// How many records this is done to.
    pub fn count(&self, action: Action) -> usize {
        let records = self.zones.iter().flat_map(|zone| &zone.records);
        records.filter(|record| record.action == action).count()
    }

    /// [`Plan::count`] for every action.
    pub fn counts(&self) -> impl Iterator<Item = (Action, usize)> {
        <Action as strum::IntoEnumIterator>::iter().map(|action| (action, self.count(action)))
    }
}

impl Trouble {
    pub fn new(subject: impl ToString, reason: &str, message: impl ToString) -> Self {
        Self {
            subject: subject.to_string(),
            cause: Cause {
                reason: reason.into(),
                message: message.to_string(),
            },
        }
    }

    /// The trouble with an object, unless this condition of its is true.
    pub fn unless(subject: impl ToString, conditions: &[Condition], wanted: &str) -> Option<Self> {
        match State::find(conditions, wanted) {
            Some(state) if state.is_true() => None,
            Some(state) => Some(Self::new(subject, &state.reason, state.message)),
            None => Some(Self::new(subject, "Reconciling", "it has no status yet")),
        }
    }
}

impl From<&Data> for Content {
    fn from(data: &Data) -> Self {
        Self {
            values: data.values().iter().map(Value::to_string).collect(),
            ttl: data.ttl,
            options: data.options.as_deref().cloned(),
        }
    }
}

impl From<State> for Cause {
    fn from(state: State) -> Self {
        Self {
            reason: state.reason.into(),
            message: state.message,
        }
    }
}

/// One line, such as `change www.example.com A: ["192.0.2.1"] ttl 60 -> ["192.0.2.2"] ttl 60`.
impl fmt::Display for RecordPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.action, self.name)?;
        self.kind.iter().try_for_each(|kind| write!(f, " {kind}"))?;
        if let Some(id) = &self.set_identifier {
            write!(f, " (set {id:?})")?;
        }
        for (content, lead) in self.before.iter().chain(&self.after).zip([":", " ->"]) {
            write!(f, "{lead} {content}")?;
        }
        self.cause.iter().try_for_each(|it| write!(f, ": {it}"))
    }
}

/// Values are quoted, so that no text can pass for another line of the plan.
impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.values)?;
        self.ttl
            .iter()
            .try_for_each(|ttl| write!(f, " ttl {ttl}"))?;
        self.options.iter().try_for_each(|it| write!(f, " {it}"))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message.replace(char::is_control, " ");
        write!(f, "{message} ({})", self.reason)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.cause)
    }
}
