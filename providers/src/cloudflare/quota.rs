//! What is known of a zone's room for more records.
//!
//! A refused batch is halved until each change stands alone, and those are then retried. In a full
//! zone that would use up the account's requests, so what cannot fit is refused without asking.

use std::time::Duration;

use tokio::time::Instant;
use zonewarden_rules::observed::Change;

use crate::Error;

/// A change of plan shows nowhere, so a refusal is believed only for so long.
const MEMORY: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Quota {
    /// How many records the zone has, by the last listing and our changes since.
    size: usize,
    refusal: Option<Refusal>,
}

struct Refusal {
    /// The fewest further records that are known not to fit.
    growth: usize,
    error: Error,
    at: Instant,
}

/// How many records these changes add, less those that they remove.
pub fn growth(changes: &[Change]) -> isize {
    let of = |Change { before, after, .. }: &Change| {
        let before = before.as_ref().map_or(0, |set| set.ids.len());
        let after = after.as_ref().map_or(0, |data| data.values().len());
        after as isize - before as isize
    };
    changes.iter().map(of).sum()
}

impl Quota {
    /// Repeats Cloudflare's refusal if that holds for this growth too.
    pub fn check(&self, growth: isize) -> Result<(), Error> {
        match &self.refusal {
            Some(refusal) if growth >= refusal.growth as isize && refusal.at.elapsed() < MEMORY => {
                Err(refusal.error.clone())
            }
            _ => Ok(()),
        }
    }

    pub fn refused(&mut self, growth: isize, error: &Error) {
        if growth > 0 {
            self.refusal = Some(Refusal {
                growth: growth.unsigned_abs(),
                error: error.clone(),
                at: Instant::now(),
            });
        }
    }

    pub fn listed(&mut self, size: usize) {
        if size < self.size {
            self.refusal = None;
        }
        self.size = size;
    }

    pub fn applied(&mut self, growth: isize) {
        self.size = self.size.saturating_add_signed(growth);
        self.refusal = self.refusal.take().and_then(|refusal| {
            let left = refusal.growth.checked_sub(growth.try_into().ok()?)?;
            (left > 0).then_some(Refusal {
                growth: left,
                ..refusal
            })
        });
    }
}
