//! One identity: reads its Secret, checks its credentials, and lends the account to the workers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use zonewarden_crds::Reason;
use zonewarden_crds::identity::{self as api, IdentityStatus, SecretKeyRef};
use zonewarden_crds::reason::{ACCEPTED, READY, Truth};
use zonewarden_crds::zone_unit::IN_USE;
use zonewarden_providers::{Account, IdentityError};
use zonewarden_rules::condition::{State, stamp};
use zonewarden_rules::object::{Identity, ObjectKey};
use zonewarden_rules::plan::batch::backoff;
use zonewarden_rules::shorthand::IN_MEMORY;

use super::IdentityKey;
use crate::caches::BuiltIn;
use crate::engine::{Engine, now};
use crate::store::{Error, timed};

/// How often the Secret is read. Watching it would need the right to list every Secret.
const SECRET_POLL: Duration = Duration::from_secs(10);
/// How often working credentials are put to the provider again.
const LIVE_CHECK: Duration = Duration::from_secs(300);

/// What an identity has to offer. With neither field, its first check is still under way.
#[derive(Clone, Default)]
pub struct Access {
    /// Made from the last credential that worked with this spec.
    pub account: Option<Arc<dyn Account>>,
    pub trouble: Option<IdentityError>,
}

#[derive(Default)]
pub struct Credentials {
    pub access: Mutex<Access>,
    pub wakeup: Notify,
    doubted: AtomicBool,
}

impl Credentials {
    /// Has the credentials checked now, because the provider has denied a call.
    pub fn doubt(&self) {
        self.doubted.store(true, Ordering::Relaxed);
        self.wakeup.notify_one();
    }
}

struct Checker<'a> {
    engine: &'a Engine,
    provider: &'a BuiltIn,
    credentials: &'a Credentials,
    /// The Secret's content that the account was made from.
    source: Option<Vec<u8>>,
    /// The identity as last checked.
    checked: Option<Arc<Identity>>,
    live_check: Instant,
    due: Instant,
    failures: u32,
}

pub async fn run(engine: Arc<Engine>, key: IdentityKey, credentials: Arc<Credentials>) {
    let provider = &engine.caches.built_in[key.0];
    let start = Instant::now();
    let mut checker = Checker {
        engine: &engine,
        provider,
        credentials: &credentials,
        source: None,
        checked: None,
        live_check: start,
        due: start,
        failures: 0,
    };
    loop {
        // Looked up under the lock, so that an identity that appears just now gets a new task.
        let identity = {
            let mut identities = engine.providers.identities.lock();
            provider
                .identities
                .get(&key.1)
                .ok_or_else(|| identities.remove(&key))
        };
        let Ok(identity) = identity else {
            return engine.providers.wake_all();
        };
        let mut wake_at = Instant::now() + Duration::from_secs(1);
        match checker.reconcile(&identity).await {
            Ok(()) => wake_at = checker.due,
            Err(Error::Failed(error)) => tracing::warn!(identity = %key.1, %error, "will retry"),
            Err(_) => {}
        }
        let _ = timeout_at(wake_at, credentials.wakeup.notified()).await;
    }
}

