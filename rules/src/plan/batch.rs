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

/// How long to wait after so many failures in a row: `first`, doubling up to `limit`.
pub fn backoff(failures: u32, first: Duration, limit: Duration) -> Duration {
    first
        .saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)))
        .min(limit)
}
