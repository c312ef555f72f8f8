//! What one zone's backlog costs the changes in another. The size is the number of Ingresses in it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::measure::{Notes, Table, millis, seconds};
use crate::stage::{FLAGS, Stage, host, in_domain, quiet, zone};

pub const DOMAIN: &str = "other.test";

/// Each kind of sample, the pause before it and how many are taken.
const PACES: [(&str, Duration, usize); 2] = [
    ("in a series", Duration::from_millis(200), 31),
    ("after a lull", Duration::from_millis(2500), 5),
];

pub async fn run(size: usize) -> Result<Table> {
    let mut table = Table::default();
    table.rows(beside(&Stage::serving(&[DOMAIN], &FLAGS).await?, size).await?);
    Ok(table)
}

/// The stage must serve [`DOMAIN`].
pub async fn beside(stage: &Stage, size: usize) -> Result<Notes> {
    let other = in_domain(DOMAIN);
    // They wait for their Zone, so that all the load that follows is Zonewarden's own.
    let backlog: Vec<_> = (0..size)
        .map(|n| host(&other, &format!("queued-{n}")))
        .collect();
    stage.kube.create_all(&backlog).await?;
    quiet(&stage.cluster).await?;
    let alone = sample(stage, "alone").await?;
    let start = Instant::now();
    stage.kube.create(&zone(&other)).await?;
    let beside = sample(stage, "beside").await?;
    let (measured, done) = (Instant::now(), quiet(&stage.cluster).await?);
    ensure!(
        done - measured > Duration::from_millis(100),
        "the backlog ended too soon"
    );
    stage.answered(&backlog).await?;

    let mut notes = Notes::new();
    for ((pace, ..), (alone, beside)) in PACES.iter().zip(alone.into_iter().zip(beside)) {
        for (index, what) in ["the create alone", "one more", "the slowest"]
            .iter()
            .enumerate()
        {
            let (alone, beside) = (alone[index], beside[index]);
            let ratio = beside.div_duration_f64(alone);
            notes.push((
                format!("Beside a backlog of {size}, {pace}: {what}"),
                format!("{}, from {} ({ratio:.2}x)", millis(beside), millis(alone)),
            ));
        }
    }
    notes.push(("That backlog's writes".into(), seconds(done - start)));
    Ok(notes)
}

async fn sample(stage: &Stage, prefix: &str) -> Result<Vec<[Duration; 3]>> {
    let mut times = Vec::new();
    for (_, pause, count) in PACES {
        let prefix = format!("{prefix}-{}", pause.as_millis());
        times.push(stage.sample(&prefix, host, pause, count).await?);
    }
    Ok(times)
}
