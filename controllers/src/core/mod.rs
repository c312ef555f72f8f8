//! The core: turns Zones and RecordSets into ZoneUnits and ledger entries, and reports back.
//! It knows no provider.

mod class;
mod consents;
mod ledger;
mod name;
mod strays;
mod teardown;
mod views;
mod zone;

pub use consents::Consents;
pub use strays::Strays;
pub use teardown::Teardown;
pub use views::Views;
