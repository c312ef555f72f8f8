//! Records that come from Ingresses, Services and other objects, in place of RecordSets.

pub mod flat;
mod offer;
pub mod route;
pub mod tender;

use std::collections::BTreeSet;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::Value as Json;
use strum::{Display, EnumString};
use zonewarden_crds::RecordType;

use crate::ledger::{Holder, Order};
use crate::name::Name;
use crate::object::ObjectKey;
use crate::record::Value;

/// One RRset that an object asks for, before its Zone and provider are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// The full name.
    pub name: Name,
    pub kind: RecordType,
    pub set_id: Option<Arc<str>>,
    pub ttl: Option<u32>,
    /// Sorted, distinct and not empty.
    pub values: Vec<Value>,
    /// Settings for providers, under ExternalDNS's names.
    pub properties: Vec<(String, String)>,
}

/// The records that stay as they are because the object cannot say what they should be.
#[derive(Clone, Debug, PartialEq)]
pub enum Keep {
    /// It names these hosts, and has no usable target for them now.
    Names(Vec<Name>),
    /// Not even its hosts can be told.
    Everything,
}

/// Something that an object's owner should be told in an Event.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Note {
    /// In PascalCase.
    pub reason: &'static str,
    pub message: String,
}

/// All that one object asks for. A record that is neither an endpoint nor kept is no longer wanted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// At most one for each name, type and set identifier.
    pub endpoints: Vec<Endpoint>,
    pub keep: Keep,
    /// The one Zone that the object wants its records in, if it names one.
    pub zone: Option<ObjectKey>,
    pub notes: Vec<Note>,
}

/// An endpoint in the terms of one provider: what a RecordSet for it would say.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub kind: RecordType,
    pub set_id: Option<Arc<str>>,
    pub ttl: Option<u32>,
    /// The object sets no TTL, so `ttl` is only a default.
    pub any_ttl: bool,
    /// Empty only where the options take the place of a body.
    pub values: Vec<Value>,
    pub options: Option<Json>,
}

impl Default for Keep {
    fn default() -> Self {
        Self::Names(Vec::new())
    }
}

impl Keep {
    pub fn covers(&self, host: &Name) -> bool {
        match self {
            Self::Names(names) => names.contains(host),
            Self::Everything => true,
        }
    }
}

impl Output {
    /// Whether an order has all that this asks of its RRset.
    pub fn is_served_by(&self, order: &Order) -> bool {
        let (key, values) = (&order.key, order.data.values());
        self.endpoints.iter().any(|it| {
            (&it.name, it.kind, &it.set_id) == (&key.name, key.kind, &key.set_id)
                && it.values.iter().all(|value| values.contains(value))
        })
    }

    /// Every host that the object names.
    pub fn names(&self) -> BTreeSet<&Name> {
        let kept = match &self.keep {
            Keep::Names(names) => &names[..],
            Keep::Everything => &[],
        };
        self.endpoints
            .iter()
            .map(|endpoint| &endpoint.name)
            .chain(kept)
            .collect()
    }
}

/// An object, and what it asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Publication {
    pub holder: Holder,
    pub uid: Box<str>,
    pub created: Option<Time>,
    pub output: Arc<Output>,
    /// While it keeps everything: the hosts that it named before.
    pub former: Vec<Name>,
}

impl Publication {
    /// Every host that it has a say in.
    pub fn names(&self) -> BTreeSet<&Name> {
        let mut names = self.output.names();
        names.extend(&self.former);
        names
    }
}

/// What sources may do to their records.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, Eq, PartialEq)]
#[strum(serialize_all = "kebab-case")]
pub enum Policy {
    #[default]
    Sync,
    /// No deletes, except of a record that another type replaces.
    UpsertOnly,
    CreateOnly,
}
