//! The commands that run once, without a deployment.

mod check;
mod check_verdicts;
mod help;
mod import;
mod plan;
mod status;
