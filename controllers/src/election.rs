//! Runs the controllers on one replica at a time, by a Lease.
//!
//! Every write to the Lease carries the resource version that it follows. A replica takes it only
//! once its caches hold all that the last leader wrote, since an outdated ledger could order a wrong
//! delete.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use zonewarden_crds::FIELD_MANAGER;
use zonewarden_rules::lease::{Holder, LEASE, MANDATE, Move, next_move};

use crate::engine::Engine;
use crate::mandate::Mandate;
use crate::{Caches, Settings, engine, telemetry};

/// The name of the Lease.
pub const LEASE_NAME: &str = "zonewarden";
/// On a released Lease: the newest resource version of each kind that its holder knew of.
const MARKS: &str = "dns.appthrust.io/resource-versions";
const POLL: Duration = Duration::from_millis(500);
const RENEW: Duration = Duration::from_secs(2);
const CALL: Duration = Duration::from_secs(3);
/// How long a handover waits for the writes under way.
const DRAIN: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, thiserror::Error)]
#[error("a controller has crashed")]
pub struct Crashed;

struct Elector<'a> {
    leases: Api<Lease>,
    caches: &'a Caches,
    identity: &'a str,
    /// The Lease as last seen, and since when it has been so.
    lease: Option<Lease>,
    since: Instant,
    has_existed: bool,
}

/// Leads whenever it can, until `stop`. Then it stops writing and hands the Lease over.
pub async fn run(
    client: Client,
    caches: Arc<Caches>,
    settings: Settings,
    stop: impl Future<Output = ()>,
) -> Result<(), Crashed> {
    lead(client, caches, settings, stop, drop).await
}

/// [`run`], which tells of each term's engine, and of a term that is cut short.
pub(crate) async fn lead(
    client: Client,
    caches: Arc<Caches>,
    settings: Settings,
    stop: impl Future<Output = ()>,
    tell: impl Fn(Option<Arc<Engine>>),
) -> Result<(), Crashed> {
    let leases = Api::namespaced(client.clone(), &settings.namespace);
    let mut elector = Elector {
        leases,
        caches: &caches,
        identity: &settings.identity,
        lease: None,
        since: Instant::now(),
        has_existed: false,
    };
    tokio::pin!(stop);
    let result = loop {
        telemetry::leading(false);
        let mandate = tokio::select! {
            mandate = elector.campaign() => mandate,
            () = &mut stop => break Ok(()),
        };
        tracing::info!(identity = settings.identity, "leading");
        telemetry::leading(true);
        let (started, engine) = engine::start(
            client.clone(),
            caches.clone(),
            settings.clone(),
            mandate.clone(),
        );
        tell(Some(started));
        tokio::pin!(engine);
        let ended = tokio::select! {
            biased;
            () = &mut stop => Some(Ok(())),
            () = elector.keep(&mandate) => None,
            () = &mut engine => Some(Err(Crashed)),
        };
        let Some(result) = ended else {
            mandate.set_end(Instant::now());
            tell(None);
            tracing::warn!("no longer leading: the Lease could not be renewed");
            continue;
        };
        // A write that landed after the next leader had read the zone would look foreign to it.
        if !mandate.lay_down(Instant::now() + DRAIN).await {
            tracing::warn!("a write is still under way, so the Lease is left to expire");
            return result;
        }
        break result;
    };
    telemetry::leading(false);
    if let Err(error) = elector.release().await {
        tracing::warn!(error, "cannot hand the Lease over; it will expire");
    }
    result
}

/// Returns only if waiting for the Lease is in vain, and says why.
pub(crate) async fn rival(client: &Client, settings: &Settings) -> String {
    let leases: Api<Lease> = Api::namespaced(client.clone(), &settings.namespace);
    let (mut renewals, mut failures) = (BTreeSet::new(), 0);
    loop {
        match call(leases.get_opt(LEASE_NAME)).await {
            Ok(lease) => {
                let spec = lease.and_then(|lease| lease.spec).unwrap_or_default();
                if let Some(holder) = spec.holder_identity.filter(|it| *it != settings.identity) {
                    renewals.insert(spec.renew_time);
                    if renewals.len() > 1 {
                        return format!("{holder} is running and holds the Lease; stop it first");
                    }
                }
            }
            Err(error) if failures == 5 => return format!("cannot read the Lease: {error}"),
            Err(_) => failures += 1,
        }
        sleep(POLL).await;
    }
}

async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, String> {
    let reply = timeout(CALL, request)
        .await
        .map_err(|_| "the API server did not answer in time")?;
    reply.map_err(|error| error.to_string())
}

