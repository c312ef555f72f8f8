//! One ZoneUnit's worker: finds the external zone, keeps a session on it, and reports on the zone.
//!
//! It is the zone's only writer, so the zone has at most one provider call in flight.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::{Instant, timeout_at};
use zonewarden_crds::Reason;
use zonewarden_crds::zone::RECONCILE_REQUEST;
use zonewarden_providers::{Account, Error as ProviderError};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{ObjectKey, Unit};
use zonewarden_rules::plan::Mode;
use zonewarden_rules::plan::batch::backoff;
use zonewarden_rules::zone::external::{self, Binding, Progress};

use super::session::{Memory, Session};
use super::{Access, Inbox};
use crate::engine::{Engine, now};
use crate::store;

/// With nothing due, a worker still looks around this often.
const IDLE: Duration = Duration::from_secs(3600);

/// Why a round ended early.
enum Halt {
    /// The zone cannot be programmed, and its status should say so.
    Stuck(Reason, String),
    Api(store::Error),
}

impl From<(Reason, String)> for Halt {
    fn from((reason, message): (Reason, String)) -> Self {
        Self::Stuck(reason, message)
    }
}

impl From<ProviderError> for Halt {
    fn from(error: ProviderError) -> Self {
        Self::Stuck(error.reason(), error.to_string())
    }
}

impl From<store::Error> for Halt {
    fn from(error: store::Error) -> Self {
        Self::Api(error)
    }
}

/// What a session rests on. Any change starts a new one, which reads the provider afresh.
#[derive(Clone, Default)]
struct Footing {
    access: Access,
    settings: Json,
}

struct Worker {
    engine: Arc<Engine>,
    inbox: Arc<Inbox>,
    footing: Footing,
    session: Option<Session>,
    /// Outlives sessions, which end on any failure.
    memory: Memory,
    /// The last failure, and when to try again.
    stuck: Option<(Reason, String, Instant)>,
    failures: u32,
}

pub async fn run(engine: Arc<Engine>, key: ObjectKey, inbox: Arc<Inbox>) {
    let mut worker = Worker {
        engine,
        inbox,
        footing: Footing::default(),
        session: None,
        memory: Memory::default(),
        stuck: None,
        failures: 0,
    };
    loop {
        // Looked up under the lock, so that a ZoneUnit that appears just now gets a new worker.
        let found = {
            let (mut workers, caches) = (
                worker.engine.providers.workers.lock(),
                &worker.engine.caches,
            );
            let found = caches
                .units
                .get(&key)
                .and_then(|unit| Some((caches.controller(&unit.spec.controller_name)?, unit)));
            found.ok_or_else(|| workers.remove(&key))
        };
        let Ok((provider, unit)) = found else {
            return;
        };
        let wake_at = worker.turn(provider, &unit).await.unwrap_or_else(|error| {
            tracing::debug!(zone = %key, %error, "will retry");
            Instant::now() + Duration::from_secs(1)
        });
        let _ = timeout_at(wake_at, worker.inbox.wakeup.notified()).await;
    }
}

impl Worker {
    /// Does what is due, and says when to look again.
    async fn turn(&mut self, provider: usize, unit: &Unit) -> Result<Instant, store::Error> {
        let spec = &unit.spec.zone;
        let identity = (provider, unit.metadata.resolve(&spec.identity_ref));
        let credentials = self.engine.providers.credentials(&identity);
        let footing = Footing {
            access: credentials
                .as_ref()
                .map(|credentials| credentials.access.lock().clone())
                .unwrap_or_default(),
            settings: json!([
                unit.metadata.uid,
                spec.domain_name,
                spec.identity_ref,
                spec.parameters,
                spec.adoption,
                spec.may_adopt,
                spec.record_adoption,
                spec.deletion_requested,
                self.engine.is_paused(unit),
                unit.metadata.annotation(RECONCILE_REQUEST),
                credentials.is_some(),
            ]),
        };
        if !footing.access.is(&self.footing.access) || footing.settings != self.footing.settings {
            (self.footing, self.session, self.stuck, self.failures) = (footing, None, None, 0);
            self.memory.retry_now();
        }
        if self
            .stuck
            .as_ref()
            .is_none_or(|(_, _, retry)| *retry <= Instant::now())
        {
            match self.round(provider, unit).await {
                Ok(wake_at) => return Ok(wake_at),
                Err(Halt::Api(error)) => return Err(error),
                Err(Halt::Stuck(reason, message)) => {
                    if let Some(credentials) =
                        credentials.filter(|_| reason == Reason::ProviderAccessDenied)
                    {
                        credentials.doubt();
                    }
                    self.session = None;
                    self.failures += 1;
                    let retry = Instant::now()
                        + backoff(
                            self.failures,
                            Duration::from_millis(250),
                            Duration::from_secs(30),
                        );
                    self.stuck = Some((reason, message, retry));
                }
            }
        }
        // The next session plans every name anyway.
        self.inbox.names.lock().clear();
        let Some((reason, message, retry)) = self.stuck.clone() else {
            return Ok(Instant::now());
        };
        self.report(unit, Progress::Stuck(reason, message)).await?;
        Ok(retry)
    }

