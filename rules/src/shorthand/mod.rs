//! `--provider` and its flags are shorthand for an identity, a class and Zones. This says which.
//!
//! Only an object that bears [`LABEL`] is ever changed, and none is ever deleted.

mod objects;
mod selection;

use std::fmt;
use std::path::PathBuf;

use serde_json::Value as Json;
use strum::{Display, EnumString};
use zonewarden_crds::GROUP;
use zonewarden_crds::identity::SecretKeyRef;

pub use objects::{FROZEN, LABEL, Step, Wanted, freeze, made_for};
pub use selection::{Selection, Tag};

/// What an identity's `secretRef` names in place of a Secret when its credential came with the flags.
pub const IN_MEMORY: &str = "no-secret-kept-in-memory-from-flags";

/// A value of `--provider`.
#[derive(Clone, Copy, Debug, Display, EnumString, Eq, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Service {
    Aws,
    Cloudflare,
    Rfc2136,
    Webhook,
    Libdns,
}

#[derive(Clone, Debug)]
pub struct Shorthand {
    pub service: Service,
    /// The identity's spec, but for what only the provider can tell.
    pub identity: Json,
    pub credential: Option<Credential>,
    pub selection: Selection,
}

/// What a Secret would hold.
#[derive(Clone)]
pub enum Credential {
    Text(String),
    /// Read anew each time, so that it can be rotated.
    File(PathBuf),
}

impl Service {
    /// The name of its Provider object.
    pub fn provider(self) -> String {
        match self {
            Self::Aws => format!("route53.{GROUP}"),
            other => format!("{other}.{GROUP}"),
        }
    }

    /// The name of its identity and of its class.
    pub fn object_name(self) -> String {
        format!("{self}-from-flags")
    }
}

impl Credential {
    /// How an identity refers to the credential that this flag or variable gave.
    pub fn reference(origin: &str) -> SecretKeyRef {
        SecretKeyRef {
            name: IN_MEMORY.into(),
            key: origin.into(),
        }
    }
}

impl From<&str> for Credential {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[credential]")
    }
}
