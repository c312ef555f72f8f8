//! Names and record values as Route 53 spells them. Its escapes are octal, unlike a zone file's.

use std::fmt::Write;

use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Value;

/// RFC 1035, section 3.3.
const MAX_STRING: usize = 255;

pub fn read_name(text: &str) -> Name {
    if !text.contains('\\') {
        return Name::from_dotted(text.trim_end_matches('.'));
    }
    let bytes = unescape(text);
    let labels = bytes
        .split(|unit| *unit == (b'.', false))
        .filter(|label| !label.is_empty());
    let labels: Vec<Vec<u8>> = labels
        .map(|label| label.iter().map(|unit| unit.0).collect())
        .collect();
    Name::from_labels(labels.iter().map(Vec::as_slice))
}

/// With its final dot.
pub fn write_name(name: &Name) -> String {
    let mut parts = name.as_str().split('\\');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (decimal, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        let _ = write!(
            text,
            "\\{:03o}{rest}",
            decimal.parse::<u8>().unwrap_or_default()
        );
    }
    text + "."
}

pub fn read_value(kind: RecordType, text: &str) -> Option<Value> {
    let fields: Vec<&str> = text.split_ascii_whitespace().collect();
    Some(match (kind, &fields[..]) {
        (RecordType::A | RecordType::Aaaa, [address]) => Value::parse(kind, address)?,
        (RecordType::Cname | RecordType::Ns | RecordType::Ptr, [name]) => {
            Value::Name(read_name(name))
        }
        (RecordType::Txt, _) => Value::Txt(read_strings(text)?.concat().into()),
        (RecordType::Mx, [preference, exchange]) => Value::Mx {
            preference: preference.parse().ok()?,
            exchange: read_name(exchange),
        },
        (RecordType::Srv, [priority, weight, port, target]) => Value::Srv {
            priority: priority.parse().ok()?,
            weight: weight.parse().ok()?,
            port: port.parse().ok()?,
            target: read_name(target),
        },
        (RecordType::Caa, [flags, tag, ..]) => {
            let [_, _, value] = <[Vec<u8>; 3]>::try_from(read_strings(text)?).ok()?;
            Value::Caa {
                flags: flags.parse().ok()?,
                tag: tag.to_ascii_lowercase().into(),
                value: value.into(),
            }
        }
        _ => return None,
    })
}

/// Only an SRV target has its final dot. That is how ExternalDNS spells a set that it deletes.
pub fn write_value(value: &Value) -> String {
    let host = |name: &Name| {
        let mut text = write_name(name);
        text.truncate((text.len() - 1).max(1));
        text
    };
    match value {
        Value::A(_) | Value::Aaaa(_) => value.to_string(),
        Value::Name(name) => host(name),
        Value::Txt(text) if text.is_empty() => quote(text),
        Value::Txt(text) => text
            .chunks(MAX_STRING)
            .map(quote)
            .collect::<Vec<_>>()
            .join(" "),
        Value::Mx {
            preference,
            exchange,
        } => format!("{preference} {}", host(exchange)),
        Value::Srv {
            priority,
            weight,
            port,
            target,
        } => {
            format!("{priority} {weight} {port} {}", write_name(target))
        }
        Value::Caa { flags, tag, value } => format!("{flags} {tag} {}", quote(value)),
    }
}

fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let _ = match byte {
            b'"' | b'\\' => write!(text, "\\{}", char::from(byte)),
            b' '..=b'~' => text.write_char(byte.into()),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + "\""
}

/// Quoted strings and bare words. `None` if a quote is left open.
pub fn read_strings(text: &str) -> Option<Vec<Vec<u8>>> {
    let mut strings = Vec::new();
    let mut open: Option<Vec<u8>> = None;
    let mut is_quoted = false;
    for unit in unescape(text) {
        match unit {
            (b'"', false) => {
                is_quoted = !is_quoted;
                strings.extend(std::mem::replace(&mut open, is_quoted.then(Vec::new)));
            }
            (b' ' | b'\t', false) if !is_quoted => strings.extend(open.take()),
            (byte, _) => open.get_or_insert_default().push(byte),
        }
    }
    strings.extend(open);
    (!is_quoted).then_some(strings)
}

/// Each byte, and whether it was escaped.
fn unescape(text: &str) -> Vec<(u8, bool)> {
    let mut rest = text.as_bytes();
    let mut units = Vec::with_capacity(rest.len());
    loop {
        let (unit, tail) = match rest {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                tail @ ..,
            ] => (((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), true), tail),
            [b'\\', byte, tail @ ..] => ((*byte, true), tail),
            [byte, tail @ ..] => ((*byte, false), tail),
            [] => return units,
        };
        units.push(unit);
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RecordType::*;

    #[test]
    fn escapes_in_names_are_octal() {
        assert_eq!(
            read_name(r"\052.Example.com."),
            Name::from_dotted("*.example.com")
        );
        let odd = read_name(r"a\056b\100.example.com.");
        assert_eq!(odd, Name::from_labels([&b"a.b@"[..], b"example", b"com"]));
        assert_eq!(write_name(&odd), r"a\056b\100.example.com.");
    }

    #[test]
    fn values_read_back_as_written() {
        for (kind, text) in [
            (Aaaa, "2001:db8::1"),
            (Cname, "_a.example.com"),
            (Txt, r#""say \"hi\" \\ 101 \011\351""#),
            (Txt, r#""""#),
            (Mx, "0 ."),
            (Srv, "10 5 5061 sip.example.com."),
            (Caa, r#"128 issue "ca.example; a=\"b c\"""#),
            (Caa, r#"0 issue """#),
        ] {
            assert_eq!(write_value(&read_value(kind, text).unwrap()), text);
        }
    }

    #[test]
    fn long_text_is_split_before_it_is_escaped() {
        let value = Value::Txt(vec![b'"'; 256].into());
        let written = write_value(&value);
        assert_eq!(written, format!(r#""{}" "\"""#, r#"\""#.repeat(255)));
        assert_eq!(read_value(Txt, &written), Some(value));
    }

    #[test]
    fn other_spellings_of_a_value_are_equal() {
        assert_eq!(
            read_value(Txt, r#""a""b"  "\143""#),
            read_value(Txt, r#""abc""#)
        );
        assert_eq!(
            read_value(Mx, "10  MAIL.example"),
            read_value(Mx, "10 mail.example.")
        );
        assert_eq!(read_value(Txt, r#""open"#), None);
    }
}
