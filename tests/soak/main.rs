//! `make soak`: steady churn on real servers with two replicas, while one fault follows another.
//!
//! Arguments are `seed=N`, `minutes=N` and `records=N`. It fails if a promise was broken.

mod churn;
mod faults;
mod fleet;
mod prober;
mod verdict;

use std::env;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use tokio::time::sleep;
use zonewarden_rig::eventually_within;

use crate::churn::Churn;
use crate::fleet::Fleet;
use crate::prober::Tally;
use crate::verdict::Gaps;

const PATIENCE: Duration = Duration::from_secs(300);
const FIRST_MINUTE: Duration = Duration::from_secs(60);
const MOST_GROWTH: f64 = 1.2;

#[tokio::main]
async fn main() -> Result<()> {
    let (mut seed, mut minutes, mut records) = (fastrand::u64(..1_000_000), 10, 5000);
    // Cargo adds `--bench`.
    for arg in env::args().skip(1).filter(|arg| arg != "--bench") {
        let (name, number) = arg.split_once('=').unwrap_or((&arg, ""));
        let number = || {
            number
                .parse()
                .ok()
                .filter(|n| *n > 0)
                .context(format!("{arg}: give a number above 0"))
        };
        match name {
            "seed" => seed = number()?,
            "minutes" => minutes = number()?,
            "records" => records = number()?,
            _ => bail!("{arg}: the arguments are seed=N, minutes=N and records=N"),
        }
    }
    println!("seed={seed} minutes={minutes} records={records}");
    soak(Rng::with_seed(seed), minutes * 60, records as usize).await
}

async fn soak(mut rng: Rng, seconds: u64, records: usize) -> Result<()> {
    let mut fleet = Fleet::start(&churn::foreign_zone(records / 5)).await?;
    let churn = Churn::new(&fleet, records)?;
    churn.fill().await?;
    converge(&fleet, &churn).await?.ensure_none()?;
    let (dns, kube) = (fleet.bind.dns(), churn.kube.clone());
    let (mut for_churn, mut for_prober) = (rng.fork(), rng.fork());
    let mut tally = Tally::default();

    let run = async {
        let start = Instant::now();
        let storm = async {
            let mut faults =
                faults::strike_until(&mut fleet, &mut rng, start + FIRST_MINUTE).await?;
            let early = fleet.leaders_memory(&kube).await?;
            faults +=
                faults::strike_until(&mut fleet, &mut rng, start + Duration::from_secs(seconds))
                    .await?;
            anyhow::Ok((faults, early))
        };
        let (changes, (faults, early)) = churn.during(&mut for_churn, storm).await?;
        let ended = Instant::now();
        let gaps = converge(&fleet, &churn).await?;
        let took = ended.elapsed();
        let late = fleet.leaders_memory(&kube).await?;
        anyhow::Ok((changes, faults, gaps, took, [early, late]))
    };
    let (changes, faults, gaps, took, [early, late]) = tokio::select! {
        result = run => result?,
        never = prober::run(dns, &churn, &mut for_prober, &mut tally) => match never {},
    };
    let touched = verdict::foreign_touched(&fleet);
    let rows = [
        ("Changes", changes.to_string()),
        ("Faults", faults.to_string()),
        ("Answers to the prober", tally.answers.to_string()),
        (
            "Foreign records changed",
            (touched.len() + gaps.foreign.len()).to_string(),
        ),
        ("Wanted names dark", tally.dark.len().to_string()),
        (
            "Wanted records wrong or missing",
            gaps.missing.len().to_string(),
        ),
        (
            "Records and entries left behind",
            gaps.leftovers.len().to_string(),
        ),
        ("Stuck objects", gaps.stuck.len().to_string()),
        ("Time to converge", format!("{:.1} s", took.as_secs_f64())),
        (
            "Memory after a minute, and at the end",
            format!("{early:.1} MiB, {late:.1} MiB"),
        ),
    ];
    println!("\n| Measure | Result |\n|---|---|");
    rows.iter()
        .for_each(|(measure, value)| println!("| {measure} | {value} |"));
    ensure!(
        touched.is_empty(),
        "foreign records were changed: {:#?}",
        verdict::few(&touched)
    );
    ensure!(
        tally.dark.is_empty(),
        "names went dark: {:#?}",
        verdict::few(&Vec::from_iter(tally.dark))
    );
    ensure!(tally.answers > 0, "the prober got no answer");
    gaps.ensure_none()?;
    fleet.ensure_no_panic()?;
    ensure!(
        late <= early * MOST_GROWTH,
        "memory has grown by more than a fifth"
    );
    Ok(())
}

/// Waits until all is as wanted, and otherwise gives what is not.
async fn converge(fleet: &Fleet, churn: &Churn) -> Result<Gaps> {
    let start = Instant::now();
    loop {
        let look = async || Gaps::find(fleet, churn).await;
        let gaps = eventually_within(PATIENCE, "the zone and the cluster to be read", look).await?;
        if gaps.ensure_none().is_ok() || start.elapsed() > PATIENCE {
            return Ok(gaps);
        }
        sleep(Duration::from_secs(1)).await;
    }
}
