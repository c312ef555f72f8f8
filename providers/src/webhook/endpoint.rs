//! The protocol's JSON, and how it maps to RRsets.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value as Json, json};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Data, Key};

use super::text;

const PROPERTIES: &str = "providerSpecific";

/// Only the type is required, so that a list of other things does not pass for an empty zone.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    #[serde(default, deserialize_with = "or_empty")]
    dns_name: String,
    #[serde(default, deserialize_with = "or_empty")]
    targets: Vec<String>,
    pub record_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    set_identifier: Option<String>,
    #[serde(rename = "recordTTL", skip_serializing_if = "Option::is_none")]
    record_ttl: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider_specific: Option<Vec<Property>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Property {
    #[serde(default, deserialize_with = "or_empty")]
    name: String,
    #[serde(default, deserialize_with = "or_empty")]
    value: String,
}

/// The body of `POST /records`. Old and new endpoints pair by index.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    create: Vec<Endpoint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    update_old: Vec<Endpoint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    update_new: Vec<Endpoint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    delete: Vec<Endpoint>,
}

/// The endpoints of one RRset. Some providers list one for each record.
#[derive(Clone, Debug)]
pub struct Set {
    first: Endpoint,
    more: Vec<Endpoint>,
}

pub type Sets = BTreeMap<Key, Set>;

fn or_empty<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Endpoint {
    pub fn new(key: &Key, data: &Data) -> Self {
        let properties = data.options.as_ref().map(|options| &options[PROPERTIES]);
        Self {
            dns_name: key.name.to_string(),
            targets: data.values().iter().map(text::write_value).collect(),
            record_type: key.kind.to_string(),
            set_identifier: key.set_id.as_deref().map(String::from),
            record_ttl: data.ttl.map(i64::from),
            labels: None,
            provider_specific: properties.and_then(|list| Vec::deserialize(list).ok()),
        }
    }

    pub fn name(&self) -> Name {
        text::read_name(&self.dns_name)
    }

    /// `None` for a type that Zonewarden does not manage.
    pub fn key(&self) -> Option<Key> {
        let kind = Json::String(self.record_type.to_ascii_uppercase());
        let set_id = self.set_identifier.as_deref();
        Some(Key {
            name: self.name(),
            kind: RecordType::deserialize(kind).ok()?,
            set_id: set_id.filter(|id| !id.is_empty()).map(Into::into),
        })
    }

    /// RFC 4035, section 2.5.
    pub fn may_stand_beside_cname(&self) -> bool {
        matches!(&*self.record_type, "RRSIG" | "NSEC" | "KEY")
    }

    pub fn data(&self, kind: RecordType) -> Data {
        let read = |target: &String| text::read_value(kind, target);
        let mut values: Vec<_> = self.targets.iter().map(read).collect();
        values.sort();
        values.dedup();
        let properties = self.provider_specific.iter().flatten();
        let by_name: BTreeMap<_, _> = properties.map(|it| (&it.name, it)).collect();
        let properties: Vec<&Property> = by_name.into_values().collect();
        let options = (!properties.is_empty()).then(|| json!({PROPERTIES: properties}));
        let ttl = self.record_ttl.and_then(|ttl| u32::try_from(ttl).ok());
        Data::new(ttl.filter(|ttl| *ttl > 0), values, options)
    }

    pub fn add_to(mut self, key: Key, sets: &mut Sets) {
        self.targets = text::mend(key.kind, self.targets);
        if let Some(set) = sets.get_mut(&key) {
            set.more.push(self);
        } else {
            let (first, more) = (self, Vec::new());
            sets.insert(key, Set { first, more });
        }
    }
}

impl Set {
    pub fn is_one_endpoint(&self) -> bool {
        self.more.is_empty()
    }

    /// The first endpoint, with the targets of all.
    pub fn merged(&self) -> Endpoint {
        let mut all = self.first.clone();
        let targets = self.more.iter().flat_map(|endpoint| &endpoint.targets);
        all.targets.extend(targets.cloned());
        all
    }

    pub fn data(&self, kind: RecordType) -> Data {
        self.merged().data(kind)
    }

    /// The set with its text in quotes, if it was listed with text that needs them and has none.
    pub fn quoted(&self) -> Option<Self> {
        let mut first = self.merged();
        let is_special = |c: char| c.is_whitespace() || r#"";\()"#.contains(c);
        let lacks_quotes = |text: &String| !text.starts_with('"') && text.contains(is_special);
        first.targets.iter().find(|text| lacks_quotes(text))?;
        for target in &mut first.targets {
            *target = text::write_value(&text::read_value(RecordType::Txt, target));
        }
        let more = Vec::new();
        Some(Self { first, more })
    }
}

impl Changes {
    /// What goes is named as it was listed, since providers find it by that spelling or by labels.
    pub fn add(&mut self, old: Option<&Set>, new: Option<Endpoint>) {
        match (old, new) {
            (Some(old), Some(new)) => {
                self.update_old.push(old.merged());
                self.update_new.push(new);
            }
            (Some(old), None) => {
                self.delete.push(old.first.clone());
                self.delete.extend_from_slice(&old.more);
            }
            (None, new) => self.create.extend(new),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.create.is_empty() && self.update_new.is_empty() && self.delete.is_empty()
    }
}
