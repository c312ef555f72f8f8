//! The controllers: watch, index, ask the rules, write.
//!
//! ```text
//! watches -> caches -> queue -> core ----------> ZoneUnits, DNSRecords
//!                   \-> one worker per zone ---> provider, and their status
//! ```

mod caches;
mod core;
mod engine;
mod events;
mod provider;
mod queue;
mod store;
mod triggers;

use std::time::Duration;

pub use caches::{Caches, InvalidBuiltIn};
pub use engine::run;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Where the ledger is kept.
    pub namespace: String,
    /// Tells this installation's ledger entries from others'.
    pub owner_id: String,
    /// How often zones are checked for drift.
    pub interval: Duration,
}
