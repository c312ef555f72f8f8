//! Condition types and their reasons.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

/// Whether the object is valid and allowed.
pub const ACCEPTED: &str = "Accepted";
/// Whether the provider holds what the object asks for.
pub const PROGRAMMED: &str = "Programmed";
/// Whether an identity's credentials work, or a DNSRecord is in place.
pub const READY: &str = "Ready";
/// On a ZoneUnit: the provider controller has finished with a zone that is being deleted.
pub const RELEASED: &str = "Released";

/// Why a condition is not true. A true one has its own type as its reason.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, IntoStaticStr, PartialEq)]
pub enum Reason {
    InvalidProvider,
    ProviderMismatch,
    InvalidProviderPayload,
    InvalidAdoption,
    InvalidParameters,
    InvalidSpec,
    ProviderConversionFailed,
    InvalidIdentityRef,
    DeniedByPolicy,
    ManagedResourceMismatch,
    NotAllowedByZoneClass,
    ZoneClassNotAccepted,
    NotAllowedByZone,
    ZoneNotAccepted,
    RecordSetConflict,

    Reconciling,
    ZoneNotResolved,
    ZoneClassNotResolved,
    IdentityNotResolved,

    ProviderChangePending,
    ProviderIdentityNotReady,
    ExternalResourceNotFound,
    ExternalResourceMismatch,
    ProviderConflict,
    ProviderAccessDenied,
    ProviderInvalidRequest,
    ProviderUnavailable,

    SecretNotFound,
    CredentialUnavailable,
    CredentialRejected,
    AccessTokenInvalid,
    AssumeRoleFailed,
    AccountMismatch,
}

/// The status of a condition.
#[derive(Clone, Copy, Debug, Display, EnumString, Eq, PartialEq)]
pub enum Truth {
    True,
    False,
    Unknown,
}

impl Reason {
    /// The status that goes with this reason.
    pub fn truth(self) -> Truth {
        use Reason::*;
        match self {
            Reconciling | ZoneNotResolved | ZoneClassNotResolved | IdentityNotResolved => {
                Truth::Unknown
            }
            _ => Truth::False,
        }
    }

    /// The condition that this reason explains. `Reconciling` may also explain `Programmed`.
    pub fn condition(self) -> &'static str {
        use Reason::*;
        match self {
            ProviderChangePending
            | ProviderIdentityNotReady
            | ExternalResourceNotFound
            | ExternalResourceMismatch
            | ProviderConflict
            | ProviderAccessDenied
            | ProviderInvalidRequest
            | ProviderUnavailable => PROGRAMMED,
            SecretNotFound
            | CredentialUnavailable
            | CredentialRejected
            | AccessTokenInvalid
            | AssumeRoleFailed
            | AccountMismatch => READY,
            _ => ACCEPTED,
        }
    }
}
