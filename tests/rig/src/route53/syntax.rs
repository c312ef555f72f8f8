//! The rules that one record set must meet by itself.

use std::{
    collections::HashSet,
    net::{Ipv4Addr, Ipv6Addr},
};

use serde_json::Value;

use super::manifests::values;
use crate::Manifest;

const POLICIES: [&str; 7] = [
    "CidrRoutingConfig",
    "Failover",
    "GeoLocation",
    "GeoProximityLocation",
    "MultiValueAnswer",
    "Region",
    "Weight",
];

/// A name as it is listed: lower case, a final dot, and octal escapes beyond `a-z0-9-_`.
pub fn name(typed: &str) -> Result<String, String> {
    let (mut listed, mut total) = (String::new(), 0);
    for label in typed.strip_suffix('.').unwrap_or(typed).split('.') {
        let bytes = unescape(label).filter(|bytes| (1..=63).contains(&bytes.len()));
        let bytes = bytes.ok_or_else(|| {
            format!("DomainLabelTooLong or DomainLabelEmpty encountered with '{typed}'")
        })?;
        total += bytes.len() + 1;
        for byte in bytes.to_ascii_lowercase() {
            match byte {
                b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => listed.push(byte.into()),
                _ => listed += &format!("\\{byte:03o}"),
            }
        }
        listed.push('.');
    }
    if total > 254 {
        return Err(format!("DomainNameTooLong encountered with '{typed}'"));
    }
    Ok(listed)
}

/// The set as it is listed.
pub fn listed(set: &Value) -> Result<Value, String> {
    let mut set = set.clone();
    for pointer in ["/Name", "/AliasTarget/DNSName"] {
        if let Some(field) = set.pointer_mut(pointer) {
            *field = name(field.text(""))?.into();
        }
    }
    Ok(set)
}

/// The field that holds the set's routing policy.
pub fn policy(set: &Value) -> Option<&'static str> {
    POLICIES.into_iter().find(|field| !set[field].is_null())
}

/// The faults that fail a request before the zone is looked at.
pub fn check_shape(set: &Value) -> Result<(), &'static str> {
    let has = |field: &str| !set[field].is_null();
    let policies = POLICIES.into_iter().filter(|field| has(field)).count();
    let within =
        |field: &str, most: u64| !has(field) || set[field].as_u64().is_some_and(|n| n <= most);
    let alias_fields = ["DNSName", "HostedZoneId", "EvaluateTargetHealth"];
    let is_whole = if has("AliasTarget") {
        !has("TTL")
            && !has("ResourceRecords")
            && alias_fields
                .iter()
                .all(|field| !set["AliasTarget"][field].is_null())
    } else {
        has("TTL") && !values(set).is_empty()
    };
    if !is_whole {
        Err("Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]]")
    } else if policies != usize::from(has("SetIdentifier")) {
        Err("Expected a SetIdentifier with exactly one routing policy, or neither")
    } else if has("SetIdentifier")
        && !(1..=128).contains(&set.text("/SetIdentifier").chars().count())
    {
        Err("SetIdentifier has 1 to 128 characters")
    } else if !within("Weight", 255) || !within("TTL", 2_147_483_647) {
        Err("Weight or TTL is out of range")
    } else if values(set).iter().any(|value| value.len() > 4000) {
        Err("A Value must have length less than or equal to 4000")
    } else {
        Ok(())
    }
}

/// A fault in a value quotes only that value, and not the record that has it.
pub fn check_values(set: &Value) -> Result<(), String> {
    let (kind, values) = (set.text("/Type"), values(set));
    if values.len() > 400 {
        return Err("A resource record set has at most 400 values".into());
    } else if kind == "CNAME" && values.len() > 1 {
        return Err("A CNAME has exactly one value".into());
    }
    let mut seen = HashSet::new();
    for value in values {
        let fault = match seen.insert(value) {
            true => check_value(kind, value).err(),
            false => Some("DuplicateResourceRecord"),
        };
        if let Some(fault) = fault {
            return Err(format!(
                "Invalid Resource Record: 'FATAL problem: {fault} encountered with '{value}''"
            ));
        }
    }
    Ok(())
}

fn check_value(kind: &str, value: &str) -> Result<(), &'static str> {
    let is_host = |text: &str| text == "." || (!text.contains(' ') && name(text).is_ok());
    let numbers_and_host = |count: usize| {
        let fields: Vec<&str> = value.split(' ').collect();
        fields.len() == count + 1
            && fields[..count].iter().all(|n| n.parse::<u16>().is_ok())
            && is_host(fields[count])
    };
    let is_sound = match kind {
        "A" => value.parse::<Ipv4Addr>().is_ok(),
        "AAAA" => value.parse::<Ipv6Addr>().is_ok(),
        "CNAME" | "NS" | "PTR" => is_host(value),
        "MX" => numbers_and_host(1),
        "SRV" => numbers_and_host(3),
        "CAA" => match value.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [flags, _, text] => {
                flags.parse::<u8>().is_ok() && strings(text).is_some_and(|all| all.len() == 1)
            }
            _ => false,
        },
        "TXT" | "SPF" => {
            let strings = strings(value).ok_or("InvalidCharacterString")?;
            return strings
                .iter()
                .all(|text| text.len() <= 255)
                .then_some(())
                .ok_or("CharacterStringTooLong");
        }
        _ => true,
    };
    is_sound.then_some(()).ok_or("InvalidRRData")
}

/// Quoted strings, with spaces between them.
fn strings(mut text: &str) -> Option<Vec<Vec<u8>>> {
    let mut all = Vec::new();
    loop {
        text = text.strip_prefix('"')?;
        let mut is_escaped = false;
        let end = text.find(|c| {
            let closes = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        })?;
        all.push(unescape(&text[..end])?);
        text = text[end + 1..].trim_start_matches(' ');
        if text.is_empty() {
            return Some(all);
        }
    }
}

/// `None` for a bad escape, or a byte that needs one and has none.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        bytes.push(match c {
            '\\' => match chars.next()? {
                first @ '0'..='9' => {
                    let digits = String::from_iter([first, chars.next()?, chars.next()?]);
                    u8::from_str_radix(&digits, 8).ok()?
                }
                other => other.try_into().ok()?,
            },
            ' '..='~' => c as u8,
            _ => return None,
        });
    }
    Some(bytes)
}
