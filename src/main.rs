//! The `zonewarden` binary.

mod cli;
mod commands;
mod dry_run;
mod manifests;
mod monitoring;
mod once;
mod permissions;
mod serve;
mod setup;
mod story;
mod terminal;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use tracing_subscriber::EnvFilter;

use cli::{Cli, LogFormat, Serve};
use commands::{COULD_NOT_RUN, Command};

/// Room for the deepest CEL expression that a Provider may have. Only what is used takes memory.
const THREAD_STACK: usize = 16 << 20;
/// More than any API server keeps busy. Each thread has a heap of its own, and nodes have many cores.
const MAX_THREADS: usize = 4;

fn main() -> ExitCode {
    let cli = Cli::read();
    if let Some(command) = cli.command {
        return run_command(command);
    }
    let log_format = cli.serve.log_format;
    start_log(&cli.serve);
    let Err(error) = block_on(serve::run(cli.serve)) else {
        return ExitCode::SUCCESS;
    };
    match log_format {
        LogFormat::Text => eprintln!("error: {error:#}"),
        LogFormat::Json => tracing::error!("{error:#}"),
    }
    ExitCode::FAILURE
}

fn run_command(command: Command) -> ExitCode {
    command.run().unwrap_or_else(|error| {
        // A reader such as `head` has had enough.
        let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if kind != Some(ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        COULD_NOT_RUN.into()
    })
}

fn start_log(flags: &Serve) {
    // Libraries stay at `warn`, because below that some of them log requests, credentials and all.
    let level = flags.log_level;
    let mut filter = format!("warn,zonewarden={level}");
    if flags.mode.dry_run {
        // The controllers would tell of pretended writes as if they had happened.
        filter += &format!(
            ",zonewarden_controllers={}",
            level.min(tracing::Level::WARN)
        );
    }
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(filter))
        .with_writer(io::stderr);
    let has_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    match flags.log_format {
        LogFormat::Text => log.with_ansi(has_colour).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

/// Runs `work`, and does not wait for the tasks that it leaves behind.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_THREADS))
        .thread_stack_size(THREAD_STACK)
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
