//! The cached form of a watched object.

use std::sync::Arc;

use zonewarden_rules::object::{Meta, ObjectKey};
use zonewarden_rules::source::{Keep, Output};

use crate::kinds::{endpoint_slice, gateway, node, pod, route, service};
use crate::note;

/// An object, cut down to what its own records or another's depend on.
#[derive(Debug)]
pub struct Object {
    /// Without labels, annotations or finalizers.
    pub metadata: Meta,
    pub(crate) content: Content,
}

#[derive(Debug, PartialEq)]
pub enum Content {
    /// The answer, where it depends on no other object. One that could not be read is this too.
    Output(Arc<Output>),
    Service(Box<service::Service>),
    Route(Box<route::Route>),
    Pod(Box<pod::Pod>),
    Parent(Box<gateway::Parent>),
    /// A Gateway outside `--gateway-label-filter`, which its routes must not take for missing.
    Excluded,
    Slice(Box<endpoint_slice::Slice>),
    Backend(Box<pod::Backend>),
    Node(Box<node::Node>),
}

impl Object {
    pub(crate) fn new(metadata: Meta, content: Content) -> Self {
        Self {
            metadata: Meta {
                finalizers: Vec::new(),
                labels: Default::default(),
                annotations: Default::default(),
                ..metadata
            },
            content,
        }
    }

    /// Whether replacing this object with `other` can change no record.
    pub fn same_content(&self, other: &Self) -> bool {
        self.metadata.uid == other.metadata.uid && self.content == other.content
    }

    /// The object that this one is looked up through: an EndpointSlice's Service.
    pub fn group(&self) -> Option<ObjectKey> {
        match &self.content {
            Content::Slice(slice) => Some(ObjectKey {
                namespace: self.metadata.namespace.clone(),
                name: slice.service.clone(),
            }),
            _ => None,
        }
    }
}

impl Content {
    pub fn unreadable(why: &serde_json::Error) -> Self {
        let message = format!("The object cannot be read, so its records stay as they are: {why}");
        Self::Output(Arc::new(Output {
            keep: Keep::Everything,
            notes: vec![note("InvalidObject", message)],
            ..Output::default()
        }))
    }
}
