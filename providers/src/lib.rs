//! The provider traits and their adapters.
//!
//! An adapter only translates. Ownership, batching, retries and drift are handled once, above it.
//! Every call to the outside has a deadline, and no error text holds a credential.

pub mod rfc2136;

use std::sync::Arc;

use async_trait::async_trait;
use kube::core::ApiResource;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed, Snapshot};
pub use zonewarden_rules::zone::external::ExternalZone;

/// The providers that are compiled in.
pub fn built_in() -> Vec<Arc<dyn Provider>> {
    vec![Arc::new(rfc2136::Rfc2136)]
}

/// A kind of DNS service.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Its Provider object, as YAML.
    fn manifest(&self) -> &'static str;

    /// Its identity kind.
    fn identity(&self) -> ApiResource;

    /// Checks an identity's spec, and names the Secret that it needs, if any.
    fn secret_ref(&self, identity: &Json) -> Result<Option<SecretKeyRef>, IdentityError>;

    /// Opens the account that an identity's spec describes, and proves that its credentials work.
    async fn connect(
        &self,
        identity: &Json,
        secret: &[u8],
    ) -> Result<Arc<dyn Account>, IdentityError>;
}

/// An account or server, with working credentials.
#[async_trait]
pub trait Account: Send + Sync {
    /// Tells this account from others. Proofs of ownership store it.
    fn id(&self) -> &str;

    /// Asks the provider whether the credentials still work.
    async fn check(&self) -> Result<(), IdentityError>;

    /// The account's zones of exactly this domain.
    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error>;

    /// A handle on the records of a zone.
    fn open(&self, zone: &ExternalZone) -> Box<dyn Records>;
}

/// The records of one zone. It has one caller, which makes one call at a time.
#[async_trait]
pub trait Records: Send + Sync {
    /// Reads the whole zone. A partial listing is an error.
    async fn list(&mut self) -> Result<Snapshot, Error>;

    /// Whether the zone certainly holds the last listing and the changes applied through this
    /// handle since. False where the provider has no cheap way to tell.
    async fn is_unchanged(&mut self) -> Result<bool, Error>;

    /// How much one call of [`Records::apply`] may carry, in two units of the adapter's choice.
    fn capacity(&self) -> [usize; 2];

    /// How much of the capacity a change takes at most.
    fn weight(&self, change: &Change) -> [usize; 2];

    /// Applies all of the changes or none, and returns the RRsets that they left in place. Among the
    /// changes to one name, removals come first. No key appears twice.
    async fn apply(&mut self, changes: &[Change]) -> Result<Vec<Observed>, Error>;
}

/// Why a call failed. Unless it is `Unavailable`, the provider changed nothing.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// The provider does not hold what a change expected.
    #[error("{0}")]
    Stale(String),
    /// The provider refuses at least one of the changes.
    #[error("{0}")]
    Refused(String),
    /// The provider's access rules forbid at least one of the changes.
    #[error("{0}")]
    Forbidden(String),
    /// The credentials do not allow the call, whatever it carries.
    #[error("{0}")]
    Denied(String),
    /// The zone is not there.
    #[error("{0}")]
    NoZone(String),
    /// The request was not sent, or was turned away unread as one too many.
    #[error("{0}")]
    Unreachable(String),
    /// There was no usable answer. A write may or may not have taken effect.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// The reason to report.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Stale(_) => Reason::ProviderConflict,
            Self::Refused(_) => Reason::ProviderInvalidRequest,
            Self::Forbidden(_) | Self::Denied(_) => Reason::ProviderAccessDenied,
            Self::NoZone(_) => Reason::ExternalResourceNotFound,
            Self::Unreachable(_) | Self::Unavailable(_) => Reason::ProviderUnavailable,
        }
    }
}

/// Why an identity cannot be used.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct IdentityError {
    pub reason: Reason,
    /// What is wrong and what to do.
    pub message: String,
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
