//! The keywords that judge one value without looking inside it, by way of `jsonschema`.
//!
//! The crate is given these keywords and no others, so it never meets a reference or a subschema.

use std::net::IpAddr;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, Validator};
use serde_json::{Map, Value, json};

use super::{size, wording};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];

const COUNTS: [&str; 6] = [
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

/// The formats that are checked. Like Kubernetes, this passes over the rest.
const FORMATS: [&str; 9] = [
    "cidr",
    "date",
    "date-time",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uuid",
];

#[derive(Debug)]
pub(super) struct Keywords {
    validator: Validator,
    /// The type that is wanted, in words.
    wanted: String,
    /// The size of the keywords, which the time to check them follows.
    pub size: usize,
}

impl Keywords {
    /// Gives `None` if `schema` has none of them, and tells `refuse` of each that is malformed.
    pub fn compile(
        schema: &Map<String, Value>,
        mut refuse: impl FnMut(&str, String),
    ) -> Option<Self> {
        let mut draft = Map::new();
        for (keyword, value) in schema {
            match translate(keyword, value, schema) {
                Ok(Some(keyword)) => drop(draft.insert(keyword.into(), value.clone())),
                Ok(None) => {}
                Err(message) => refuse(keyword, message),
            }
        }
        let mut wanted = match draft.get("type").and_then(Value::as_str) {
            Some("array") => "a list".into(),
            Some("boolean") => "true or false".into(),
            Some(name @ ("integer" | "object")) => format!("an {name}"),
            name => format!("a {}", name.unwrap_or("value")),
        };
        if schema.get("x-kubernetes-int-or-string") == Some(&Value::Bool(true)) {
            draft.insert("type".into(), json!(["integer", "string"]));
            wanted = "an integer or a string".into();
        }
        if draft.is_empty() {
            return None;
        }
        let draft = Value::Object(draft);
        let options = jsonschema::options()
            .with_draft(Draft::Draft202012)
            .with_format("cidr", is_cidr)
            .should_validate_formats(true);
        let built = options.build(&draft);
        let built = built.map_err(|error| refuse(error.kind().keyword(), "is not valid".into()));
        Some(Self {
            validator: built.ok()?,
            wanted,
            size: size(&draft),
        })
    }

    pub fn accept(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    /// What is wrong with `value`. Of a value of the wrong type, only that is said.
    pub fn explain(&self, value: &Value) -> Vec<String> {
        let errors: Vec<_> = self.validator.iter_errors(value).collect();
        let kinds = errors.iter().map(|error| error.kind());
        if kinds.clone().any(|kind| matches!(kind, Kind::Type { .. })) {
            return vec![wording::wrong_type(&self.wanted, value)];
        }
        kinds.map(wording::broken).collect()
    }
}

/// The JSON Schema 2020-12 keyword that takes this value, if it is one of this module's.
fn translate<'a>(
    keyword: &'a str,
    value: &Value,
    schema: &Map<String, Value>,
) -> Result<Option<&'a str>, String> {
    let is_set = |flag: &str| schema.get(flag) == Some(&Value::Bool(true));
    let is_among = |names: &[&str]| value.as_str().is_some_and(|name| names.contains(&name));
    let (is_valid, rule) = match keyword {
        "type" if !is_among(&TYPES) => return Err(format!("must be one of: {}", TYPES.join(", "))),
        "type" => return Ok(Some(keyword)),
        "format" if value.is_string() => return Ok(is_among(&FORMATS).then_some(keyword)),
        "format" => (false, "a string"),
        "enum" => (
            value.as_array().is_some_and(|values| !values.is_empty()),
            "a list of at least one value",
        ),
        "minimum" | "maximum" => (value.is_number(), "a number"),
        "multipleOf" => (value.as_f64() > Some(0.0), "a number above 0"),
        _ if COUNTS.contains(&keyword) => (value.is_u64(), "a whole number, 0 or more"),
        _ => return Ok(None),
    };
    match keyword {
        _ if !is_valid => Err(format!("must be {rule}")),
        "minimum" if is_set("exclusiveMinimum") => Ok(Some("exclusiveMinimum")),
        "maximum" if is_set("exclusiveMaximum") => Ok(Some("exclusiveMaximum")),
        _ => Ok(Some(keyword)),
    }
}

fn is_cidr(text: &str) -> bool {
    let (address, length) = text.split_once('/').unwrap_or_default();
    match (address.parse(), length.parse::<u8>()) {
        (Ok(IpAddr::V4(_)), Ok(length)) => length <= 32,
        (Ok(IpAddr::V6(_)), Ok(length)) => length <= 128,
        _ => false,
    }
}
