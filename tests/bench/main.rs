//! `make bench`: the release binary on the rig, with a new cluster for each scenario.
//!
//! An argument is a scenario's name, or `name=size`. With none, all run at their default sizes.

mod admission;
mod check;
mod failover;
mod import;
mod ingresses;
mod measure;
mod records;
mod route53;
mod stage;
mod takeover;

use std::{env, thread};

use anyhow::{Context, Result, bail};

use crate::measure::Table;

/// Each scenario with its default size.
const SCENARIOS: [(&str, usize); 9] = [
    ("admission", 100_000),
    ("bystanders", 10_000),
    ("check", 100_000),
    ("failover", 10_000),
    ("import", 100_000),
    ("ingresses", 10_000),
    ("records", 10_000),
    ("route53", 1000),
    ("takeover", 10_000),
];

#[tokio::main]
async fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let args = env::args().skip(1).filter(|arg| arg != "--bench");
    let mut chosen = args.map(|arg| parse(&arg)).collect::<Result<Vec<_>>>()?;
    if chosen.is_empty() {
        chosen.extend(SCENARIOS);
    }
    let cores = thread::available_parallelism()?;
    println!("{cores} cores, shared by Zonewarden, the servers and the load.");
    for (name, size) in chosen {
        let table = run(name, size).await.context(name)?;
        println!("\n{name}={size}\n\n{table}");
    }
    Ok(())
}

async fn run(name: &str, size: usize) -> Result<Table> {
    match name {
        "admission" => admission::run(size).await,
        "bystanders" => ingresses::bystanders(size).await,
        "check" => check::run(size),
        "failover" => failover::run(size).await,
        "import" => import::run(size).await,
        "ingresses" => ingresses::run(size).await,
        "records" => records::run(size).await,
        "route53" => route53::run(size).await,
        "takeover" => takeover::run(size).await,
        _ => bail!("this scenario has no code"),
    }
}

fn parse(arg: &str) -> Result<(&'static str, usize)> {
    let (name, size) = arg.split_once('=').unzip();
    let name = name.unwrap_or(arg);
    let Some((name, default)) = SCENARIOS.into_iter().find(|known| known.0 == name) else {
        let names = SCENARIOS.map(|known| known.0).join(", ");
        bail!("there is no scenario {name:?}: choose from {names}");
    };
    match size.map_or(Ok(default), str::parse) {
        Ok(size) if size > 0 => Ok((name, size)),
        _ => bail!("{arg}: the size must be a number above 0"),
    }
}
