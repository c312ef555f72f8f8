//! `kubectl apply`: the object that a manifest makes of a stored one.

use serde_json::{Value as Json, json};

use super::recognise;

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
/// set stays unless the manifest gives it as null. Where another tool applied an object of our
/// kinds, all but its metadata is taken for that tool's. Other kinds have fields that the server sets.
pub fn applied(stored: Option<Json>, mut manifest: Json) -> Json {
    let mut object = stored.unwrap_or_default();
    let text = |field: &str| manifest[field].as_str().unwrap_or("");
    let (api_version, kind) = (text("apiVersion"), text("kind"));
    let is_ours = kind != "Namespace" && matches!(recognise(api_version, kind), Ok(Some(_)));
    if (api_version, kind) == ("v1", "Service") {
        keep_node_ports(&object["spec"], &mut manifest);
    }
    let last = object.pointer(LAST_APPLIED).and_then(Json::as_str);
    let last = match last.and_then(|text| serde_json::from_str(text).ok()) {
        Some(last) => last,
        None if is_ours => {
            let mut all = object.clone();
            all["metadata"] = json!({});
            all
        }
        None => Json::Null,
    };
    merge(&mut object, &last, manifest);
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
        if let Some(Json::Object(metadata)) = fields.get_mut("metadata") {
            metadata.retain(|name, _| !MANAGED.contains(&name.as_str()));
        }
    }
    object
}

/// A list is replaced whole, but the server keeps the node port that it gave to each port.
fn keep_node_ports(stored: &Json, manifest: &mut Json) {
    let kind = manifest["spec"].get("type").unwrap_or(&stored["type"]);
    if kind != "NodePort" && kind != "LoadBalancer" {
        return;
    }
    let ports = manifest.pointer_mut("/spec/ports");
    for port in ports.and_then(Json::as_array_mut).into_iter().flatten() {
        let same = |field: &str| {
            let mut old = stored["ports"].as_array().into_iter().flatten();
            old.find(|old| old[field] == port[field])
        };
        if let Some(old) = same("name").or_else(|| same("port"))
            && port.is_object()
            && port["nodePort"].is_null()
        {
            port["nodePort"] = old["nodePort"].clone();
        }
    }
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
                if value.is_null() {
                    fields.remove(&name);
                    continue;
                }
                let last = &last[&name];
                merge(fields.entry(name).or_insert(Json::Null), last, value);
            }
        }
        (stored, wanted) => {
            *stored = wanted;
            drop_nulls(stored);
        }
    }
}

fn drop_nulls(value: &mut Json) {
    match value {
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_null_removes_a_field_whoever_set_it() {
        let annotated = |annotations| json!({"metadata": {"annotations": annotations}});
        let stored = annotated(json!({"a": "1", "b": "2"}));
        let manifest = annotated(json!({"a": null, "c": null}));
        assert_eq!(applied(None, manifest.clone()), annotated(json!({})));
        assert_eq!(
            applied(Some(stored), manifest),
            annotated(json!({"b": "2"}))
        );
    }

    #[test]
    fn a_service_keeps_what_the_server_gave_it() {
        let service = |spec| json!({"apiVersion": "v1", "kind": "Service", "spec": spec});
        let ports = json!([{"port": 80, "nodePort": 30080}]);
        let stored = service(json!({"type": "NodePort", "clusterIP": "10.0.0.1", "ports": ports}));
        let manifest = |kind| service(json!({"type": kind, "ports": [{"port": 80}]}));
        assert_eq!(applied(Some(stored.clone()), manifest("NodePort")), stored);
        let inner = applied(Some(stored), manifest("ClusterIP"));
        assert_eq!(inner["spec"]["ports"], json!([{"port": 80}]));
    }

    #[test]
    fn only_what_was_applied_before_is_removed() {
        let mut stored = json!({"metadata": {"uid": "1"}, "spec": {"ours": 1, "theirs": 1}});
        let manifest = || {
            let version = "dns.appthrust.io/v1alpha1";
            json!({"apiVersion": version, "kind": "Zone", "metadata": {}, "spec": {"new": 1}})
        };
        assert_eq!(applied(Some(stored.clone()), manifest()), manifest());
        let last = json!({"spec": {"ours": 1}}).to_string();
        stored["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
            json!(last);
        let object = applied(Some(stored), manifest());
        assert_eq!(object["spec"], json!({"new": 1, "theirs": 1}));
    }
}
