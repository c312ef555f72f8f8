//! The functions that a template may call. Any that can make text longer pays for it first.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use clap::ValueEnum;
use gotmpl::{FuncMap, Result, TemplateError, Value};

use super::data::value_of;
use super::meter::{charge, holds};
use crate::flags::Source;
use crate::resource::Role;

/// What reading a field is rewritten to. No template can spell this name.
pub const READ: &str = ".";
/// Go's own functions that are used as the interpreter has them.
const PLAIN: [&str; 11] = [
    "and", "eq", "ge", "gt", "le", "len", "lt", "ne", "not", "or", "slice",
];
/// Go's own functions that make text.
const PRINTERS: [&str; 6] = ["html", "js", "print", "printf", "println", "urlquery"];
/// The most bytes that escaping makes of one.
const ESCAPING: usize = 10;
/// The most bytes of memory that one byte of JSON becomes.
const PARSING: usize = 64;
/// The interpreter's own cap on a verb's width and precision.
const MAX_WIDTH: usize = u16::MAX as usize;

type Function = fn(&[Value]) -> Result<Value>;

const OWN: [(&str, Function); 13] = [
    (READ, read),
    ("index", index),
    ("contains", |args| {
        texts(args).map(|[text, part]| Value::Bool(text.contains(part)))
    }),
    ("trimPrefix", |args| {
        texts(args).map(|[text, prefix]| string(text.strip_prefix(prefix).unwrap_or(text)))
    }),
    ("trimSuffix", |args| {
        texts(args).map(|[text, suffix]| string(text.strip_suffix(suffix).unwrap_or(text)))
    }),
    ("trim", |args| texts(args).map(|[text]| string(text.trim()))),
    ("toLower", |args| {
        texts(args).map(|[text]| string(&text.to_lowercase()))
    }),
    ("isIPv4", |args| {
        texts(args).map(|[text]| Value::Bool(text.parse::<Ipv4Addr>().is_ok()))
    }),
    ("isIPv6", |args| {
        texts(args).map(|[text]| Value::Bool(text.parse::<Ipv6Addr>().is_ok()))
    }),
    ("replace", replace),
    ("hasKey", has_key),
    ("fromJson", from_json),
    ("isSource", is_source),
];

pub fn exists(name: &str) -> bool {
    PLAIN.contains(&name) || PRINTERS.contains(&name) || OWN.iter().any(|(own, _)| *own == name)
}

pub fn all() -> FuncMap {
    let mut all = FuncMap::new();
    for (name, function) in OWN {
        let call = move |args: &[Value]| {
            function(args).map_err(|why| match why {
                TemplateError::Exec(why) if name != READ => fail(format!("{name}: {why}")),
                other => other,
            })
        };
        all.insert(name.into(), Arc::new(call));
    }
    for name in PRINTERS {
        all.insert(
            name.into(),
            Arc::new(move |args: &[Value]| print(name, args)),
        );
    }
    all
}

/// Follows fields. A capitalised one also finds its JSON spelling, which is how Go's field names
/// (`.Spec.ClusterIP`, `.Spec.DNSNames`) work without Go's types.
fn read(args: &[Value]) -> Result<Value> {
    let (mut value, fields) = args.split_first().unwrap_or((&Value::Nil, &[]));
    for field in fields.iter().filter_map(Value::as_str) {
        value = match value {
            Value::Nil => break,
            Value::Map(map) => match map.get(field) {
                Some(found) => found,
                None if field.starts_with(char::is_uppercase)
                    && !holds(|data| data.is_text_map(map)) =>
                {
                    charge(map.len())?;
                    let found = map.iter().find(|(key, _)| key.eq_ignore_ascii_case(field));
                    found.map_or(&Value::Nil, |(_, value)| value)
                }
                None => &Value::Nil,
            },
            other => {
                return Err(fail(format!(
                    "a {} has no field {field}",
                    other.type_name()
                )));
            }
        };
    }
    paid(value.clone())
}

