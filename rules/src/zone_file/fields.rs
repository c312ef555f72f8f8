//! The fields of a record: names, TTLs, types and data. An error says what is wrong and what to do.

use std::str::FromStr;

use zonewarden_crds::RecordType;

use super::lexer::{Word, find_bare};
use crate::import::is_split_short;
use crate::name::Name;
use crate::record::Value;
use crate::{clip, txt};

/// A name of 255 bytes, each of them escaped.
const MAX_NAME_TEXT: usize = 4 * 255;

/// IANA's other data types, and those that vendors have made up. Any word besides is a mistake.
const OTHER_TYPES: &str = "A6 AFSDB ALIAS AMTRELAY ANAME APL ATMA AVC BRID CDNSKEY CDS CERT CLA \
    CSYNC DHCID DLV DNAME DNSKEY DOA DS DSYNC EID EUI48 EUI64 GPOS HHIT HINFO HIP HTTPS IPN \
    IPSECKEY ISDN KEY KX L32 L64 LOC LP LUA MB MD MF MG MINFO MR NAPTR NID NIMLOC NINFO NSAP \
    NSAP-PTR NSEC NSEC3 NSEC3PARAM NULL NXT OPENPGPKEY PX RESINFO RKEY RP RRSIG RT SIG SINK \
    SMIMEA SOA SPF SSHFP SVCB TA TALINK TLSA TSIG URI WALLET WKS X25 ZONEMD";

const MANAGED_TYPES: [(u16, RecordType); 9] = [
    (1, RecordType::A),
    (2, RecordType::Ns),
    (5, RecordType::Cname),
    (12, RecordType::Ptr),
    (15, RecordType::Mx),
    (16, RecordType::Txt),
    (28, RecordType::Aaaa),
    (33, RecordType::Srv),
    (257, RecordType::Caa),
];

pub fn shown(text: &str) -> String {
    format!("{:?}", clip(text, 80))
}

/// Any type may be written as `TYPE` and its number (RFC 3597, section 5).
fn type_number(upper: &str) -> Option<u16> {
    upper.strip_prefix("TYPE")?.parse().ok()
}

/// With a managed type by its name.
pub fn type_name(upper: String) -> String {
    let number = type_number(&upper);
    let managed = MANAGED_TYPES.iter().find(|it| Some(it.0) == number);
    managed.map_or(upper, |(_, kind)| kind.to_string())
}

pub fn is_other_type(upper: &str) -> bool {
    type_number(upper).is_some() || OTHER_TYPES.split(' ').any(|known| known == upper)
}

/// The lengths of a TXT record's strings, or none if joining them loses nothing.
pub fn short_strings(words: &[Word<'_>]) -> Result<Vec<usize>, String> {
    let lengths = words
        .iter()
        .map(|word| unescape(word.text).map(|it| it.len()));
    let lengths = lengths.collect::<Result<Vec<_>, _>>()?;
    Ok(if is_split_short(&lengths) {
        lengths
    } else {
        Vec::new()
    })
}

/// Seconds, or amounts with units, such as `1h30m`.
pub fn ttl(text: &str) -> Result<u32, String> {
    let add = |sum: u32, part: &str| {
        let (amount, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "s" | "S" => 1,
            "m" | "M" => 60,
            "h" | "H" => 3600,
            "d" | "D" => 86_400,
            "w" | "W" => 604_800,
            _ => return None,
        };
        sum.checked_add(amount.parse::<u32>().ok()?.checked_mul(unit)?)
    };
    let in_units = || text.split_inclusive(char::is_alphabetic).try_fold(0, add);
    let seconds = text.parse().ok().or_else(in_units);
    seconds
        .filter(|_| !text.is_empty())
        .ok_or_else(|| format!("{} is not a TTL such as 300 or 1h", shown(text)))
}

/// A full name. One with no final dot is relative to `origin`.
pub fn name(text: &str, origin: Option<&Name>) -> Result<Name, String> {
    let mut labels = Vec::new();
    let mut rest = if text == "@" || text == "." { "" } else { text };
    while let Some(dot) = find_bare(rest, |byte| byte == b'.') {
        if dot == 0 {
            return Err(format!("{} has an empty label; remove a dot", shown(text)));
        }
        labels.push(unescape(&rest[..dot])?);
        rest = &rest[dot + 1..];
    }
    let is_relative = text == "@" || !rest.is_empty();
    if !rest.is_empty() {
        labels.push(unescape(rest)?);
    }
    if is_relative {
        let origin = origin.ok_or_else(|| {
            format!(
                "{} is relative, and the file has no $ORIGIN before it; give the zone's domain",
                shown(text)
            )
        })?;
        for label in origin.labels() {
            labels.push(unescape(label)?);
        }
    }
    let name = Name::from_labels(labels.iter().map(Vec::as_slice));
    if name.as_str().len() > MAX_NAME_TEXT {
        return Err(format!("{} is too long for a name", shown(text)));
    }
    Ok(name)
}

pub fn value(kind: RecordType, words: &[Word<'_>], origin: Option<&Name>) -> Result<Value, String> {
    use RecordType::*;
    let target = |word: &Word<'_>| name(word.text, origin);
    Ok(match (kind, words) {
        (_, [first, ..]) if first.text == "\\#" && !first.is_quoted => {
            return Err(format!(
                "the data is in hex; write it as a {kind} record's, as named-compilezone does"
            ));
        }
        (A, [address]) => Value::A(parse(address, "an IPv4 address")?),
        (Aaaa, [address]) => Value::Aaaa(parse(address, "an IPv6 address")?),
        (Cname | Ns | Ptr, [host]) => Value::Name(target(host)?),
        (Txt, [_, ..]) => {
            let strings = words.iter().map(|word| unescape(word.text));
            Value::Txt(strings.collect::<Result<Vec<_>, _>>()?.concat().into())
        }
        (Mx, [preference, exchange]) => Value::Mx {
            preference: number(preference)?,
            exchange: target(exchange)?,
        },
        (Srv, [priority, weight, port, host]) => Value::Srv {
            priority: number(priority)?,
            weight: number(weight)?,
            port: number(port)?,
            target: target(host)?,
        },
        (Caa, [flags, tag, value]) => Value::Caa {
            flags: parse(flags, "a number from 0 to 255")?,
            tag: tag.text.to_ascii_lowercase().into(),
            value: unescape(value.text)?.into(),
        },
        _ => {
            let form = match kind {
                A | Aaaa => "one address",
                Cname | Ns | Ptr => "one name",
                Txt => "text in quotes",
                Mx => "a preference and a name",
                Srv => "a priority, a weight, a port and a name",
                Caa => "flags, a tag and a value",
            };
            return Err(format!(
                "the data of type {kind} is {form}, but {} words follow; a comment starts with ;",
                words.len()
            ));
        }
    })
}

fn number(word: &Word<'_>) -> Result<u16, String> {
    parse(word, "a number from 0 to 65535")
}

fn parse<T: FromStr>(word: &Word<'_>, what: &str) -> Result<T, String> {
    let parsed = word.text.parse();
    parsed.map_err(|_| format!("{} is not {what}", shown(word.text)))
}

fn unescape(text: &str) -> Result<Vec<u8>, String> {
    if !text.contains('\\') {
        return Ok(text.into());
    }
    txt::unquote(format!("\"{text}\"").as_bytes()).ok_or_else(|| {
        format!(
            "{} has a bad escape; write \\000 to \\255, or \\\\ for a backslash",
            shown(text)
        )
    })
}
