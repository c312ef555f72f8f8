//! Finds, creates and deletes a ZoneUnit's external zone.

use std::sync::Arc;

use zonewarden_crds::Reason;
use zonewarden_providers::{Account, Error, ExternalZone, Zones};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Unit;
use zonewarden_rules::plan::Mode;
use zonewarden_rules::zone::external::{self, Binding, Choice, Search};
use zonewarden_rules::zone::progress::Progress;

use super::worker::Halt;
use crate::engine::{Engine, now};

/// One unit's dealings with the zones of one account.
pub struct Locator<'a> {
    engine: &'a Engine,
    provider: &'a str,
    unit: &'a Unit,
    account: &'a dyn Account,
    search: Search<'a>,
    domain: Name,
}

impl<'a> Locator<'a> {
    pub fn new(
        engine: &'a Engine,
        provider: usize,
        unit: &'a Unit,
        account: &'a dyn Account,
    ) -> Self {
        let id_field = engine.caches.built_in[provider].adapter.zone_id_field();
        Self {
            engine,
            provider: &engine.caches.built_in[provider].rules.metadata.name,
            unit,
            account,
            search: Search::new(unit, account.id(), id_field),
            domain: Name::from_dotted(&unit.spec.zone.domain_name),
        }
    }

    /// Keeps other units of this domain and account from looking until our binding is stored.
    pub async fn lock(&self) -> tokio::sync::OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.engine.providers.domains.lock();
            locks.retain(|_, lock| Arc::strong_count(lock) > 1);
            locks
                .entry((self.account.id().into(), self.domain.clone()))
                .or_default()
                .clone()
        };
        lock.lock_owned().await
    }

    /// The unit's zone, created if need be and allowed.
    pub async fn find_or_create(&self, mode: Mode) -> Result<(Binding, ExternalZone), Halt> {
        let zone = match self.account.zones() {
            None => self.search.choose_existing(
                self.call("find_zone", self.account.find_zones(&self.domain))
                    .await?,
            )?,
            Some(zones) => match self.find(zones).await? {
                Ok(zone) => zone,
                Err(rivals) => self.create(zones, &rivals, mode).await?,
            },
        };
        Ok((self.claim(&zone)?, zone))
    }

    /// Deletes the unit's zone, if it has one and that is empty.
    pub async fn delete(&self) -> Result<(), Halt> {
        let Some(zones) = self.account.zones().filter(|_| self.search.has_tenure()) else {
            return Ok(());
        };
        let zone = match self.find(zones).await {
            Ok(Ok(zone)) if self.claim(&zone).is_ok() => zone,
            Ok(_) | Err(Halt::Stuck((Reason::ExternalResourceNotFound, _))) => return Ok(()),
            Err(halt) => return Err(halt),
        };
        external::check_empty(
            &self.domain,
            &self.call("list", self.account.open(&zone).list()).await?,
        )?;
        self.call("delete_zone", zones.delete(&zone)).await?;
        tracing::info!(zone = %self.unit.metadata.key(), id = zone.id, "deleted the external zone");
        Ok(())
    }

    async fn call<T>(
        &self,
        operation: &'static str,
        call: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.engine.call(self.provider, operation, call).await
    }

    fn claim(&self, zone: &ExternalZone) -> Result<Binding, Halt> {
        let binding = Binding {
            account: self.account.id().into(),
            zone: zone.id.clone(),
        };
        let units = self.engine.caches.units.all();
        external::check_sole(self.unit, &binding, units.iter().map(|other| &**other))?;
        Ok(binding)
    }

    /// The unit's zone, or else the foreign ones of its domain.
    async fn find(
        &self,
        zones: &dyn Zones,
    ) -> Result<Result<ExternalZone, Vec<ExternalZone>>, Halt> {
        if let Some(id) = self.search.known_id()?
            && let Some(zone) = self
                .search
                .check_known(self.call("find_zone", zones.get(id)).await?)?
        {
            return Ok(Ok(zone));
        }
        let zone = match self.search.choose(
            self.call("find_zone", self.account.find_zones(&self.domain))
                .await?,
        ) {
            Choice::Take(zone) => zone,
            Choice::TakeIfEmpty(zone) => {
                match external::check_empty(
                    &self.domain,
                    &self.call("list", self.account.open(&zone).list()).await?,
                ) {
                    Ok(()) if self.claim(&zone).is_ok() => zone,
                    _ => return Ok(Err(vec![zone])),
                }
            }
            Choice::None { rivals } => return Ok(Err(rivals)),
        };
        Ok(Ok(self
            .call("find_zone", zones.get(&zone.id))
            .await?
            .unwrap_or(zone)))
    }

    async fn create(
        &self,
        zones: &dyn Zones,
        rivals: &[ExternalZone],
        mode: Mode,
    ) -> Result<ExternalZone, Halt> {
        let creation = match self.search.creation(rivals, now().0.as_second()) {
            Ok(creation) => creation,
            // An earlier attempt is forgotten, or a rival would pass for its result once emptied.
            Err(trouble) => {
                let progress = Progress::NotCreated(trouble.clone());
                self.engine.report_unit(self.unit, progress).await?;
                return Err(trouble.into());
            }
        };
        if mode != Mode::Open {
            return Err((
                Reason::ProviderChangePending,
                "the zone is not created while the Zone is paused".into(),
            )
                .into());
        }
        self.engine
            .report_unit(self.unit, Progress::Creating(&creation))
            .await?;
        match self
            .call("create_zone", zones.create(&self.domain, &creation.token))
            .await
        {
            Ok(zone) => {
                tracing::info!(zone = %self.unit.metadata.key(), id = zone.id, "created the external zone");
                Ok(zone)
            }
            Err(error @ Error::Unavailable(_)) => Err(error.into()),
            Err(error)
                if self
                    .search
                    .is_in_doubt(matches!(error, Error::Stale(_)), now().0.as_second()) =>
            {
                Err(error.into())
            }
            Err(error) => {
                self.engine
                    .report_unit(
                        self.unit,
                        Progress::NotCreated((error.reason(), error.to_string())),
                    )
                    .await?;
                Err(error.into())
            }
        }
    }
}
