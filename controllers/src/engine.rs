//! Runs the controllers: shared state, and the workers that take jobs from the queue.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::Client;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::Instant;
use zonewarden_rules::pace::CONCURRENCY;
use zonewarden_rules::plan::batch::backoff;

use crate::core::{Consents, Strays, Teardown, Views};
use crate::events::Events;
use crate::mandate::Mandate;
use crate::provider::Providers;
use crate::queue::{Job, Lane, Queue};
use crate::shorthand::Shorthand;
use crate::sources::{Registry, Surveys};
use crate::store::Error;
use crate::telemetry::{self, Stopwatches};
use crate::{Caches, Settings, triggers};
use zonewarden_rules::name::Name;

/// A job that fails more often in a row has not merely lost a race.
const MISHAPS: u32 = 5;

pub struct Engine {
    pub client: Client,
    pub settings: Settings,
    pub caches: Arc<Caches>,
    pub queue: Arc<Queue>,
    pub events: Events,
    pub views: Views,
    pub teardown: Teardown,
    pub providers: Providers,
    pub registry: Mutex<Registry>,
    pub surveys: Surveys,
    pub shorthand: Shorthand,
    pub consents: Consents,
    pub strays: Strays,
    pub mandate: Mandate,
    pub stopwatches: Stopwatches,
    pub started: Instant,
    /// Jobs that are running, or have yet to pass their news on to a zone's worker.
    pub at_work: AtomicUsize,
    /// How often in a row each failing job has failed, and why it last did.
    failures: Mutex<HashMap<Job, (u32, String)>>,
}

/// Starts the controllers on full caches. Dropping the future stops every write. It returns only if a
/// controller panics.
pub fn start(
    client: Client,
    caches: Arc<Caches>,
    settings: Settings,
    mandate: Mandate,
) -> (Arc<Engine>, impl Future<Output = ()>) {
    let queue = Arc::<Queue>::default();
    let (events, publish_events) = Events::new(client.clone(), queue.clone());
    let (providers, supervise) = Providers::new();
    let engine = Arc::new(Engine {
        client,
        settings,
        caches,
        queue,
        events,
        views: Views::default(),
        teardown: Teardown::default(),
        providers,
        mandate,
        stopwatches: Stopwatches::default(),
        started: Instant::now(),
        registry: Mutex::default(),
        surveys: Surveys::default(),
        shorthand: Shorthand::default(),
        consents: Consents::default(),
        at_work: AtomicUsize::default(),
        strays: Strays::default(),
        failures: Mutex::default(),
    });
    triggers::install(&engine);
    engine.follow_sources();

    let mut tasks = JoinSet::new();
    tasks.spawn(publish_events);
    tasks.spawn(supervise);
    tasks.spawn(engine.clone().keep_shorthand());
    for _ in 0..CONCURRENCY {
        tasks.spawn(engine.clone().work());
    }
    (engine, async move { drop(tasks.join_next().await) })
}

/// The time, as precisely as the API server stores it.
pub fn now() -> Time {
    Time(Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default())
}

impl Engine {
    async fn work(self: Arc<Self>) {
        loop {
            let turn = self.queue.pop().await;
            let (job, lane) = (&turn.job, turn.lane);
            self.at_work.fetch_add(1, Ordering::AcqRel);
            let under_way = self.mandate.hold().await;
            let result = match job {
                Job::Provider(key) => self.restore_provider(key).await,
                Job::Class(key) => self.reconcile_class(key).await,
                Job::Zone(key) => self.reconcile_zone(key).await,
                Job::Sources(_) => self.settle_sources().await,
                Job::Domain(key) => {
                    self.reroute(&Name::from_dotted(&key.name));
                    Ok(())
                }
                Job::Name(slot) => self.reconcile_name(slot, lane).await,
                Job::Reports(slot) => self.store_reports(slot).await,
            };
            drop(under_way);
            let succeeded = result.is_ok();
            self.settle(job, lane, result);
            // While only one zone has records, there is nobody to leave room for.
            if self.caches.entries.spans_zones() {
                self.queue.time(&turn);
            }
            self.queue.finish(&turn);
            match job {
                Job::Reports(slot) if succeeded => self.providers.replan(slot),
                // The zone's worker may be holding a batch back for this job.
                _ if lane.is_urgent() && !self.queue.is_busy(job.group()) => {
                    self.providers.wake(job.group())
                }
                _ => {}
            }
            self.at_work.fetch_sub(1, Ordering::AcqRel);
            // Most jobs find nothing to write, and would otherwise never yield.
            tokio::task::consume_budget().await;
        }
    }

    /// The jobs that keep failing, and why.
    pub fn failed_jobs(&self) -> Vec<(Job, String)> {
        let failures = self.failures.lock();
        let lasting = failures.iter().filter(|(_, (count, _))| *count > MISHAPS);
        lasting
            .map(|(job, (_, why))| (job.clone(), why.clone()))
            .collect()
    }

    fn settle(&self, job: &Job, lane: Lane, result: Result<(), Error>) {
        let mut failures = self.failures.lock();
        let Err(error) = result else {
            failures.remove(job);
            return;
        };
        let (count, why) = failures.entry(job.clone()).or_default();
        (*count, *why) = (*count + 1, error.to_string());
        if matches!(error, Error::Failed(_)) || *count > MISHAPS {
            telemetry::job_failed();
            tracing::warn!(?job, %error, "will retry");
        } else {
            tracing::debug!(?job, %error, "will retry");
        }
        self.queue.push_after(
            backoff(*count, Duration::from_millis(20), Duration::from_secs(15)),
            job.clone(),
            lane,
        );
    }
}
