//! Amazon Route 53, through the AWS SDK.
//!
//! Every write is conditional: a set is deleted exactly as it was read and created anew in one
//! batch, which Route 53 applies whole or not at all.

mod api;
mod batch;
mod denials;
pub(crate) mod export;
mod failure;
mod keys;
mod options;
mod records;
mod set;
#[cfg(test)]
mod tests;
pub mod text;
mod zones;

use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::route53::{Route53Identity, Route53IdentitySpec};

use self::api::{Allowance, Api};
use self::keys::Keys;
use self::zones::HostedZones;
use crate::budget::PerAccount;
use crate::{Account, IdentityError, Provider, Settings};

/// The provider `route53.dns.appthrust.io`.
pub struct Route53 {
    settings: Settings,
    allowances: PerAccount<Allowance>,
}

impl Route53 {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            allowances: PerAccount::default(),
        }
    }
}

#[async_trait]
impl Provider for Route53 {
    fn manifest(&self) -> &'static str {
        include_str!("provider.yaml")
    }

    fn identity(&self) -> ApiResource {
        ApiResource::erase::<Route53Identity>(&())
    }

    fn zone_id_field(&self) -> Option<&'static str> {
        Some("hostedZoneId")
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        parse(identity).map(|_| None)
    }

    async fn complete(&self, mut identity: Json) -> Result<Json, IdentityError> {
        identity["accountID"] = Keys::account_of(parse(&identity)?).await?.into();
        Ok(identity)
    }

    async fn connect(&self, identity: &Json, _: &[u8]) -> Result<Arc<dyn Account>, IdentityError> {
        let keys = Keys::obtain(parse(identity)?).await?;
        let allowance = self.allowances.get(keys.account(), || {
            Allowance::new(self.settings.request_share)
        });
        Ok(Arc::new(HostedZones(Arc::new(Api::new(keys, allowance)))))
    }
}

fn parse(identity: &Json) -> Result<Route53IdentitySpec, IdentityError> {
    Route53IdentitySpec::deserialize(identity).map_err(|error| IdentityError {
        reason: Reason::InvalidSpec,
        message: format!("spec: {error}"),
    })
}
