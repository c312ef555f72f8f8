//! The flags that say how long to run, and whether to write.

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
}
