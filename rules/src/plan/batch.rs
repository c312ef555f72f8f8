//! Packs transactions into provider calls, and spaces out retries.

use std::time::Duration;

use super::Transaction;
use crate::observed::Change;

/// The transactions of one provider call.
#[derive(Debug)]
pub struct Batch {
    pub transactions: Vec<Transaction>,
    room: [usize; 2],
}

impl Batch {
    pub fn new(capacity: [usize; 2]) -> Self {
        Self {
            transactions: Vec::new(),
            room: capacity,
        }
    }

    pub fn has_room(
        &self,
        transaction: &Transaction,
        weight: impl Fn(&Change) -> [usize; 2],
    ) -> bool {
        self.room_after(transaction, weight).is_some()
    }

    /// Takes the transaction whole, if it fits.
    pub fn add(
        &mut self,
        transaction: Transaction,
        weight: impl Fn(&Change) -> [usize; 2],
    ) -> bool {
        let Some(room) = self.room_after(&transaction, weight) else {
            return false;
        };
        self.room = room;
        self.transactions.push(transaction);
        true
    }

    fn room_after(
        &self,
        transaction: &Transaction,
        weight: impl Fn(&Change) -> [usize; 2],
    ) -> Option<[usize; 2]> {
        transaction
            .changes()
            .map(weight)
            .try_fold(self.room, |[a, b], [x, y]| {
                Some([a.checked_sub(x)?, b.checked_sub(y)?])
            })
    }
}

/// The changes of some transactions, as one call carries them: all removals first.
pub fn changes(transactions: &[Transaction]) -> Vec<Change> {
    let mut changes: Vec<Change> = transactions
        .iter()
        .flat_map(Transaction::changes)
        .cloned()
        .collect();
    changes.sort_by_key(|change| change.after.is_some());
    changes
}

/// How often to check for drift where that takes calls for each of `names`: at the interval for a
/// few, and up to ten times less often for more.
pub fn drift_interval_by_name(interval: Duration, names: usize) -> Duration {
    interval * (1 + names.min(90) as u32 / 10)
}

/// The time from `now` to a zone's next drift check: `interval`, less up to a sixtieth or a second.
/// Checks that are due at about the same time thus share one wake-up.
pub fn until_drift_check(now: Duration, interval: Duration) -> Duration {
    let tick = (interval / 60)
        .min(Duration::from_secs(1))
        .as_nanos()
        .max(1);
    interval - Duration::from_nanos_u128(now.as_nanos() % tick)
}

/// How long to wait after so many failures in a row: `first`, doubling up to `limit`.
pub fn backoff(failures: u32, first: Duration, limit: Duration) -> Duration {
    first
        .saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)))
        .min(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drift_checks_gather_on_ticks_and_are_never_late() {
        let due = |now: u64, interval: u64| {
            let [now, interval] = [now, interval].map(Duration::from_millis);
            (now + until_drift_check(now, interval)).as_millis()
        };
        assert_eq!([7000, 7020, 7999].map(|now| due(now, 60_000)), [67_000; 3]);
        assert_eq!(due(8000, 60_000), 68_000);
        assert_eq!(due(8500, 3_600_000), 3_608_000);
        assert_eq!(due(8001, 0), 8001);
    }
}