impl Checker<'_> {
    async fn reconcile(&mut self, identity: &Arc<Identity>) -> Result<(), Error> {
        let (store, meta) = (&self.provider.identities, &identity.metadata);
        let in_use = self.engine.caches.units.all().iter().any(|unit| {
            unit.metadata.has_finalizer(IN_USE)
                && unit.spec.controller_name == self.provider.controller_name
                && unit.metadata.resolve(&unit.spec.zone.identity_ref) == meta.key()
        });
        let kept = store.set_finalizer(meta, IN_USE, in_use).await;

        let doubted = self.credentials.doubted.swap(false, Ordering::Relaxed);
        if self
            .checked
            .as_ref()
            .is_none_or(|checked| checked.spec != identity.spec)
        {
            // The old account must take no more writes while the new one is being checked.
            self.source = None;
            self.publish(Access::default());
        } else if !doubted && Instant::now() < self.due {
            return kept.and(self.report(identity).await);
        }
        let result = self.check(identity, doubted).await?;
        self.checked = Some(identity.clone());
        self.failures = if result.is_ok() { 0 } else { self.failures + 1 };
        self.due = Instant::now()
            + if result.is_ok() {
                SECRET_POLL
            } else {
                backoff(self.failures, Duration::from_millis(200), SECRET_POLL)
            };
        let last_good = self.credentials.access.lock().account.clone();
        self.publish(Access {
            account: result.clone().ok().or(last_good),
            trouble: result.err(),
        });
        kept.and(self.report(identity).await)
    }

    /// The outer error is the API server's, and says nothing about the credentials.
    async fn check(
        &mut self,
        identity: &Arc<Identity>,
        doubted: bool,
    ) -> Result<Result<Arc<dyn Account>, IdentityError>, Error> {
        let adapter = &self.provider.adapter;
        let secret = match adapter.secret_ref(&identity.spec) {
            Ok(Some(reference)) if reference.name == IN_MEMORY => {
                self.engine.credential_from_flags(identity).await
            }
            Ok(Some(reference)) => {
                self.read_secret(&identity.metadata.namespace, &reference)
                    .await?
            }
            other => other.map(|_| Vec::new()),
        };
        let secret = match secret {
            Ok(secret) => secret,
            Err(error) => return Ok(Err(error)),
        };
        let Access { account, trouble } = self.credentials.access.lock().clone();
        let account = account.filter(|_| self.source.as_ref() == Some(&secret));
        if let Some(account) = account
            .as_ref()
            .filter(|_| trouble.is_none() && !doubted && Instant::now() < self.live_check)
        {
            return Ok(Ok(account.clone()));
        }
        self.live_check = Instant::now() + LIVE_CHECK;
        Ok(match account {
            Some(account) => account.check().await.map(|()| account),
            None => {
                let connect = if *identity.metadata.namespace == *self.engine.settings.namespace {
                    adapter.connect(&identity.spec, &secret)
                } else {
                    adapter.connect_guest(&identity.spec, &secret)
                };
                connect.await.inspect(|_| self.source = Some(secret))
            }
        })
    }

    async fn read_secret(
        &self,
        namespace: &str,
        reference: &SecretKeyRef,
    ) -> Result<Result<Vec<u8>, IdentityError>, Error> {
        let SecretKeyRef { name, key } = reference;
        let missing = |message: String| {
            Err(IdentityError {
                reason: Reason::SecretNotFound,
                message,
            })
        };
        if !ObjectKey::new(namespace, name).is_well_formed() {
            return Ok(missing(format!(
                "no Secret can be named {name:?}; correct secretRef.name"
            )));
        }
        let secrets: Api<Secret> = Api::namespaced(self.engine.client.clone(), namespace);
        let read = async {
            match secrets.get_opt(name).await {
                Err(kube::Error::Api(status)) if status.is_forbidden() => Ok(Err(status.message)),
                other => other.map(Ok),
            }
        };
        Ok(match timed(read).await? {
            Err(message) => Err(IdentityError {
                reason: Reason::CredentialUnavailable,
                message,
            }),
            Ok(None) => missing(format!(
                "Secret {name} does not exist in this namespace; create it"
            )),
            Ok(Some(secret)) => match secret.data.unwrap_or_default().remove(key) {
                Some(value) => Ok(value.0),
                None => missing(format!(
                    "Secret {name} has no key {key:?}; add it, or correct secretRef.key"
                )),
            },
        })
    }

    fn publish(&self, access: Access) {
        let old = std::mem::replace(&mut *self.credentials.access.lock(), access.clone());
        if !old.is(&access) {
            self.engine.providers.wake_all();
        }
    }

    async fn report(&self, identity: &Identity) -> Result<(), Error> {
        let Access { account, trouble } = self.credentials.access.lock().clone();
        let failure = trouble.as_ref().map(|error| State {
            truth: Truth::False,
            ..State::of(error.reason, &error.message)
        });
        let invalid = failure
            .clone()
            .filter(|state| state.is(Reason::InvalidSpec));
        let states = [
            (ACCEPTED, invalid.unwrap_or(State::holds(ACCEPTED))),
            (READY, failure.unwrap_or(State::holds(READY))),
        ];
        let (store, meta, stored) = (
            &self.provider.identities,
            &identity.metadata,
            &identity.status,
        );
        let status = IdentityStatus {
            observed_generation: Some(meta.generation),
            account: account.and_then(|account| {
                Some(api::Account {
                    id: account.shown()?.into(),
                })
            }),
            conditions: stamp(states, meta.generation, &stored.conditions, &now()),
        };
        if status != *stored {
            store.set_status(meta, &status).await?;
            self.engine.events.transition(
                &store.resource,
                meta,
                &stored.conditions,
                &status.conditions,
            );
        }
        Ok(())
    }
}

impl Access {
    /// Whether both offer the very same account in the same state.
    pub fn is(&self, other: &Self) -> bool {
        let address = |access: &Self| {
            access
                .account
                .as_ref()
                .map(|account| Arc::as_ptr(account).cast::<()>())
        };
        address(self) == address(other) && self.trouble == other.trouble
    }
}
