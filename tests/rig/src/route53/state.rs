//! What the fake holds, and the ways in which it says no.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{FakeRoute53, sets::Sets};
use crate::aws;

pub struct Cloud {
    pub accounts: HashMap<String, Account>,
    /// By access key.
    pub sessions: HashMap<String, Session>,
    /// By ARN.
    pub roles: HashMap<String, Role>,
}

pub struct Session {
    pub account: String,
    pub expiry: Option<Instant>,
}

pub struct Role {
    pub account: String,
    /// The account whose principals may assume it.
    pub trusts: String,
    pub external_id: Option<String>,
}

#[derive(Default)]
pub struct Account {
    pub zones: BTreeMap<String, Zone>,
    /// Caller references, which stay spent after their zone is gone.
    pub references: HashSet<String>,
    pub health_checks: HashSet<String>,
    /// When each change was made. Its ID has its index.
    pub changes: Vec<Instant>,
    pub sync_delay: Duration,
    pub session_life: Option<Duration>,
    /// Each with its action, and how many more calls it hits.
    pub faults: Vec<(&'static str, Fault, usize)>,
    /// IAM denies changes to names that start like one of these.
    pub forbidden: Vec<String>,
    pub limits: Option<Limits>,
    pub calls: Vec<Call>,
}

pub struct Zone {
    /// With its final dot.
    pub name: String,
    pub reference: String,
    pub private: bool,
    pub name_servers: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub sets: Sets,
}

/// A request that reached an account.
#[derive(Clone, Debug)]
pub struct Call {
    /// As IAM names it, such as `ChangeResourceRecordSets`.
    pub action: &'static str,
    /// The ID of the zone or change in its path, if any.
    pub resource: String,
    /// Its body, or else its parameters.
    pub input: Value,
    /// The error code, if it was not carried out.
    pub error: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Fault {
    /// The call is served, so that a fault injected after this one hits a later call.
    Spare,
    Throttle,
    /// A throttle with this `Retry-After`.
    ThrottleFor(u64),
    /// `PriorRequestNotComplete`.
    Busy,
    /// The same, with this `Retry-After`.
    BusyFor(u64),
    /// HTTP 503.
    Outage,
    /// IAM denies the call.
    Deny,
    /// The call is not carried out, and never answered.
    Hang,
    /// The call is carried out, and answered with HTTP 500.
    LoseReply,
    /// The call is carried out, and never answered.
    HangAfter,
}

/// The documented token buckets.
pub struct Limits {
    pub requests: Bucket,
    pub changes: Bucket,
    pub new_zones: Bucket,
}

pub struct Bucket {
    size: f64,
    per_second: f64,
    tokens: f64,
    at: Instant,
}

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: &'static str,
    pub messages: Vec<String>,
}

pub type Answer = Result<Value, Refusal>;

impl Cloud {
    pub fn new() -> Self {
        let home = Session {
            account: FakeRoute53::HOME.into(),
            expiry: None,
        };
        Self {
            accounts: [(home.account.clone(), Account::default())].into(),
            sessions: [(aws::ACCESS_KEY.into(), home)].into(),
            roles: HashMap::new(),
        }
    }

    pub fn add_account(&mut self) -> String {
        let id = format!("2{:011}", self.accounts.len());
        self.accounts.insert(id.clone(), Account::default());
        id
    }

    pub fn account(&mut self, id: &str) -> &mut Account {
        self.accounts.entry(id.into()).or_default()
    }
}

impl Account {
    pub fn zone(&mut self, id: &str) -> Result<&mut Zone, Refusal> {
        let missing = || {
            Refusal::new(
                404,
                "NoSuchHostedZone",
                format!("No hosted zone found with ID: {id}"),
            )
        };
        self.zones.get_mut(id).ok_or_else(missing)
    }

    pub fn take_fault(&mut self, action: &str) -> Option<Fault> {
        let mut faults = self.faults.iter_mut();
        let (_, fault, left) =
            faults.find(|(target, _, left)| [action, "*"].contains(target) && *left > 0)?;
        *left -= 1;
        Some(*fault)
    }
}

impl Default for Limits {
    fn default() -> Self {
        let full = |size, per_second| Bucket {
            size,
            per_second,
            tokens: size,
            at: Instant::now(),
        };
        Self {
            requests: full(50.0, 10.0),
            changes: full(1500.0, 100.0),
            new_zones: full(40.0, 2.0),
        }
    }
}

impl Bucket {
    pub fn take(&mut self, cost: usize) -> Result<(), Refusal> {
        let elapsed = std::mem::replace(&mut self.at, Instant::now()).elapsed();
        self.tokens = self
            .size
            .min(self.tokens + elapsed.as_secs_f64() * self.per_second);
        if self.tokens < cost as f64 {
            return Err(Refusal::throttled());
        }
        self.tokens -= cost as f64;
        Ok(())
    }
}

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            messages: vec![message.into()],
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidInput", message)
    }

    pub fn throttled() -> Self {
        Self::new(400, "Throttling", "Rate exceeded")
    }

    pub fn denied(action: &str) -> Self {
        Self::new(
            403,
            "AccessDenied",
            format!("The caller is not authorized to perform: {action}"),
        )
    }
}
