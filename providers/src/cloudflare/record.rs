//! Translates between Cloudflare's records, each of one value, and RRsets.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::observed::Observed;
use zonewarden_rules::record::{Data, Key, Value};
use zonewarden_rules::txt;

use super::paging::Item;

/// The TTL that leaves the choice to Cloudflare.
const AUTO: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
pub struct Record {
    pub id: Box<str>,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    content: Option<String>,
    priority: Option<u16>,
    #[serde(default)]
    data: Json,
    ttl: u32,
    proxied: Option<bool>,
    comment: Option<String>,
    tags: Option<Vec<String>>,
}

/// What each record of a set has besides its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Attributes {
    ttl: u32,
    proxied: bool,
    comment: String,
    tags: BTreeSet<String>,
}

impl Item for Record {
    fn id(&self) -> &str {
        &self.id
    }
}

/// A name as Cloudflare reports it, which may be in Unicode.
pub fn name(text: &str) -> Name {
    let text = text.trim_end_matches('.');
    let folded = (!text.is_ascii()).then(|| Name::parse_owner(text, Underscores::Anywhere).ok());
    folded.flatten().unwrap_or_else(|| Name::from_dotted(text))
}

impl Record {
    /// Its RRset, unless Zonewarden does not manage its type.
    pub fn key(&self) -> Option<Key> {
        Some(Key {
            kind: self.kind.parse().ok()?,
            name: name(&self.name),
            set_id: None,
        })
    }

    /// Content that cannot be read becomes text, so that it equals no wanted value of its type.
    pub fn value(&self, kind: RecordType) -> Value {
        let content = self.content.as_deref().unwrap_or_default();
        self.parse(kind, content)
            .unwrap_or_else(|| Value::Txt(content.as_bytes().into()))
    }

    fn parse(&self, kind: RecordType, content: &str) -> Option<Value> {
        let number = |field: &str| u16::deserialize(&self.data[field]).ok();
        let text = |field: &str| self.data[field].as_str();
        Some(match kind {
            RecordType::A | RecordType::Aaaa => Value::parse(kind, content)?,
            RecordType::Cname | RecordType::Ns | RecordType::Ptr => Value::Name(name(content)),
            RecordType::Txt => Value::Txt(txt::decode(content).into()),
            RecordType::Mx => Value::Mx {
                preference: self.priority?,
                exchange: name(content),
            },
            RecordType::Srv => Value::Srv {
                priority: number("priority").or(self.priority)?,
                weight: number("weight")?,
                port: number("port")?,
                target: name(text("target")?),
            },
            RecordType::Caa => Value::Caa {
                flags: number("flags")?.try_into().ok()?,
                tag: text("tag")?.into(),
                value: text("value")?.as_bytes().into(),
            },
        })
    }

    pub fn attributes(&self) -> Attributes {
        Attributes::new(
            self.ttl,
            self.proxied.unwrap_or_default(),
            self.comment.as_deref(),
            self.tags.iter().flatten().map(String::as_str),
        )
    }
}

impl Attributes {
    pub fn new<'a>(
        ttl: u32,
        proxied: bool,
        comment: Option<&str>,
        tags: impl Iterator<Item = &'a str>,
    ) -> Self {
        // A tag with no value may come with or without its colon.
        let plain = |tag: &str| format!("{tag}{}", if tag.contains(':') { "" } else { ":" });
        Self {
            ttl: if proxied { AUTO } else { ttl },
            proxied,
            comment: comment.unwrap_or_default().into(),
            tags: tags.map(plain).collect(),
        }
    }

    pub fn of(data: &Data) -> Self {
        let options = data.options.as_deref().unwrap_or(&Json::Null);
        let tags = options["tags"].as_array().into_iter().flatten();
        Self::new(
            data.ttl.unwrap_or(AUTO),
            options["proxied"] == true,
            options["comment"].as_str(),
            tags.filter_map(Json::as_str),
        )
    }

    /// The one form in which wanted and observed data are compared: no defaults, tags sorted.
    pub fn data(&self, values: Vec<Value>) -> Data {
        let options = [
            (self.ttl == AUTO).then(|| ("ttl", json!("Auto"))),
            self.proxied.then_some(("proxied", json!(true))),
            (!self.comment.is_empty()).then(|| ("comment", json!(self.comment))),
            (!self.tags.is_empty()).then(|| ("tags", json!(self.tags))),
        ];
        let is_plain = options.iter().all(Option::is_none);
        let options = (!is_plain).then(|| options.into_iter().flatten().collect());
        Data::new((self.ttl != AUTO).then_some(self.ttl), values, options)
    }

    /// Every field that Zonewarden models, so that a PATCH also clears what is no longer wanted.
    pub fn body(&self, key: &Key, value: &Value) -> Json {
        let mut body = match value {
            Value::A(_) | Value::Aaaa(_) | Value::Name(_) => json!({"content": value.to_string()}),
            Value::Txt(text) => json!({"content": txt::encode(text)}),
            Value::Mx {
                preference,
                exchange,
            } => json!({"priority": preference, "content": exchange.to_string()}),
            Value::Srv {
                priority,
                weight,
                port,
                target,
            } => json!({"data": {
                "priority": priority,
                "weight": weight,
                "port": port,
                "target": target.to_string(),
            }}),
            Value::Caa { flags, tag, value } => {
                let value = String::from_utf8_lossy(value);
                json!({"data": {"flags": flags, "tag": tag, "value": value}})
            }
        };
        body["name"] = json!(key.name.as_str());
        body["type"] = json!(key.kind);
        body["ttl"] = json!(self.ttl);
        body["proxied"] = json!(self.proxied);
        body["comment"] = json!(self.comment);
        body["tags"] = json!(self.tags);
        body
    }
}

/// Sorts records into their RRsets, and leaves out those of other types.
pub fn group(records: impl IntoIterator<Item = Record>) -> BTreeMap<Key, Vec<Record>> {
    let mut sets = BTreeMap::<Key, Vec<Record>>::new();
    for record in records {
        if let Some(key) = record.key() {
            sets.entry(key).or_default().push(record);
        }
    }
    sets
}

/// The RRset that these records make up, if there are any.
pub fn observe(key: &Key, records: &[Record]) -> Option<Observed> {
    let shared = records.first()?.attributes();
    let values = records.iter().map(|record| record.value(key.kind));
    let data = if records.iter().all(|record| record.attributes() == shared) {
        shared.data(values.collect())
    } else {
        // No wanted set has this option.
        let options = json!({"mixed": "its records differ in TTL, proxying, comment or tags"});
        Data::new(None, values.collect(), Some(options))
    };
    let mut ids: Box<[_]> = records.iter().map(|record| record.id.clone()).collect();
    ids.sort();
    Some(Observed {
        key: key.clone(),
        data,
        handle: None,
        ids,
    })
}
