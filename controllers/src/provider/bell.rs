//! Wakes a zone's worker, and knows whether it has anything left to do.

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

#[derive(Default)]
pub struct Bell {
    notify: Notify,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
enum State {
    #[default]
    Working,
    /// There is news that the worker's last turn may not have seen.
    Rung,
    /// It lasts through retries and drift checks, which would otherwise never all pause together.
    Resting,
}

impl Bell {
    pub fn notify_one(&self) {
        *self.state.lock() = State::Rung;
        self.notify.notify_one();
    }

    /// Sleeps between two turns. `is_done` says that the last one left only retries and checks.
    pub async fn wait(&self, until: Instant, is_done: bool) {
        {
            let mut state = self.state.lock();
            if *state != State::Rung {
                *state = if is_done {
                    State::Resting
                } else {
                    State::Working
                };
            }
        }
        let _ = timeout_at(until, self.notify.notified()).await;
        let mut state = self.state.lock();
        if *state == State::Rung {
            *state = State::Working;
        }
    }

    pub fn is_resting(&self) -> bool {
        *self.state.lock() == State::Resting
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn news_during_a_turn_takes_another_turn_to_rest_from() {
        let bell = Bell::default();
        bell.notify_one();
        bell.wait(Instant::now(), true).await;
        assert!(!bell.is_resting());
        bell.wait(Instant::now(), true).await;
        assert!(bell.is_resting());
        bell.notify_one();
        assert!(!bell.is_resting());
    }
}
