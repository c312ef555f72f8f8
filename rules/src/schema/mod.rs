//! A Provider's OpenAPI v3 schemas: fills in defaults and lists what a payload gets wrong.
//!
//! `jsonschema` judges each value, and this module walks from one value to the next. The crate's
//! own walk gathers every error before it returns any, so its memory grows with the payload times
//! the schema. This one stops at [`MAX_VIOLATIONS`] or at [`CHECK_BUDGET`]. Nothing is ever
//! resolved by reference, so a schema cannot loop or read a file or URL.

mod check;
mod compile;
mod defaults;
mod keywords;
#[cfg(test)]
mod tests;
pub(crate) mod wording;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::cel::pattern::Pattern;

/// The largest schema, in about the bytes of its JSON.
pub const MAX_SCHEMA_BYTES: usize = 256 * 1024;

/// How many schemas one schema may hold, itself included.
pub const MAX_SUBSCHEMAS: usize = 2000;

/// How deep schemas may nest.
pub const MAX_DEPTH: usize = 32;

/// The memory that the compiled patterns of one schema may take together, in bytes.
pub const MAX_PATTERNS_MEMORY: usize = 8 << 20;

/// How much defaults may add to one payload, in about the bytes of their JSON.
pub const MAX_DEFAULTS_BYTES: usize = 256 * 1024;

/// What checking one payload may cost, in the units of [`crate::cel::BUDGET`].
pub const CHECK_BUDGET: u64 = 32 * 1024 * 1024;

/// The most violations that one call reports.
pub const MAX_VIOLATIONS: usize = 50;

/// One fault in a payload or in a schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// Where it is: empty for the whole, or like `.a.b[2]`, to append to the path of the whole.
    pub path: String,
    /// What is there, or `None` when the field is missing.
    pub value: Option<Value>,
    /// The rule and the fix, in lower case and without the value.
    pub message: String,
}

/// A compiled schema.
#[derive(Debug)]
pub struct Schema(Node);

impl Schema {
    /// Compiles a schema as a CRD would have it. Each violation's path points into the schema.
    ///
    /// Keywords that only describe, `x-` extensions other than `x-kubernetes-int-or-string` and
    /// `x-kubernetes-list-type: set`, and unknown formats have no effect.
    pub fn compile(open_api_v3: &Value) -> Result<Self, Vec<Violation>> {
        compile::root(open_api_v3).map(Self)
    }

    /// Gives each field with a default that value, where its object exists and the field is absent
    /// or is a null that is not `nullable`. Nothing is removed.
    ///
    /// If that would add more than [`MAX_DEFAULTS_BYTES`], `value` stays as it is, and
    /// [`Self::check`] refuses it.
    pub fn fill_defaults(&self, value: &mut Value) {
        defaults::fill(&self.0, value);
    }

    /// Lists what is wrong with `value`, whose defaults should have been filled in.
    pub fn check(&self, value: &Value) -> Vec<Violation> {
        check::all(&self.0, value, &mut { CHECK_BUDGET })
    }
}

/// The schema of one value.
#[derive(Debug, Default)]
struct Node {
    nullable: bool,
    /// With the defaults of its own fields already filled in.
    default: Option<Value>,
    keywords: Option<keywords::Keywords>,
    pattern: Option<(String, Pattern)>,
    unique_items: bool,
    items: Option<Box<Node>>,
    required: Vec<String>,
    properties: BTreeMap<String, Node>,
    /// The defaults in `properties`, apart, so that an object's cost follows them alone.
    field_defaults: Vec<(String, Value)>,
    /// The schema of fields that are not in `properties`.
    additional: Option<Box<Node>>,
    /// Whether such fields are refused.
    closed: bool,
    all_of: Vec<Node>,
    any_of: Vec<Node>,
    one_of: Vec<Node>,
    not: Option<Box<Node>>,
}

impl Node {
    fn field(&self, name: &str) -> Option<&Node> {
        self.properties.get(name).or(self.additional.as_deref())
    }
}

/// About the length of `value` as JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => 3 + text.len(),
        Value::Array(items) => 3 + items.iter().map(size).sum::<usize>(),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| 3 + key.len() + size(value));
            3 + fields.sum::<usize>()
        }
        _ => 5,
    }
}
