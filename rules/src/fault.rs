//! What is wrong with an object: the field, its value, and the fix.

use std::fmt;

use serde::Serialize;
use zonewarden_crds::Reason;

use crate::clip;
use crate::condition::State;
use crate::schema::Violation;

/// No more faults than this are reported for one object.
pub const MAX_FAULTS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The reason that a controller reports for it.
    pub reason: Reason,
    pub field: String,
    /// The value as JSON, shortened. Absent if the field is missing.
    pub value: Option<String>,
    /// The rule and the fix.
    pub message: String,
}

/// The faults of one object, and what its author should know besides.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub faults: Vec<Fault>,
    pub warnings: Vec<String>,
}

impl Fault {
    pub fn new(
        reason: Reason,
        field: impl fmt::Display,
        value: &(impl Serialize + ?Sized),
        message: impl fmt::Display,
    ) -> Self {
        let value = serde_json::to_string(value).unwrap_or_default();
        Self {
            value: Some(clip(&value, 120).into()),
            ..Self::missing(reason, field, message)
        }
    }

    /// A fault with no value to show.
    pub fn missing(reason: Reason, field: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self {
            reason,
            field: clip(&field.to_string(), 300).into(),
            value: None,
            message: clip(&message.to_string(), 1000).into(),
        }
    }

    /// A schema's complaint about something under `field`.
    pub fn of_schema(reason: Reason, field: &str, violation: Violation) -> Self {
        let field = format!("{field}{}", violation.path);
        match violation.value {
            Some(value) => Self::new(reason, field, &value, violation.message),
            None => Self::missing(reason, field, violation.message),
        }
    }

    /// Whether policy refuses the object, as opposed to its being malformed.
    pub fn is_forbidden(&self) -> bool {
        matches!(
            self.reason,
            Reason::NotAllowedByZone | Reason::NotAllowedByZoneClass
        )
    }

    /// Everything but the field, worded as Kubernetes words a cause.
    pub fn detail(&self) -> String {
        match (&self.value, self.is_forbidden()) {
            (Some(value), true) => format!("Forbidden value: {value}: {}", self.message),
            (Some(value), false) => format!("Invalid value: {value}: {}", self.message),
            (None, _) => self.message.clone(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.detail())
    }
}

impl Findings {
    pub fn add(&mut self, fault: Fault) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(fault);
        }
    }

    pub fn add_all(&mut self, faults: impl IntoIterator<Item = Fault>) {
        faults.into_iter().for_each(|fault| self.add(fault));
    }

    pub fn is_clean(&self) -> bool {
        self.faults.is_empty()
    }

    /// The faults as one condition, if there are any. A refusal by policy outranks the others.
    pub fn refusal(&self) -> Option<State> {
        let first = self
            .faults
            .iter()
            .find(|fault| fault.is_forbidden())
            .or(self.faults.first())?;
        let all: Vec<String> = self.faults.iter().map(Fault::to_string).collect();
        Some(State::of(first.reason, all.join("; ")))
    }
}
