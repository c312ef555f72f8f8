//! What records stand on: the controller, Zones, classes, identities and grants.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use zonewarden_crds::reason::{ACCEPTED, PROGRAMMED, READY};
use zonewarden_crds::zone::SourceAccess;
use zonewarden_crds::{Condition, Reason, RecordType};

use super::{Health, Link, Sight, Stage, advice};
use crate::class;
use crate::condition::State;
use crate::grant::NotGranted;
use crate::lease::LEASE;
use crate::ledger::{Holder, Slot};
use crate::object::{Class, Labels, Meta, ObjectKey};
use crate::zone::Zone;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Controller {
    /// With its namespace.
    Running(String),
    /// With the evidence.
    Stopped(String),
    #[default]
    Hidden,
}

/// An identity of any provider's kind.
#[derive(Debug, Deserialize)]
pub struct Identity {
    kind: String,
    metadata: Meta,
    #[serde(default)]
    status: Conditions,
}

#[derive(Debug, Default, Deserialize)]
struct Conditions {
    #[serde(default)]
    conditions: Vec<Condition>,
}

/// What is not in a map is hidden.
#[derive(Debug, Default)]
pub struct Platform {
    pub controller: Controller,
    pub zones: BTreeMap<ObjectKey, Sight<Zone>>,
    /// Then a Zone that is not in `zones` does not exist.
    pub has_all_zones: bool,
    pub classes: BTreeMap<ObjectKey, Sight<Class>>,
    /// By class. `None` where its Provider has no kind of identity.
    pub identities: BTreeMap<ObjectKey, Option<Sight<Identity>>>,
    pub namespaces: BTreeMap<Arc<str>, Labels>,
}

impl Controller {
    /// `Stopped` may be due to the reader's clock. A Lease that then changes shows that.
    pub fn of(lease: &Lease, now: Timestamp) -> Self {
        let namespace = lease.metadata.namespace.clone().unwrap_or_default();
        let spec = lease.spec.clone().unwrap_or_default();
        let Some(time) = spec.renew_time.map(|time| time.0) else {
            return Self::Stopped(format!("its Lease in {namespace} was never held"));
        };
        let what = match spec.holder_identity {
            None => "given up",
            Some(_) if now.duration_since(time).unsigned_abs() > LEASE => "last renewed",
            Some(_) => return Self::Running(namespace),
        };
        Self::Stopped(format!("its Lease in {namespace} was {what} at {time:.0}"))
    }

    pub(super) fn link(&self) -> Link {
        let link = Link::new(Stage::Controller, "Zonewarden");
        match self {
            Self::Running(namespace) => link.saying(format!("running in {namespace}")),
            Self::Stopped(why) => {
                let message = format!("the controller is not running: {why}");
                link.troubled(Health::Failed, advice::NOT_RUNNING, message)
            }
            Self::Hidden => link.hidden().saying("you may not read its Lease"),
        }
    }
}

pub(super) fn is_current(metadata: &Meta, conditions: &[Condition]) -> bool {
    let mut seen = conditions.iter().filter_map(|it| it.observed_generation);
    !conditions.is_empty() && seen.all(|generation| generation == metadata.generation)
}

impl Platform {
    /// Whether a class that was asked for is hidden, or its identity is.
    pub fn has_hidden_classes(&self) -> bool {
        self.classes.iter().any(|(key, class)| match class {
            Sight::Seen(_) => matches!(self.identities.get(key), None | Some(Some(Sight::Hidden))),
            Sight::Absent => false,
            Sight::Hidden => true,
        })
    }

    pub(super) fn zone(&self, key: &ObjectKey) -> &Sight<Zone> {
        self.zones.get(key).unwrap_or(match self.has_all_zones {
            true => &Sight::Absent,
            false => &Sight::Hidden,
        })
    }

    /// `link`, with the first of the `wanted` conditions that is not true.
    pub(super) fn judge(
        &self,
        link: Link,
        metadata: &Meta,
        conditions: &[Condition],
        wanted: &[&str],
    ) -> Link {
        if !is_current(metadata, conditions) {
            let meaning = match self.controller {
                Controller::Running(_) => "the controller is running, and has yet to get to it",
                Controller::Stopped(_) => "the controller is not running",
                Controller::Hidden => "unless that is brand new, the controller is not running",
            };
            let message = format!(
                "no status for generation {}: {meaning}",
                metadata.generation
            );
            return link.troubled(Health::Pending, advice::NOT_OBSERVED, message);
        }
        let mut states = wanted.iter().filter_map(|it| State::find(conditions, it));
        match states.find(|state| !state.is_true()) {
            Some(state) => link.reporting(&state),
            None if metadata.is_deleting() => {
                link.troubled(Health::Pending, advice::DELETING, "it is being deleted")
            }
            None => link,
        }
    }

