//! Sources in the cluster: watches their objects, evaluates the ones that a change affects, and
//! offers the results to the core by host name.

mod bids;
mod evaluate;
mod registry;
mod survey;
mod watch;

pub use bids::{Bidding, is_delegation};
pub use registry::Registry;
pub use survey::Surveys;
pub use watch::Watches;
