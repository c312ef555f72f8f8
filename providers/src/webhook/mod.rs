//! ExternalDNS's webhook protocol, version 1.
//!
//! The protocol knows no zones, no conditional writes and no transactions: a provider lists all
//! that it has, and takes changes by name. So every write stands between two listings.

mod address;
mod adjust;
mod client;
mod endpoint;
mod filter;
mod server;
#[cfg(test)]
mod tests;
pub mod text;
mod zone;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde_json::Value as Json;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::webhook::WebhookIdentity;
use zonewarden_rules::name::Name;

use self::address::Reach;
use self::client::Client;
use self::server::Server;
use self::zone::Zone;
use crate::{Account, Error, ExternalZone, IdentityError, Provider, Records, Settings};

/// The provider `webhook.dns.appthrust.io`.
pub struct Webhook {
    /// For each request.
    deadline: Duration,
}

impl Webhook {
    pub fn new(settings: Settings) -> Self {
        Self {
            deadline: settings.webhook_deadline,
        }
    }

    async fn open(&self, identity: &Json, reach: Reach) -> Result<Arc<dyn Account>, IdentityError> {
        let client = Client::new(address::parse(identity)?, reach, self.deadline)?;
        let server = Arc::new(Server::new(client));
        server.check().await?;
        Ok(Arc::new(server))
    }
}

#[async_trait]
impl Provider for Webhook {
    fn manifest(&self) -> &'static str {
        include_str!("provider.yaml")
    }

    fn identity(&self) -> ApiResource {
        ApiResource::erase::<WebhookIdentity>(&())
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        address::parse(identity).map(|_| None)
    }

    async fn connect(&self, identity: &Json, _: &[u8]) -> Result<Arc<dyn Account>, IdentityError> {
        self.open(identity, Reach::Anywhere).await
    }

    async fn connect_guest(
        &self,
        identity: &Json,
        _: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        self.open(identity, Reach::OtherHosts).await
    }
}

#[async_trait]
impl Account for Arc<Server> {
    fn id(&self) -> &str {
        self.client.address()
    }

    async fn check(&self) -> Result<(), IdentityError> {
        let negotiated = self.negotiate().await;
        negotiated.map(drop).map_err(|error| IdentityError {
            reason: error.reason(),
            message: error.to_string(),
        })
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let is_served = self.negotiate().await?.overlaps(domain);
        Ok(is_served.then(|| zone(domain)).into_iter().collect())
    }

    async fn all_zones(&self) -> Result<Option<Vec<ExternalZone>>, Error> {
        let domains = self.negotiate().await?.domains();
        Ok(domains.map(|domains| domains.iter().map(zone).collect()))
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        Box::new(Zone::new(self.clone(), zone.domain.clone()))
    }
}

fn zone(domain: &Name) -> ExternalZone {
    ExternalZone {
        id: domain.to_string(),
        domain: domain.clone(),
        ..ExternalZone::default()
    }
}
