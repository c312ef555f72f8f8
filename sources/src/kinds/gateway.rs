//! Gateways and ListenerSets: the parents that give a route its listeners and addresses.

use serde::Deserialize;
use zonewarden_crds::LabelSelector;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::selector;

use super::{Body, Cluster, Reading};
use crate::input::Input;
use crate::object::Content;
use crate::resource::Role;
use crate::target::Targets;

pub const GROUP: &str = "gateway.networking.k8s.io";

/// A Gateway or a ListenerSet.
#[derive(Debug, PartialEq)]
pub struct Parent {
    listeners: Vec<Listener>,
    /// For a ListenerSet: the listeners that its Gateway does not accept now.
    unaccepted: Vec<Listener>,
    /// Empty for a ListenerSet that uses its Gateway's.
    targets: Targets,
    /// For a Gateway: whose ListenerSets it takes.
    allowed_listeners: Namespaces,
    /// For a ListenerSet: its Gateway.
    gateway: Option<Reference>,
}

/// An entry of `parentRefs`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    group: Option<String>,
    kind: Option<String>,
    namespace: Option<String>,
    name: String,
    section_name: Option<String>,
    port: Option<u16>,
}

/// A route, as a listener judges it.
pub struct Applicant<'a> {
    pub namespace: &'a str,
    pub kind: &'a str,
    pub protocols: &'a [&'a str],
}

/// What a parent offers a route.
pub struct Attachment {
    /// Whether a listener that would take the route is not accepted now.
    pub is_partial: bool,
    /// The hostname of each listener that takes the route; the root where it has none.
    pub hostnames: Vec<Name>,
    pub targets: Targets,
}

