//! Cuts a file into documents where kubectl does, and takes the objects out of each.

use rayon::prelude::*;
use serde::de::IgnoredAny;
use zonewarden_rules::api_server;
use zonewarden_rules::object::ObjectKey;

use super::files::File;
use super::places::{Places, Position};
use super::yaml::{self, Node, Value};
use super::{Input, Manifest, Problem, Severity};

/// A file with none of these has no object of ours, however broken it is.
const OURS: [&str; 3] = [
    "appthrust.io/v1",
    "zonewarden.io/v1",
    "externaldns.k8s.io/v1",
];

struct Reader<'a> {
    file: &'a File,
    namespace: &'a str,
    is_ours: bool,
}

pub fn read(file: &File, bytes: &[u8], namespace: &str) -> Input {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let reader = Reader {
        file,
        namespace,
        is_ours: file.is_named || OURS.iter().any(|it| text.contains(it)),
    };
    let mut input = Input {
        files: 1,
        ..Input::default()
    };
    if let Some(offset) = text
        .find('\u{fffd}')
        .filter(|_| is_damaged && reader.is_ours)
    {
        let message = "this is not UTF-8, so kubectl would put U+FFFD here; save the file as UTF-8";
        let at = Position::START.after(&text[..offset]);
        let problem = Problem::new(Severity::Warning, &file.name, at, message);
        input.problems.push(problem);
    }
    let documents = split(&text, |at| {
        let message = "kubectl takes nothing but a comment after ---; move this to the next line";
        input.problems.push(reader.unreadable(at, message));
    });
    let read = |mut input, (at, text)| {
        reader.document(at, text, &mut input);
        input
    };
    let parts = documents.into_par_iter().fold(Input::default, read);
    let parts: Vec<Input> = parts.collect();
    parts.into_iter().fold(input, Input::join)
}

/// JSON objects one after another, and then YAML between lines of `---`.
fn split(mut text: &str, mut refuse: impl FnMut(Position)) -> Vec<(Position, &str)> {
    let (mut documents, mut at) = (Vec::new(), Position::START);
    while text.trim_start().starts_with('{') {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = stream.next() else { break };
        let (object, rest) = text.split_at(stream.byte_offset());
        documents.push((at, object));
        (at, text) = (at.after(object), rest);
    }
    let (mut start, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        if let Some(rest) = line.strip_prefix("---").map(str::trim) {
            documents.push((at, &text[start..end]));
            at = at.after(&text[start..end]);
            if !rest.is_empty() && !rest.starts_with('#') {
                refuse(at);
            }
            (at, start) = (at.after(line), end + line.len());
        }
        end += line.len();
    }
    documents.push((at, &text[start..]));
    documents
}

impl Reader<'_> {
    fn document(&self, at: Position, text: &str, input: &mut Input) {
        match yaml::parse(text, at) {
            Ok((root, remarks)) => {
                let before = input.manifests.len();
                self.object(&root, self.file.is_named, input);
                if input.manifests[before..].iter().any(|it| it.kind.is_some()) {
                    input
                        .problems
                        .extend(remarks.into_iter().map(|(at, message)| {
                            Problem::new(Severity::Warning, &self.file.name, at, message)
                        }));
                }
            }
            Err((at, why)) => {
                let hint = match text.contains("{{") {
                    true => "; if this is a template, render it first, as with `helm template`",
                    false => "",
                };
                let problem = self.unreadable(at, &format!("{why}{hint}"));
                input.problems.push(problem);
            }
        }
    }

    fn unreadable(&self, at: Position, why: &str) -> Problem {
        match self.is_ours {
            true => Problem::new(Severity::Error, &self.file.name, at, why),
            false => Problem::new(
                Severity::Warning,
                &self.file.name,
                at,
                format!("skipped: {why}"),
            ),
        }
    }

    /// Unless it `must_be_one`, what has no kind is taken for some other tool's YAML.
    fn object(&self, node: &Node<'_>, must_be_one: bool, input: &mut Input) {
        let mut refuse = |at, field: Option<String>, message: String| {
            let problem = Problem::new(Severity::Error, &self.file.name, at, message);
            input.problems.push(Problem { field, ..problem });
        };
        match node.value {
            Value::Map(_) => {}
            Value::List(_) if self.is_ours => {
                let message = "is a list, not an object; put it under `items` of a `kind: List`";
                return refuse(node.at, None, message.into());
            }
            _ if node.is_null() || !self.is_ours => return,
            _ => return refuse(node.at, None, "is not a Kubernetes object".into()),
        }
        let (api_version, name) = (node.text("apiVersion"), node.text("kind"));
        if let Some(items) = node.get("items").filter(|_| name.ends_with("List")) {
            match &items.value {
                Value::List(items) => items
                    .iter()
                    .for_each(|item| self.object(item, self.is_ours, input)),
                _ if items.is_null() => {}
                _ => refuse(items.at, Some("items".into()), "must be a list".into()),
            }
            return;
        }
        let kind = match api_server::recognise(api_version, name) {
            Ok(kind) => kind,
            Err(fault) => {
                let at = node.get(&fault.field).unwrap_or(node).at;
                return refuse(at, Some(fault.field.clone()), fault.detail());
            }
        };
        if api_version.is_empty() || name.is_empty() {
            let meant = ["apiVersion", "kind"].map(|field| node.text_in_any_case(field));
            if !matches!(api_server::recognise(meant[0], meant[1]), Ok(None)) {
                let message = "is not a Kubernetes object; spell the fields apiVersion and kind";
                refuse(node.at, None, message.into());
            } else if must_be_one {
                let message = "is not a Kubernetes object; give it an apiVersion and a kind";
                refuse(node.at, None, message.into());
            }
            return;
        }
        let metadata = |field| node.get("metadata").map_or("", |it| it.text(field));
        let namespace = match metadata("namespace") {
            _ if kind.is_some_and(|kind| !kind.is_namespaced) => "",
            "" => self.namespace,
            named => named,
        };
        match serde_json::to_string(node) {
            Err(error) => refuse(node.at, None, error.to_string()),
            Ok(json) => input.manifests.push(Manifest {
                file: self.file.name.clone(),
                places: Places::of(node),
                kind,
                key: ObjectKey::new(namespace, metadata("name")),
                json: json.into(),
                is_refused: false,
                early_denial: None,
            }),
        }
    }
}
