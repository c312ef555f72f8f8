//! One adapter for many vendors of simple zones, on the `dns-update` crate.
//!
//! The crate reads and writes one RRset at a time. It cannot list a zone, show a TTL or make a
//! write conditional. What differs between vendors is in the table in [`vendors`].

mod client;
mod config;
mod failure;
mod record;
#[cfg(test)]
mod tests;
mod vendors;
mod write;
mod zone;

use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::libdns::{LibdnsIdentity, LibdnsIdentitySpec};
use zonewarden_rules::name::Name;

use self::client::Client;
use self::vendors::Vendor;
use self::zone::Zone;
use crate::{Account, Error, ExternalZone, IdentityError, Provider, Records};

/// The provider `libdns.dns.appthrust.io`.
pub struct Libdns;

/// Checks a vendor's name and its configuration, without a call to the vendor. The message shows
/// no value of the configuration.
pub fn check(vendor: &str, config: &[u8]) -> Result<(), String> {
    let vendor = Vendor::named(vendor)?;
    Client::new(vendor, config)
        .map(drop)
        .map_err(|fault| format!("the configuration {fault}"))
}

fn parse(spec: &Json) -> Result<(&'static Vendor, SecretKeyRef), IdentityError> {
    let invalid = |message| IdentityError {
        reason: Reason::InvalidSpec,
        message,
    };
    let spec =
        LibdnsIdentitySpec::deserialize(spec).map_err(|error| invalid(format!("spec: {error}")))?;
    let vendor =
        Vendor::named(&spec.vendor).map_err(|fault| invalid(format!("spec.vendor: {fault}")))?;
    let secret = spec.config_secret_ref;
    if secret.name.is_empty() || secret.key.is_empty() {
        return Err(invalid(
            "spec.configSecretRef needs both the name of a Secret and a key in it".to_owned(),
        ));
    }
    Ok((vendor, secret))
}

#[async_trait]
impl Provider for Libdns {
    fn manifest(&self) -> &'static str {
        include_str!("provider.yaml")
    }

    fn identity(&self) -> ApiResource {
        ApiResource::erase::<LibdnsIdentity>(&())
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        Ok(Some(parse(identity)?.1))
    }

    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        let (vendor, SecretKeyRef { name, key }) = parse(identity)?;
        let client = Client::new(vendor, secret).map_err(|fault| IdentityError {
            reason: Reason::CredentialUnavailable,
            message: format!("key {key:?} of Secret {name:?} {fault}"),
        })?;
        client.check().await?;
        Ok(Arc::new(client))
    }
}

#[async_trait]
impl Account for Client {
    fn id(&self) -> &str {
        &self.account
    }

    async fn check(&self) -> Result<(), IdentityError> {
        self.check_credentials().await
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let name_servers = Zone::new(self.clone(), domain.clone()).prove().await?;
        Ok(vec![ExternalZone {
            id: domain.to_string(),
            domain: domain.clone(),
            name_servers,
            ..ExternalZone::default()
        }])
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        Box::new(Zone::new(self.clone(), zone.domain.clone()))
    }
}
