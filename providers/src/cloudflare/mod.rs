//! Cloudflare DNS, through version 4 of its REST API.
//!
//! Cloudflare keeps one record for each value and has no conditional write. So records are grouped
//! into RRsets here, and every write follows a fresh reading of the names that it touches.

mod account;
mod batch;
mod client;
pub(crate) mod export;
mod paging;
mod quota;
mod record;
mod records;
#[cfg(test)]
mod tests;
mod token;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use kube::core::ApiResource;
use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::cloudflare::{CloudflareIdentity, CloudflareIdentitySpec};
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_rules::digest;

use self::client::{Client, Endpoint};
use crate::budget::{Budget, PerAccount, Rate};
use crate::{Account, IdentityError, Provider, Settings};

const BASE_URL: &str = "https://api.cloudflare.com/client/v4";

/// Cloudflare allows so many requests in so many seconds, and answers one more with a long block.
const LIMIT: f64 = 1200.0;
const WINDOW: f64 = 300.0;
/// The part of the limit that is kept for the calls that find out whose a token is.
const SPARE: f64 = 0.02;
/// The part that may go at once. It is below the other limit, of 200 requests a second.
const BURST: f64 = 0.125;

/// The provider `cloudflare.dns.appthrust.io`.
pub struct Cloudflare {
    base_url: String,
    /// Made on first use, because loading the system's certificates is slow.
    endpoint: OnceLock<Result<Endpoint, IdentityError>>,
    rate: Rate,
    budgets: PerAccount<Budget>,
}

impl Cloudflare {
    /// Talks to `CLOUDFLARE_BASE_URL` if that is set.
    pub fn new(settings: Settings) -> Self {
        let given = std::env::var_os("CLOUDFLARE_BASE_URL").filter(|url| !url.is_empty());
        let base_url = given.unwrap_or_else(|| BASE_URL.into());
        Self::at(&base_url.to_string_lossy(), settings)
    }

    pub fn at(base_url: &str, settings: Settings) -> Self {
        let allowance = LIMIT * (1.0 - SPARE) * settings.request_share;
        Self {
            base_url: base_url.into(),
            endpoint: OnceLock::new(),
            rate: Rate {
                burst: allowance * BURST,
                per_second: allowance * (1.0 - BURST) / WINDOW,
            },
            budgets: PerAccount::default(),
        }
    }

    fn budget(&self, key: &str) -> Arc<Budget> {
        self.budgets.get(key, || Budget::new(self.rate))
    }
}

#[async_trait]
impl Provider for Cloudflare {
    fn manifest(&self) -> &'static str {
        include_str!("provider.yaml")
    }

    fn identity(&self) -> ApiResource {
        ApiResource::erase::<CloudflareIdentity>(&())
    }

    fn zone_id_field(&self) -> Option<&'static str> {
        Some("zoneID")
    }

    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError> {
        Ok(Some(parse(identity)?.access_token.secret_ref))
    }

    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError> {
        let confined_to = parse(identity)?.account_id;
        let (email, token) = token::read(secret)?;
        let endpoint = self.endpoint.get_or_init(|| Endpoint::new(&self.base_url));
        let mut client = Client {
            endpoint: endpoint.clone()?,
            budgets: vec![self.budget(&digest(token, 16))],
            token: token.into(),
            email: email.map(Into::into),
        };
        let reach = token::discover(&client, confined_to.as_deref()).await?;
        // Only a token that is seen to reach an account may spend, or pause, that account's budget.
        if let Some(account) = &reach.proven {
            // A user's limit holds across accounts, so such a token keeps its own budget as well.
            if !reach.is_users() {
                client.budgets.clear();
            }
            client.budgets.insert(0, self.budget(account));
        }
        Ok(Arc::new(account::Account {
            client,
            reach,
            confined_to,
        }))
    }
}

fn parse(identity: &Json) -> Result<CloudflareIdentitySpec, IdentityError> {
    let invalid = |message| IdentityError {
        reason: Reason::InvalidSpec,
        message,
    };
    let spec = CloudflareIdentitySpec::deserialize(identity)
        .map_err(|error| invalid(format!("spec: {error}")))?;
    if spec.account_id.as_deref().is_some_and(|id| !is_id(id)) {
        let message = "spec.accountID must be 32 lower-case hexadecimal digits";
        return Err(invalid(message.into()));
    }
    Ok(spec)
}

/// Whether this has the form of Cloudflare's IDs, and so is safe in a path.
fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
}
