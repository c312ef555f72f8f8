//! The sources, driven through their public API with command lines and manifests.

mod dns_endpoint;
mod examples;
mod fixture;
mod flags;
mod ingress;
mod limits;
mod nodes_and_pods;
mod offers;
mod routes;
mod services;
mod templates;
