//! The leader's right to write, and the writes that are under way by it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{RwLock, RwLockReadGuard};
use tokio::time::{Instant, timeout_at};

/// Until when this replica may write.
#[derive(Clone)]
pub struct Mandate {
    end: Arc<Mutex<Instant>>,
    under_way: Arc<RwLock<()>>,
}

impl Mandate {
    pub fn until(end: Instant) -> Self {
        Self {
            end: Arc::new(Mutex::new(end)),
            under_way: Arc::default(),
        }
    }

    /// Returns at once, or never. The term's end drops every task, but a process that was frozen may
    /// run one first. A handover waits for the guard.
    pub async fn hold(&self) -> RwLockReadGuard<'_, ()> {
        match self.under_way.try_read() {
            Ok(guard) if self.is_valid() => return guard,
            _ => {}
        }
        std::future::pending().await
    }

    /// Lets no more writes begin, and says whether those under way ended in time.
    pub async fn lay_down(&self, deadline: Instant) -> bool {
        let deadline = deadline.min(self.end());
        self.set_end(Instant::now());
        timeout_at(deadline, self.under_way.write()).await.is_ok()
    }

    pub fn is_valid(&self) -> bool {
        Instant::now() < self.end()
    }

    pub fn end(&self) -> Instant {
        *self.end.lock()
    }

    pub fn set_end(&self, end: Instant) {
        *self.end.lock() = end;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn laying_down_waits_for_a_write_under_way_and_lets_no_other_begin() {
        let later = Instant::now() + Duration::from_secs(3600);
        let mandate = Mandate::until(later);
        let write = mandate.hold().await;
        let mut laid_down = Box::pin(mandate.lay_down(later));
        assert_eq!((&mut laid_down).now_or_never(), None);
        assert!(mandate.hold().now_or_never().is_none());
        drop(write);
        assert!(laid_down.await);
        assert!(mandate.hold().now_or_never().is_none());
    }

    #[tokio::test]
    async fn a_write_is_not_waited_for_beyond_the_mandate() {
        let later = Instant::now() + Duration::from_secs(3600);
        let mandate = Mandate::until(later);
        let _write = mandate.hold().await;
        mandate.set_end(Instant::now());
        assert!(!mandate.lay_down(later).await);
    }
}
