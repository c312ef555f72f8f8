//! The controllers: watch, index, ask the rules, write.
//!
//! ```text
//! watches -> caches -> queue -> core ----------> ZoneUnits, DNSRecords
//!                   \-> one worker per zone ---> provider, and their status
//! ```

mod caches;
pub mod checkup;
mod core;
mod election;
mod engine;
mod events;
mod findings;
mod mandate;
mod once;
mod permissions;
mod provider;
mod queue;
pub mod rehearsal;
mod rest;
mod shorthand;
mod sources;
mod store;
pub mod telemetry;
mod triggers;

use std::time::Duration;

pub use caches::{Caches, InvalidBuiltIn};
pub use election::{Crashed, LEASE_NAME, run};
pub use once::once;
pub use permissions::{Permission, needed as permissions};
pub use rehearsal::Rehearsal;
pub use rest::Unfinished;
pub use shorthand::read_credential;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Where the ledger is kept.
    pub namespace: String,
    pub registry: zonewarden_rules::registry::Registry,
    /// Tells this replica from every other that is alive.
    pub identity: String,
    /// How often zones are checked for drift.
    pub interval: Duration,
    pub policy: zonewarden_rules::source::Policy,
    /// What `--provider` stands for.
    pub shorthand: Option<Box<zonewarden_rules::shorthand::Shorthand>>,
}
