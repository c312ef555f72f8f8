//! Kubernetes Events. They are best effort: sent one at a time, and dropped when too many wait.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use kube::core::ApiResource;
use kube::runtime::events::{Event, EventType, Recorder};
use tokio::sync::mpsc;
use zonewarden_crds::{Condition, FIELD_MANAGER};
use zonewarden_rules::clip;
use zonewarden_rules::condition::new_trouble;
use zonewarden_rules::object::Meta;

use crate::store::timed;

const BACKLOG: usize = 512;

pub struct Events(mpsc::Sender<(ObjectReference, Event)>);

impl Events {
    /// The sender, and the task that publishes what it is given.
    pub fn new(client: Client) -> (Self, impl Future<Output = ()>) {
        let (sender, mut receiver) = mpsc::channel(BACKLOG);
        let recorder = Recorder::new(client, FIELD_MANAGER.into());
        let publish = async move {
            while let Some((object, event)) = receiver.recv().await {
                if let Err(error) = timed(recorder.publish(&event, &object)).await {
                    tracing::debug!(%error, "cannot publish an Event");
                }
            }
        };
        (Self(sender), publish)
    }

    pub fn warn(&self, resource: &ApiResource, meta: &Meta, reason: &str, note: &str) {
        self.send(resource, meta, EventType::Warning, reason, note);
    }

    /// Tells of conditions that have turned bad, or good again.
    pub fn transition(
        &self,
        resource: &ApiResource,
        meta: &Meta,
        old: &[Condition],
        new: &[Condition],
    ) {
        if let Some(condition) = new_trouble(old, new) {
            self.warn(resource, meta, &condition.reason, &condition.message);
        } else if new_trouble(new, old).is_some()
            && new.iter().all(|condition| condition.status == "True")
        {
            self.send(
                resource,
                meta,
                EventType::Normal,
                "Recovered",
                "all conditions are true again",
            );
        }
    }

    fn send(
        &self,
        resource: &ApiResource,
        meta: &Meta,
        type_: EventType,
        reason: &str,
        note: &str,
    ) {
        tracing::info!(kind = resource.kind, object = %meta.key(), reason, "{note}");
        let object = ObjectReference {
            api_version: Some(resource.api_version.clone()),
            kind: Some(resource.kind.clone()),
            namespace: Some(meta.namespace.to_string()),
            name: Some(meta.name.to_string()),
            uid: Some(meta.uid.to_string()),
            ..ObjectReference::default()
        };
        // The API server refuses a note of more than 1 KiB.
        let event = Event {
            type_,
            reason: reason.into(),
            note: Some(clip(note, 1000).into()),
            action: "Reconcile".into(),
            secondary: None,
        };
        let _ = self.0.try_send((object, event));
    }
}
