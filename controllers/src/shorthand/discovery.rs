//! Asks the provider what the flags leave open: the account, and its zones.

use std::sync::Arc;

use serde_json::Value as Json;
use zonewarden_providers::{Account, Error, ExternalZone, IdentityError, Provider};
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::shorthand::{Shorthand, Wanted};

use super::credential;
use crate::engine::Engine;

pub struct Discovery<'a> {
    engine: &'a Engine,
    flags: &'a Shorthand,
    /// The identity's whole spec and its account, for as long as that answers.
    connection: Option<(Json, Arc<dyn Account>)>,
    /// How many zones the last answer had.
    count: Option<usize>,
}

impl<'a> Discovery<'a> {
    pub fn new(engine: &'a Engine, flags: &'a Shorthand) -> Self {
        Self {
            engine,
            flags,
            connection: None,
            count: None,
        }
    }

    /// All of the answer, or none.
    pub async fn run(&mut self) -> Result<Wanted, String> {
        let (flags, settings) = (self.flags, &self.engine.settings);
        let adapter = &*self.engine.provider_of(flags.service)?.adapter;
        let (identity, mut zones) = if flags.selection.listed.is_empty() {
            let (identity, account) = match self.connection.take() {
                Some(connection) => connection,
                None => self.connect(adapter).await.map_err(|why| why.message)?,
            };
            let zones = self.zones(&*account).await?;
            self.connection = Some((identity.clone(), account));
            (identity, zones)
        } else {
            let zones = flags.selection.choose(flags.service, None)?;
            (flags.identity.clone(), zones)
        };
        let is_news = self.count.replace(zones.len()) != Some(zones.len());
        if is_news && zones.is_empty() {
            tracing::warn!("no zone of --provider={} passes the filters", flags.service);
        }
        zones.retain(|ExternalZone { domain, .. }| {
            let fault = Name::parse(domain.as_str(), Underscores::Leading).err();
            if let Some(why) = fault.as_ref().filter(|_| is_news) {
                tracing::warn!("the zone {domain} is left out: its domain {why}");
            }
            fault.is_none()
        });
        Ok(Wanted::new(
            flags.service,
            &settings.namespace,
            settings.registry.kind,
            identity,
            adapter.zone_id_field(),
            zones,
        ))
    }

    async fn connect(
        &self,
        adapter: &dyn Provider,
    ) -> Result<(Json, Arc<dyn Account>), IdentityError> {
        let secret = credential::read(self.flags.credential.as_ref()).await?;
        let identity = adapter.complete(self.flags.identity.clone()).await?;
        let account = adapter.connect(&identity, &secret).await?;
        Ok((identity, account))
    }

    async fn zones(&self, account: &dyn Account) -> Result<Vec<ExternalZone>, String> {
        let (service, selection) = (self.flags.service, &self.flags.selection);
        let mut zones = selection.choose(service, self.call(account.all_zones()).await?)?;
        if !selection.tags.is_empty() {
            let mut tags = self.call(account.tags(&zones)).await?.into_iter();
            zones.retain(|_| tags.next().is_some_and(|tags| selection.takes_tags(&tags)));
        }
        Ok(zones)
    }

    async fn call<T>(&self, call: impl Future<Output = Result<T, Error>>) -> Result<T, String> {
        let provider = self.flags.service.provider();
        let reply = self.engine.call(&provider, "find_zone", call).await;
        reply.map_err(|error| format!("cannot list the zones: {error}"))
    }
}
