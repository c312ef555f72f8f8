//! The copy's objects, and writes to them by the API server's rules.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use http::{Method, StatusCode};
use json_patch::PatchOperation;
use serde_json::{Value as Json, json};
use zonewarden_rules::api_server::applied;
use zonewarden_rules::object::{Bare, ObjectKey};
use zonewarden_sources::Selector;

use crate::engine::now;

/// Caches take the higher version for the newer, so the copy's lie above any that etcd gives out.
const FIRST_VERSION: u64 = 1 << 62;

/// What only the API server sets in an object's metadata.
const MANAGED: [&str; 7] = [
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
];

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Kind {
    group: String,
    pub plural: String,
}

#[derive(Default)]
pub struct Objects {
    kinds: HashMap<Kind, Shelf>,
    writes: u64,
}

#[derive(Default)]
struct Shelf {
    /// Whether an object that is not here does not exist.
    is_complete: bool,
    /// As text, which takes a fraction of the memory. `None` for one that was deleted.
    objects: BTreeMap<ObjectKey, Option<Box<str>>>,
}

pub enum Edit {
    Create(Json),
    Replace(Json),
    Patch(json_patch::Patch),
    Merge(Json),
    /// Creates the object, or gives it this content and adds to its metadata.
    Apply(Json),
    /// `kubectl apply`.
    Manifest(Json),
    /// With its preconditions.
    Delete(Json),
}

#[derive(Debug)]
pub struct Refusal {
    pub code: StatusCode,
    pub message: String,
}

impl Kind {
    pub fn new(group: &str, plural: &str) -> Self {
        Self {
            group: group.into(),
            plural: plural.into(),
        }
    }

    pub fn is(&self, group: &str, plural: &str) -> bool {
        self.group == group && self.plural == plural
    }
}

impl Refusal {
    pub fn new(code: StatusCode, message: impl Display) -> Self {
        let message = message.to_string();
        Self { code, message }
    }

    pub fn unsupported(what: impl Display) -> Self {
        let message = format!("a dry run cannot pretend this request: {what}");
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    fn not_found(kind: &Kind, key: &ObjectKey) -> Self {
        let message = format!("{} {:?} not found", kind.plural, key.name);
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn status(&self) -> Json {
        let reason = self.code.canonical_reason().unwrap_or("").replace(' ', "");
        let (code, message) = (self.code.as_u16(), &self.message);
        json!({"status": "Failure", "code": code, "reason": reason, "message": message})
    }
}

impl Edit {
    pub fn read(method: &Method, content_type: &str, body: &[u8]) -> Result<Self, Refusal> {
        let body: Json = serde_json::from_slice(body).map_err(Refusal::unsupported)?;
        Ok(match (method.as_str(), content_type) {
            ("PATCH", "application/json-patch+json") => {
                Self::Patch(serde_json::from_value(body).map_err(Refusal::unsupported)?)
            }
            ("PATCH", "application/merge-patch+json") => Self::Merge(body),
            ("PATCH", "application/apply-patch+yaml") => Self::Apply(body),
            ("POST", _) => Self::Create(body),
            ("PUT", _) => Self::Replace(body),
            ("DELETE", _) => Self::Delete(body["preconditions"].clone()),
            _ => return Err(Refusal::unsupported(format!("{method} {content_type}"))),
        })
    }

    /// The key and the path of the object, given those of the request.
    pub fn address(&self, key: ObjectKey, path: &str) -> (ObjectKey, String) {
        match self {
            Self::Create(object) => {
                let name = key_of(object).name;
                let path = format!("{path}/{name}");
                (ObjectKey { name, ..key }, path)
            }
            _ => (key, path.into()),
        }
    }

    /// What the writer wants to become of an object that exists.
    fn applied_to(self, old: &Json) -> Result<Json, Refusal> {
        let mut new = old.clone();
        match self {
            Self::Create(_) => return Err(Refusal::new(StatusCode::CONFLICT, "it already exists")),
            Self::Replace(object) => new = object,
            Self::Manifest(manifest) => new = applied(Some(new), manifest),
            Self::Merge(patch) => json_patch::merge(&mut new, &patch),
            Self::Apply(object) => {
                for (field, value) in object.as_object().into_iter().flatten() {
                    match field.as_str() {
                        "metadata" => json_patch::merge(&mut new[field], value),
                        _ => new[field] = value.clone(),
                    }
                }
            }
            Self::Patch(mut patch) => {
                // To the API server, a field that is absent is null.
                patch.0.retain(|operation| {
                    !matches!(operation, PatchOperation::Test(test)
                        if test.value.is_null() && old.pointer(test.path.as_str()).is_none())
                });
                json_patch::patch(&mut new, &patch)
                    .map_err(|error| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, error))?;
            }
            Self::Delete(preconditions) => json_patch::merge(
                &mut new["metadata"],
                &Some(preconditions)
                    .filter(Json::is_object)
                    .unwrap_or(json!({})),
            ),
        }
        let differs = |field: &str| {
            let expected = &new["metadata"][field];
            !expected.is_null() && *expected != old["metadata"][field]
        };
        if differs("uid") || differs("resourceVersion") {
            return Err(Refusal::new(StatusCode::CONFLICT, "it has been modified"));
        }
        Ok(new)
    }
}

impl Objects {
    /// From now on, an object of this kind exists only if it is here.
    pub fn hold_all(&mut self, kind: &Kind) {
        self.shelf(kind).is_complete = true;
    }

