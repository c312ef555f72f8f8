//! Record data, parsed. Equal data compares equal whatever its spelling or order.

use std::borrow::Cow;
use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use serde_json::Value as Json;
use zonewarden_crds::RecordType;

use crate::digest;
use crate::name::Name;

/// What identifies an RRset within a zone.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Key {
    /// The full name.
    pub name: Name,
    pub kind: RecordType,
    pub set_id: Option<Arc<str>>,
}

/// The data of one record.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Value {
    A(Ipv4Addr),
    Aaaa(Ipv6Addr),
    /// The target of a CNAME, NS or PTR record.
    Name(Name),
    /// A TXT record's strings, joined: where they were split carries no meaning.
    Txt(Box<[u8]>),
    Mx {
        preference: u16,
        exchange: Name,
    },
    Srv {
        priority: u16,
        weight: u16,
        port: u16,
        target: Name,
    },
    Caa {
        flags: u8,
        tag: Box<str>,
        value: Box<[u8]>,
    },
}

/// The content of an RRset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// Absent where the provider chooses it.
    pub ttl: Option<u32>,
    values: Box<[Value]>,
    /// Provider features, in storage form.
    pub options: Option<Box<Json>>,
}

impl Data {
    pub fn new(ttl: Option<u32>, mut values: Vec<Value>, options: Option<Json>) -> Self {
        values.sort();
        Self {
            ttl,
            values: values.into(),
            options: options.map(Box::new),
        }
    }

    /// The values, sorted.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The name that a Route 53 alias points at.
    pub fn alias(&self) -> Option<&str> {
        let name = self.options.as_ref()?["alias"]["dnsName"].as_str()?;
        Some(name.trim_end_matches('.'))
    }

    /// What ExternalDNS calls its targets: the values, or an alias's name.
    pub fn targets(&self) -> Vec<String> {
        let values = self.values.iter().map(Value::to_string);
        values
            .chain(self.alias().map(str::to_ascii_lowercase))
            .collect()
    }

    /// Stands for the targets in a stored entry, so its input must never change.
    pub fn targets_digest(&self) -> String {
        digest(&serde_json::json!(self.targets()).to_string(), 16)
    }

    /// This data with another's TTL, unless the provider dictates the TTL of either.
    pub fn with_ttl_of(&self, other: &Self) -> Cow<'_, Self> {
        let option = |data: &Self, name| data.options.as_ref()?.get(name).cloned();
        let is_dictated =
            |data: &Self| data.alias().is_some() || option(data, "proxied") == Some(true.into());
        if self.ttl == other.ttl || is_dictated(self) || is_dictated(other) {
            return Cow::Borrowed(self);
        }
        // Cloudflare's automatic TTL is an option.
        let mut fields = self
            .options
            .as_ref()
            .and_then(|options| options.as_object().cloned())
            .unwrap_or_default();
        fields.remove("ttl");
        fields.extend(option(other, "ttl").map(|automatic| ("ttl".into(), automatic)));
        let options = (!fields.is_empty()).then(|| fields.into());
        Cow::Owned(Self::new(other.ttl, self.values.to_vec(), options))
    }

    /// Stands for this data in a stored proof of ownership, so its input must never change.
    pub fn digest(&self) -> String {
        let values: Vec<String> = self.values.iter().map(Value::to_string).collect();
        let mut parts = serde_json::json!([self.ttl, values, self.options]);
        parts.sort_all_objects();
        digest(&parts.to_string(), 16)
    }
}

impl Value {
    /// Reads what [`fmt::Display`] wrote.
    pub fn parse(kind: RecordType, text: &str) -> Option<Self> {
        let fields = |count: usize| -> Option<Vec<&str>> {
            Some(text.splitn(count, ' ').collect::<Vec<_>>()).filter(|all| all.len() == count)
        };
        let name = |text: &str| Name::from_dotted(text.trim_end_matches('.'));
        Some(match kind {
            RecordType::A => Self::A(text.parse().ok()?),
            RecordType::Aaaa => Self::Aaaa(text.parse().ok()?),
            RecordType::Cname | RecordType::Ns | RecordType::Ptr => Self::Name(name(text)),
            RecordType::Txt => Self::Txt(text.as_bytes().into()),
            RecordType::Mx => {
                let field = fields(2)?;
                Self::Mx {
                    preference: field[0].parse().ok()?,
                    exchange: name(field[1]),
                }
            }
            RecordType::Srv => {
                let field = fields(4)?;
                Self::Srv {
                    priority: field[0].parse().ok()?,
                    weight: field[1].parse().ok()?,
                    port: field[2].parse().ok()?,
                    target: name(field[3]),
                }
            }
            RecordType::Caa => {
                let field = fields(3)?;
                Self::Caa {
                    flags: field[0].parse().ok()?,
                    tag: field[1].into(),
                    value: field[2]
                        .strip_prefix('"')?
                        .strip_suffix('"')?
                        .as_bytes()
                        .into(),
                }
            }
        })
    }
}

/// The form of a DNSRecord's targets. Text is as it is, with no escapes.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::A(address) => address.fmt(f),
            Self::Aaaa(address) => address.fmt(f),
            Self::Name(name) => name.fmt(f),
            Self::Txt(text) => String::from_utf8_lossy(text).fmt(f),
            Self::Mx {
                preference,
                exchange,
            } => write!(f, "{preference} {exchange}"),
            Self::Srv {
                priority,
                weight,
                port,
                target,
            } => {
                write!(f, "{priority} {weight} {port} {}.", target.as_str())
            }
            Self::Caa { flags, tag, value } => {
                write!(f, "{flags} {tag} \"{}\"", String::from_utf8_lossy(value))
            }
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.kind)?;
        self.set_id
            .iter()
            .try_for_each(|id| write!(f, " (set {id:?})"))
    }
}

/// A summary for messages.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<String> = self.values.iter().map(Value::to_string).collect();
        write!(f, "[{}]", crate::clip(&values.join(", "), 200))?;
        if let Some(ttl) = self.ttl {
            write!(f, " with TTL {ttl}")?;
        }
        self.options
            .iter()
            .try_for_each(|options| write!(f, " and options {options}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RecordType::*;

    #[test]
    fn targets_read_back_as_written() {
        for (kind, text) in [
            (A, "192.0.2.1"),
            (Aaaa, "::ffff:192.0.2.1"),
            (Cname, "_a.example.com"),
            (Txt, r#" "quoted" and \ spaced "#),
            (Mx, "0 ."),
            (Mx, "10 mail.example.com"),
            (Srv, "0 0 0 ."),
            (Srv, "10 5 5061 sip.example.com."),
            (Caa, r#"128 issue "ca.example; a="b c"""#),
        ] {
            assert_eq!(Value::parse(kind, text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn order_and_spelling_do_not_count() {
        let data = |texts: [&str; 2]| {
            let values = texts.map(|text| Value::parse(Aaaa, text).unwrap());
            Data::new(Some(60), values.into(), None)
        };
        assert_eq!(
            data(["2001:DB8::1", "::2"]),
            data(["0::0:2", "2001:db8:0::1"])
        );
    }

    #[test]
    fn the_digest_is_a_stored_format() {
        let data = Data::new(Some(60), vec![Value::parse(A, "192.0.2.1").unwrap()], None);
        assert_eq!(data.digest(), digest(r#"[60,["192.0.2.1"],null]"#, 16));
    }
}
