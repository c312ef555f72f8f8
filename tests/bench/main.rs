//! `make bench`: the release binary on the rig, with a new cluster for each scenario.
//!
//! An argument is a scenario's name, or `name=size`. With none, each runs once at its default size.

mod backlog;
mod bystanders;
mod check;
mod failover;
mod growth;
mod headlamp;
mod import;
mod measure;
mod records;
mod route53;
mod stage;
mod takeover;
mod versus;
mod width;

use std::{env, thread};

use anyhow::{Context, Result, bail};

use crate::measure::Table;

/// Each scenario with its default size.
const SCENARIOS: [(&str, usize); 17] = [
    ("admission", 5),
    ("record-sets", 100),
    ("ingresses", 10_000),
    ("limited", 3000),
    ("dns-records", 100),
    ("growth", 50_000),
    ("backlog", 5000),
    ("zones", 50_000),
    ("bystanders", 10_000),
    ("check", 100_000),
    ("failover", 10_000),
    ("headlamp", 10_000),
    ("import", 100_000),
    ("records", 10_000),
    ("route53", 1000),
    ("takeover", 10_000),
    ("width", 300),
];
/// `growth` includes these, so they run alone only when they are named.
const PARTS: [&str; 2] = ["backlog", "zones"];

#[tokio::main]
async fn main() -> Result<()> {
    versus::isolate()?;
    // Cargo adds `--bench`.
    let args = env::args().skip(1).filter(|arg| arg != "--bench");
    let mut chosen = args.map(|arg| parse(&arg)).collect::<Result<Vec<_>>>()?;
    if chosen.is_empty() {
        chosen.extend(SCENARIOS.iter().filter(|it| !PARTS.contains(&it.0)));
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
        "admission" => versus::admission(size).await,
        "record-sets" => versus::record_sets(size).await,
        "ingresses" => versus::unlimited(size).await,
        "limited" => versus::limited(size).await,
        "dns-records" => versus::with_dns_records(size).await,
        "growth" => growth::run(size).await,
        "backlog" => backlog::run(size).await,
        "zones" => growth::zones(size).await,
        "bystanders" => bystanders::run(size).await,
        "check" => check::run(size),
        "headlamp" => headlamp::run(size).await,
        "import" => import::run(size).await,
        "failover" => failover::run(size).await,
        "records" => records::run(size).await,
        "route53" => route53::run(size).await,
        "takeover" => takeover::run(size).await,
        "width" => width::run(size).await,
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
