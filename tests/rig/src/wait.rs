//! Waiting on a condition.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tokio::time::{Instant, sleep, timeout_at};

/// Far more than a loaded machine needs: a deadline ends a hang, it does not measure speed.
pub(crate) const DEADLINE: Duration = Duration::from_secs(60);

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Repeats `check` until it succeeds. Its error should describe what it saw, because the last one
/// is reported when time runs out.
pub async fn eventually<T>(what: &str, check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    eventually_within(DEADLINE, what, check).await
}

/// [`eventually`], for work that takes longer.
pub async fn eventually_within<T>(
    limit: Duration,
    what: &str,
    mut check: impl AsyncFnMut() -> Result<T>,
) -> Result<T> {
    let deadline = Instant::now() + limit;
    let mut pause = FIRST_PAUSE;
    let mut last = anyhow!("the first check never returned");
    while Instant::now() < deadline {
        match timeout_at(deadline, check()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => last = error,
            Err(_) => break,
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    bail!("waited {limit:?} for {what}; last seen: {last:#}")
}

/// Repeats `check` for the whole of `window` and fails as soon as it does. This is for showing that
/// something does not happen, where there is no event to wait for.
pub async fn throughout(
    window: Duration,
    mut check: impl AsyncFnMut() -> Result<()>,
) -> Result<()> {
    let end = Instant::now() + window;
    while Instant::now() < end {
        check().await?;
        sleep(LONGEST_PAUSE).await;
    }
    check().await
}
