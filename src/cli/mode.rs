//! The flags that say how long to run, and whether to write.

use std::time::Duration;

use clap::Args;

#[derive(Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct Mode {
    /// Log what would change, and write nothing to any provider or to the cluster
    #[arg(long)]
    pub dry_run: bool,

    /// Exit once there is nothing left to do
    #[arg(long)]
    pub once: bool,

    /// How long one pass of --once or --dry-run may take before it fails
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = super::interval)]
    pub pass_timeout: Duration,
}
