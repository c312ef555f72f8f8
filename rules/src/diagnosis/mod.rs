//! What `zonewarden status` says: the links from a claim to its provider, and which is at fault.
//!
//! The controllers' stored verdicts are believed, unless they are about an earlier generation. What
//! the reader may not see is called hidden, and never taken to be absent.

mod advice;
mod chain;
mod event;
mod overview;
mod platform;
mod records;
mod search;

use serde::Serialize;
use strum::Display;
use zonewarden_crds::Reason;

pub use chain::{Chain, Thread};
pub use event::{Event, Events};
pub use overview::{Counts, MAX_PROBLEMS, Overview, Row, Tally};
pub use platform::{Controller, Identity, Platform};
pub use search::{Search, Via};

use crate::condition::State;

/// What asking the cluster for something gave.
#[derive(Clone, Debug, PartialEq)]
pub enum Sight<T> {
    Seen(T),
    Absent,
    /// The reader is not allowed to know.
    Hidden,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, Display, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Failed,
    /// A deletion waits for a person.
    Held,
    Pending,
    /// Worth knowing, but intended or perhaps out of date.
    Notice,
    Hidden,
    Ok,
}

#[derive(Clone, Copy, Debug, Display, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Controller,
    Claim,
    Zone,
    Class,
    Identity,
    Grant,
    Ledger,
    Provider,
}

/// One thing that a record depends on, and how it fares.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Link {
    pub stage: Stage,
    pub health: Health,
    pub subject: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix: String,
    /// It only passes on the trouble of another link.
    #[serde(skip)]
    is_echo: bool,
}

impl<T> Sight<T> {
    pub fn seen(&self) -> Option<&T> {
        match self {
            Self::Seen(found) => Some(found),
            _ => None,
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Sight<U> {
        match self {
            Self::Seen(found) => Sight::Seen(change(found)),
            Self::Absent => Sight::Absent,
            Self::Hidden => Sight::Hidden,
        }
    }
}

impl Health {
    pub fn is_wrong(self) -> bool {
        self <= Self::Pending
    }
}

impl Link {
    /// One that is in order.
    fn new(stage: Stage, subject: impl ToString) -> Self {
        Self {
            stage,
            health: Health::Ok,
            subject: subject.to_string(),
            reason: String::new(),
            message: String::new(),
            fix: String::new(),
            is_echo: false,
        }
    }

    fn saying(self, message: impl ToString) -> Self {
        let message = message.to_string();
        Self { message, ..self }
    }

    fn hidden(self) -> Self {
        let health = Health::Hidden;
        Self { health, ..self }.saying("you may not read it")
    }

    fn troubled(self, health: Health, reason: &str, message: impl ToString) -> Self {
        Self {
            health,
            reason: reason.into(),
            fix: advice::fix(reason).into(),
            ..self.saying(message)
        }
    }

    fn failed(self, reason: Reason, message: impl ToString) -> Self {
        self.troubled(Health::Failed, reason.into(), message)
    }

    /// With the trouble that a condition reports, if any.
    fn reporting(self, state: &State) -> Self {
        if state.is_true() {
            return self;
        }
        let is_passing = state.is(Reason::Reconciling) || state.is(Reason::ProviderChangePending);
        let health = match is_passing {
            true => Health::Pending,
            false => Health::Failed,
        };
        Self {
            is_echo: advice::is_echo(&state.reason),
            ..self.troubled(health, &state.reason, &state.message)
        }
    }

    /// Causes sort before their effects.
    fn urgency(&self) -> (Health, bool) {
        (self.health, self.is_echo)
    }
}
