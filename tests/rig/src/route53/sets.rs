//! A zone's record sets, in the order that Route 53 lists them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    state::{Answer, Refusal},
    syntax,
};
use crate::Manifest;

const SETS_PER_PAGE: usize = 300;

/// The sort key of the name, the type and the set identifier.
type Place = (String, String, String);

/// Every name in it is in the form of [`syntax::name`].
#[derive(Default)]
pub struct Sets(BTreeMap<Place, Value>);

/// The labels reversed, with a final dot, which puts `a-b` before `a`.
pub fn sort_key(name: &str) -> String {
    name.split_terminator('.')
        .rev()
        .flat_map(|label| [label, "."])
        .collect()
}

fn place(set: &Value) -> Place {
    (
        sort_key(set.text("/Name")),
        set.text("/Type").into(),
        set.text("/SetIdentifier").into(),
    )
}

impl Sets {
    pub fn all(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.0.values()
    }

    pub fn at(&self, name: &str) -> impl Iterator<Item = &Value> {
        let from = self
            .0
            .range((sort_key(name), String::new(), String::new())..);
        from.map(|entry| entry.1)
            .take_while(move |set| set["Name"] == name)
    }

    /// The set with the same name, type and identifier.
    pub fn get(&self, like: &Value) -> Option<&Value> {
        self.0.get(&place(like))
    }

    pub fn insert(&mut self, set: Value) {
        self.0.insert(place(&set), set);
    }

    pub fn remove(&mut self, like: &Value) -> Option<Value> {
        self.0.remove(&place(like))
    }

    pub fn page(&self, input: &Value) -> Answer {
        let [name, kind, id] = ["/name", "/type", "/identifier"].map(|field| input.text(field));
        if (name.is_empty() && !kind.is_empty()) || (kind.is_empty() && !id.is_empty()) {
            return Err(Refusal::invalid(
                "A start type needs a name, and a start identifier a type",
            ));
        }
        let name = match name {
            "" => String::new(),
            _ => sort_key(&syntax::name(name).map_err(Refusal::invalid)?),
        };
        let size = input
            .text("/maxitems")
            .parse()
            .unwrap_or(SETS_PER_PAGE)
            .min(SETS_PER_PAGE);
        let mut rest = self
            .0
            .range((name, kind.into(), id.into())..)
            .map(|entry| entry.1);
        let page: Vec<&Value> = rest.by_ref().take(size).collect();
        let next = rest.next().unwrap_or(&Value::Null);
        Ok(json!({
            "ResourceRecordSets": page,
            "IsTruncated": !next.is_null(),
            "NextRecordName": next["Name"],
            "NextRecordType": next["Type"],
            "NextRecordIdentifier": next["SetIdentifier"],
            "MaxItems": size,
        }))
    }
}