impl Elector<'_> {
    async fn campaign(&mut self) -> Mandate {
        loop {
            match self.attempt().await {
                Ok(Some(sent)) => return Mandate::until(sent + MANDATE),
                Ok(None) => sleep(POLL).await,
                Err(error) => {
                    tracing::warn!(error, "cannot read or take the Lease");
                    sleep(RENEW).await;
                }
            }
        }
    }

    /// If it takes the Lease, says when that request was sent.
    async fn attempt(&mut self) -> Result<Option<Instant>, String> {
        self.observe().await?;
        if self.holder() == Holder::Nobody {
            // A leader's first act is to apply the Providers. If one has been at work, then the
            // Lease was deleted, and its holder may not have noticed yet.
            self.caches.catch_up(None).await;
            self.has_existed =
                !self.caches.providers.all().is_empty() || !self.caches.entries.all().is_empty();
            self.since = Instant::now();
        }
        let holder = self.holder();
        let next = next_move(holder, self.since.elapsed());
        self.caches.set_following(next != Move::Take);
        match holder {
            _ if next == Move::Wait => {}
            Holder::Other => self.caches.catch_up(Some(self.since + MANDATE)).await,
            Holder::Released => self.caches.reach(&self.marks(), self.since).await,
            Holder::Me | Holder::Nobody => self.caches.catch_up(None).await,
        }
        if next != Move::Take {
            return Ok(None);
        }
        self.write(true).await.map(Some)
    }

    /// Renews the Lease, and returns when the mandate has ended.
    async fn keep(&mut self, mandate: &Mandate) {
        let mut pause = RENEW;
        loop {
            let renewal = async {
                sleep(pause).await;
                if pause != RENEW {
                    self.observe().await?;
                    if self.lease.is_some() && self.holder() != Holder::Me {
                        return Ok(None);
                    }
                }
                self.write(true).await.map(Some)
            };
            let result = tokio::select! {
                biased;
                () = sleep_until(mandate.end()) => return,
                result = renewal => result,
            };
            match result {
                Ok(Some(sent)) if mandate.is_valid() => {
                    mandate.set_end(sent + MANDATE);
                    pause = RENEW;
                }
                Ok(_) => return,
                Err(error) => {
                    tracing::warn!(error, "cannot renew the Lease");
                    pause = POLL;
                }
            }
        }
    }

    async fn release(&mut self) -> Result<(), String> {
        self.observe().await?;
        if self.holder() == Holder::Me && self.caches.is_full() {
            self.write(false).await?;
            tracing::info!("handed the Lease over");
        }
        Ok(())
    }

    async fn observe(&mut self) -> Result<(), String> {
        let lease = call(self.leases.get_opt(LEASE_NAME)).await?;
        let version = |lease: &Option<Lease>| lease.as_ref().map(Lease::resource_version);
        if version(&lease) != version(&self.lease) {
            self.has_existed = true;
            (self.lease, self.since) = (lease, Instant::now());
        }
        Ok(())
    }

    fn holder(&self) -> Holder {
        let Some(lease) = &self.lease else {
            return if self.has_existed {
                Holder::Other
            } else {
                Holder::Nobody
            };
        };
        match lease
            .spec
            .as_ref()
            .and_then(|spec| spec.holder_identity.as_deref())
        {
            None => Holder::Released,
            Some(identity) if identity == self.identity => Holder::Me,
            Some(_) => Holder::Other,
        }
    }

    fn marks(&self) -> BTreeMap<String, u64> {
        let text = self
            .lease
            .as_ref()
            .and_then(|lease| lease.annotations().get(MARKS));
        text.and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default()
    }

    /// Takes, renews or releases the Lease, and says when the request was sent.
    async fn write(&mut self, hold: bool) -> Result<Instant, String> {
        let is_new_holder = self.holder() != Holder::Me;
        let mut lease = self.lease.clone().unwrap_or_default();
        lease.metadata.name = Some(LEASE_NAME.into());
        let now = MicroTime(Timestamp::now());
        let spec = lease.spec.get_or_insert_default();
        if is_new_holder {
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(
                spec.lease_transitions
                    .map_or(0, |count| count.saturating_add(1)),
            );
        }
        spec.holder_identity = hold.then(|| self.identity.into());
        spec.lease_duration_seconds = i32::try_from(LEASE.as_secs()).ok();
        spec.renew_time = Some(now);
        if hold {
            lease.annotations_mut().remove(MARKS);
        } else {
            lease.annotations_mut().insert(
                MARKS.into(),
                serde_json::json!(self.caches.marks()).to_string(),
            );
        }
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.into()),
            ..PostParams::default()
        };
        let sent = Instant::now();
        let stored = match self.lease {
            Some(_) => call(self.leases.replace(LEASE_NAME, &params, &lease)).await?,
            None => call(self.leases.create(&params, &lease)).await?,
        };
        (self.lease, self.since, self.has_existed) = (Some(stored), Instant::now(), true);
        Ok(sent)
    }
}
