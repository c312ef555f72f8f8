//! Zonewarden as its users meet it: a real API server in front, and a real DNS server behind.

mod admission;
mod adoption;
mod any_order;
mod chart;
mod cloudflare;
mod conformance;
mod crash;
mod drift;
mod dry_run;
mod grants;
mod identities;
mod ledger_loss;
mod libdns;
mod providers;
mod records;
mod rivals;
mod route53;
mod shorthand;
mod sources;
mod teardown;
mod third_party;
mod webhook_outage;
mod webhook_provider;
mod world;
mod writes;
mod zones;
