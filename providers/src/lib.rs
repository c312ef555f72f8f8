//! The provider traits and their adapters.
//!
//! An adapter only translates. Ownership, batching, retries and drift are handled once, above it.
//! Every call to the outside has a deadline, and no error text holds a credential.

pub mod budget;
pub mod cloudflare;
mod error;
pub mod export;
pub mod libdns;
pub mod rehearsal;
pub mod rfc2136;
pub mod route53;
pub mod webhook;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde_json::Value as Json;
use tokio::time::Instant;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Labels;
use zonewarden_rules::observed::{Abilities, Change, Observed, Query, Snapshot};
use zonewarden_rules::record::{Data, Key};
pub use zonewarden_rules::zone::external::ExternalZone;

pub use error::{Error, IdentityError};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How much of a provider's documented request limit to use, from above 0 to 1.
    pub request_share: f64,
    /// For each request to a webhook provider.
    pub webhook_deadline: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            request_share: 1.0,
            webhook_deadline: Duration::from_secs(30),
        }
    }
}

/// The providers that are compiled in.
pub fn built_in(settings: Settings) -> Vec<Arc<dyn Provider>> {
    vec![
        Arc::new(cloudflare::Cloudflare::new(settings)),
        Arc::new(libdns::Libdns),
        Arc::new(rfc2136::Rfc2136),
        Arc::new(route53::Route53::new(settings)),
        Arc::new(webhook::Webhook::new(settings)),
    ]
}

/// A provider's manifest, compiled.
pub fn rules(provider: &dyn Provider) -> Result<zonewarden_rules::provider::Provider, String> {
    let object = serde_saphyr::from_str(provider.manifest()).map_err(|error| error.to_string())?;
    let rules = zonewarden_rules::provider::Provider::compile(object, true);
    rules
        .findings
        .refusal()
        .map_or(Ok(rules), |state| Err(state.message))
}

/// A kind of DNS service.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Its Provider object, as YAML.
    fn manifest(&self) -> &'static str;

    /// Its identity kind.
    fn identity(&self) -> ApiResource;

    /// The field of a Zone's `adoption` that holds an external zone's ID, if zones have IDs.
    fn zone_id_field(&self) -> Option<&'static str> {
        None
    }

    /// Checks an identity's spec, and names the Secret that it needs, if any.
    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError>;

    /// Fills in the part of an identity's spec that flags leave to the provider.
    async fn complete(&self, identity: Json) -> Result<Json, IdentityError> {
        Ok(identity)
    }

    /// Opens the account that an identity's spec describes, and proves that its credentials work.
    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError>;

    /// [`Provider::connect`] for an identity outside the controller's own namespace.
    async fn connect_guest(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        self.connect(identity, secret).await
    }
}

/// An account or server, with working credentials.
#[async_trait]
pub trait Account: Send + Sync {
    /// With a zone's ID, tells that zone from every other of this provider. Proofs of ownership
    /// store it, so it must stay the same when credentials are replaced.
    fn id(&self) -> &str;

    /// What the identity shows as its account.
    fn shown(&self) -> Option<&str> {
        Some(self.id())
    }

    /// Asks the provider whether the credentials still work.
    async fn check(&self) -> Result<(), IdentityError>;

    /// All of the account's zones of exactly this domain. Their name servers may be left out if the
    /// account has [`Account::zones`].
    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error>;

    /// Every zone of the account, or `None` where the provider cannot tell.
    async fn all_zones(&self) -> Result<Option<Vec<ExternalZone>>, Error> {
        Ok(None)
    }

    /// The tags of each of these zones, in their order.
    async fn tags(&self, zones: &[ExternalZone]) -> Result<Vec<Labels>, Error> {
        Ok(vec![Labels::new(); zones.len()])
    }

    /// Present where zones can be created and deleted.
    fn zones(&self) -> Option<&dyn Zones> {
        None
    }

    /// A handle on the records of a zone.
    fn open(&self, zone: &ExternalZone) -> Box<dyn Records>;
}

/// The zones of an account that has IDs for them.
#[async_trait]
pub trait Zones: Send + Sync {
    /// `None` only if the provider says that this account has no such zone.
    async fn get(&self, id: &str) -> Result<Option<ExternalZone>, Error>;

    /// Creates a public zone, marked with `token` if the provider keeps such a mark. A domain that
    /// is taken, or a token that is spent, is `Stale`.
    async fn create(&self, domain: &Name, token: &str) -> Result<ExternalZone, Error>;

    /// Applies what a class's parameters say about a zone. Writes nothing if that is so already.
    async fn configure(&self, _zone: &ExternalZone, _parameters: &Json) -> Result<(), Error> {
        Ok(())
    }

    /// Deletes a zone that the caller has seen to be empty. One that turns out not to be is `Stale`.
    async fn delete(&self, zone: &ExternalZone) -> Result<(), Error>;
}

/// The records of one zone. It has one caller, which makes one call at a time.
#[async_trait]
pub trait Records: Send + Sync {
    fn abilities(&self) -> Abilities {
        Abilities::ALL
    }

    /// Reads the whole zone. A partial listing is an error. Where zones can be deleted, the SOA is
    /// left out, so that an empty zone has at most the NS set at its apex. A provider that cannot
    /// list proves that the zone can be read, and gives nothing.
    async fn list(&mut self) -> Result<Snapshot, Error>;

    /// Reads some names, or gives `None` if listing the zone would be cheaper.
    async fn read(&mut self, _queries: &[Query]) -> Result<Option<Snapshot>, Error> {
        Ok(None)
    }

    /// Whether the zone certainly holds the last listing and the changes applied through this
    /// handle since. False where the provider has no cheap way to tell.
    async fn is_unchanged(&mut self) -> Result<bool, Error> {
        Ok(false)
    }

    /// Books a listing for a drift check with the account's budget, and says when it may start.
    fn book_drift_check(&self) -> Instant {
        Instant::now()
    }

    /// Learns what [`Records::normalize`] must know about this data. It changes nothing, and is
    /// called again for data that it has seen.
    async fn prepare(&mut self, _wanted: &[(&Key, &Data)]) -> Result<(), Error> {
        Ok(())
    }

    /// Wanted data as it would read back, if that differs: defaults dropped, names in plain form.
    fn normalize(&self, _key: &Key, _data: &Data) -> Option<Data> {
        None
    }

    /// How much one call of [`Records::apply`] may carry, in two units of the adapter's choice.
    fn capacity(&self) -> [usize; 2];

    /// How much of the capacity a change takes at most.
    fn weight(&self, change: &Change) -> [usize; 2];

    /// Applies all of the changes or none, each only if the provider holds its `before`. A provider
    /// that cannot make writes conditional is read just before. Removals come first, no key appears
    /// twice, and each `after` is normalized. One that has no transactions goes in this order as far
    /// as DNS allows, and is `Unavailable` if it fails after a part has taken effect.
    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error>;

    /// Whether the change with this ticket has reached all of the provider's servers.
    async fn is_live(&mut self, _ticket: &str) -> Result<bool, Error> {
        Ok(true)
    }
}

/// The result of [`Records::apply`].
#[derive(Clone, Debug, Default)]
pub struct Applied {
    /// The RRsets that the changes left in place, as they would be listed.
    pub sets: Vec<Observed>,
    /// Present while the provider is still spreading the change.
    pub ticket: Option<String>,
}
