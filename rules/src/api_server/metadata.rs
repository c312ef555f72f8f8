//! Kubernetes' rules for names, labels and annotations. A value of the wrong type is the schema's.

use serde_json::Value as Json;
use zonewarden_crds::Reason;

use crate::fault::{Fault, Findings};
use crate::schema::wording::field;

/// The label that the API server gives every namespace.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

const MAX_ANNOTATIONS: usize = 256 << 10;

const LABEL: &str = "must be at most 63 lower-case letters, digits and hyphens, \
    with a letter or digit at each end";
const SUBDOMAIN: &str = "must be at most 253 lower-case letters, digits, hyphens and dots, \
    with a letter or digit at each end and beside each dot";
const WORD: &str = "must be at most 63 letters, digits and any of -_. \
    with a letter or digit at each end";

pub fn check(metadata: &Json, is_namespace: bool, findings: &mut Findings) {
    let mut refuse = |path: &str, value: &str, rule: &str| {
        let path = format!("metadata.{path}");
        findings.add(Fault::new(Reason::InvalidSpec, path, value, rule));
    };
    match metadata["name"].as_str() {
        Some(name) if is_namespace && !is_label(name) => refuse("name", name, LABEL),
        Some(name) if !is_subdomain(name) => refuse("name", name, SUBDOMAIN),
        _ => {}
    }
    if let Some(namespace) = metadata["namespace"].as_str().filter(|it| !is_label(it)) {
        refuse("namespace", namespace, LABEL);
    }
    let bad_key = || format!("after any domain and slash, a key {WORD}");
    let pairs = |name: &str| metadata[name].as_object().into_iter().flatten();
    for (key, value) in pairs("labels") {
        let path = || format!("labels{}", field(key));
        if !is_key(key) {
            refuse(&path(), key, &bad_key());
        }
        if let Some(value) = value.as_str().filter(|it| !is_label_value(it)) {
            refuse(&path(), value, WORD);
        }
    }
    let mut size = 0;
    for (key, value) in pairs("annotations") {
        size += key.len() + value.as_str().map_or(0, str::len);
        if !is_key(&key.to_ascii_lowercase()) {
            refuse(&format!("annotations{}", field(key)), key, &bad_key());
        }
    }
    let finalizers = metadata["finalizers"].as_array().into_iter().flatten();
    for (index, name) in finalizers.enumerate() {
        if let Some(name) = name.as_str().filter(|it| !is_key(it)) {
            refuse(&format!("finalizers[{index}]"), name, &bad_key());
        }
    }
    let owners = metadata["ownerReferences"].as_array().into_iter().flatten();
    for (index, owner) in owners.enumerate() {
        for name in ["apiVersion", "kind", "name", "uid"] {
            if owner[name] == "" {
                let path = format!("ownerReferences[{index}].{name}");
                refuse(&path, "", "must not be empty; give the owner's");
            }
        }
    }
    let mut lack = |path, message| findings.add(Fault::missing(Reason::InvalidSpec, path, message));
    if metadata["name"].is_null() {
        lack("metadata.name", "is required; add it");
    }
    if size > MAX_ANNOTATIONS {
        lack("metadata.annotations", "must be at most 256 KiB in all");
    }
}

fn is_made_of(text: &str, outer: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(outer)
        && text.ends_with(outer)
        && text.chars().all(|c| outer(c) || inner.contains(c))
}

fn is_lower_word(text: &str) -> bool {
    is_made_of(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

/// Whether a namespace can have this name.
pub fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_lower_word(text)
}

/// Whether an object of most kinds can have this name.
pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_lower_word)
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text)
}

/// Whether a label can have this key.
pub fn is_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_word(name),
        None => is_word(text),
    }
}
