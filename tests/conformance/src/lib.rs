//! The conformance suite: what every provider controller must do, seen through the Kubernetes API.
//!
//! It shares no code with Zonewarden, so it judges a built-in provider and a third party's alike.
//! It writes only to a Zone that it created and to RecordSets in that Zone.

mod cases;
mod cleanup;
mod cluster;
mod gate;
mod nameserver;
mod outside;
mod record;
mod replan;
mod report;
mod run;
mod session;
mod target;

pub use nameserver::Nameserver;
pub use outside::{Held, Outside};
pub use record::Kind;
pub use report::{Outcome, Report};
pub use run::Suite;
pub use target::Options;
