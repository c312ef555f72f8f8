//! Keeps the identity, the class and the Zones that `--provider` stands for.
//!
//! The provider is asked seldom, and the caches are compared with its last full answer often.

mod apply;
mod credential;
mod discovery;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::RwLock;
use tokio::time::{Instant, sleep};
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::plan::batch::backoff;
use zonewarden_rules::shorthand::{Wanted, made_for};
use zonewarden_rules::zone::Zone;

use crate::engine::Engine;
use crate::telemetry;
pub use credential::read as read_credential;
use discovery::Discovery;

/// How often the objects are compared with what the flags say. That takes no request.
const TICK: Duration = Duration::from_secs(1);
/// The provider is asked for its zones once in so many drift checks.
const INTERVALS: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Shorthand {
    /// Held for writing while a set of Zones is being created, since one Zone's records depend on
    /// which others there are.
    pub applying: RwLock<()>,
    /// Whether the first attempt to apply the flags is still to come or under way.
    pub is_pending: AtomicBool,
    /// Why the latest attempt failed, if it did. It is set before `is_pending` is cleared.
    pub failure: Mutex<Option<String>>,
    /// The Zones that this process's flags are known to name.
    named: Mutex<HashSet<ObjectKey>>,
}

impl Default for Shorthand {
    fn default() -> Self {
        Self {
            applying: RwLock::default(),
            is_pending: AtomicBool::new(true),
            failure: Mutex::default(),
            named: Mutex::default(),
        }
    }
}

impl Engine {
    /// Runs for ever.
    pub async fn keep_shorthand(self: Arc<Self>) {
        let flags = self.settings.shorthand.as_deref();
        let mut discovery = flags.map(|flags| Discovery::new(&self, flags));
        let mut wanted: Option<Wanted> = None;
        let (mut asked, mut due) = (Ok(()), Instant::now());
        let (mut refusals, mut failures) = (0, 0);
        loop {
            // This needs no answer from the provider, so it does not wait for one.
            let frozen = self.freeze_other_providers().await;
            if let Some(discovery) = discovery.as_mut().filter(|_| due <= Instant::now()) {
                asked = discovery.run().await.map(|found| wanted = Some(found));
                refusals = if asked.is_ok() { 0 } else { refusals + 1 };
                due = Instant::now()
                    + match refusals {
                        0 => self.settings.interval * INTERVALS,
                        count => backoff(count, TICK, LONGEST_PAUSE),
                    };
            }
            let applied = match &wanted {
                Some(wanted) => self.apply_shorthand(wanted).await,
                None => Ok(()),
            };
            let written = frozen.and(applied);
            failures = if written.is_ok() { 0 } else { failures + 1 };
            self.conclude(asked.clone().and(written).err());
            sleep(backoff(failures + 1, TICK, LONGEST_PAUSE / 4)).await;
        }
    }

    fn conclude(&self, failure: Option<String>) {
        telemetry::shorthand_failing(failure.is_some());
        let former = std::mem::replace(&mut *self.shorthand.failure.lock(), failure.clone());
        if let Some(why) = failure.filter(|why| Some(why) != former.as_ref()) {
            telemetry::job_failed();
            tracing::warn!("cannot apply --provider, and will try again: {why}");
        }
        self.shorthand.is_pending.store(false, Ordering::SeqCst);
    }

    pub fn is_from_flags(&self, zone: &Zone) -> bool {
        made_for(&zone.metadata, &self.settings.namespace).is_some()
    }

    /// Whether earlier flags made this Zone, and today's are not known to name it. It takes no new
    /// name, since today's domain filter may be far wider than the one that it was made under.
    pub fn is_unnamed(&self, zone: &Zone) -> bool {
        self.is_from_flags(zone) && !self.shorthand.named.lock().contains(&zone.metadata.key())
    }
}
