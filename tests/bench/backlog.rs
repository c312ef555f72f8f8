//! What one zone's backlog costs the changes in another. The size is the number of Ingresses in it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::measure::{Notes, Table, against, percentile, seconds};
use crate::stage::{FLAGS, Stage, host, in_domain, quiet, zone};

pub const DOMAIN: &str = "other.test";

/// Each kind of sample, the pause before it and how many a round takes. A round is a tenth shorter than
/// a cycle of the backlog's pace, so the samples meet every part of that.
const PACES: [(&str, Duration, usize); 2] = [
    ("in a series", Duration::from_millis(200), 10),
    ("after a lull", Duration::from_millis(2500), 1),
];
/// The rounds in an empty cluster before the backlog and after it, and the fewest beside it.
const ROUNDS: usize = 6;
/// Each figure, with its place in what [`Stage::time_one`] gives and its percentile.
const FIGURES: [(&str, usize, usize); 3] = [
    ("the create alone", 0, 50),
    ("one more", 1, 50),
    ("the slowest", 1, 100),
];

/// The samples of each pace.
type Round = [Vec<[Duration; 2]>; PACES.len()];

pub async fn run(size: usize) -> Result<Table> {
    let mut table = Table::default();
    table.rows(beside(&Stage::serving(&[DOMAIN], &FLAGS).await?, size).await?);
    Ok(table)
}

/// Sets changes beside a backlog against those in an empty cluster. The stage must serve [`DOMAIN`].
pub async fn beside(stage: &Stage, size: usize) -> Result<Notes> {
    let other = in_domain(DOMAIN);
    // They wait for their Zone, so that all the load that follows is Zonewarden's own.
    let backlog: Vec<_> = (0..size)
        .map(|n| host(&other, &format!("queued-{n}")))
        .collect();
    stage.kube.create_all(&backlog).await?;
    quiet(&stage.cluster).await?;
    let mut empty = in_empty_cluster().await?;

    let start = Instant::now();
    stage.kube.create(&zone(&other)).await?;
    let mut beside = Vec::new();
    let sampling = async {
        loop {
            beside.push(round(stage, beside.len()).await?);
        }
    };
    // The cluster goes quiet in the first lull after the backlog.
    let end = tokio::select! {
        end = quiet(&stage.cluster) => end,
        failure = sampling => failure,
    };
    let took = end? - start;
    // It may have ended just after the backlog.
    beside.pop();
    ensure!(beside.len() >= ROUNDS, "the backlog ended too soon");
    stage.answered(&backlog).await?;
    empty.extend(in_empty_cluster().await?);

    let mut notes = Notes::new();
    for (index, (pace, ..)) in PACES.iter().enumerate() {
        for (what, which, rank) in FIGURES {
            let [empty, beside] = [&empty, &beside].map(|rounds| {
                let samples = rounds.iter().flat_map(|round| &round[index]);
                percentile(&mut samples.map(|it| it[which]).collect::<Vec<_>>(), rank)
            });
            notes.push((
                format!("Beside a backlog of {size}, {pace}: {what}"),
                against(beside, empty),
            ));
        }
    }
    let length = format!("{}, {} rounds", seconds(took), beside.len());
    notes.push(("That backlog's writes".into(), length));
    Ok(notes)
}

async fn in_empty_cluster() -> Result<Vec<Round>> {
    let (stage, mut rounds) = (Stage::start(&FLAGS).await?, Vec::new());
    for number in 0..ROUNDS {
        rounds.push(round(&stage, number).await?);
    }
    Ok(rounds)
}

async fn round(stage: &Stage, number: usize) -> Result<Round> {
    let mut round = Round::default();
    for (index, (_, pause, count)) in PACES.into_iter().enumerate() {
        for sample in 0..count {
            sleep(pause).await;
            let host = host(&stage.site, &format!("round-{number}-{index}-{sample}"));
            round[index].push(stage.time_one(host).await?);
        }
    }
    Ok(round)
}
