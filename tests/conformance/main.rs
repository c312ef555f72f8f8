//! The suite's command line.

use std::{
    fmt::Display,
    io::{Write, stderr, stdout},
    path::PathBuf,
    process::{self, ExitCode},
    time::Duration,
};

use anyhow::{Context, Result};
use clap::Parser;
use kube::{Client, Config, config::Kubeconfig};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};
use zonewarden_conformance::{Nameserver, Options, Outside, Suite};

const NOT_RUN: u8 = 2;

/// A public name server may trail the provider's API.
const NAMESERVER_LAG: Duration = Duration::from_secs(60);

/// Checks the provider controller behind a ZoneClass, with a Zone and records of its own.
///
/// Exits with 0 if it conforms, 1 if a case failed or none applied, and 2 if the run could not
/// start or finish.
#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    options: Options,
    /// The cluster. The default is the one that kubectl would use
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// An authoritative server of the zone, to compare every change with
    #[arg(long, value_name = "HOST:PORT")]
    nameserver: Option<String>,
    /// Says what a run would create, and stops
    #[arg(long)]
    dry_run: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    ExitCode::from(run(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        NOT_RUN
    }))
}

async fn run(cli: Cli) -> Result<u8> {
    let config = match &cli.kubeconfig {
        Some(path) => {
            let file = Kubeconfig::read_from(path)?;
            Config::from_custom_kubeconfig(file, &Default::default()).await?
        }
        None => Config::infer().await?,
    };
    let cluster = config.cluster_url.clone();
    let suite = Suite::prepare(Client::try_from(config)?, cli.options).await?;
    say(format!("The cluster is {cluster}\n{suite}\n"));
    if cli.dry_run {
        return Ok(0);
    }
    let nameserver = cli
        .nameserver
        .map(|at| Nameserver::new(&at, NAMESERVER_LAG));
    let outside = nameserver.as_ref().map(|server| server as &dyn Outside);
    let report = suite.run(outside, first_signal()?).await;
    say(&report);
    Ok(report.exit_code())
}

/// Ctrl-C also ends whatever reads a pipe from here, and `println!` would then panic.
fn say(text: impl Display) {
    writeln!(stdout(), "{text}").ok();
}

/// The first signal starts the clean-up, and a second Ctrl-C abandons it.
fn first_signal() -> Result<impl Future> {
    let listen = |kind| signal(kind).context("cannot listen for signals");
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut terminate = listen(SignalKind::terminate())?;
    let mut hangup = listen(SignalKind::hangup())?;
    let (stop, stopped) = oneshot::channel();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
        stop.send(()).ok();
        writeln!(stderr(), "Cleaning up. Ctrl-C now leaves records behind.").ok();
        interrupt.recv().await;
        process::exit(NOT_RUN.into());
    });
    Ok(stopped)
}
