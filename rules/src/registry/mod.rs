//! ExternalDNS's registries: its TXT markers, and its form of the DNSRecords.

mod cipher;
mod marker;
mod naming;

use std::sync::Arc;

use strum::{Display, EnumString};

pub use cipher::Cipher;
pub use marker::Marker;
pub use naming::Naming;

/// On a Zone in the controller's own namespace, the registry that it keeps besides the ledger.
pub const ANNOTATION: &str = "dns.appthrust.io/registry";

#[derive(Clone, Copy, Debug, Default, Display, EnumString, Eq, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    #[default]
    Txt,
    Crd,
}

/// How this installation records ownership.
#[derive(Clone, Debug)]
pub struct Registry {
    /// For the Zones that flags make.
    pub kind: Kind,
    pub owner: Arc<str>,
    /// The owner whose records move to us when we claim them.
    pub former_owner: Option<Arc<str>>,
    pub naming: Naming,
    pub cipher: Option<Cipher>,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            kind: Kind::default(),
            owner: "default".into(),
            former_owner: None,
            naming: Naming::default(),
            cipher: None,
        }
    }
}
