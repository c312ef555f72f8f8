//! A cluster in memory, and outputs as text that a table can hold.

use std::cell::RefCell;
use std::sync::Arc;

use clap::Parser;
use serde_json::{Value as Json, json};
use zonewarden_rules::object::{Labels, ObjectKey};
use zonewarden_rules::source::{Keep, Output};
use zonewarden_sources::{Flags, Lookup, Object, Sources};

/// What [`World::show`] gives for an object that is not even cached.
pub const IGNORED: &str = "ignored";

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    flags: Flags,
}

/// Starts from a command line whose flags are written `--name=value`, with no quotes.
pub fn start(line: &str) -> Result<Sources, String> {
    let line = format!("zonewarden {line}");
    let mut words = line.split(" --").map(str::trim);
    let program = words.next().map(String::from);
    let args = program.into_iter().chain(words.map(|it| format!("--{it}")));
    let command = Command::try_parse_from(args).map_err(|why| why.to_string())?;
    Sources::new(&command.flags).map_err(|why| why.to_string())
}

/// An object, from its kind and the inside of a YAML flow mapping. It is `shop/web` unless it says
/// otherwise, and `@` stands for the annotation prefix.
pub fn object(kind: &str, fields: &str) -> Json {
    let yaml = format!("{{{}}}", fields.replace('@', "external-dns.kubernetes.io/"));
    let mut object: Json = serde_saphyr::from_str(&yaml).unwrap_or_else(|why| panic!("{why}"));
    object["kind"] = json!(kind);
    let namespace = if kind == "Node" { "" } else { "shop" };
    for (field, default) in [("name", "web"), ("namespace", namespace)] {
        if object["metadata"][field].is_null() {
            object["metadata"][field] = json!(default);
        }
    }
    object
}

/// [`object`], with the inside of its annotations.
pub fn annotated(kind: &str, annotations: &str, fields: &str) -> Json {
    object(
        kind,
        &format!("metadata: {{annotations: {{{annotations}}}}}, {fields}"),
    )
}

pub struct World {
    pub sources: Sources,
    cached: Vec<(usize, Arc<Object>)>,
    /// The plural of each resource that was looked up.
    pub asked: RefCell<Vec<String>>,
}

impl World {
    pub fn new(line: &str) -> Self {
        Self {
            sources: start(line).unwrap(),
            cached: Vec::new(),
            asked: RefCell::default(),
        }
    }

    /// Adds objects to be looked up.
    pub fn with(mut self, objects: impl IntoIterator<Item = Json>) -> Self {
        for object in objects {
            let resource = self.resource(&object, false);
            let read = self.read(resource, &object);
            self.cached.extend(read.map(|it| (resource, Arc::new(it))));
        }
        self
    }

    pub fn resource(&self, object: &Json, publishes: bool) -> usize {
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        let mut resources = self.sources.resources().iter();
        resources
            .position(|it| it.plural.starts_with(&kind) && it.source.is_some() == publishes)
            .unwrap_or_else(|| panic!("{kind} is not watched"))
    }

    /// Reads an object as the item of a list, which has no kind of its own.
    pub fn read(&self, resource: usize, object: &Json) -> Option<Object> {
        let mut item = object.clone();
        let kind = item.as_object_mut().unwrap().remove("kind").unwrap();
        self.sources
            .read(resource, kind.as_str().unwrap(), "v1", &item.to_string())
    }

    pub fn output(&self, object: &Json) -> Option<Arc<Output>> {
        let resource = self.resource(object, true);
        let read = self.read(resource, object)?;
        Some(self.sources.evaluate(resource, &read, self))
    }

    /// The endpoints, what is kept and the notes' reasons, with `.example.com` left off.
    pub fn show(&self, object: &Json) -> String {
        let Some(output) = self.output(object) else {
            return IGNORED.into();
        };
        let mut lines = Vec::new();
        for set in &output.endpoints {
            let mut words = vec![set.name.to_string(), set.kind.to_string()];
            words.extend(set.values.iter().map(ToString::to_string));
            words.extend(set.ttl.map(|ttl| format!("ttl={ttl}")));
            words.extend(set.set_id.iter().map(|id| format!("set={id}")));
            lines.push(words.join(" "));
        }
        match &output.keep {
            Keep::Names(names) => lines.extend(names.iter().map(|name| format!("keep {name}"))),
            Keep::Everything => lines.push("keep everything".into()),
        }
        lines.extend(output.notes.iter().map(|note| note.reason.to_owned()));
        lines.join("; ").replace(".example.com", "")
    }

    pub fn first_note(&self, object: &Json) -> String {
        self.output(object).unwrap().notes[0].message.clone()
    }

    fn find(&self, resource: usize, fits: impl Fn(&Object) -> bool) -> Vec<Arc<Object>> {
        let plural = self.sources.resources()[resource].plural.clone();
        self.asked.borrow_mut().push(plural);
        let found = self
            .cached
            .iter()
            .filter(|(own, it)| *own == resource && fits(it));
        found.map(|(_, it)| it.clone()).collect()
    }
}

impl Lookup for World {
    fn get(&self, resource: usize, key: &ObjectKey) -> Option<Arc<Object>> {
        self.find(resource, |it| it.metadata.key() == *key).pop()
    }

    fn group(&self, resource: usize, group: &ObjectKey) -> Vec<Arc<Object>> {
        self.find(resource, |it| it.group().as_ref() == Some(group))
    }

    fn all(&self, resource: usize) -> Vec<Arc<Object>> {
        self.find(resource, |_| true)
    }

    /// Every namespace has the label `team`, with its own name.
    fn namespace_labels(&self, name: &str) -> Option<Labels> {
        Some([("team".into(), name.into())].into())
    }
}

/// A node with these `Type=address` pairs.
pub fn node(name: &str, spec: &str, addresses: &[&str]) -> Json {
    let mut node = object(
        "Node",
        &format!("metadata: {{name: {name}}}, spec: {{{spec}}}"),
    );
    let pairs = addresses.iter().filter_map(|it| it.split_once('='));
    node["status"]["addresses"] = pairs
        .map(|(kind, it)| json!({"type": kind, "address": it}))
        .collect();
    node
}
