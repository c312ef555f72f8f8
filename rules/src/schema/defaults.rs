//! Fills in defaults, as the API server does for a custom resource.
//!
//! A default is copied into every item of a list, so a small payload could become a huge one. The
//! growth is measured first, and a payload gets all of its defaults or none.

use serde_json::Value;

use super::{MAX_DEFAULTS_BYTES, Node, size};

pub(super) fn fill(node: &Node, value: &mut Value) {
    if room_after(node, value, MAX_DEFAULTS_BYTES).is_some_and(|room| room < MAX_DEFAULTS_BYTES) {
        apply(node, value);
    }
}

pub(super) fn fit(node: &Node, value: &Value) -> bool {
    room_after(node, value, MAX_DEFAULTS_BYTES).is_some()
}

/// What is left of `room` once `value` has its defaults, or `None` if they do not fit.
fn room_after(node: &Node, value: &Value, mut room: usize) -> Option<usize> {
    match value {
        Value::Null => room = room.checked_sub(for_null(node).map_or(0, size))?,
        Value::Array(items) => {
            if let Some(schema) = &node.items {
                for item in items {
                    room = room_after(schema, item, room)?;
                }
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                if let Some(schema) = node.field(name) {
                    room = room_after(schema, value, room)?;
                }
            }
            for (name, default) in &node.field_defaults {
                if !fields.contains_key(name) {
                    room = room.checked_sub(name.len() + size(default))?;
                }
            }
        }
        _ => {}
    }
    Some(room)
}

fn apply(node: &Node, value: &mut Value) {
    match value {
        Value::Null => *value = for_null(node).cloned().unwrap_or_default(),
        Value::Array(items) => {
            if let Some(schema) = &node.items {
                items.iter_mut().for_each(|item| apply(schema, item));
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields.iter_mut() {
                if let Some(schema) = node.field(name) {
                    apply(schema, value);
                }
            }
            for (name, default) in &node.field_defaults {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
        _ => {}
    }
}

fn for_null(node: &Node) -> Option<&Value> {
    node.default.as_ref().filter(|_| !node.nullable)
}
