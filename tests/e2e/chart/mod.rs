//! Zonewarden as Helm installs it: the chart's arguments, roles, Service and webhook configuration.

mod certificates;
mod election;
mod external_dns;
pub mod installation;
mod lifecycle;
mod main_job;
mod readiness;
mod telemetry;
mod values;
