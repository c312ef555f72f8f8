//! The loop that brings the Secret, the bundle and the served certificate up to date.
//!
//! Each pass reads both objects live, and the watches only say when. Trouble with one object does
//! not stop work on the other, and never takes away the certificate that is served.

use std::time::{Duration, SystemTime};

use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use k8s_openapi::api::core::v1::Secret;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::bundle::{self, Bundle};
use crate::cluster::{Cluster, Error};
use crate::credential::{Certificate, Credential, Fault};
use crate::{Config, Issuer, State, issue};

/// The longest wait between passes, and so the most by which a broken watch delays one.
const RESYNC: Duration = Duration::from_secs(30);

const RETRY: Duration = Duration::from_secs(1);

/// The shortest wait, which bounds the writes when another program keeps undoing them.
const PAUSE: Duration = Duration::from_millis(50);

pub async fn run(cluster: &Cluster<'_>, config: &Config, state: &State) {
    let changed = Notify::new();
    let passes = async {
        loop {
            let pass = Pass {
                cluster,
                config,
                state,
                next: SystemTime::now() + RESYNC,
                troubles: Vec::new(),
            };
            let next = pass.run().await;
            sleep(PAUSE).await;
            let wait = next.duration_since(SystemTime::now()).unwrap_or_default();
            let _ = timeout(wait.min(RESYNC), changed.notified()).await;
        }
    };
    tokio::join!(cluster.watch(&changed), passes);
}

struct Pass<'a> {
    cluster: &'a Cluster<'a>,
    config: &'a Config,
    state: &'a State,
    /// When the next pass is due, if nothing changes before.
    next: SystemTime,
    troubles: Vec<String>,
}

impl Pass<'_> {
    async fn run(mut self) -> SystemTime {
        let stored = self.keep_secret().await;
        let stored = stored.map_err(|error| self.note(error)).ok();
        let bundles = self.keep_bundle(stored.as_ref()).await;
        let bundles = bundles.map_err(|error| self.note(error)).ok();
        self.serve(stored.as_ref(), bundles.as_deref());

        let trouble = (!self.troubles.is_empty()).then(|| self.troubles.join("; "));
        let before = std::mem::replace(&mut *self.state.trouble.write(), trouble.clone());
        if let Some(trouble) = trouble.filter(|trouble| Some(trouble) != before.as_ref()) {
            tracing::warn!("webhook certificate: {trouble}");
        }
        self.next
    }

    fn due(&mut self, time: SystemTime) {
        self.next = self.next.min(time);
    }

    fn note(&mut self, error: Error) {
        match error {
            Error::LostRace => self.due(SystemTime::now()),
            Error::Failed(why) => {
                self.troubles.push(why);
                self.due(SystemTime::now() + RETRY);
            }
        }
    }

    /// The Secret's certificate, renewed first if that is due and is our job.
    async fn keep_secret(&mut self) -> Result<Credential, Error> {
        let (hosts, title) = (&self.config.hosts, self.cluster.secret_title());
        let secret = self.cluster.secret().await?;
        let now = SystemTime::now();
        let data = secret.as_ref().map(|s| s.data.clone().unwrap_or_default());
        let mut stored = Credential::read(data.as_ref(), hosts, now);

        if let Issuer::SelfSigned { lifetime } = self.config.issuer {
            if let Some(reason) = issue::reason(&stored, lifetime, now) {
                let names = match (&stored, &data) {
                    (Err(Fault::WrongHost(_)), Some(data)) => issue::with_hosts_of(data, hosts),
                    _ => hosts.clone(),
                };
                match self.renew(secret, &names, lifetime).await {
                    Ok(new) => {
                        tracing::info!("issued a webhook certificate, as {title} {reason}");
                        stored = Ok(new);
                    }
                    // The old one is still worth serving, for a replica that has none.
                    Err(error) if stored.is_ok() => self.note(error),
                    Err(error) => return Err(error),
                }
            } else if let Ok(stored) = &stored {
                self.due(issue::renews_at(stored, lifetime));
            }
        }
        stored.map_err(|fault| Error::Failed(format!("{title} {fault}")))
    }

    async fn renew(
        &mut self,
        secret: Option<Secret>,
        hosts: &[String],
        lifetime: Duration,
    ) -> Result<Credential, Error> {
        let now = SystemTime::now();
        let cannot = |why| Error::Failed(format!("cannot issue for {hosts:?}: {why}"));
        let data = issue::new(hosts, lifetime, now).map_err(|error| cannot(error.to_string()))?;
        // A certificate that the next pass refuses would be written again and again.
        let new = Credential::read(Some(&data), &self.config.hosts, now);
        let new = new.map_err(|fault| cannot(format!("the result {fault}")))?;
        self.cluster.store(secret, data).await?;
        self.due(issue::renews_at(&new, lifetime));
        Ok(new)
    }

    /// Each webhook's bundle, once it has been made to trust `stored` and what is served.
    async fn keep_bundle(&mut self, stored: Option<&Credential>) -> Result<Vec<Bundle>, Error> {
        let title = self.cluster.configuration_title();
        let Some(configuration) = self.cluster.configuration().await? else {
            self.troubles.push(format!("{title} does not exist"));
            return Ok(Vec::new());
        };
        let webhooks = configuration.webhooks.iter().flatten();
        let observed: Vec<_> = webhooks.map(bundle_of).collect();
        if observed.is_empty() {
            self.troubles.push(format!("{title} has no webhooks"));
        }
        let served = self.state.rotation.read().served().cloned();
        let needed = served.iter().chain(stored).map(|c| c.anchor.clone());
        let desired = bundle::desired(&observed, &needed.collect::<Vec<_>>(), SystemTime::now());
        desired.iter().for_each(|anchor| self.due(anchor.expires));
        // With an empty bundle the API server would trust the system's roots instead.
        if desired.is_empty() || observed.iter().all(|bundle| *bundle == desired) {
            return Ok(observed);
        }
        let pem = bundle::to_pem(&desired);
        if let Err(error) = self.cluster.set_bundle(&configuration, pem).await {
            self.note(error);
            return Ok(observed);
        }
        tracing::info!(certificates = desired.len(), "set the CA bundle of {title}");
        Ok(vec![desired; observed.len()])
    }

    fn serve(&mut self, stored: Option<&Credential>, bundles: Option<&[Bundle]>) {
        let now = SystemTime::now();
        let mut rotation = self.state.rotation.write();
        let before = rotation.served().cloned();
        if let Some(bundles) = bundles {
            rotation.observe(bundles, now);
        }
        let again = rotation.advance(stored, now);
        let after = rotation.served().cloned();
        drop(rotation);
        self.due(again.unwrap_or(self.next));
        if let Some(served) = after.filter(|served| Some(served) != before.as_ref()) {
            let expires = time::OffsetDateTime::from(served.expires);
            tracing::info!(%expires, "serving a new webhook certificate");
        }
    }
}

fn bundle_of(webhook: &ValidatingWebhook) -> Bundle {
    let pem = webhook.client_config.ca_bundle.as_ref();
    pem.map_or_else(Bundle::new, |pem| Certificate::all_in(&pem.0))
}
