//! Dynamic updates (RFC 2136), signed with TSIG (RFC 8945).
//!
//! Record data is believed only under a valid signature, and every write is conditional.

pub(crate) mod export;
mod identity;
mod query;
pub mod rdata;
pub mod transfer;
mod transport;
pub mod tsig;
mod update;
pub mod wire;
mod zone;

use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde_json::Value as Json;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::rfc2136::Rfc2136Identity;
use zonewarden_rules::name::Name;

use self::identity::Identity;
use self::transport::Server;
use self::zone::Zone;
use crate::{Account, Error, ExternalZone, IdentityError, Provider, Records};

/// The provider `rfc2136.dns.appthrust.io`.
pub struct Rfc2136;

#[async_trait]
impl Provider for Rfc2136 {
    fn manifest(&self) -> &'static str {
        include_str!("provider.yaml")
    }

    fn identity(&self) -> ApiResource {
        ApiResource::erase::<Rfc2136Identity>(&())
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        Ok(Some(Identity::parse(identity)?.secret_ref))
    }

    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        let server = Identity::parse(identity)?.unlock(secret)?;
        server.check().await?;
        Ok(Arc::new(server))
    }
}

#[async_trait]
impl Account for Server {
    fn id(&self) -> &str {
        &self.address
    }

    async fn check(&self) -> Result<(), IdentityError> {
        query::check_key(self).await
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        if query::serial(self, domain).await?.is_none() {
            return Ok(Vec::new());
        }
        Ok(vec![ExternalZone {
            id: domain.to_string(),
            domain: domain.clone(),
            name_servers: query::name_servers(self, domain).await?,
            ..ExternalZone::default()
        }])
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        Box::new(Zone::new(self.clone(), zone.domain.clone()))
    }
}
