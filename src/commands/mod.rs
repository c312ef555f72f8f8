//! The commands that run once, without a deployment. None of them writes to a cluster or a provider.

mod check;
mod cluster;
mod import;
mod plan;
mod status;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use crate::cli::Cli;
pub use cluster::Access;

/// The exit code of a command that could not do its work. 1 is for one that found something wrong.
pub const COULD_NOT_RUN: u8 = 2;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Judge manifests as a cluster with Zonewarden would, with no cluster
    #[command(after_help = check::EXAMPLES)]
    Check(check::Check),

    /// Show what would be created, changed, adopted, held or refused, and write nothing
    #[command(after_help = plan::EXAMPLES, mut_args = plan::hide_if_for_servers)]
    Plan(Box<plan::Plan>),

    /// Show the cluster's Zones and records, or follow one name from its claim to the provider
    ///
    /// It only reads. Exits with 0 if all is well, 1 if something is wrong, 2 if it could not run.
    #[command(after_help = "Examples:
  zonewarden status
  zonewarden status www.example.com
  zonewarden status -n shop --output json")]
    Status(status::Status),

    /// Print the CustomResourceDefinitions
    #[command(after_help = "Example:\n  zonewarden crds | kubectl apply --server-side -f -")]
    Crds {
        /// Only those of this API group and the groups under it
        #[arg(long, value_name = "GROUP", value_parser = ["dns.appthrust.io", "externaldns.k8s.io"])]
        api_group: Option<String>,
    },

    /// Turn a live zone or a zone file into a Zone and RecordSets that adopt it
    #[command(after_help = import::EXAMPLES)]
    Import(Box<import::Flags>),

    /// Print a script that completes commands and flags in your shell
    #[command(after_help = "Example:\n  source <(zonewarden completions bash)")]
    Completions { shell: Shell },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check(check) => check.run(),
            Self::Plan(plan) => plan.run(),
            Self::Status(status) => status.run(),
            Self::Crds { api_group } => {
                print(zonewarden_crds::yaml(api_group.as_deref().unwrap_or(""))?.as_bytes())
            }
            Self::Import(flags) => import::run(&flags),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "zonewarden", &mut script);
                print(&script)
            }
        }
    }
}

fn print(bytes: &[u8]) -> Result<ExitCode> {
    std::io::stdout().write_all(bytes)?;
    Ok(ExitCode::SUCCESS)
}
