//! Records that come from Ingresses, Services, routes and other objects.

mod bystanders;
mod changes;
mod chart;
mod clouds;
mod held;
mod ingresses;
mod kinds;
mod nodes;
pub mod objects;
mod outage;
mod policies;
mod restarts;
mod routes;
mod services;
mod templates;
mod tenancy;
pub mod world;
mod zones;
