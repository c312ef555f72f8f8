//! Sources: a Kubernetes object in, the records that it asks for out.
//!
//! ```text
//! JSON ──read──> Object ──evaluate──> Output ──offers──> Offer
//!                (cached)    └─ Lookup: Gateways, EndpointSlices, Pods, Nodes
//! ```
//!
//! Nothing here does I/O. Doubt never deletes: whatever cannot be read, rendered or resolved ends
//! up in [`Output::keep`], with a note that says why.

mod annotations;
mod draft;
mod flags;
mod input;
mod kinds;
mod object;
mod offer;
mod resource;
mod target;
mod template;

use std::sync::Arc;

use serde_json::Value as Json;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::{Labels, ObjectKey};
use zonewarden_rules::record::Key;
use zonewarden_rules::source::{Endpoint, Note, Offer, Output};

pub use flags::{Flags, Selector, Shaping};
pub use object::Object;
pub use resource::Resource;

use flags::Shape;
use input::Input;
use kinds::Cluster;
use object::Content;
use resource::Role;
use template::Templates;

/// The sources that the flags chose, ready to read objects.
pub struct Sources {
    flags: Flags,
    shape: Shape,
    templates: Templates,
    resources: Vec<Resource>,
    /// What each of `resources` is watched for.
    roles: Vec<Role>,
}

/// A flag that cannot be used as given.
#[derive(Debug, thiserror::Error)]
#[error("--{flag}: {message}")]
pub struct Error {
    flag: &'static str,
    message: String,
}

/// The cached objects, by their place in [`Sources::resources`].
pub trait Lookup {
    fn get(&self, resource: usize, key: &ObjectKey) -> Option<Arc<Object>>;
    /// Those whose [`Object::group`] is `group`, in any order.
    fn group(&self, resource: usize, group: &ObjectKey) -> Vec<Arc<Object>>;
    fn all(&self, resource: usize) -> Vec<Arc<Object>>;
    fn namespace_labels(&self, name: &str) -> Option<Labels>;
}

impl Sources {
    pub fn new(flags: &Flags) -> Result<Self, Error> {
        let flags = flags.canonical()?;
        let (roles, resources) = resource::needed(&flags).into_iter().unzip();
        Ok(Self {
            templates: Templates::new(&flags)?,
            flags,
            shape: Shape::default(),
            resources,
            roles,
        })
    }

    pub fn shaped_by(self, shaping: &Shaping) -> Self {
        Self {
            shape: shaping.shape(),
            ..self
        }
    }

    /// Text that differs whenever the flags could publish something different.
    pub fn settings(&self) -> String {
        // Derived, so that a new flag cannot be left out.
        format!("{:?}{}", self.flags, self.shape.settings())
    }

    /// Whether the flags let sources publish this record in a Zone of `--provider`.
    pub fn manages(&self, key: &Key) -> bool {
        self.flags.manages(key.kind) && self.takes_host(&key.name)
    }

    /// Whether a host passes the domain filter, which holds in the Zones of `--provider`.
    pub fn takes_host(&self, host: &Name) -> bool {
        self.shape.filter.matches(host)
    }

    /// What to watch. One kind may be listed twice: to publish, and to be looked up.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    /// Cuts an object down to what is needed of it, or to `None` if it asks for nothing and
    /// nothing will ask for it. One that cannot be read is never `None`.
    pub fn read(
        &self,
        resource: usize,
        kind: &str,
        api_version: &str,
        json: &str,
    ) -> Option<Object> {
        let role = self.roles[resource];
        let input = match Input::new(self, role, kind, api_version, json) {
            Ok(input) => input,
            Err(why) => {
                let content = Content::unreadable(&why);
                return Some(Object::new(input::identity(json), content));
            }
        };
        let content =
            kinds::read(role, &input).unwrap_or_else(|why| Some(Content::unreadable(&why)))?;
        Some(Object::new(input.metadata, content))
    }

    /// What an object asks for. Only what its records depend on is looked up.
    pub fn evaluate(&self, resource: usize, object: &Object, lookup: &dyn Lookup) -> Arc<Output> {
        if self.resources[resource].source.is_none() {
            return Arc::default();
        }
        let cluster = Cluster::new(self, lookup);
        let draft = match &object.content {
            Content::Output(output) => return output.clone(),
            Content::Service(service) => service.evaluate(&object.metadata, &cluster),
            Content::Route(route) => route.evaluate(&object.metadata, &cluster),
            Content::Pod(pod) => pod.evaluate(&cluster),
            _ => return Arc::default(),
        };
        Arc::new(draft.finish(&self.flags))
    }

    /// An endpoint in the terms of the Provider named `provider`, for a Zone with this `domain`
    /// and `status.provider.data`.
    pub fn offers(
        &self,
        endpoint: &Endpoint,
        provider: &str,
        domain: &Name,
        zone_data: Option<&Json>,
    ) -> Result<Vec<Offer>, Note> {
        let mut offers = offer::offers(&self.flags, endpoint, provider, domain, zone_data)?;
        for offer in &mut offers {
            self.shape.adjust(offer, provider);
        }
        Ok(offers)
    }
}

impl Error {
    fn new(flag: &'static str, message: impl ToString) -> Self {
        Self {
            flag,
            message: message.to_string(),
        }
    }
}

/// A note that fits in an Event, however long the input that it quotes.
fn note(reason: &'static str, message: impl AsRef<str>) -> Note {
    Note {
        reason,
        message: zonewarden_rules::clip(message.as_ref(), 600).into_owned(),
    }
}

/// A tenant's text, short enough to leave room for the rest of a message.
fn quote(text: &str) -> String {
    format!("{:?}", zonewarden_rules::clip(text, 120))
}
