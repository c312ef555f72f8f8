//! Real servers on loopback, for the tests, the demo and the benchmarks.
//!
//! Every part starts by itself, on ports of its own, and stops when it is dropped. No server and no
//! file outlives the process that asked for it, however that process ends.
//!
//! Kubernetes objects are plain JSON here. The rig uses none of Zonewarden's own types, so it sees
//! what a user sees.

mod audit;
mod aws;
mod bind;
mod certificate;
pub mod cloudflare;
mod cluster;
mod dns;
mod etcd;
mod expect;
pub mod headlamp;
mod helm;
mod knot;
mod kube_api;
mod kubectl;
mod manifest;
mod moto;
mod pod;
mod port;
mod powerdns;
mod prober;
mod process;
mod relay;
mod release;
pub mod route53;
mod scratch;
mod service;
mod site;
mod subnet;
pub mod tools;
mod tsig;
mod usage;
mod wait;
mod webhook;
pub mod webhook_provider;
mod workloads;
mod zonewarden;

pub use audit::ApiWrite;
pub use aws::AWS_SECRET_KEY;
pub use bind::{Bind, BindBuilder};
pub use certificate::tls_secret;
pub use cluster::Cluster;
pub use dns::{Dns, RrSet};
pub use helm::Helm;
pub use knot::Knot;
pub use kube_api::{Kube, Watch};
pub use kubectl::Kubectl;
pub use manifest::{Manifest, namespace, object, parse_yaml};
pub use moto::Moto;
pub use pod::Pod;
pub use port::free_address;
pub use powerdns::PowerDns;
pub use prober::Prober;
pub use process::Process;
pub use relay::Relay;
pub use release::Release;
pub use scratch::Scratch;
pub use service::Service;
pub use site::{API_VERSION, Site};
pub use tsig::{KeyHolder, TsigKey, ZoneLine};
pub use usage::Usage;
pub use wait::{eventually, eventually_within, throughout};
pub use webhook::{Webhook, review};
pub use workloads::{definition, ingress, pod, service_account};
pub use zonewarden::{Zonewarden, ZonewardenBuilder};
