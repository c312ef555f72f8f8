//! Sends requests to Route 53 within the account's limits.
//!
//! Only a request that was turned away unread is ever sent again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use aws_sdk_route53::Client;
use aws_sdk_route53::error::SdkError;
use tokio::time::{Instant, sleep, sleep_until};
use zonewarden_crds::Reason;
use zonewarden_rules::plan::batch::backoff;

use super::failure::Failure;
use super::keys::Keys;
use crate::budget::{Bucket, Budget, Rate};
use crate::{Error, IdentityError};

// The limits that AWS documents for one account.
const REQUESTS: Rate = Rate {
    burst: 50.0,
    per_second: 10.0,
};
/// All but a margin for uneven delays is used: other clients find tokens while we save for a batch.
const CHANGES: Rate = Rate {
    burst: 1500.0,
    per_second: 99.0,
};
const NEW_ZONES: Rate = Rate {
    burst: 40.0,
    per_second: 2.0,
};

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A busy zone is waited for at most so long at a time, whatever Route 53 asks.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

/// What an account may still send.
pub struct Allowance {
    requests: Budget,
    new_zones: Bucket,
    changes: Bucket,
    /// Pacing changes makes a bulk load many times slower, so it waits for a first throttle.
    paces_changes: AtomicBool,
}

/// What a request uses up, besides being one.
#[derive(Clone, Copy)]
pub enum Cost {
    Plain,
    NewZone,
    Changes(usize),
}

pub struct Api {
    pub keys: Keys,
    client: Client,
    allowance: Arc<Allowance>,
}

impl Allowance {
    pub fn new(share: f64) -> Self {
        Self {
            requests: Budget::new(REQUESTS.times(share)),
            new_zones: Bucket::new(NEW_ZONES.times(share)),
            changes: Bucket::new(CHANGES),
            paces_changes: AtomicBool::new(false),
        }
    }

    async fn spend(&self, cost: Cost) -> Result<(), Error> {
        let turn = match cost {
            Cost::NewZone => Some(self.new_zones.reserve(1.0)),
            Cost::Changes(count) if self.paces_changes.load(Ordering::Relaxed) => {
                Some(self.changes.reserve(count as f64))
            }
            _ => None,
        };
        if let Some(turn) = turn.filter(|turn| *turn > Instant::now()) {
            sleep_until(turn).await;
        }
        self.requests.spend().await
    }

    /// Keeps count while changes are not paced, so that the first wait is no longer than it must be.
    fn answered(&self, cost: Cost) {
        if let Cost::Changes(count) = cost
            && !self.paces_changes.load(Ordering::Relaxed)
        {
            self.changes.take_up_to(count as f64);
        }
    }

    /// A throttle does not say which of the limits was met. One that comes despite the pacing shows
    /// that someone else has spent the tokens.
    fn throttled(&self, cost: Cost) {
        if let Cost::Changes(_) = cost
            && self.paces_changes.swap(true, Ordering::Relaxed)
        {
            self.changes.drain();
        }
    }
}

impl Api {
    pub fn new(keys: Keys, allowance: Arc<Allowance>) -> Self {
        Self {
            client: keys.client(),
            keys,
            allowance,
        }
    }

    pub async fn send<'a, T, E, F>(
        &'a self,
        cost: Cost,
        request: impl Fn(&'a Client) -> F,
    ) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, SdkError<E>>>,
        Failure: From<SdkError<E>>,
    {
        let mut obstacle = "";
        for attempt in 1..=ATTEMPTS {
            self.allowance.spend(cost).await.map_err(Failure::Other)?;
            self.keys.keep_fresh().await.map_err(unsigned)?;
            // The SDK's futures are large, and each caller's would otherwise contain one.
            let (asked, failure) = match Box::pin(request(&self.client)).await {
                Ok(answer) => {
                    self.allowance.answered(cost);
                    return Ok(answer);
                }
                Err(error) => (retry_after(&error), Failure::from(error)),
            };
            // Uneven, to fall out of step with the account's other clients.
            let pause = backoff(attempt, FIRST_PAUSE, LONGEST_PAUSE)
                .mul_f64(1.0 - fastrand::f64() / 2.0)
                .max(asked.unwrap_or_default());
            if failure.is_throttle() {
                obstacle = "is limiting this account's requests";
                self.allowance.throttled(cost);
                self.allowance.requests.pause(pause);
            } else if failure.is("PriorRequestNotComplete") {
                // That is about one zone, and the account's others go on.
                obstacle = "is still busy with an earlier change to this zone";
                sleep(pause.min(LONGEST_SLEEP)).await;
            } else {
                if let Some(asked) = asked {
                    self.allowance.requests.pause(asked);
                }
                return Err(failure);
            }
        }
        Err(Failure::Other(Error::Unreachable(format!(
            "Route 53 {obstacle}; Zonewarden slows down and tries again"
        ))))
    }

    pub fn book_drift_check(&self, requests: usize) -> Instant {
        self.allowance.requests.book_drift_check(requests)
    }
}

fn retry_after<E>(error: &SdkError<E>) -> Option<Duration> {
    let seconds = error.raw_response()?.headers().get("retry-after")?;
    seconds.trim().parse().ok().map(Duration::from_secs)
}

/// The details are for the identity's status, which a Zone's tenants may not be able to read.
fn unsigned(error: IdentityError) -> Failure {
    let message = format!(
        "the AWS credentials have expired and cannot be renewed ({})",
        error.reason
    );
    Failure::Other(match error.reason {
        Reason::ProviderUnavailable => Error::Unreachable(message),
        _ => Error::Denied(message),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn changes_are_paced_only_once_one_was_throttled() {
        let (allowance, start) = (Allowance::new(1.0), Instant::now());
        allowance.throttled(Cost::Plain);
        for _ in 0..5 {
            allowance.spend(Cost::Changes(1000)).await.unwrap();
        }
        assert_eq!(start.elapsed(), Duration::ZERO);
        // The first wait is for the 500 tokens that are missing, and a second throttle voids the count.
        allowance.answered(Cost::Changes(1000));
        for seconds in [5, 15] {
            allowance.throttled(Cost::Changes(1000));
            allowance.spend(Cost::Changes(1000)).await.unwrap();
            assert_eq!(start.elapsed().as_secs(), seconds);
        }
    }
}
