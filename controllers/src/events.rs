//! Kubernetes Events. They are best effort: sent one at a time, and dropped when too many wait.
//!
//! Callers send only what is news, so none is merged into another that says something else.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::core::{ApiResource, ObjectMeta};
use kube::{Api, Client};
use strum::Display;
use tokio::sync::mpsc;
use tokio::time::sleep;
use zonewarden_crds::{Condition, FIELD_MANAGER};
use zonewarden_rules::clip;
use zonewarden_rules::condition::new_trouble;
use zonewarden_rules::object::{Meta, ObjectKey};

use crate::queue::Queue;
use crate::store::timed;

/// Routine Events have a backlog of their own, so that they never crowd out a warning.
const BACKLOG: usize = 256;
/// They also give way to the writes that DNS is waiting for.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Display, Eq, PartialEq)]
pub enum Tone {
    Normal,
    Warning,
}

pub struct Events {
    warnings: mpsc::Sender<Box<Event>>,
    routine: mpsc::Sender<Box<Event>>,
}

pub fn reference(resource: &ApiResource, key: &ObjectKey, uid: &str) -> ObjectReference {
    ObjectReference {
        api_version: Some(resource.api_version.clone()),
        kind: Some(resource.kind.clone()),
        namespace: Some(key.namespace.to_string()),
        name: Some(key.name.to_string()),
        uid: Some(uid.into()),
        ..ObjectReference::default()
    }
}

impl Events {
    /// The sender, and the task that publishes what it is given.
    pub fn new(client: Client, queue: Arc<Queue>) -> (Self, impl Future<Output = ()>) {
        let (warnings, mut first) = mpsc::channel::<Box<Event>>(BACKLOG);
        let (routine, mut second) = mpsc::channel(BACKLOG);
        let publish = async move {
            loop {
                let routine = async {
                    while !second.is_empty() && queue.is_any_busy() {
                        sleep(PAUSE).await;
                    }
                    second.recv().await
                };
                let event = tokio::select! {
                    biased;
                    Some(event) = first.recv() => event,
                    Some(event) = routine => event,
                    else => return,
                };
                let namespace = event
                    .regarding
                    .as_ref()
                    .and_then(|object| object.namespace.as_deref());
                let events: Api<Event> =
                    Api::namespaced(client.clone(), namespace.unwrap_or("default"));
                if let Err(error) = timed(events.create(&PostParams::default(), &event)).await {
                    tracing::debug!(%error, "cannot publish an Event");
                }
            }
        };
        (Self { warnings, routine }, publish)
    }

    /// Tells of conditions that have turned bad, or good again.
    pub fn transition(
        &self,
        resource: &ApiResource,
        meta: &Meta,
        old: &[Condition],
        new: &[Condition],
    ) {
        let object = || reference(resource, &meta.key(), &meta.uid);
        if let Some(condition) = new_trouble(old, new) {
            self.send(
                object(),
                Tone::Warning,
                &condition.reason,
                &condition.message,
            );
        } else if new_trouble(new, old).is_some()
            && new.iter().all(|condition| condition.status == "True")
        {
            self.send(
                object(),
                Tone::Normal,
                "Recovered",
                "all conditions are true again",
            );
        }
    }

    pub fn send(&self, object: ObjectReference, tone: Tone, reason: &str, note: &str) {
        let ObjectReference {
            kind,
            namespace,
            name,
            ..
        } = &object;
        match tone {
            Tone::Warning => tracing::info!(kind, namespace, name, reason, "{note}"),
            Tone::Normal => tracing::debug!(kind, namespace, name, reason, "{note}"),
        }
        let event = Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{FIELD_MANAGER}-")),
                ..ObjectMeta::default()
            },
            event_time: Some(MicroTime(Timestamp::now())),
            type_: Some(tone.to_string()),
            reason: Some(reason.into()),
            // The API server refuses a note of more than 1 KiB.
            note: Some(clip(note, 1000).into()),
            action: Some("Reconcile".into()),
            regarding: Some(object),
            reporting_controller: Some(FIELD_MANAGER.into()),
            reporting_instance: Some(FIELD_MANAGER.into()),
            ..Event::default()
        };
        let backlog = if tone == Tone::Warning {
            &self.warnings
        } else {
            &self.routine
        };
        let _ = backlog.try_send(event.into());
    }
}
