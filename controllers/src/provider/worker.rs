//! One ZoneUnit's worker: keeps a session on the external zone, and reports on the zone.
//!
//! It is the zone's only writer, so the zone has at most one provider call in flight.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};
use tokio::time::Instant;
use zonewarden_crds::Reason;
use zonewarden_crds::reason::RELEASED;
use zonewarden_crds::zone::RECONCILE_REQUEST;
use zonewarden_providers::{Account, Error as ProviderError};
use zonewarden_rules::object::{ObjectKey, Unit};
use zonewarden_rules::plan::Mode;
use zonewarden_rules::plan::batch::backoff;
use zonewarden_rules::registry;
use zonewarden_rules::zone::external::{self, Tenure, Trouble};
use zonewarden_rules::zone::progress::Progress;

use super::session::{Memory, Session};
use super::zones::Locator;
use super::{Access, Inbox};
use crate::engine::{Engine, now};
use crate::store;

/// With nothing due, a worker still looks around this often.
const IDLE: Duration = Duration::from_secs(3600);

/// Why a round ended early.
pub enum Halt {
    /// The zone cannot be programmed, and its status should say so.
    Stuck(Trouble),
    Api(store::Error),
}

impl From<Trouble> for Halt {
    fn from(trouble: Trouble) -> Self {
        Self::Stuck(trouble)
    }
}

impl From<ProviderError> for Halt {
    fn from(error: ProviderError) -> Self {
        Self::Stuck((error.reason(), error.to_string()))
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
    /// Outlives sessions, which end on most failures.
    memory: Memory,
    /// The last failure, and when to try again.
    stuck: Option<(Trouble, Instant)>,
    failures: u32,
    /// Why the class's parameters could not be applied to the zone, and when to try again. Records
    /// do not wait for that.
    unconfigured: Option<(Option<Trouble>, Instant)>,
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
        unconfigured: None,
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
        let turn = worker.turn(provider, &unit).await;
        let is_done = turn
            .as_ref()
            .is_ok_and(|wake_at| worker.is_done(&unit, *wake_at));
        let wake_at = turn.unwrap_or_else(|error| {
            tracing::debug!(zone = %key, %error, "will retry");
            Instant::now() + Duration::from_secs(1)
        });
        worker.inbox.wakeup.wait(wake_at, is_done).await;
    }
}

impl Worker {
    /// Whether only drift checks and retries are left. An outage gets three tries.
    fn is_done(&self, unit: &Unit, wake_at: Instant) -> bool {
        match (&self.stuck, &self.session) {
            (Some(((reason, _), retry)), _) if *retry == wake_at => {
                *reason != Reason::ProviderUnavailable || self.failures >= 3
            }
            (_, Some(session)) => {
                let is_spread = self.memory.next_poll().is_none() || session.unpolled.is_some();
                session.is_idle() && is_spread && wake_at > Instant::now()
            }
            (_, None) => unit.status.conditions.iter().any(|it| it.type_ == RELEASED),
        }
    }

