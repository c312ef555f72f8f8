//! The rules, tested through their public interface.

mod admission;
mod fixtures;
mod holder;
mod ledger;
mod lifecycle;
mod plan;
mod policy;
mod providers;
mod record_sets;
