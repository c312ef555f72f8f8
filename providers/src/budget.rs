//! An account's allowance of requests, shared by all its zones and identities.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::Error;

/// Drift checks get one request in so many.
const DRIFT_DIVISOR: f64 = 10.0;
/// A caller sits out a pause of up to this long. Past it, its zone reports the wait instead.
const PATIENCE: Duration = Duration::from_secs(10);
/// A longer `Retry-After` is taken for a mistake.
const MAX_PAUSE: Duration = Duration::from_secs(3600);

/// In any `t` seconds, at most `burst + per_second * t` units.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub burst: f64,
    pub per_second: f64,
}

/// A token bucket that may go into debt, so that callers are served in the order they came.
#[derive(Debug)]
pub struct Bucket {
    rate: Rate,
    /// The tokens left, and when that was.
    level: Mutex<(f64, Instant)>,
}

#[derive(Debug)]
pub struct Budget {
    requests: Bucket,
    drift: Bucket,
    paused_until: Mutex<Instant>,
}

/// Whatever a provider keeps for each account.
#[derive(Debug)]
pub struct PerAccount<T>(Mutex<HashMap<String, Arc<T>>>);

impl Rate {
    pub fn times(self, factor: f64) -> Self {
        Self {
            burst: self.burst * factor,
            per_second: self.per_second * factor,
        }
    }
}

impl Bucket {
    pub fn new(rate: Rate) -> Self {
        Self {
            rate,
            level: Mutex::new((rate.burst, Instant::now())),
        }
    }

    /// Takes `cost` tokens, and says from when they may be used.
    pub fn reserve(&self, cost: f64) -> Instant {
        let (tokens, now) = self.adjust(|tokens| tokens - cost);
        now + Duration::from_secs_f64((-tokens).max(0.0) / self.rate.per_second)
    }

    /// Takes tokens that have been used already, without going into debt.
    pub fn take_up_to(&self, cost: f64) {
        self.adjust(|tokens| (tokens - cost).max(0.0));
    }

    /// Gives up the saved tokens, because the provider has shown that it has fewer.
    pub fn drain(&self) {
        self.adjust(|tokens| tokens.min(0.0));
    }

    fn adjust(&self, change: impl FnOnce(f64) -> f64) -> (f64, Instant) {
        let mut level = self.level.lock();
        let now = Instant::now();
        let refilled = level.0 + (now - level.1).as_secs_f64() * self.rate.per_second;
        *level = (change(refilled.min(self.rate.burst)), now);
        *level
    }
}

impl Budget {
    pub fn new(rate: Rate) -> Self {
        Self {
            requests: Bucket::new(rate),
            drift: Bucket::new(Rate {
                burst: 0.0,
                ..rate.times(1.0 / DRIFT_DIVISOR)
            }),
            paused_until: Mutex::new(Instant::now()),
        }
    }

    /// Waits for the turn of one request.
    pub async fn spend(&self) -> Result<(), Error> {
        loop {
            let paused_until = *self.paused_until.lock();
            if paused_until > Instant::now() + PATIENCE {
                return Err(Error::Unreachable(
                    "the provider is limiting this account's requests; \
                    Zonewarden waits as long as it asks"
                        .into(),
                ));
            }
            // The timer rounds up, which a request that need not wait should not pay for.
            if paused_until > Instant::now() {
                sleep_until(paused_until).await;
            }
            let turn = self.requests.reserve(1.0);
            if turn > Instant::now() {
                sleep_until(turn).await;
            }
            if *self.paused_until.lock() <= Instant::now() {
                return Ok(());
            }
        }
    }

    /// Stops all of the account's requests for a while, after the provider has throttled one.
    pub fn pause(&self, duration: Duration) {
        let mut paused_until = self.paused_until.lock();
        *paused_until = (*paused_until).max(Instant::now() + duration.min(MAX_PAUSE));
        self.requests.drain();
    }

    /// Books a drift check of so many requests, and says when it may start.
    pub fn book_drift_check(&self, requests: usize) -> Instant {
        self.drift.reserve(requests as f64)
    }
}

impl<T> Default for PerAccount<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerAccount<T> {
    pub fn get(&self, account: &str, new: impl FnOnce() -> T) -> Arc<T> {
        self.0
            .lock()
            .entry(account.into())
            .or_insert_with(|| new().into())
            .clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: Rate = Rate {
        burst: 5.0,
        per_second: 2.0,
    };

    #[tokio::test(start_paused = true)]
    async fn requests_past_the_burst_come_at_the_rate() {
        let (budget, start) = (Budget::new(RATE), Instant::now());
        for _ in 0..25 {
            budget.spend().await.unwrap();
        }
        assert_eq!(start.elapsed().as_secs(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn a_short_pause_is_sat_out_and_a_long_one_is_reported() {
        let (budget, start) = (Budget::new(RATE), Instant::now());
        budget.pause(Duration::from_secs(3));
        budget.spend().await.unwrap();
        assert_eq!(start.elapsed().as_secs(), 3);
        budget.pause(Duration::from_secs(300));
        assert!(matches!(budget.spend().await, Err(Error::Unreachable(_))));
        tokio::time::advance(Duration::from_secs(300)).await;
        assert_eq!(budget.spend().await, Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn drift_checks_share_a_tenth_of_the_rate() {
        let (budget, start) = (Budget::new(RATE), Instant::now());
        let turns = [1, 3].map(|requests| {
            (budget.book_drift_check(requests) - start)
                .as_secs_f64()
                .round()
        });
        assert_eq!(turns, [5.0, 20.0]);
    }
}
