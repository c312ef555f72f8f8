//! The rules, tested through their public interface.

mod admission;
mod external;
mod fixtures;
mod holder;
mod ledger;
mod lifecycle;
mod markers;
mod plan;
mod policy;
mod providers;
mod record_ids;
mod record_sets;
mod registry;
mod shorthand;
mod sources;
