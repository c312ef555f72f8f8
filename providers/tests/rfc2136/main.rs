//! The RFC 2136 adapter, through the provider traits, against BIND.

mod account;
mod fixture;
mod listing;
mod updates;
