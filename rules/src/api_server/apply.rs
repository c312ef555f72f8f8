//! `kubectl apply`: the object that a manifest makes of a stored one.

use serde_json::{Value as Json, json};

const LAST_APPLIED: &str =
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// What an export has in its metadata, and only the API server sets.
const MANAGED: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The result has no status, and none of the metadata that the API server sets.
///
/// A field that kubectl applied last time and the manifest lacks is removed, and one that others
/// set stays. Where another tool applied the object, all but its metadata is taken for that tool's.
pub fn applied(stored: Option<Json>, manifest: Json) -> Json {
    let mut object = match stored {
        None => manifest,
        Some(mut stored) => {
            let last = stored.pointer(LAST_APPLIED).and_then(Json::as_str);
            let last = last.and_then(|text| serde_json::from_str(text).ok());
            let last = last.unwrap_or_else(|| {
                let mut all = stored.clone();
                all["metadata"] = json!({});
                all
            });
            merge(&mut stored, &last, manifest);
            stored
        }
    };
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
        if let Some(Json::Object(metadata)) = fields.get_mut("metadata") {
            metadata.retain(|name, _| !MANAGED.contains(&name.as_str()));
        }
    }
    object
}

fn merge(stored: &mut Json, last: &Json, wanted: Json) {
    match (stored, wanted) {
        (Json::Object(fields), Json::Object(mut wanted)) => {
            // Dropping the last of one's own labels or annotations leaves those of others.
            for name in ["labels", "annotations"] {
                if last[name].is_object() && fields.contains_key(name) {
                    wanted.entry(name).or_insert_with(|| json!({}));
                }
            }
            fields.retain(|name, _| wanted.contains_key(name) || last.get(name).is_none());
            for (name, value) in wanted {
                let last = &last[&name];
                merge(fields.entry(name).or_insert(Json::Null), last, value);
            }
        }
        (stored, wanted) => *stored = wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_applied_before_is_removed() {
        let mut stored = json!({"metadata": {"uid": "1"}, "spec": {"ours": 1, "theirs": 1}});
        let manifest = || json!({"metadata": {}, "spec": {"new": 1}});
        assert_eq!(applied(Some(stored.clone()), manifest()), manifest());
        let last = json!({"spec": {"ours": 1}}).to_string();
        stored["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
            json!(last);
        let object = applied(Some(stored), manifest());
        assert_eq!(object["spec"], json!({"new": 1, "theirs": 1}));
    }
}
