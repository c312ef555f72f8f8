//! Zonewarden's Events on source objects: the only trace of a claim that has no entry.
//!
//! They expire, and none is sent when an object stops asking, so one may be out of date.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use serde::Deserialize;
use zonewarden_crds::GROUP;

use super::{Health, Link, Stage, advice};
use crate::ledger::Order;
use crate::name::Name;
use crate::object::ObjectKey;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub involved_object: ObjectReference,
    pub reason: String,
    pub message: String,
    pub event_time: Option<MicroTime>,
}

/// The newest Event of each source object, by the object's name.
#[derive(Debug, Default)]
pub struct Events(BTreeMap<String, Vec<Event>>);

impl Event {
    /// The namespace is empty for a cluster-scoped object.
    pub fn key(&self) -> ObjectKey {
        let object = &self.involved_object;
        let [namespace, name] = [&object.namespace, &object.name].map(Option::as_deref);
        ObjectKey::new(namespace.unwrap_or(""), name.unwrap_or(""))
    }

    /// The object's API group and kind.
    pub fn kind(&self) -> (&str, &str) {
        let object = &self.involved_object;
        let version = object.api_version.as_deref().unwrap_or("");
        let group = version.split_once('/').map_or("", |(group, _)| group);
        (group, object.kind.as_deref().unwrap_or(""))
    }

    /// A message that starts with a host is about that one, whatever targets it goes on to name.
    pub fn is_about(&self, host: &Name) -> bool {
        let words = self.message.split([' ', ',', ':', ';', '"']);
        let mut words = words.map(|word| word.trim_end_matches('.'));
        match words.clone().next().filter(|first| first.contains('.')) {
            Some(first) => first == host.as_str(),
            None => words.any(|word| word == host.as_str()),
        }
    }

    pub(super) fn link(&self, health: Health) -> Link {
        let link = Link::new(Stage::Claim, format!("{} {}", self.kind().1, self.key()));
        let time = self.event_time.as_ref();
        let time = time.map_or(String::new(), |time| format!(" at {:.0}", time.0));
        let message = format!("{} (an Event{time})", self.message);
        match health {
            Health::Ok => link.saying(message),
            _ => Link {
                is_echo: advice::is_echo(&self.reason),
                ..link.troubled(health, &self.reason, message)
            },
        }
    }
}

impl Events {
    pub fn add(&mut self, event: Event) {
        if event.kind().0.ends_with(GROUP) {
            return;
        }
        let namesakes = self.0.entry(event.key().name.to_string()).or_default();
        let is_same = |it: &&mut Event| it.key() == event.key() && it.kind() == event.kind();
        match namesakes.iter_mut().find(is_same) {
            Some(known) if known.event_time <= event.event_time => *known = event,
            Some(_) => {}
            None => namesakes.push(event),
        }
    }

    /// Drops those that an entry supersedes.
    pub fn settle(&mut self, order: &Order) {
        for key in order.holders().map(|holder| &holder.key) {
            let is_of = |event: &Event| ["", &key.namespace].contains(&&*event.key().namespace);
            if let Some(events) = self.0.get_mut(&*key.name) {
                events.retain(|event| !(is_of(event) && event.is_about(&order.key.name)));
            }
        }
    }

    pub fn newest_first(self) -> Vec<Event> {
        let mut all: Vec<Event> = self.0.into_values().flatten().collect();
        all.sort_by(|a, b| b.event_time.cmp(&a.event_time));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_about_its_own_host_and_not_a_target_or_a_longer_name() {
        for (message, expected) in [
            ("a.test is not published: no Zone has its domain", true),
            ("No target for b.test, a.test: no address", true),
            ("b.test CNAME is replaced by a.test", false),
            ("No target for www.a.test: no address", false),
        ] {
            let event = Event {
                message: message.into(),
                ..Event::default()
            };
            let host = Name::from_dotted("a.test");
            assert_eq!(event.is_about(&host), expected, "{message}");
        }
    }
}
