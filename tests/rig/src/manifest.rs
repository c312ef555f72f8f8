//! Building and reading Kubernetes objects as JSON.

use anyhow::Result;
use serde_json::{Value, json};

/// Just enough of an object to name it. `namespace` is empty for a cluster-scoped kind.
pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let namespace = (!namespace.is_empty()).then_some(namespace);
    json!({"apiVersion": api_version, "kind": kind})
        .with(json!({"metadata": {"name": name, "namespace": namespace}}))
}

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", "", name)
}

pub fn parse_yaml(documents: &str) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple(documents)?)
}

pub trait Manifest {
    /// A copy with `patch` merged in: lists are replaced and `null` removes (RFC 7386).
    fn with(&self, patch: Value) -> Value;

    /// [`Self::with`], under `spec`.
    fn with_spec(&self, patch: Value) -> Value {
        self.with(json!({"spec": patch}))
    }

    /// The string at a JSON pointer, or an empty one.
    fn text(&self, pointer: &str) -> &str;

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    /// The status condition of this type, unless it speaks of an earlier generation.
    fn condition(&self, condition_type: &str) -> Option<&Value>;
}

impl Manifest for Value {
    fn with(&self, patch: Value) -> Value {
        let Value::Object(changes) = patch else {
            return patch;
        };
        let mut fields = self.as_object().cloned().unwrap_or_default();
        for (key, change) in changes {
            let old = fields.remove(&key).unwrap_or_default();
            if !change.is_null() {
                fields.insert(key, old.with(change));
            }
        }
        Value::Object(fields)
    }

    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    fn condition(&self, condition_type: &str) -> Option<&Value> {
        let mut conditions = self["status"]["conditions"].as_array()?.iter();
        conditions.find(|condition| {
            condition["type"] == condition_type
                && condition["observedGeneration"] == self["metadata"]["generation"]
        })
    }
}
