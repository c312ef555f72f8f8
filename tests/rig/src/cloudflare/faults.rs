//! The call log, and faults to inject.

use std::{sync::Arc, time::Instant};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Call {
    /// The method, the path and the query, as in `GET /zones?name=example.test`.
    pub line: String,
    pub body: Value,
    /// Absent if no answer was sent.
    pub status: Option<u16>,
    pub at: Instant,
}

impl Call {
    pub fn is_write(&self) -> bool {
        !self.line.starts_with("GET ")
    }
}

#[derive(Clone)]
pub enum Effect {
    /// A 503 with no JSON in it. The call is not carried out.
    Outage,
    /// A 429 with this `Retry-After`, and the same for every call until then.
    Throttle(u64),
    /// The call is neither carried out nor answered.
    Hang,
    /// The call is carried out, and the connection breaks.
    LoseReply,
    /// The call is carried out, and never answered.
    WithholdReply,
    /// This status and body. The call is not carried out.
    Answer(u16, String),
    /// Someone else acts just before the call, which then goes as usual.
    Before(Arc<dyn Fn() + Send + Sync>),
}

#[derive(Clone)]
pub struct Fault {
    pattern: String,
    effect: Effect,
    skip: usize,
    times: usize,
}

impl Fault {
    /// Strikes the next call whose [`Call::line`] contains `pattern`.
    pub fn on(pattern: &str, effect: Effect) -> Self {
        Self {
            pattern: pattern.to_owned(),
            effect,
            skip: 0,
            times: 1,
        }
    }

    /// Lets so many such calls pass first.
    pub fn after(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Strikes every such call, until the account is healed.
    pub fn lasting(self) -> Self {
        let times = usize::MAX;
        Self { times, ..self }
    }

    pub(super) fn strike(&mut self, line: &str) -> Option<Effect> {
        if self.times == 0 || !line.contains(&self.pattern) {
            return None;
        } else if self.skip > 0 {
            self.skip -= 1;
            return None;
        }
        self.times -= 1;
        Some(self.effect.clone())
    }
}
