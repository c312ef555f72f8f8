//! Why a call to a provider failed.

use zonewarden_crds::Reason;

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
