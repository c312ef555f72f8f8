//! What a template sees of an object.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;
use serde_json::Value as Json;
use zonewarden_rules::object::Labels;

use crate::flags::Source;
use crate::input::Input;
use crate::resource::Role;

pub type Map = BTreeMap<Arc<str>, Value>;

#[derive(Clone)]
pub struct Data {
    pub root: Value,
    pub role: Role,
    /// The maps that are `map[string]string` in Go, where `index` gives "" for an absent key.
    text_maps: Vec<Arc<Map>>,
}

impl Data {
    pub fn new(input: &Input) -> serde_json::Result<Self> {
        let mut object = map_of(serde_json::from_str(input.json)?);
        // The items of a list of built-in objects come without these.
        object.insert("kind".into(), Value::String(input.kind.into()));
        object.insert("apiVersion".into(), Value::String(input.api_version.into()));

        let labels = text_map(&input.metadata.labels);
        let annotations = text_map(&input.annotations.all);
        let mut text_maps = vec![labels.clone(), annotations.clone()];
        let mut meta = section(&object, "metadata");
        meta.insert(
            "namespace".into(),
            Value::String(input.metadata.namespace.clone()),
        );
        meta.insert("labels".into(), Value::Map(labels));
        meta.insert("annotations".into(), Value::Map(annotations));

        let mut spec = section(&object, "spec");
        if input.role == Role::Publishes(Source::Service) {
            let selector = Arc::new(section(&spec, "selector"));
            spec.insert("selector".into(), Value::Map(selector.clone()));
            text_maps.push(selector);
        }

        // Go's API types embed their metadata, so its fields are the object's own.
        let mut root = meta.clone();
        root.extend(object.clone());
        for (name, map) in [
            ("ObjectMeta", meta),
            ("Spec", spec),
            ("Status", section(&object, "status")),
            ("Object", object),
        ] {
            root.insert(name.into(), Value::Map(map.into()));
        }
        Ok(Self {
            root: Value::Map(root.into()),
            role: input.role,
            text_maps,
        })
    }

    pub fn is_text_map(&self, map: &Arc<Map>) -> bool {
        self.text_maps.iter().any(|known| Arc::ptr_eq(known, map))
    }
}

pub fn value_of(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => Value::Bool(truth),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Value::Int(whole),
            None => number.as_f64().map_or(Value::Nil, Value::Float),
        },
        Json::String(text) => Value::String(text.into()),
        Json::Array(items) => Value::List(items.into_iter().map(value_of).collect()),
        Json::Object(fields) => Value::Map(map_of(fields).into()),
    }
}

fn map_of(fields: serde_json::Map<String, Json>) -> Map {
    fields
        .into_iter()
        .map(|(key, value)| (key.into(), value_of(value)))
        .collect()
}

fn section(map: &Map, key: &str) -> Map {
    match map.get(key) {
        Some(Value::Map(inner)) => Map::clone(inner),
        _ => Map::new(),
    }
}

fn text_map(texts: &Labels) -> Arc<Map> {
    let entry = |(key, text): (&String, &String)| {
        (key.as_str().into(), Value::String(text.as_str().into()))
    };
    Arc::new(texts.iter().map(entry).collect())
}
