//! Parsers for the flags' simpler values.

use std::str::FromStr;

use zonewarden_crds::RecordType;
use zonewarden_rules::name::{Name, NameError, Underscores};
use zonewarden_rules::object::ObjectKey;

use crate::{annotations, target};

/// A kind for the unstructured source. Versions of one kind sort next to each other.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Unstructured {
    pub group: String,
    pub plural: String,
    pub version: String,
}

impl Unstructured {
    /// Leaves the version out, so that records keep their holder when it changes.
    pub fn holder(&self) -> String {
        match self.group.as_str() {
            "" => self.plural.clone(),
            group => format!("{}.{group}", self.plural),
        }
    }
}

impl FromStr for Unstructured {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(3, '.');
        let [plural, version, group] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let is_version = version
            .strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        if !is_version || !ObjectKey::global(text).is_well_formed() {
            return Err("write plural.version.group in lower case, such as \
                        certificates.v1.cert-manager.io, or configmaps.v1 for the core group");
        }
        if (plural, group) == ("secrets", "") {
            return Err("Events quote what a template gives, so Secrets cannot be a source");
        }
        Ok(Self {
            group: group.into(),
            plural: plural.into(),
            version: version.into(),
        })
    }
}

/// The name of an object or a namespace. Empty stands for all.
pub fn object_name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || ObjectKey::global(text).is_well_formed() {
        Ok(text.into())
    } else {
        Err("give one name, of lower-case letters, digits and hyphens")
    }
}

pub fn prefix(text: &str) -> Result<String, &'static str> {
    match text.strip_suffix('/') {
        Some(domain) if ObjectKey::global(domain).is_well_formed() => Ok(text.into()),
        _ => Err("give a domain and a final slash, such as dns.example.com/"),
    }
}

pub fn domain(text: &str) -> Result<Name, NameError> {
    Name::parse(text, Underscores::Nowhere)
}

pub fn record_type(text: &str) -> Result<RecordType, String> {
    target::record_type(text).ok_or_else(|| format!("use one of {}", target::TYPES))
}

/// Seconds, of which 0 stands for none.
pub fn ttl(text: &str) -> Result<u32, &'static str> {
    annotations::seconds(text).ok_or("give seconds or a duration, such as 60 or 1h30m")
}
