//! The paths and messages of violations. Each is one line, however large the schema or payload.

use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::Node;

const MAX_LISTED: usize = 20;
const MAX_NAME_CHARS: usize = 64;

/// A step in a path. A name that would read as several steps goes in brackets.
pub(crate) fn field(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-$".contains(c);
    if (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(is_plain) {
        format!(".{name}")
    } else {
        format!("[{}]", short(name))
    }
}

pub(super) fn wrong_type(wanted: &str, value: &Value) -> String {
    let fix = match value {
        Value::Null => "; give it a value or leave it out",
        Value::Bool(_) | Value::Number(_) if wanted == "a string" => "; put it in quotes",
        Value::String(text) if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() => {
            ", without quotes"
        }
        _ => "",
    };
    format!("must be {wanted}{fix}")
}

pub(super) fn broken(keyword: &Kind) -> String {
    match keyword {
        Kind::Enum { options } => {
            let options = options.as_array().into_iter().flatten();
            let options = options.map(|option| match option {
                Value::String(text) if !text.is_empty() => text.clone(),
                other => other.to_string(),
            });
            format!("must be one of: {}", list(options))
        }
        Kind::Format { format } => format!("must be a valid {format}"),
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        Kind::MinLength { limit } => count("least", *limit, "character"),
        Kind::MaxLength { limit } => count("most", *limit, "character"),
        Kind::MinItems { limit } => count("least", *limit, "item"),
        Kind::MaxItems { limit } => count("most", *limit, "item"),
        Kind::MinProperties { limit } => count("least", *limit, "field"),
        Kind::MaxProperties { limit } => count("most", *limit, "field"),
        other => format!("must satisfy the schema's `{}`", other.keyword()),
    }
}

fn count(bound: &str, limit: u64, noun: &str) -> String {
    let plural = if limit == 1 { "" } else { "s" };
    format!("must have at {bound} {limit} {noun}{plural}")
}

pub(super) fn unknown_field<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let mut known: Vec<_> = known.collect();
    if known.is_empty() {
        return "is not a known field, and there are none here; remove it".into();
    }
    known.sort_by_cached_key(|candidate| distance(name, candidate));
    let known = list(known.into_iter().cloned());
    format!("is not a known field; remove it or use one of: {known}")
}

/// Alternatives are most often a choice between fields, and then the fields are named.
pub(super) fn choice(how_many: &str, keyword: &str, alternatives: &[Node]) -> String {
    let rule = format!("must fit {how_many} of the schema's `{keyword}` alternatives");
    if alternatives.iter().any(|node| node.required.is_empty()) {
        return rule;
    }
    let fields = alternatives.iter().map(|node| node.required.join(" with "));
    format!("{rule}, which require: {}", list(fields))
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    let first = items.by_ref().take(MAX_LISTED).map(|item| short(&item));
    let listed = first.collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

fn short(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(MAX_NAME_CHARS).collect();
    chars.next().map_or(start.clone(), |_| start + "...")
}

/// The Levenshtein distance between the starts of two names, ignoring case.
pub(crate) fn distance(a: &str, b: &str) -> usize {
    let start = |name: &str| name.as_bytes()[..name.len().min(32)].to_ascii_lowercase();
    let (a, b) = (start(a), start(b));
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, left) in a.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, right) in b.iter().enumerate() {
            let replaced = diagonal + usize::from(left != right);
            diagonal = row[j + 1];
            row[j + 1] = replaced.min(diagonal + 1).min(row[j] + 1);
        }
    }
    row[b.len()]
}
