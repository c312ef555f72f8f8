//! Record data in the crate's terms, and back.

use dns_update::{CAARecord, DnsRecord, DnsRecordType, KeyValue, MXRecord, SRVRecord};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Data, Key, Value};
use zonewarden_rules::txt;

use super::client::Held;
use super::vendors::{Quirk, Vendor};
use crate::Error;

const CRITICAL: u8 = 128;

pub fn kind(kind: RecordType) -> Result<DnsRecordType, Error> {
    Ok(match kind {
        RecordType::A => DnsRecordType::A,
        RecordType::Aaaa => DnsRecordType::AAAA,
        RecordType::Caa => DnsRecordType::CAA,
        RecordType::Cname => DnsRecordType::CNAME,
        RecordType::Mx => DnsRecordType::MX,
        RecordType::Ns => DnsRecordType::NS,
        RecordType::Srv => DnsRecordType::SRV,
        RecordType::Txt => DnsRecordType::TXT,
        RecordType::Ptr => return Err(Error::Refused("libdns has no PTR records".to_owned())),
    })
}

/// Refuses a value that would not reach the vendor as it is.
pub fn encode(vendor: &Vendor, key: &Key, values: &[Value]) -> Result<Vec<DnsRecord>, Error> {
    let refused = |what| Error::Refused(format!("{what} cannot be written to {}", vendor.name));
    let encode = |value: &Value| {
        Ok(match value {
            Value::A(address) => DnsRecord::A(*address),
            Value::Aaaa(address) => DnsRecord::AAAA(*address),
            Value::Name(name) if key.kind == RecordType::Ns => DnsRecord::NS(name.to_string()),
            Value::Name(name) => DnsRecord::CNAME(name.to_string()),
            Value::Txt(text) if vendor.has(Quirk::QuotedText) => DnsRecord::TXT(txt::encode(text)),
            Value::Txt(text) if vendor.has(Quirk::LosesBackslashes) && text.contains(&b'\\') => {
                return Err(refused("a TXT value with a backslash"));
            }
            Value::Txt(_) => DnsRecord::TXT(value.to_string()),
            Value::Mx {
                preference,
                exchange,
            } => DnsRecord::MX(MXRecord {
                priority: *preference,
                exchange: exchange.to_string(),
            }),
            Value::Srv {
                priority,
                weight,
                port,
                target,
            } => DnsRecord::SRV(SRVRecord {
                priority: *priority,
                weight: *weight,
                port: *port,
                target: target.to_string(),
            }),
            Value::Caa { flags: 1.., .. } if vendor.has(Quirk::LosesCaaFlags) => {
                return Err(refused("a CAA record with flags other than 0"));
            }
            Value::Caa { .. } => DnsRecord::CAA(
                caa(value).ok_or_else(|| refused("a CAA record with this tag or these flags"))?,
            ),
        })
    };
    values.iter().map(encode).collect()
}

pub fn decode(vendor: &Vendor, domain: &Name, records: Vec<DnsRecord>) -> Held {
    let name = |text: String| match text.as_str() {
        "@" => domain.clone(),
        text => Name::from_dotted(text.trim_end_matches('.')),
    };
    let decode = |record| {
        Some(match record {
            DnsRecord::A(address) => Value::A(address),
            DnsRecord::AAAA(address) => Value::Aaaa(address),
            DnsRecord::CNAME(target) | DnsRecord::NS(target) => Value::Name(name(target)),
            DnsRecord::TXT(text) if vendor.has(Quirk::QuotedText) => {
                Value::Txt(txt::decode(&text).into())
            }
            DnsRecord::TXT(text) => Value::Txt(text.into_bytes().into()),
            DnsRecord::MX(mx) => Value::Mx {
                preference: mx.priority,
                exchange: name(mx.exchange),
            },
            DnsRecord::SRV(srv) => Value::Srv {
                priority: srv.priority,
                weight: srv.weight,
                port: srv.port,
                target: name(srv.target),
            },
            DnsRecord::CAA(record) => caa_value(record),
            DnsRecord::TLSA(_) => return None,
        })
    };
    let values: Option<Vec<Value>> = records.into_iter().map(decode).collect();
    values.map_or(Held::Unreadable, |values| Held::Values(distinct(values)))
}

/// The crate takes the value of a CAA record apart, so it reads back with its own spacing.
pub fn normalize(data: &Data) -> Option<Data> {
    if !matches!(data.values().first(), Some(Value::Caa { .. })) {
        return None;
    }
    let respaced = |value| caa(value).map_or_else(|| value.clone(), caa_value);
    let values = distinct(data.values().iter().map(respaced).collect());
    (values != data.values()).then(|| Data::new(data.ttl, values, None))
}

fn distinct(mut values: Vec<Value>) -> Vec<Value> {
    values.sort();
    values.dedup();
    values
}

fn caa(value: &Value) -> Option<CAARecord> {
    let Value::Caa {
        flags: flags @ (0 | CRITICAL),
        tag,
        value,
    } = value
    else {
        return None;
    };
    let (issuer_critical, text) = (*flags == CRITICAL, str::from_utf8(value).ok()?);
    let mut parts = text.split(';').map(str::trim);
    let issuer = parts.next().unwrap_or_default();
    let option = |part: &str| {
        let (key, value) = part.split_once('=').unwrap_or((part, ""));
        KeyValue {
            key: key.trim().to_owned(),
            value: value.trim().to_owned(),
        }
    };
    let options: Vec<KeyValue> = parts.filter(|part| !part.is_empty()).map(option).collect();
    let name = match issuer {
        // The crate would write "nobody may issue" as an empty value, which not all vendors take.
        "" if options.is_empty() => Some(";".to_owned()),
        "" => None,
        issuer => Some(issuer.to_owned()),
    };
    Some(match &**tag {
        "issue" => CAARecord::Issue {
            issuer_critical,
            name,
            options,
        },
        "issuewild" => CAARecord::IssueWild {
            issuer_critical,
            name,
            options,
        },
        "iodef" => CAARecord::Iodef {
            issuer_critical,
            url: text.to_owned(),
        },
        _ => return None,
    })
}

fn caa_value(record: CAARecord) -> Value {
    let (flags, tag, mut value) = record.decompose();
    if value.is_empty() && tag != "iodef" {
        value.push(';');
    }
    Value::Caa {
        flags,
        tag: tag.into(),
        value: value.into_bytes().into(),
    }
}