pub enum Detached {
    /// The parent is outside the flags' filters, or not a Gateway at all.
    Excluded,
    /// The parent does not carry the route now, and why.
    Waiting(String),
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Conditions(Vec<Condition>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Listener {
    name: String,
    hostname: String,
    port: u16,
    protocol: String,
    allowed_routes: Allowed,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Allowed {
    namespaces: Namespaces,
    kinds: Vec<Reference>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Namespaces {
    from: Option<String>,
    selector: Option<LabelSelector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    listeners: Vec<Listener>,
    allowed_listeners: Allowed,
    parent_ref: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    addresses: Vec<Address>,
    conditions: Conditions,
    listeners: Vec<ListenerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListenerStatus {
    name: String,
    conditions: Conditions,
}

pub fn read(input: &Input) -> Reading {
    if !input
        .flags
        .gateway_label_filter
        .matches(&input.metadata.labels)
    {
        return Ok(Some(Content::Excluded));
    }
    let Body::<Spec, Status> { spec, status } = input.parse()?;
    let addresses = || Targets::parse(status.addresses.iter().map(|it| &it.value));
    let parent = Parent {
        listeners: spec.listeners,
        targets: input.annotations.targets().unwrap_or_else(addresses),
        allowed_listeners: spec.allowed_listeners.namespaces,
        gateway: None,
        unaccepted: Vec::new(),
    };
    Ok(Some(Content::Parent(parent.into())))
}

pub fn read_listener_set(input: &Input) -> Reading {
    let Body::<Spec, Status> { spec, status } = input.parse()?;
    let (listeners, unaccepted) = spec.listeners.into_iter().partition(|listener| {
        let accepts = |it: &ListenerStatus| it.name == listener.name && it.conditions.accept();
        status.conditions.accept() && status.listeners.iter().any(accepts)
    });
    let parent = Parent {
        listeners,
        unaccepted,
        targets: input.annotations.targets().unwrap_or_else(Targets::none),
        allowed_listeners: Namespaces::default(),
        gateway: Some(spec.parent_ref),
    };
    Ok(Some(Content::Parent(parent.into())))
}

impl Conditions {
    pub fn accept(&self) -> bool {
        self.0
            .iter()
            .any(|it| it.r#type == "Accepted" && it.status == "True")
    }
}

impl Reference {
    /// The kind, if it is one of Gateway API's.
    fn kind(&self) -> Option<&str> {
        let ours = self.group.as_deref().is_none_or(|group| group == GROUP);
        ours.then(|| self.kind.as_deref().unwrap_or("Gateway"))
    }

    fn key(&self, own_namespace: &str) -> ObjectKey {
        ObjectKey::new(
            self.namespace.as_deref().unwrap_or(own_namespace),
            &self.name,
        )
    }

    /// The parent, for messages.
    pub fn describe(&self, own_namespace: &str) -> String {
        format!(
            "{} {}",
            self.kind().unwrap_or_default(),
            self.key(own_namespace)
        )
    }

    /// Whether this entry of a route's status speaks for `wanted` in its spec. Some controllers
    /// leave the section and the port out.
    pub fn covers(&self, wanted: &Self, own_namespace: &str) -> bool {
        self.kind() == wanted.kind()
            && self.key(own_namespace) == wanted.key(own_namespace)
            && (self.section_name.is_none() || self.section_name == wanted.section_name)
            && (self.port.is_none() || self.port == wanted.port)
    }

    pub fn attach(&self, route: &Applicant, cluster: &Cluster) -> Result<Attachment, Detached> {
        let key = self.key(route.namespace);
        self.with_parent(route.namespace, cluster, |parent| {
            let mut targets = parent.targets.clone();
            if let Some(gateway) = &parent.gateway {
                let inherited = gateway.lend(&key, cluster)?;
                if targets.is_empty() {
                    targets = inherited;
                }
            }
            let fits = |listener: &&Listener| {
                self.section_name
                    .as_ref()
                    .is_none_or(|name| *name == listener.name)
                    && self.port.is_none_or(|port| port == listener.port)
                    && listener.takes(route, &key.namespace, cluster)
            };
            let is_partial = parent.unaccepted.iter().any(|listener| fits(&listener));
            let listeners = parent.listeners.iter().filter(fits);
            let hostnames: Vec<Name> = listeners
                .map(|it| Name::from_dotted(&it.hostname))
                .collect();
            if hostnames.is_empty() {
                return Err(self.waiting(route.namespace, "has no listener that takes the route"));
            }
            Ok(Attachment {
                is_partial,
                hostnames,
                targets,
            })
        })
    }

    /// This Gateway's targets, if it takes the ListenerSet `set`.
    fn lend(&self, set: &ObjectKey, cluster: &Cluster) -> Result<Targets, Detached> {
        if self.kind() != Some("Gateway") {
            return Err(Detached::Excluded);
        }
        let owner = self.key(&set.namespace).namespace;
        self.with_parent(&set.namespace, cluster, |gateway| {
            if gateway
                .allowed_listeners
                .include(&set.namespace, &owner, "None", cluster)
            {
                Ok(gateway.targets.clone())
            } else {
                Err(self.waiting(&set.namespace, &format!("does not allow ListenerSet {set}")))
            }
        })
    }

    fn with_parent<T>(
        &self,
        own_namespace: &str,
        cluster: &Cluster,
        then: impl FnOnce(&Parent) -> Result<T, Detached>,
    ) -> Result<T, Detached> {
        let (flags, key) = (cluster.flags, self.key(own_namespace));
        let fits = |only: &Option<String>, own: &str| only.as_deref().is_none_or(|it| it == own);
        let selected =
            fits(&flags.gateway_name, &key.name) && fits(&flags.gateway_namespace, &key.namespace);
        let role = match self.kind() {
            Some("Gateway") if selected => Role::Gateways,
            Some("ListenerSet") if flags.gateway_listener_sets => Role::ListenerSets,
            _ => return Err(Detached::Excluded),
        };
        match cluster
            .get(role, &key)
            .as_ref()
            .map(|object| &object.content)
        {
            Some(Content::Parent(parent)) => then(parent),
            Some(Content::Excluded) => Err(Detached::Excluded),
            Some(_) => Err(self.waiting(own_namespace, "cannot be read")),
            None => Err(self.waiting(own_namespace, "does not exist")),
        }
    }

    pub fn waiting(&self, own_namespace: &str, why: &str) -> Detached {
        Detached::Waiting(format!("{} {why}", self.describe(own_namespace)))
    }
}

impl Listener {
    fn takes(&self, route: &Applicant, owner: &str, cluster: &Cluster) -> bool {
        let Allowed { namespaces, kinds } = &self.allowed_routes;
        route.protocols.contains(&self.protocol.as_str())
            && (kinds.is_empty() || kinds.iter().any(|it| it.kind() == Some(route.kind)))
            && namespaces.include(route.namespace, owner, "Same", cluster)
    }
}

impl Namespaces {
    fn include(&self, namespace: &str, owner: &str, default: &str, cluster: &Cluster) -> bool {
        match (self.from.as_deref().unwrap_or(default), &self.selector) {
            ("All", _) => true,
            ("Same", _) => namespace == owner,
            ("Selector", Some(selector)) => cluster
                .namespace_labels(namespace)
                .is_some_and(|labels| selector::matches(selector, &labels)),
            _ => false,
        }
    }
}
