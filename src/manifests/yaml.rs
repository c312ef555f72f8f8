//! One YAML document as a tree that knows its positions, with aliases and merges as kubectl has them.
//!
//! It is built from the parser's events, since serde shows neither a scalar's quotes nor its place.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use k8s_openapi::ByteString;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use serde_saphyr::granit_parser::{self, Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use zonewarden_rules::clip;

use super::places::Position;
use super::scalar;

const MAX_DEPTH: usize = 100;
/// How many times its own size aliases may add to a document, and how many bytes at most.
const MAX_GROWTH: usize = 100;
const MAX_ALIASED: usize = 64 << 20;
/// About the bytes that a node takes in JSON, besides its text.
const NODE: usize = 4;

pub type Remark = (Position, String);

#[derive(Clone, Debug)]
pub struct Node<'a> {
    /// For a field, where its key is.
    pub at: Position,
    pub value: Value<'a>,
    /// The levels of nodes below it.
    height: usize,
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Text(Cow<'a, str>),
    /// Null, a boolean or a number.
    Other(Json),
    List(Rc<[Node<'a>]>),
    /// By name, each once.
    Map(Rc<[Field<'a>]>),
}

#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub name: Cow<'a, str>,
    pub node: Node<'a>,
    is_merged: bool,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    start: Position,
    /// Each with its size.
    anchors: HashMap<usize, (Node<'a>, usize)>,
    /// Of all that has been read, with aliases written out.
    size: usize,
    /// How much more aliases may add.
    room: usize,
    remarks: Vec<Remark>,
}

/// The root of `text`, which is at `start` in its file, and what kubectl would silently drop.
pub fn parse(text: &str, start: Position) -> Result<(Node<'_>, Vec<Remark>), Remark> {
    let options = granit_parser::options! {
        emit_comments: false,
    };
    let mut builder = Builder {
        parser: Parser::new_from_str_with_options(text, options),
        start,
        anchors: HashMap::new(),
        size: 0,
        room: (text.len() * MAX_GROWTH).min(MAX_ALIASED),
        remarks: Vec::new(),
    };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => break,
            (Event::DocumentStart { .. }, at) if root.is_some() => {
                let message = "kubectl ignores all from here to the next line of ---; \
                    put one here, and end lines with LF or CRLF";
                builder.remarks.push((at, message.into()));
                break;
            }
            (event, at) if event.is_node() => root = Some(builder.node(event, at, 0)?),
            _ => {}
        }
    }
    let root = root.unwrap_or_else(|| Node::new(start, Value::Other(Json::Null)));
    Ok((root, builder.remarks))
}

impl<'a> Builder<'a> {
    fn position(&self, marker: &Marker) -> Position {
        self.start
            .plus(marker.line().saturating_sub(1), marker.col())
    }

    fn next(&mut self) -> Result<(Event<'a>, Position), Remark> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.position(&span.start))),
            Some(Err(error)) => {
                let why = error.info();
                let fix = match ["anchor", "alias", "@"].iter().any(|it| why.contains(it)) {
                    true => "; put a value that starts with *, & or @ in quotes",
                    false => "",
                };
                let message = format!("invalid YAML: {}{fix}", clip(&why, 200));
                Err((self.position(error.marker()), message))
            }
            None => Err((self.start, "invalid YAML: it ends too soon".into())),
        }
    }

    /// The next node of a list or a map, until that ends.
    fn child(&mut self, depth: usize) -> Result<Option<Node<'a>>, Remark> {
        match self.next()? {
            (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => Ok(None),
            (event, at) => self.node(event, at, depth + 1).map(Some),
        }
    }

    fn node(&mut self, event: Event<'a>, at: Position, depth: usize) -> Result<Node<'a>, Remark> {
        let too_deep = || Err((at, format!("is nested deeper than {MAX_DEPTH}; flatten it")));
        if depth > MAX_DEPTH {
            return too_deep();
        }
        let before = self.size;
        self.size += NODE;
        let (anchor, value) = match event {
            Event::Scalar {
                value: text,
                style,
                anchor_id: anchor,
                tag,
                ..
            } => {
                self.size += text.len();
                let value = read_scalar(text, style, tag.as_deref());
                (anchor, value.map_err(|why| (at, why.into()))?)
            }
            Event::SequenceStart {
                anchor_id: anchor, ..
            } => {
                let items = std::iter::from_fn(|| self.child(depth).transpose());
                (anchor, Value::List(items.collect::<Result<_, _>>()?))
            }
            Event::MappingStart {
                anchor_id: anchor, ..
            } => (anchor, Value::Map(self.fields(depth)?.into())),
            Event::Alias {
                anchor_id: anchor, ..
            } => {
                let found = self.anchors.get(&anchor);
                let (node, size) = found.ok_or((at, "this alias is inside its anchor".into()))?;
                if depth + node.height > MAX_DEPTH {
                    return too_deep();
                }
                self.size += size;
                self.room = self.room.checked_sub(*size).ok_or_else(|| {
                    let limit = format!("{MAX_GROWTH} times its size or {} MiB", MAX_ALIASED >> 20);
                    (
                        at,
                        format!("aliases add more than {limit} to this document; use fewer"),
                    )
                })?;
                return Ok(Node { at, ..node.clone() });
            }
            _ => return Err((at, "invalid YAML: a value is missing".into())),
        };
        let node = Node::new(at, value);
        if anchor != 0 {
            self.anchors
                .insert(anchor, (node.clone(), self.size - before));
        }
        Ok(node)
    }

    /// Of two values for a key the later counts, even if a merge brings it.
    fn fields(&mut self, depth: usize) -> Result<Vec<Field<'a>>, Remark> {
        let mut fields = Vec::new();
        while let Some(Node { at, value: key, .. }) = self.child(depth)? {
            let name = match key {
                Value::Text(text) => text,
                Value::Other(value) if !value.is_null() => value.to_string().into(),
                _ => return Err((at, "invalid YAML: a key must be text".into())),
            };
            let node = self.child(depth)?;
            let node = node.ok_or_else(|| (at, "invalid YAML: a value is missing".into()))?;
            if name != "<<" {
                let (node, is_merged) = (Node { at, ..node }, false);
                fields.push(Field {
                    name,
                    node,
                    is_merged,
                });
                continue;
            }
            let maps = match &node.value {
                Value::List(items) => &items[..],
                _ => std::slice::from_ref(&node),
            };
            for map in maps.iter().rev() {
                let Value::Map(merged) = &map.value else {
                    return Err((at, "<< takes a map or a list of maps".into()));
                };
                fields.extend(merged.iter().map(|field| Field {
                    is_merged: true,
                    ..field.clone()
                }));
            }
        }
        fields.reverse();
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        fields.dedup_by(|lost, kept| {
            let is_same = lost.name == kept.name;
            if is_same && !lost.is_merged {
                let (name, line) = (clip(&lost.name, 64), kept.node.at.line);
                let message =
                    format!("kubectl drops this {name} for the one on line {line}; keep one");
                self.remarks.push((lost.node.at, message));
            }
            is_same
        });
        Ok(fields)
    }
}

fn read_scalar<'a>(
    text: Cow<'a, str>,
    style: ScalarStyle,
    tag: Option<&Tag>,
) -> Result<Value<'a>, &'static str> {
    let tag = tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
    let resolved = match tag.as_ref().map(Option::as_deref) {
        None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(&text)?,
        Some(Some("bool" | "int" | "float" | "null")) => {
            Some(scalar::resolve(&text)?.ok_or("this value does not fit its tag")?)
        }
        Some(Some("binary")) => {
            let bytes = serde_json::from_value(String::from_iter(text.split_whitespace()).into());
            let ByteString(bytes) = bytes.map_err(|_| "a !!binary value must be base64")?;
            return Ok(Value::Text(
                String::from_utf8_lossy(&bytes).into_owned().into(),
            ));
        }
        _ => None,
    };
    Ok(resolved.map_or(Value::Text(text), Value::Other))
}

