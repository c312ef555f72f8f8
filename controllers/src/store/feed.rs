//! How current a cache is, and the means to make it catch up.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{Notify, watch};
use tokio::time::Instant;

#[derive(Default)]
struct State {
    /// When the last complete list began.
    listed_since: Option<Instant>,
    /// Whether the first list has begun to arrive.
    answering: bool,
    trouble: Option<String>,
    /// Whether a list is complete and its watch has not failed since.
    is_current: bool,
}

pub struct Feed {
    pub plural: String,
    state: watch::Sender<State>,
    relist: Notify,
    unserved: Notify,
    /// The newest resource version that the watch has delivered.
    delivered: AtomicU64,
    /// The newest that the watch or any reply has shown.
    known: AtomicU64,
}

impl Feed {
    pub(super) fn new(plural: &str) -> Self {
        Self {
            plural: plural.into(),
            state: watch::Sender::default(),
            relist: Notify::new(),
            unserved: Notify::new(),
            delivered: AtomicU64::default(),
            known: AtomicU64::default(),
        }
    }

    /// Ok once the cache is full, or merely filling if that is enough. It never turns back.
    pub fn readiness(&self, must_be_full: bool) -> Result<(), String> {
        let state = self.state.borrow();
        match &state.trouble {
            _ if state.listed_since.is_some() || (state.answering && !must_be_full) => Ok(()),
            Some(why) => Err(why.clone()),
            None => Err(format!("{} are not listed yet", self.plural)),
        }
    }

    /// Waits until the cache holds a list that began no earlier than `since`, or any list.
    pub async fn catch_up(&self, since: Option<Instant>) {
        let mut state = self.state.subscribe();
        while let Ok(listed) = state
            .wait_for(|state| state.listed_since.is_some())
            .await
            .map(|state| state.listed_since)
        {
            if listed >= since {
                return;
            }
            self.relist.notify_one();
            let _ = state.wait_for(|state| state.listed_since > listed).await;
        }
    }

    pub fn is_current(&self) -> bool {
        self.state.borrow().is_current
    }

    pub async fn until_current(&self, wanted: bool) {
        let _ = self
            .state
            .subscribe()
            .wait_for(|state| state.is_current == wanted)
            .await;
    }

    /// Has the cache listed again if its list began before `since`, and does not wait for that.
    pub fn outdate(&self, since: Instant) {
        if self
            .state
            .borrow()
            .listed_since
            .is_some_and(|listed| listed < since)
        {
            self.state.send_modify(|state| state.is_current = false);
            self.relist.notify_one();
        }
    }

    /// Returns when the API server says that it does not have this kind.
    pub async fn unserved(&self) {
        self.unserved.notified().await;
    }

    pub(super) fn note_unserved(&self) {
        self.unserved.notify_waiters();
    }

    pub fn delivered(&self) -> u64 {
        self.delivered.load(Ordering::Acquire)
    }

    pub fn known(&self) -> u64 {
        self.known.load(Ordering::Acquire).max(self.delivered())
    }

    pub(super) async fn relist_wanted(&self) {
        self.relist.notified().await;
    }

    pub(super) fn note_delivered(&self, version: u64) {
        self.delivered.store(version, Ordering::Release);
    }

    pub(super) fn note_reply(&self, version: u64) {
        self.known.fetch_max(version, Ordering::AcqRel);
    }

    pub(super) fn note_answering(&self) {
        self.state
            .send_if_modified(|state| !std::mem::replace(&mut state.answering, true));
    }

    pub(super) fn note_listed(&self, since: Instant) {
        self.state
            .send_modify(|state| (state.listed_since, state.is_current) = (Some(since), true));
    }

    pub(super) fn note_trouble(&self, why: String) {
        self.state
            .send_modify(|state| (state.trouble, state.is_current) = (Some(why), false));
    }
}
