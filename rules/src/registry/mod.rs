//! ExternalDNS's registries: its TXT markers, and its form of the DNSRecords.

mod cipher;
mod marker;
mod naming;

use std::sync::Arc;

use strum::{Display, EnumString};

pub use cipher::Cipher;
pub use marker::Marker;
pub use naming::Naming;

use crate::ledger::{Holder, OWNER_LABEL, owner_label};
use crate::object::ObjectKey;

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

impl Registry {
    /// Picks the DNSRecords of our owner ID, and of the one that is being migrated from.
    pub fn selector(&self) -> String {
        let owners = std::iter::once(&self.owner).chain(&self.former_owner);
        format!(
            "{OWNER_LABEL} in ({})",
            crate::list(owners.map(|owner| owner_label(owner)))
        )
    }
}

/// What a marker calls an object. `kind` is the API's, and a cluster-scoped object has no namespace.
pub fn resource(holder: &Holder, kind: &str, is_namespaced: bool) -> Option<String> {
    let ObjectKey { namespace, name } = &holder.key;
    let namespace = if is_namespaced { namespace } else { "" };
    match &*holder.kind {
        "pod" => None,
        "node" => Some(format!("node/{name}")),
        "crd" => Some(holder.to_string()),
        _ => Some(format!("{}/{namespace}/{name}", kind.to_lowercase())),
    }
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