impl<'a> Node<'a> {
    fn new(at: Position, value: Value<'a>) -> Self {
        let highest = match &value {
            Value::List(items) => items.iter().map(|it| it.height).max(),
            Value::Map(fields) => fields.iter().map(|it| it.node.height).max(),
            Value::Text(_) | Value::Other(_) => None,
        };
        let height = highest.map_or(0, |height| height + 1);
        Self { at, value, height }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Other(Json::Null))
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        let Value::Map(fields) = &self.value else {
            return None;
        };
        Some(&fields.iter().find(|field| field.name == name)?.node)
    }

    /// A field's text, or an empty one.
    pub fn text(&self, name: &str) -> &str {
        match self.get(name).map(|node| &node.value) {
            Some(Value::Text(text)) => text,
            _ => "",
        }
    }

    /// [`Self::text`], however the field's name is capitalised.
    pub fn text_in_any_case(&self, name: &str) -> &str {
        let Value::Map(fields) = &self.value else {
            return "";
        };
        let found = fields.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        found.map_or("", |field| self.text(&field.name))
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Text(text) => output.serialize_str(text),
            Value::Other(value) => value.serialize(output),
            Value::List(items) => output.collect_seq(items.iter()),
            Value::Map(fields) => {
                output.collect_map(fields.iter().map(|field| (&field.name, &field.node)))
            }
        }
    }
}