    /// The Zone's link, then those of its class and identity as far as they can be followed.
    pub(super) fn zone_links(&self, key: &ObjectKey) -> Vec<Link> {
        let link = Link::new(Stage::Zone, format!("Zone {key}"));
        let zone = match self.zone(key) {
            Sight::Seen(zone) => zone,
            Sight::Absent => {
                return vec![link.failed(Reason::ZoneNotResolved, "it does not exist")];
            }
            Sight::Hidden => {
                let message = "you may not read it, so its class and identity are not known";
                return vec![link.hidden().saying(message)];
            }
        };
        let (link, conditions) = (link.saying(&zone.spec.domain_name), &zone.status.conditions);
        let mut link = self.judge(link, &zone.metadata, conditions, &[ACCEPTED, PROGRAMMED]);
        if link.health == Health::Ok && zone.is_paused() {
            let message = "nothing is written to the provider";
            link = link.troubled(Health::Notice, advice::PAUSED, message);
        }
        let mut links = vec![link];
        links.extend(self.class_links(&zone.class_key()));
        links
    }

    fn class_links(&self, key: &ObjectKey) -> Vec<Link> {
        let link = Link::new(Stage::Class, format!("ZoneClass {key}"));
        let class = match self.classes.get(key).unwrap_or(&Sight::Hidden) {
            Sight::Seen(class) => class,
            Sight::Absent => {
                return vec![link.failed(Reason::ZoneClassNotResolved, "it does not exist")];
            }
            Sight::Hidden => {
                let message = "you may not read it, so its identity is not known";
                return vec![link.hidden().saying(message)];
            }
        };
        // Another provider's controller need not report on its classes and identities.
        let judge = |link, metadata: &Meta, conditions: &[Condition]| match conditions {
            [] => link,
            _ => self.judge(link, metadata, conditions, &[ACCEPTED, READY]),
        };
        let link = link.saying(&class.spec.provider.name);
        let mut links = vec![judge(link, &class.metadata, &class.status.conditions)];
        let name = class::identity_key(class);
        let link = |kind: &str| Link::new(Stage::Identity, format!("{kind} {name}"));
        links.extend(match self.identities.get(key) {
            Some(None) => None,
            Some(Some(Sight::Seen(it))) => {
                Some(judge(link(&it.kind), &it.metadata, &it.status.conditions))
            }
            Some(Some(Sight::Absent)) => {
                Some(link("identity").failed(Reason::IdentityNotResolved, "it does not exist"))
            }
            Some(Some(Sight::Hidden)) | None => Some(link("identity").hidden()),
        });
        links
    }

    /// A refusal never shows the Zone's selectors or patterns, which may name other tenants.
    pub(super) fn grant_link(&self, holder: &Holder, slot: &Slot, kind: RecordType) -> Link {
        let namespace = &holder.key.namespace;
        let link = Link::new(Stage::Grant, format!("namespace {namespace}"));
        if *namespace == slot.zone.namespace {
            return link.saying("the Zone's own, which needs no grant");
        }
        let zone = self.zone(&slot.zone).seen();
        if holder.is_source() && zone.is_some_and(|it| it.spec.sources == SourceAccess::All) {
            return link.saying("the Zone is open to all sources");
        }
        let Some((zone, labels)) = zone.zip(self.namespaces.get(namespace)) else {
            let message = "it takes the Zone and the namespace's labels to tell";
            return link.hidden().saying(message);
        };
        let (name, key) = (slot.name.as_relative(), &slot.zone);
        let what = match zone.grants().allow(labels, &slot.name, kind) {
            Ok(()) => return link.saying(format!("granted {name} {kind}")),
            Err(NotGranted::Namespace) => "any record".into(),
            Err(NotGranted::Name) => format!("the name {name}"),
            Err(NotGranted::Type) => format!("the type {kind} at {name}"),
        };
        let message = format!("it is not granted {what} in Zone {key}");
        link.failed(Reason::NotAllowedByZone, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_shows_a_running_controller_only_while_it_is_held_and_fresh() {
        let now = "2026-01-01T00:01:00Z".parse().unwrap();
        for (holder, renewed, said) in [
            (Some("a"), "00:00:50", "running in dns"),
            (
                Some("a"),
                "00:00:44",
                "last renewed at 2026-01-01T00:00:44Z",
            ),
            (Some("a"), "00:05:00", "last renewed"),
            (None, "00:00:59", "given up"),
        ] {
            let time = format!("2026-01-01T{renewed}.000000Z");
            let spec = serde_json::json!({"holderIdentity": holder, "renewTime": time});
            let lease = serde_json::json!({"metadata": {"namespace": "dns"}, "spec": spec});
            let link = Controller::of(&serde_json::from_value(lease).unwrap(), now).link();
            assert!(link.message.contains(said), "{link:?}");
            assert_eq!(link.health == Health::Ok, said == "running in dns");
        }
    }
}
