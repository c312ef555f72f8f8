//! The `zonewarden` binary.

mod cli;
mod dry_run;
mod monitoring;
mod once;
mod permissions;
mod serve;
mod setup;
mod story;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use tracing_subscriber::EnvFilter;

use cli::{Cli, Command, LogFormat};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for the deepest CEL expression that a Provider may have. Only what is used takes memory.
const THREAD_STACK: usize = 16 << 20;

fn main() -> ExitCode {
    let cli = Cli::read();
    let log_format = cli.serve.log_format;
    let Err(error) = run(cli) else {
        return ExitCode::SUCCESS;
    };
    match log_format {
        LogFormat::Text => eprintln!("error: {error:#}"),
        LogFormat::Json => tracing::error!("{error:#}"),
    }
    ExitCode::FAILURE
}

fn run(cli: Cli) -> anyhow::Result<()> {
    if let Some(Command::Crds { api_group }) = cli.command {
        return Ok(std::io::stdout()
            .write_all(zonewarden_crds::yaml(api_group.as_deref().unwrap_or(""))?.as_bytes())?);
    }
    // Libraries stay at `warn`, because below that some of them log requests, credentials and all.
    let level = cli.serve.log_level;
    let mut filter = format!("warn,zonewarden={level}");
    if cli.serve.mode.dry_run {
        // The controllers would tell of pretended writes as if they had happened.
        filter += &format!(
            ",zonewarden_controllers={}",
            level.min(tracing::Level::WARN)
        );
    }
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(filter))
        .with_writer(std::io::stderr);
    match cli.serve.log_format {
        LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(THREAD_STACK)
        .enable_all()
        .build()?;
    let result = runtime.block_on(serve::run(cli.serve));
    runtime.shutdown_background();
    result
}
