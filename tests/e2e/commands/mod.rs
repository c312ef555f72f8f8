//! The commands that run once, without a deployment.

mod help;
mod status;
