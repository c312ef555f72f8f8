//! Route 53, against the rig's strict fake and against moto. Every test ends at the provider's API.

mod admission;
mod batches;
mod faults;
mod identities;
mod moto;
mod records;
mod routing;
pub mod world;
mod zones;
