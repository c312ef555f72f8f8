//! A record set as a case spells it, and the plain form in which two spellings compare equal.

use std::{fmt, net::IpAddr};

use serde_json::{Value, json};
use strum::{Display, VariantArray};

pub const APEX: &str = "@";

/// TTLs here are whole minutes, which the most providers accept.
const TTL: u32 = 300;

#[derive(Clone, Copy, Debug, Display, Eq, PartialEq, VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Kind {
    A,
    Aaaa,
    Caa,
    Cname,
    Mx,
    Ns,
    Ptr,
    Srv,
    Txt,
}

impl Kind {
    /// Values in zone-file form, reduced to one spelling and one order.
    pub(crate) fn plain(self, values: &[String]) -> Vec<String> {
        let one = |value: &String| match self {
            Self::Txt | Self::Caa => value.clone(),
            Self::A | Self::Aaaa => value
                .parse::<IpAddr>()
                .map_or_else(|_| value.clone(), |address| address.to_string()),
            _ => match value.rsplit_once(' ') {
                Some((numbers, name)) => format!("{numbers} {}", plain_name(name)),
                None => plain_name(value),
            },
        };
        let mut plain: Vec<_> = values.iter().map(one).collect();
        plain.sort();
        plain
    }
}

/// Lower-case ASCII with no final dot.
pub fn plain_name(name: &str) -> String {
    let name = name.trim_end_matches('.');
    idna::domain_to_ascii(name).unwrap_or_else(|_| name.to_lowercase())
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The labels in front of the case's own name. May be empty, or [`APEX`].
    pub leaf: String,
    pub kind: Kind,
    pub ttl: u32,
    /// In zone-file form, except that TXT is the bare text.
    pub values: Vec<String>,
}

impl Record {
    pub fn new(kind: Kind, values: &[&str]) -> Self {
        Self {
            leaf: String::new(),
            kind,
            ttl: TTL,
            values: values.iter().map(|&value| value.to_owned()).collect(),
        }
    }

    pub fn at(&self, leaf: &str) -> Self {
        Self {
            leaf: leaf.to_owned(),
            ..self.clone()
        }
    }

    pub fn holding(&self, values: &[&str]) -> Self {
        Self {
            values: Self::new(self.kind, values).values,
            ..self.clone()
        }
    }

    pub fn retimed(&self) -> Self {
        Self {
            ttl: self.ttl + TTL,
            ..self.clone()
        }
    }

    /// The same but for its last value. A text differs only in its last byte, which a controller
    /// that cuts long values short cannot tell.
    pub fn near_miss(&self) -> Self {
        let mut other = self.clone();
        let last = other.values.pop().unwrap_or_default();
        other.values.push(match self.kind {
            Kind::A => "203.0.113.254".into(),
            Kind::Aaaa => "2001:db8::fffe".into(),
            Kind::Caa => r#"0 issue "other.example.net""#.into(),
            Kind::Cname | Kind::Ns | Kind::Ptr => "other.example.net".into(),
            Kind::Mx => "99 other.example.net".into(),
            Kind::Srv => "9 9 9 other.example.net".into(),
            Kind::Txt => format!("{}Q", &last[..last.len() - 1]),
        });
        other
    }

    /// The field of a RecordSet's spec that holds the values, and its content.
    pub fn body(&self) -> (String, Value) {
        let values = &self.values;
        let records = |fields: &[&str]| {
            let record = |value: &String| -> Value {
                let parts = value.splitn(fields.len(), ' ').map(|part| {
                    let number = part.parse::<u16>();
                    number.map_or_else(|_| json!(part.trim_matches('"')), Value::from)
                });
                fields.iter().copied().zip(parts).collect()
            };
            json!({"records": values.iter().map(record).collect::<Value>()})
        };
        let body = match self.kind {
            Kind::A | Kind::Aaaa => json!({"addresses": values}),
            Kind::Caa => records(&["flags", "tag", "value"]),
            Kind::Cname => json!({"target": values[0]}),
            Kind::Mx => records(&["preference", "exchange"]),
            Kind::Ns => json!({"nameServers": values}),
            Kind::Ptr => json!({"targets": values}),
            Kind::Srv => records(&["priority", "weight", "port", "target"]),
            Kind::Txt => json!({"values": values}),
        };
        (self.kind.to_string().to_lowercase(), body)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.values.join(", ");
        let more = if values.chars().count() > 60 {
            "..."
        } else {
            ""
        };
        let line = format!("{} {} {} {values:.60}", self.leaf, self.ttl, self.kind);
        write!(f, "`{}{more}`", line.trim_start())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_name_are_equal_and_those_of_a_text_are_not() {
        let plain = |kind: Kind, value| kind.plain(&Record::new(kind, &[value]).values);
        assert_eq!(plain(Kind::Mx, "5 Bücher.NET."), ["5 xn--bcher-kva.net"]);
        assert_eq!(plain(Kind::Aaaa, "2001:DB8:0::1"), ["2001:db8::1"]);
        assert_eq!(plain(Kind::Cname, "_a.Example.net."), ["_a.example.net"]);
        assert_eq!(plain(Kind::Txt, "Two Words."), ["Two Words."]);
    }
}