    /// Does what is due, and says when to look again.
    async fn turn(&mut self, provider: usize, unit: &Unit) -> Result<Instant, store::Error> {
        let spec = &unit.spec.zone;
        let identity = (provider, unit.metadata.resolve(&spec.identity_ref));
        let credentials = self.engine.providers.credentials(&identity);
        let mut access = credentials
            .as_ref()
            .map(|credentials| credentials.access.lock().clone())
            .unwrap_or_default();
        // With an account at hand, whether the provider can be reached is for the session to find out.
        access.trouble.take_if(|error| {
            error.reason == Reason::ProviderUnavailable && access.account.is_some()
        });
        let footing = Footing {
            access,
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
                self.engine.registry_of(unit).map(|kind| kind.to_string()),
                credentials.is_some(),
            ]),
        };
        if !footing.access.is(&self.footing.access) || footing.settings != self.footing.settings {
            (self.footing, self.session, self.stuck, self.failures) = (footing, None, None, 0);
            self.memory.retry_now();
        }
        let (trouble, retry) = match self
            .stuck
            .clone()
            .filter(|(_, retry)| *retry > Instant::now())
        {
            Some(waiting) => waiting,
            None => match self.round(provider, unit).await {
                Ok(wake_at) => return Ok(wake_at),
                Err(Halt::Api(error)) => return Err(error),
                Err(Halt::Stuck(trouble)) => {
                    if let Some(credentials) =
                        credentials.filter(|_| trouble.0 == Reason::ProviderAccessDenied)
                    {
                        credentials.doubt();
                    }
                    self.give_up(trouble)
                }
            },
        };
        // Every name is planned again once the zone can be worked on.
        self.inbox.names.lock().clear();
        self.session.iter_mut().for_each(Session::interrupt);
        self.engine
            .report_unit(unit, Progress::Stuck(trouble))
            .await?;
        Ok(retry)
    }

    fn give_up(&mut self, trouble: Trouble) -> (Trouble, Instant) {
        self.failures += 1;
        // An outage ends by itself. Anything else waits for a person, and must not use up requests.
        let limit = if trouble.0 == Reason::ProviderUnavailable {
            30
        } else {
            300
        };
        let wait = backoff(
            self.failures,
            Duration::from_millis(250),
            Duration::from_secs(limit),
        );
        self.stuck.insert((trouble, Instant::now() + wait)).clone()
    }

    async fn round(&mut self, provider: usize, unit: &Unit) -> Result<Instant, Halt> {
        let ending = unit.spec.zone.deletion_requested;
        if ending && !external::deletes_zone(unit) {
            return self.release(unit).await;
        }
        let identity = unit.metadata.resolve(&unit.spec.zone.identity_ref);
        if self.engine.caches.built_in[provider]
            .identities
            .get(&identity)
            .is_none()
        {
            let message =
                format!("identity {identity} does not exist; ask the class's owner to create it");
            return Err((Reason::IdentityNotResolved, message).into());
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

        let mode = match (self.engine.is_paused(unit), &trouble) {
            (true, _) => Mode::Paused,
            (false, Some(_)) => Mode::DeletesOnly,
            (false, None) => Mode::Open,
        };
        if ending && mode == Mode::Paused {
            return Err((
                Reason::ProviderChangePending,
                "the zone is not deleted while the Zone is paused".into(),
            )
                .into());
        } else if ending {
            Locator::new(&self.engine, provider, unit, &*account)
                .delete()
                .await?;
            return self.release(unit).await;
        }
        let result = self
            .program(provider, unit, &account, mode, trouble.clone())
            .await;
        // A failure with a credential that is known to be bad is that credential's fault.
        result.map_err(|halt| {
            trouble
                .filter(|_| matches!(halt, Halt::Stuck(_)))
                .map_or(halt, Halt::from)
        })
    }

    async fn release(&self, unit: &Unit) -> Result<Instant, Halt> {
        self.engine.report_unit(unit, Progress::Released).await?;
        Ok(Instant::now() + IDLE)
    }

    async fn program(
        &mut self,
        provider: usize,
        unit: &Unit,
        account: &Arc<dyn Account>,
        mode: Mode,
        trouble: Option<Trouble>,
    ) -> Result<Instant, Halt> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => self.attach(provider, unit, account, mode).await?,
        };
        self.configure(unit, &**account, &session).await;
        let wake_at = match session.advance(&mut self.memory).await {
            Ok(wake_at) => wake_at,
            Err(error) => {
                // A request that was never taken leaves the snapshot as good as it was.
                self.session = matches!(error, ProviderError::Unreachable(_)).then_some(session);
                return Err(error.into());
            }
        };
        // After a failure, the zone counts as working only once its writes have gone through.
        let is_proven = self.stuck.is_none() || session.is_idle();
        let session = self.session.insert(session);
        let (unconfigured, retry) = self.unconfigured.clone().unzip();
        if is_proven {
            (self.stuck, self.failures) = (None, 0);
            let trouble = trouble
                .or(unconfigured.flatten())
                .or(session.unpolled.clone());
            self.engine
                .report_unit(
                    unit,
                    Progress::Bound {
                        binding: &session.binding,
                        zone: &session.zone,
                        trouble,
                    },
                )
                .await?;
        }
        Ok(retry.map_or(wake_at, |retry| retry.min(wake_at)))
    }

    /// Finds the external zone, and stores that it is this unit's before anything is written to it.
    async fn attach(
        &mut self,
        provider: usize,
        unit: &Unit,
        account: &Arc<dyn Account>,
        mode: Mode,
    ) -> Result<Session, Halt> {
        let engine = &self.engine;
        let locator = Locator::new(engine, provider, unit, &**account);
        let _turn = locator.lock().await;
        let (binding, zone) = locator.find_or_create(mode).await?;
        let is_new = Tenure::of(unit).binding.as_ref() != Some(&binding);

        let mut session = Session::new(
            engine.clone(),
            self.inbox.clone(),
            provider,
            unit,
            mode,
            account.clone(),
            (binding, zone),
        );
        // Credentials that cannot read the zone must not be able to keep others from it.
        session.load().await?;
        let configures = mode == Mode::Open && account.zones().is_some();
        if is_new {
            self.memory = Memory::default();
            let trouble = configures.then(|| {
                (
                    Reason::ProviderChangePending,
                    "the zone is being set up".into(),
                )
            });
            engine
                .report_unit(
                    unit,
                    Progress::Bound {
                        binding: &session.binding,
                        zone: &session.zone,
                        trouble,
                    },
                )
                .await?;
        }
        self.unconfigured = configures.then(|| (None, Instant::now()));
        Ok(session)
    }

    async fn configure(&mut self, unit: &Unit, account: &dyn Account, session: &Session) {
        let is_due = self
            .unconfigured
            .as_ref()
            .is_some_and(|(_, retry)| *retry <= Instant::now());
        if let Some(zones) = account.zones().filter(|_| is_due) {
            let parameters = unit.spec.zone.parameters.as_ref().unwrap_or(&Json::Null);
            let call = zones.configure(&session.zone, parameters);
            let failure = self
                .engine
                .call(&session.provider.metadata.name, "configure_zone", call)
                .await
                .err();
            let retry = Instant::now() + self.engine.settings.interval.min(Duration::from_secs(60));
            self.unconfigured =
                failure.map(|error| (Some((error.reason(), error.to_string())), retry));
        }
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

    pub(super) fn registry_of(&self, unit: &Unit) -> Option<registry::Kind> {
        let zone = self.caches.zones.get(&unit.metadata.key())?;
        zone.registry(&self.settings.namespace)
    }

    /// Reports on the generation that `unit` has, starting from the latest stored status.
    pub(super) async fn report_unit(
        &self,
        unit: &Unit,
        progress: Progress<'_>,
    ) -> Result<(), store::Error> {
        let units = &self.caches.units;
        let latest = units.get(&unit.metadata.key());
        let latest = latest
            .as_deref()
            .filter(|latest| latest.metadata.uid == unit.metadata.uid)
            .unwrap_or(unit);
        let status = progress.status(latest, unit.metadata.generation, &now());
        if status == latest.status {
            return Ok(());
        }
        units.set_status(&unit.metadata, &status).await
    }
}