fn index(args: &[Value]) -> Result<Value> {
    let (first, keys) = args
        .split_first()
        .ok_or_else(|| fail("needs an argument"))?;
    let step = |value: Value, key| match (&value, value.index(key)?) {
        (Value::Map(map), Value::Nil) if holds(|data| data.is_text_map(map)) => Ok(string("")),
        (_, found) => Ok::<_, TemplateError>(found),
    };
    paid(keys.iter().try_fold(first.clone(), step)?)
}

/// Charges for a value as it is fetched, which covers comparing, searching or slicing it.
fn paid(value: Value) -> Result<Value> {
    charge(8 + value.len().unwrap_or_default())?;
    Ok(value)
}

fn replace(args: &[Value]) -> Result<Value> {
    let [old, new, text] = texts(args)?;
    charge(
        text.len()
            .saturating_add(text.matches(old).count().saturating_mul(new.len())),
    )?;
    Ok(string(&text.replace(old, new)))
}

fn has_key(args: &[Value]) -> Result<Value> {
    match args {
        [Value::Map(map), Value::String(key)] => Ok(Value::Bool(map.contains_key(key))),
        [Value::Nil, Value::String(_)] => Ok(Value::Bool(false)),
        _ => Err(fail("takes a map and a string")),
    }
}

fn from_json(args: &[Value]) -> Result<Value> {
    let [text] = texts(args)?;
    charge(text.len().saturating_mul(PARSING))?;
    Ok(serde_json::from_str(text).map_or(Value::Nil, value_of))
}

fn is_source(args: &[Value]) -> Result<Value> {
    let [name] = texts(args)?;
    let role = Source::from_str(name, true).map(Role::Publishes);
    Ok(Value::Bool(holds(|data| role == Ok(data.role))))
}

/// Pays for the longest text that one of Go's printers could make, and then calls it.
fn print(name: &str, args: &[Value]) -> Result<Value> {
    let size = args.iter().map(size).sum::<usize>();
    let growth = match (name, args.first()) {
        ("printf", Some(Value::String(format))) => {
            format.split('%').skip(1).map(verb_growth).sum::<usize>() + 1
        }
        _ => ESCAPING,
    };
    charge(size.saturating_mul(growth))?;
    // The interpreter's printers can be reached only through a template.
    let arguments: String = (0..args.len())
        .map(|at| format!(" (index . {at})"))
        .collect();
    let text = gotmpl::execute(
        &format!("{{{{{name}{arguments}}}}}"),
        &Value::List(args.into()),
    )?;
    Ok(string(&text))
}

/// How many times its arguments' size the verb at the start of `text` can print.
fn verb_growth(text: &str) -> usize {
    let modifiers = text.split(char::is_alphabetic).next().unwrap_or_default();
    if modifiers.contains('*') {
        return MAX_WIDTH;
    }
    let numbers = modifiers
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    let width = |digits: &str| digits.parse().unwrap_or(MAX_WIDTH).min(MAX_WIDTH);
    ESCAPING + numbers.map(width).sum::<usize>()
}

/// About how long a value is in print.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 1,
        Value::List(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Map(map) => {
            map.iter()
                .map(|(key, value)| key.len() + size(value))
                .sum::<usize>()
                + 5
        }
        _ => 32,
    }
}

fn texts<const N: usize>(args: &[Value]) -> Result<[&str; N]> {
    let texts = args.iter().map(|value| match value {
        Value::String(text) => charge(text.len()).map(|()| &**text),
        Value::Nil => Err(fail("got a field that the object does not have")),
        other => Err(fail(format!("takes strings, not a {}", other.type_name()))),
    });
    let texts: Vec<&str> = texts.collect::<Result<_>>()?;
    texts
        .try_into()
        .map_err(|_| fail(format!("takes {N} arguments, not {}", args.len())))
}

fn string(text: &str) -> Value {
    Value::String(text.into())
}

fn fail(message: impl Into<String>) -> TemplateError {
    TemplateError::Exec(message.into())
}
