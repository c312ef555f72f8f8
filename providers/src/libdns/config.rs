//! Reads a vendor's configuration, which is one JSON object. No message shows a value.

use std::cmp::Reverse;
use std::ops::Index;

use reqwest::Url;
use serde_json::Value as Json;

/// A key of the configuration.
#[derive(Clone, Copy)]
pub enum Field {
    /// A credential.
    Secret(&'static str),
    /// A credential of several lines.
    Pem(&'static str),
    /// Tells one account from another, so it is part of the account's ID. So are the next two.
    Account(&'static str),
    Url(&'static str),
    Default(&'static str, &'static str),
    Optional(&'static str),
    /// A boolean, false unless given.
    Flag(&'static str),
}

/// A value for each of a vendor's fields. It must not be `Debug`.
pub struct Config(Vec<(Field, String)>);

impl Field {
    pub fn key(self) -> &'static str {
        use Field::*;
        let (Secret(key)
        | Pem(key)
        | Account(key)
        | Url(key)
        | Default(key, _)
        | Optional(key)
        | Flag(key)) = self;
        key
    }

    fn read(self, given: Option<&Json>) -> Result<String, &'static str> {
        let text = match (self, given.unwrap_or(&Json::Null)) {
            (_, Json::Null) => "",
            (Self::Flag(_), Json::Bool(flag)) => return Ok(flag.to_string()),
            (Self::Flag(_), _) => return Err("as true or false"),
            (_, Json::String(text)) => text.trim(),
            _ => return Err("as a string"),
        };
        match (self, text) {
            (Self::Default(_, default), "") => Ok(default.to_owned()),
            (Self::Optional(_) | Self::Flag(_), "") => Ok(String::new()),
            (_, "") => Err("with a value"),
            (Self::Pem(_), _) => Ok(text.to_owned()),
            (Self::Url(_), _) => normal_url(text).ok_or(
                "as an http or https URL with no user, password or query, \
                 such as https://pdns.example.com:8081",
            ),
            // The crate would drop such a header without a word.
            _ if text.contains(|c| !matches!(c, ' '..='~')) => Err("as one line of ASCII"),
            _ => Ok(text.to_owned()),
        }
    }
}

/// One form for every spelling, since proofs of ownership store it.
fn normal_url(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let is_plain = matches!(url.scheme(), "http" | "https")
        && url.username().is_empty()
        && url.password().or(url.query()).or(url.fragment()).is_none();
    let base = url.as_str().trim_end_matches('/');
    is_plain.then(|| base.strip_suffix("/api/v1").unwrap_or(base).to_owned())
}

impl Config {
    /// The error goes on from "the configuration", and lists every fault.
    pub fn parse(fields: &[Field], text: &[u8]) -> Result<Self, String> {
        let keys: Vec<&str> = fields.iter().map(|field| field.key()).collect();
        let advice = format!("the vendor's keys are {}", keys.join(", "));
        let object = match serde_json::from_slice(text) {
            Ok(Json::Object(object)) => object,
            Ok(_) => return Err(format!("is not a JSON object; {advice}")),
            Err(error) => {
                let (line, column) = (error.line(), error.column());
                return Err(format!(
                    "is not valid JSON at line {line}, column {column}; {advice}"
                ));
            }
        };
        let unknown = object.keys().filter(|key| !keys.contains(&key.as_str()));
        let mut faults: Vec<String> = unknown.map(|key| unknown_key(key)).collect();
        let mut values = Vec::new();
        for &field in fields {
            match field.read(object.get(field.key())) {
                Ok(value) => values.push((field, value)),
                Err(how) => faults.push(format!("needs {:?} {how}", field.key())),
            }
        }
        match faults.is_empty() {
            true => Ok(Self(values)),
            false => Err(format!("{}; {advice}", faults.join(", and "))),
        }
    }

    /// What tells this account from the vendor's others, as far as the configuration shows it.
    pub fn account(&self) -> impl Iterator<Item = &str> {
        let names = |field| {
            matches!(
                field,
                Field::Account(_) | Field::Url(_) | Field::Default(..)
            )
        };
        let parts = self.0.iter().filter(move |(field, _)| names(*field));
        parts.map(|(_, value)| value.as_str())
    }

    /// The credentials, and the parts of those that have several, longest first.
    pub fn secrets(&self) -> Vec<String> {
        let is_secret = |field| matches!(field, Field::Secret(_) | Field::Pem(_));
        let values = self.0.iter().filter(|(field, _)| is_secret(*field));
        let parts = values.flat_map(|(_, value)| value.split([':', '\n']).map(str::trim));
        let mut parts: Vec<String> = parts.filter(|p| !p.is_empty()).map(Into::into).collect();
        parts.sort_by_key(|part| Reverse(part.len()));
        parts
    }
}

/// A credential may have been pasted where a key belongs, so only what looks like a key is shown.
fn unknown_key(key: &str) -> String {
    if key.len() <= 20 && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
        format!("has the unknown key {key:?}")
    } else {
        "has an unknown key".to_owned()
    }
}

/// A key that is none of the vendor's fields reads as empty.
impl Index<&str> for Config {
    type Output = str;

    fn index(&self, key: &str) -> &str {
        let found = self.0.iter().find(|(field, _)| field.key() == key);
        found.map_or("", |(_, value)| value)
    }
}
