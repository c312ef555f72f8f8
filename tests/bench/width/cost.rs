//! What Zonewarden spends on one change, from the first request until its writes stop.

use std::time::{Duration, Instant};

use anyhow::Result;
use zonewarden_rig::eventually_within;

use crate::measure::PATIENCE;
use crate::stage::{Stage, quiet};

pub struct Cost {
    /// Until the action returned.
    pub acted: Duration,
    /// Until the last write to the cluster.
    pub settled: Duration,
    pub cpu: Duration,
    /// To the cluster, Events included.
    pub writes: usize,
    /// Additions and deletions that the stage's BIND was sent.
    pub changes: usize,
}

impl Cost {
    /// `done` shows that the work is complete. It may be costly, so it runs only in a lull.
    pub async fn of(
        stage: &Stage,
        action: impl Future<Output = Result<()>>,
        done: impl AsyncFn() -> Result<()>,
    ) -> Result<Self> {
        let (cluster, bind) = (&stage.cluster, &stage.bind);
        let (writes, changes) = (cluster.zonewarden_writes()?.len(), bind.changes_logged());
        let (before, start) = (stage.usage()?, Instant::now());
        action.await?;
        let acted = start.elapsed();
        let (end, after) = eventually_within(PATIENCE, "the work to be done", async || {
            let lull = (quiet(cluster).await?, stage.usage()?);
            done().await.map(|()| lull)
        })
        .await?;
        Ok(Self {
            acted,
            settled: end - start,
            cpu: after.cpu - before.cpu,
            writes: cluster.zonewarden_writes()?.len() - writes,
            changes: bind.changes_logged() - changes,
        })
    }

    pub fn writes_each(&self, objects: usize) -> String {
        format!("{:.2}", self.writes as f64 / objects as f64)
    }
}
