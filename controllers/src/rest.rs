//! Tells when the engine has done all that it can. That is a matter of state, never of time passed.

use std::sync::atomic::Ordering;
use std::time::Duration;

use kube::api::{DynamicObject, ListParams};
use kube::core::ApiResource;
use kube::{Api, Client};
use tokio::time::{Instant, sleep};
use zonewarden_rules::preview::Trouble;
use zonewarden_sources::Resource;

use crate::engine::Engine;
use crate::queue::Job;
use crate::store::{Error, timed};

const POLL: Duration = Duration::from_millis(20);
/// How often a source that is not listed yet is asked whether it ever can be.
const PROBE: Duration = Duration::from_secs(1);

/// Why a single pass came to no result.
#[derive(Debug, thiserror::Error)]
pub enum Unfinished {
    #[error("{0}")]
    Failed(String),
    #[error("still waiting for {waiting} after {limit:?}; see --pass-timeout")]
    Late { waiting: String, limit: Duration },
    #[error("stopped before the work was done")]
    Stopped,
    #[error(transparent)]
    Crashed(#[from] crate::Crashed),
}

/// A single pass reads each zone once, so its drift checks must never come due.
pub const NO_DRIFT_CHECKS: Duration = Duration::from_secs(30 * 86_400);

impl Engine {
    /// Returns once only retries of failures are left, with the sources that could not be read. At
    /// the deadline it says what it is still waiting for.
    pub async fn come_to_rest(&self, deadline: Instant) -> Result<Vec<Trouble>, String> {
        let mut unreadable = Vec::new();
        let mut probe_at = Instant::now() + PROBE;
        loop {
            sleep(POLL).await;
            if probe_at <= Instant::now() {
                unreadable = self.unreadable_sources().await;
                probe_at = Instant::now() + PROBE;
            }
            unreadable.retain(|(kind, _)| !self.caches.sources.is_current(*kind));
            match self.awaited(&unreadable) {
                None => return Ok(unreadable.into_iter().map(|(_, why)| why).collect()),
                Some(what) if deadline <= Instant::now() => return Err(what),
                Some(_) => {}
            }
        }
    }

    /// Work passes between these parts by way of the queue, so they were all at rest together if
    /// nothing was pushed while they were looked at.
    fn awaited(&self, unreadable: &[(usize, Trouble)]) -> Option<String> {
        let pushes = self.queue.pushes();
        if self.shorthand.is_pending.load(Ordering::Acquire) {
            return Some("the Zones of --provider".into());
        }
        let watches = &self.caches.sources;
        let mut kinds = watches.sources.resources().iter().enumerate();
        let is_known =
            |kind| watches.is_current(kind) || unreadable.iter().any(|(other, _)| *other == kind);
        if let Some((_, resource)) = kinds.find(|(kind, _)| !is_known(*kind)) {
            return Some(format!("the list of {}", resource.plural));
        }
        let failed = self.failed_jobs();
        let is_settled = self.registry.lock().settled.is_some();
        let has_failed = |job: &Job| failed.iter().any(|(other, _)| other == job);
        if !is_settled && unreadable.is_empty() && !has_failed(&Job::sources()) {
            return Some("the sources to be evaluated".into());
        }
        // Some jobs come back until the sources have settled, or their zone's names are written.
        let is_hopeless = |job: &Job| match job {
            _ if !is_settled => true,
            Job::Zone(zone) => failed.iter().any(|(other, _)| other.group() == zone),
            _ => has_failed(job),
        };
        let writes = || Some("writes to the cluster".into());
        if !self.queue.is_empty_but(is_hopeless) || self.at_work.load(Ordering::Acquire) > 0 {
            return writes();
        }
        self.providers
            .awaited(&self.caches)
            .or_else(|| writes().filter(|_| self.queue.pushes() != pushes))
    }

    async fn unreadable_sources(&self) -> Vec<(usize, Trouble)> {
        let watches = &self.caches.sources;
        let mut found = Vec::new();
        for (kind, resource) in watches.sources.resources().iter().enumerate() {
            if !watches.is_current(kind)
                && let Err(error) = self.probe_source(resource).await
            {
                let subject = format!("source {}", resource.plural);
                found.push((kind, Trouble::new(subject, "NotListed", error)));
            }
        }
        found
    }

    async fn probe_source(&self, resource: &Resource) -> Result<(), Error> {
        let Some((served, namespaced)) = self.caches.sources.discover(resource).await? else {
            return Ok(());
        };
        let namespace = resource.namespace.as_deref().filter(|_| namespaced);
        probe(&self.client, &served, namespace).await
    }
}

/// Fails unless a kind can be listed. A cache would keep trying instead.
pub async fn probe(
    client: &Client,
    resource: &ApiResource,
    namespace: Option<&str>,
) -> Result<(), Error> {
    let api = collection(client, resource, namespace);
    timed(api.list(&ListParams::default().limit(1)))
        .await
        .map(drop)
}

pub fn collection(
    client: &Client,
    resource: &ApiResource,
    namespace: Option<&str>,
) -> Api<DynamicObject> {
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, resource),
        None => Api::all_with(client.clone(), resource),
    }
}

impl crate::Caches {
    /// The kinds that the engine cannot start without, and the namespace that each is read in.
    pub(crate) fn own_kinds<'a>(
        &'a self,
        home: &'a str,
    ) -> impl Iterator<Item = (&'a ApiResource, Option<&'a str>)> {
        let fixed = [
            &self.namespaces.resource,
            &self.providers.resource,
            &self.classes.resource,
            &self.zones.resource,
            &self.record_sets.resource,
            &self.units.resource,
        ];
        let identities = self.built_in.iter().map(|it| &it.identities.resource);
        let everywhere = fixed.into_iter().chain(identities).map(|it| (it, None));
        everywhere.chain([(&self.entries.resource, Some(home))])
    }
}