    async fn round(&mut self, provider: usize, unit: &Unit) -> Result<Instant, Halt> {
        if unit.spec.zone.deletion_requested {
            self.report(unit, Progress::Released).await?;
            return Ok(Instant::now() + IDLE);
        }
        let identity = unit.metadata.resolve(&unit.spec.zone.identity_ref);
        if self.engine.caches.built_in[provider]
            .identities
            .get(&identity)
            .is_none()
        {
            return Err(Halt::Stuck(
                Reason::IdentityNotResolved,
                format!("identity {identity} does not exist; ask the class's owner to create it"),
            ));
        }
        let Access { account, trouble } = self.footing.access.clone();
        let trouble = trouble.map(|error| match error.reason {
            Reason::ProviderUnavailable => (error.reason, error.message),
            reason => (
                Reason::ProviderIdentityNotReady,
                format!("identity {identity} is not ready ({reason}); see its status"),
            ),
        });
        let Some(account) = account else {
            return trouble.map_or(Ok(Instant::now() + IDLE), |trouble| Err(trouble.into()));
        };
        // Whether the provider can be reached is for the session to find out.
        let trouble = trouble.filter(|(reason, _)| *reason != Reason::ProviderUnavailable);
        let mode = match (self.engine.is_paused(unit), &trouble) {
            (true, _) => Mode::Paused,
            (false, Some(_)) => Mode::DeletesOnly,
            (false, None) => Mode::Open,
        };
        let result = self
            .program(provider, unit, &*account, mode, trouble.clone())
            .await;
        // A failure with a credential that is known to be bad is that credential's fault.
        result.map_err(|halt| {
            trouble
                .filter(|_| matches!(halt, Halt::Stuck(..)))
                .map_or(halt, Halt::from)
        })
    }

    async fn program(
        &mut self,
        provider: usize,
        unit: &Unit,
        account: &dyn Account,
        mode: Mode,
        trouble: Option<(Reason, String)>,
    ) -> Result<Instant, Halt> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.attach(provider, unit, account, mode).await?,
        };
        let wake_at = session.advance(&mut self.memory).await?;
        // After a failure, the zone counts as working only once its writes have gone through.
        let is_proven = self.stuck.is_none() || session.is_idle();
        let reported = if is_proven {
            (self.stuck, self.failures) = (None, 0);
            self.report(
                unit,
                Progress::Bound {
                    binding: &session.binding,
                    zone: &session.zone,
                    trouble,
                },
            )
            .await
        } else {
            Ok(())
        };
        self.session = Some(session);
        reported?;
        Ok(wake_at)
    }

    /// Finds the external zone, and stores that it is this unit's before anything is written to it.
    async fn attach(
        &mut self,
        provider: usize,
        unit: &Unit,
        account: &dyn Account,
        mode: Mode,
    ) -> Result<Session, Halt> {
        let engine = &self.engine;
        let found = account
            .find_zones(&Name::from_dotted(&unit.spec.zone.domain_name))
            .await?;
        let zone = external::choose(unit, account.id(), found)?;
        let binding = Binding {
            account: account.id().into(),
            zone: zone.id.clone(),
        };
        let check_sole = || {
            external::check_sole(
                unit,
                &binding,
                engine.caches.units.all().iter().map(|other| &**other),
            )
        };
        check_sole()?;
        let mut session = Session::new(
            engine.clone(),
            self.inbox.clone(),
            provider,
            unit,
            mode,
            account.open(&zone),
            (binding.clone(), zone),
        );
        // Credentials that cannot read the zone must not be able to keep others from it.
        session.load().await?;
        if Binding::of(unit).as_ref() != Some(&binding) {
            let _turn = engine.providers.binding.lock().await;
            check_sole()?;
            self.report(
                unit,
                Progress::Bound {
                    binding: &binding,
                    zone: &session.zone,
                    trouble: None,
                },
            )
            .await?;
        }
        Ok(session)
    }

    /// Reports on the generation that `unit` has, starting from the latest stored status.
    async fn report(&self, unit: &Unit, progress: Progress<'_>) -> Result<(), store::Error> {
        let units = &self.engine.caches.units;
        let latest = units.get(&unit.metadata.key());
        let stored = latest
            .as_ref()
            .map_or(&unit.status, |latest| &latest.status);
        let status = external::status(stored, unit.metadata.generation, progress, &now());
        if status == *stored {
            return Ok(());
        }
        units.set_status(&unit.metadata, &status).await
    }
}

impl Engine {
    /// The Zone counts too, so that a pause holds from before the core has passed it on.
    pub(super) fn is_paused(&self, unit: &Unit) -> bool {
        unit.spec.zone.paused
            || self
                .caches
                .zones
                .get(&unit.metadata.key())
                .is_some_and(|zone| zone.is_paused())
    }
}
