//! Leader election: when a replica may take the Lease.
//!
//! Clocks of different machines are never compared. A leader counts from when it sent its last
//! successful renewal, and a follower from when it first saw that renewal, which is later.

use std::time::Duration;

/// How long a Lease must go unchanged before another replica takes it.
pub const LEASE: Duration = Duration::from_secs(15);
/// How long after a renewal the leader may write. The rest of the Lease is for writes in flight.
pub const MANDATE: Duration = Duration::from_secs(10);

/// The Lease, as one replica sees it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Holder {
    /// Nothing shows that it has ever existed.
    Nobody,
    /// Its holder has stopped writing and given it up.
    Released,
    /// This replica, or its predecessor at the same address.
    Me,
    /// Another replica. The holder of a Lease that has been deleted counts too.
    Other,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Move {
    Wait,
    /// The holder has stopped writing. Read everything again, to be ready for `Take`.
    Prepare,
    Take,
}

pub fn next_move(holder: Holder, unchanged_for: Duration) -> Move {
    match holder {
        Holder::Other if unchanged_for < MANDATE => Move::Wait,
        Holder::Other if unchanged_for < LEASE => Move::Prepare,
        _ => Move::Take,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anothers_lease_is_taken_only_well_after_its_mandate_has_ended() {
        let at = |seconds| next_move(Holder::Other, Duration::from_secs(seconds));
        assert_eq!(
            [9, 10, 14, 15].map(at),
            [Move::Wait, Move::Prepare, Move::Prepare, Move::Take]
        );
        assert_eq!(next_move(Holder::Released, Duration::ZERO), Move::Take);
    }
}