    /// Whether all of a kind's objects are here, and whether any is.
    pub fn coverage(&self, kind: &Kind) -> (bool, bool) {
        let shelf = self.kinds.get(kind);
        (shelf.is_some_and(|it| it.is_complete), shelf.is_some())
    }

    /// Takes in an object of the real cluster, unless the copy has one of its name.
    pub fn keep(&mut self, kind: &Kind, mut object: Json) {
        set(&mut object["metadata"], "managedFields", &Json::Null);
        let place = self.shelf(kind).objects.entry(key_of(&object));
        place.or_insert_with(|| Some(object.to_string().into()));
    }

    /// `None` if only the real cluster can tell.
    pub fn get(&self, kind: &Kind, key: &ObjectKey) -> Option<Result<String, Refusal>> {
        let shelf = self.kinds.get(kind)?;
        match shelf.objects.get(key) {
            Some(Some(text)) => Some(Ok(text.to_string())),
            None if !shelf.is_complete => None,
            _ => Some(Err(Refusal::not_found(kind, key))),
        }
    }

    /// A page of the real cluster's list, without what the copy has. That follows on the last page.
    pub fn list(
        &self,
        kind: &Kind,
        namespace: &str,
        selector: &str,
        page: Json,
    ) -> Result<String, Refusal> {
        let selector = (!selector.is_empty()).then(|| selector.parse::<Selector>());
        let selector = selector.transpose().map_err(Refusal::unsupported)?;
        let own = self.kinds.get(kind).map(|shelf| &shelf.objects);
        let real = page["items"].as_array().into_iter().flatten();
        let real = real.filter(|item| own.is_none_or(|own| !own.contains_key(&key_of(item))));
        let real: Vec<String> = real.map(Json::to_string).collect();
        let mut items: Vec<&str> = real.iter().map(String::as_str).collect();
        let is_last = page["metadata"]["continue"]
            .as_str()
            .is_none_or(str::is_empty);
        for (key, text) in own.filter(|_| is_last).into_iter().flatten() {
            if let Some(text) = text
                && (namespace.is_empty() || *key.namespace == *namespace)
                && selects(selector.as_ref(), text)?
            {
                items.push(text);
            }
        }
        let (metadata, items) = (&page["metadata"], items.join(","));
        Ok(format!(r#"{{"metadata":{metadata},"items":[{items}]}}"#))
    }

    /// Gives the object as it is afterwards, or as it last was.
    pub fn write(
        &mut self,
        kind: &Kind,
        key: &ObjectKey,
        edit: Edit,
        is_status: bool,
    ) -> Result<String, Refusal> {
        let old = self.get(kind, key).and_then(Result::ok);
        let old = old.and_then(|text| serde_json::from_str::<Json>(&text).ok());
        self.writes += 1;
        let is_delete = matches!(edit, Edit::Delete(_));
        let mut new = match (&old, edit) {
            (Some(old), edit) => updated(old, edit.applied_to(old)?, is_status),
            (None, Edit::Create(object) | Edit::Apply(object)) if !is_status => {
                created(object, key, self.writes)
            }
            (None, Edit::Manifest(manifest)) => created(applied(None, manifest), key, self.writes),
            (None, _) => return Err(Refusal::not_found(kind, key)),
        };
        let metadata = &mut new["metadata"];
        if is_delete && metadata["deletionTimestamp"].is_null() {
            metadata["deletionTimestamp"] = json!(now());
            advance_generation(metadata);
        }
        for field in ["finalizers", "labels", "annotations"] {
            if [Json::Null, json!([]), json!({})].contains(&metadata[field]) {
                set(metadata, field, &Json::Null);
            }
        }
        let stays = metadata["deletionTimestamp"].is_null() || !metadata["finalizers"].is_null();
        if old.as_ref() != Some(&new) {
            new["metadata"]["resourceVersion"] = json!((FIRST_VERSION + self.writes).to_string());
        }
        let text = new.to_string();
        let stored = stays.then(|| text.as_str().into());
        self.shelf(kind).objects.insert(key.clone(), stored);
        Ok(text)
    }

    fn shelf(&mut self, kind: &Kind) -> &mut Shelf {
        self.kinds.entry(kind.clone()).or_default()
    }
}

fn created(mut object: Json, key: &ObjectKey, serial: u64) -> Json {
    let managed = json!({
        "name": key.name,
        "namespace": Some(&key.namespace).filter(|namespace| !namespace.is_empty()),
        "uid": format!("dry-run-{serial}"),
        "generation": 1,
        "creationTimestamp": now(),
    });
    for field in MANAGED {
        set(&mut object["metadata"], field, &managed[field]);
    }
    set(&mut object, "status", &Json::Null);
    object
}

/// A write to the status changes nothing else, and any other write leaves the status alone.
fn updated(old: &Json, mut new: Json, is_status: bool) -> Json {
    if is_status {
        let mut object = old.clone();
        set(&mut object, "status", &new["status"]);
        return object;
    }
    set(&mut new, "status", &old["status"]);
    for field in MANAGED {
        set(&mut new["metadata"], field, &old["metadata"][field]);
    }
    if new["spec"] != old["spec"] {
        advance_generation(&mut new["metadata"]);
    }
    new
}

fn advance_generation(metadata: &mut Json) {
    metadata["generation"] = json!(metadata["generation"].as_i64().unwrap_or(0) + 1);
}

/// Null removes the field.
fn set(object: &mut Json, field: &str, value: &Json) {
    if !value.is_null() {
        object[field] = value.clone();
    } else if let Some(fields) = object.as_object_mut() {
        fields.remove(field);
    }
}

fn key_of(object: &Json) -> ObjectKey {
    let text = |field| object["metadata"][field].as_str().unwrap_or("");
    ObjectKey::new(text("namespace"), text("name"))
}

fn selects(selector: Option<&Selector>, object: &str) -> Result<bool, Refusal> {
    let Some(selector) = selector else {
        return Ok(true);
    };
    let bare: Bare = serde_json::from_str(object).map_err(Refusal::unsupported)?;
    Ok(selector.matches(&bare.metadata.labels))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Zones(Objects);

    impl Zones {
        fn with(metadata: Json) -> (Self, Json) {
            let mut zones = Self(Objects::default());
            let zone = json!({"metadata": metadata, "spec": {"n": 1}, "status": {"n": 1}});
            let stored = zones.write(Edit::Create(zone), false).unwrap();
            (zones, stored)
        }

        fn write(&mut self, edit: Edit, is_status: bool) -> Result<Json, u16> {
            let (kind, key) = (Kind::new("g", "zones"), ObjectKey::new("team", "a"));
            let written = self.0.write(&kind, &key, edit, is_status);
            let text = written.map_err(|refusal| refusal.code.as_u16())?;
            Ok(serde_json::from_str(&text).unwrap())
        }

        fn list(&self, selector: &str, page: Json) -> Vec<String> {
            let text = self.0.list(&Kind::new("g", "zones"), "", selector, page);
            let list: Json = serde_json::from_str(&text.unwrap()).unwrap();
            let items = list["items"].as_array().unwrap();
            items.iter().map(|it| key_of(it).to_string()).collect()
        }
    }

    fn patch(operations: Json) -> Edit {
        Edit::Patch(serde_json::from_value(operations).unwrap())
    }

    #[test]
    fn spec_and_status_are_written_apart_and_only_the_spec_makes_a_generation() {
        let (mut zones, first) = Zones::with(json!({}));
        assert_eq!(first["status"], Json::Null);
        let both = |n| Edit::Merge(json!({"spec": {"n": n}, "status": {"n": n}}));
        let shown = |it: Json| json!([it["spec"], it["status"], it["metadata"]["generation"]]);
        let after = zones.write(both(2), true).unwrap();
        assert_eq!(shown(after), json!([{"n": 1}, {"n": 2}, 1]));
        let after = zones.write(both(3), false).unwrap();
        assert_eq!(shown(after), json!([{"n": 3}, {"n": 2}, 2]));
    }

    #[test]
    fn a_write_from_an_old_reading_is_refused() {
        let (mut zones, first) = Zones::with(json!({}));
        let edit = Edit::Merge(json!({"spec": {"n": 2}}));
        zones.write(edit, false).unwrap();
        let other = json!([{"op": "test", "path": "/metadata/uid", "value": "other"}]);
        for (edit, code) in [
            (Edit::Create(first.clone()), 409),
            (Edit::Replace(first.clone()), 409),
            (Edit::Delete(first["metadata"].clone()), 409),
            (patch(other), 422),
        ] {
            assert_eq!(zones.write(edit, false), Err(code));
        }
    }

    #[test]
    fn a_deleted_object_stays_until_its_last_finalizer_goes() {
        let (mut zones, _) = Zones::with(json!({}));
        let finalizers = |old: Json, new: Json| {
            let path = "/metadata/finalizers";
            patch(json!([
                {"op": "test", "path": path, "value": old},
                {"op": "add", "path": path, "value": new},
            ]))
        };
        zones
            .write(finalizers(Json::Null, json!(["x"])), false)
            .unwrap();
        let going = zones.write(Edit::Delete(Json::Null), false).unwrap();
        assert!(going["metadata"]["deletionTimestamp"].is_string());
        zones
            .write(finalizers(json!(["x"]), json!([])), false)
            .unwrap();
        assert_eq!(zones.write(Edit::Delete(Json::Null), false), Err(404));
    }

    #[test]
    fn the_copy_replaces_real_objects_once_on_the_last_page_if_selected() {
        let (zones, _) = Zones::with(json!({"labels": {"owner": "us", "zone": ""}}));
        let real = |name| json!({"metadata": {"namespace": "team", "name": name}});
        let first = json!({"metadata": {"continue": "x"}, "items": [real("a"), real("b")]});
        assert_eq!(zones.list("", first), ["team/b"]);
        let last = || json!({"metadata": {}});
        assert_eq!(zones.list("owner=us,zone", last()), ["team/a"]);
        assert_eq!(zones.list("owner in (them,us),zone", last()), ["team/a"]);
        assert_eq!(zones.list("owner notin (them),!other", last()), ["team/a"]);
        assert!(zones.list("owner!=us", last()).is_empty());
        assert!(zones.list("owner=them,zone", last()).is_empty());
    }
}
