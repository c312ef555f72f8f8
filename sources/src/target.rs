//! Reads hosts and targets from the text that objects and templates give.

use std::net::IpAddr;

use zonewarden_crds::RecordType;
use zonewarden_rules::name::{Name, NameError, Underscores};
use zonewarden_rules::record::Value;
use zonewarden_rules::source::Note;

use crate::{note, quote};

pub const TYPES: &str = "A, AAAA, CAA, CNAME, MX, NS, PTR, SRV or TXT";
/// What a Go template prints for a field that is not there.
const NO_VALUE: &str = "<no value>";

/// Where a host should point. One bad target spoils them all, because publishing the rest would
/// take an answer away.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets(pub Result<Vec<Value>, Note>);

impl Targets {
    /// Skips empty texts, which stand for a field that is not filled in yet.
    pub fn parse(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts = texts.into_iter().filter(|text| !text.as_ref().is_empty());
        let read =
            |text: &str| parse(text).map_err(|why| refusal("InvalidTarget", "target", text, &why));
        Self(texts.map(|text| read(text.as_ref())).collect())
    }

    pub fn none() -> Self {
        Self(Ok(Vec::new()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_ok_and(Vec::is_empty)
    }
}

/// An address, or else a host name.
pub fn parse(text: &str) -> Result<Value, String> {
    match text.strip_suffix('.').unwrap_or(text).parse() {
        Ok(IpAddr::V4(address)) => return Ok(Value::A(address)),
        Ok(IpAddr::V6(address)) => return Ok(Value::Aaaa(address)),
        Err(_) => {}
    }
    let name = Name::parse(text, Underscores::Leading).map_err(|why| why.to_string())?;
    // No top-level domain is a number (RFC 3696, section 2), so this is a mistyped address.
    let last = name.labels().next_back().unwrap_or_default();
    if last.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("is neither an IP address nor a host name".into());
    }
    Ok(Value::Name(name))
}

/// The type of record that holds what [`parse`] gave.
pub fn kind_of(target: &Value) -> RecordType {
    match target {
        Value::A(_) => RecordType::A,
        Value::Aaaa(_) => RecordType::Aaaa,
        _ => RecordType::Cname,
    }
}

/// Whether records of this type say where a host is.
pub fn points(kind: RecordType) -> bool {
    matches!(kind, RecordType::A | RecordType::Aaaa | RecordType::Cname)
}

pub fn record_type(text: &str) -> Option<RecordType> {
    serde_json::from_value(text.to_ascii_uppercase().into()).ok()
}

/// The full name of a record of this type, which may be a wildcard.
pub fn host(text: &str, kind: RecordType) -> Result<Name, Note> {
    let underscores = match kind {
        RecordType::Txt => Underscores::Anywhere,
        RecordType::Cname | RecordType::Ns | RecordType::Srv => Underscores::Leading,
        _ => Underscores::Nowhere,
    };
    let parse = || -> Result<Name, NameError> {
        match text.strip_prefix("*.") {
            Some(parent) => Name::from_dotted("*").under(&Name::parse(parent, underscores)?),
            None => Name::parse(text, underscores),
        }
    };
    parse().map_err(|why| refusal("InvalidName", "host", text, &why.to_string()))
}

pub fn refusal(reason: &'static str, what: &str, text: &str, why: &str) -> Note {
    if text.contains(NO_VALUE) {
        let message = format!(
            "A template gave the {what} {}, because it reads a field that the object does not have",
            quote(text)
        );
        return note("TemplateFailed", message);
    }
    note(reason, format!("The {what} {} {why}", quote(text)))
}
