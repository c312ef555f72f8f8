//! What to do about each reason.

use zonewarden_crds::Reason::{self, *};

pub const NOT_RUNNING: &str = "ControllerNotRunning";
pub const NOT_OBSERVED: &str = "NotObserved";
pub const NO_CLAIM: &str = "NoClaim";
pub const NO_VISIBLE_CLAIM: &str = "NoVisibleClaim";
pub const NO_ZONE: &str = "NoZone";
pub const NO_TARGETS: &str = "NoTargets";
pub const NO_ENTRY: &str = "NoEntry";
pub const BELOW_DELEGATION: &str = "BelowDelegation";
pub const HELD: &str = "HeldDeletion";
pub const DELETING: &str = "Deleting";
pub const PAUSED: &str = "Paused";

/// Whether an object with this reason only waits for another, whose status says more.
pub fn is_echo(reason: &str) -> bool {
    matches!(
        reason.parse(),
        Ok(ZoneNotResolved
            | ZoneNotAccepted
            | ZoneClassNotResolved
            | ZoneClassNotAccepted
            | IdentityNotResolved
            | ProviderIdentityNotReady
            | NotAllowedByZone)
    )
}

pub fn fix(reason: &str) -> &'static str {
    match reason {
        NOT_RUNNING => "Look at Zonewarden's pods and their log. DNS stays as it is meanwhile.",
        NOT_OBSERVED | NO_ENTRY | DELETING => {
            "Try again in a moment. If it lasts, look at Zonewarden's pods and their log."
        }
        NO_CLAIM => {
            "Create a RecordSet for it. If an Ingress or another source names it, describe that \
             object, and check --source and the filters."
        }
        NO_VISIBLE_CLAIM => "Give the claim's namespace with -n, or ask who may read the ledger.",
        NO_ZONE => "Check the name's spelling, or create a Zone for its domain.",
        NO_TARGETS => "Give the object an address, or wait for its load balancer.",
        BELOW_DELEGATION => "Publish it in the delegated zone, or remove the delegation.",
        HELD => {
            "Bring the claim back. Or read the Zone's status.heldDeletions and, to delete all of \
             them, put its token in the annotation dns.appthrust.io/approve-deletions."
        }
        PAUSED => "To resume, remove the annotation dns.appthrust.io/paused.",
        _ => reason
            .parse()
            .map_or("Describe the object, and do as its message says.", of),
    }
}

fn of(reason: Reason) -> &'static str {
    match reason {
        InvalidSpec
        | InvalidAdoption
        | InvalidParameters
        | InvalidProviderPayload
        | InvalidIdentityRef => "Correct the fields that the message names.",
        InvalidProvider => "Install or repair the Provider, or use a version that it serves.",
        ProviderMismatch => "Create the object again, with the provider of its class or Zone.",
        ProviderConversionFailed => "Use the Provider's storage version, and tell its author.",
        DeniedByPolicy | NotAllowedByZoneClass => "Ask the ZoneClass's owner to allow this Zone.",
        ManagedResourceMismatch => "Put spec.adoption back as it was, or remove it.",
        ZoneClassNotAccepted => "Ask the ZoneClass's owner to repair it.",
        ZoneNotAccepted => "Ask the Zone's owner to repair it.",
        NotAllowedByZone => "Ask the Zone's owner to extend spec.allowedRecordSets.",
        RecordSetConflict => "Remove one of the two claims, or use another name.",
        ZoneNotResolved => "Create the Zone, or correct the name and namespace in spec.zoneRef.",
        ZoneClassNotResolved => "Create the ZoneClass, or correct the Zone's spec.zoneClassRef.",
        IdentityNotResolved => "Create the identity in the ZoneClass's namespace.",
        Reconciling => "Try again in a moment. If it lasts, check the class's controllerName.",
        ProviderChangePending => "Try again in a moment, unless the message names an obstacle.",
        ProviderIdentityNotReady => "Ask the ZoneClass's owner to repair its identity.",
        ExternalResourceNotFound => "Create it at the provider, or correct spec.adoption.",
        ExternalResourceMismatch => "Make the spec equal to what the provider has, TTL included.",
        ProviderConflict => "Adopt the record that is in the way, or remove it at the provider.",
        ProviderAccessDenied => "Widen the credentials' policy at the provider.",
        ProviderInvalidRequest => "Change the record so that the provider takes it.",
        ProviderUnavailable => "Check that the provider can be reached. Zonewarden keeps trying.",
        SecretNotFound => "Create the Secret and its key in the identity's namespace.",
        CredentialUnavailable => "Store the credential in the form that the identity expects.",
        CredentialRejected => "Check the key's name, algorithm and secret, and both clocks.",
        AccessTokenInvalid => "Store a valid token in the identity's Secret.",
        AssumeRoleFailed => "Check the role's trust policy and externalID.",
        AccountMismatch => "Correct accountID, or use that account's credentials.",
    }
}
