//! Names and targets: written as ExternalDNS writes them, and read however providers spell them.

use zonewarden_crds::RecordType;
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::record::Value;
use zonewarden_rules::txt;

/// RFC 1035, section 3.3.
const MAX_STRING: usize = 255;

pub fn read_name(text: &str) -> Name {
    let text = text.trim_end_matches('.').replace(r"\052", "*");
    let unicode = (!text.is_ascii()).then(|| Name::parse_owner(&text, Underscores::Anywhere));
    unicode
        .and_then(Result::ok)
        .unwrap_or_else(|| Name::from_dotted(&text))
}

/// A target that does not fit its type, such as an alias's host name in an A record, is kept as
/// text. Its RRset then exists, and equals nothing that could be wanted.
pub fn read_value(kind: RecordType, target: &str) -> Value {
    let read = || match kind {
        RecordType::Txt => Some(Value::Txt(read_text(target))),
        RecordType::Cname | RecordType::Ns | RecordType::Ptr => {
            Some(Value::Name(read_name(target)))
        }
        RecordType::Caa => {
            let (flags, rest) = target.trim().split_once(' ')?;
            let (tag, value) = rest.trim_start().split_once(' ')?;
            Some(Value::Caa {
                flags: flags.parse().ok()?,
                tag: tag.to_ascii_lowercase().into(),
                value: read_text(value.trim_start()),
            })
        }
        _ => {
            let fields: Vec<&str> = target.split_ascii_whitespace().collect();
            Value::parse(kind, &fields.join(" "))
        }
    };
    read().unwrap_or_else(|| Value::Txt(target.as_bytes().into()))
}

pub fn write_value(value: &Value) -> String {
    match value {
        Value::Txt(text) => quote(text),
        Value::Caa { flags, tag, value } => format!("{flags} {tag} {}", quote(value)),
        _ => value.to_string(),
    }
}

/// Puts right the targets that a provider lists in a form that it would not take back.
pub fn mend(kind: RecordType, targets: Vec<String>) -> Vec<String> {
    match kind {
        RecordType::Txt => rejoin(targets),
        // ExternalDNS's library takes the final dot off a null MX (RFC 7505) too.
        RecordType::Mx if targets == ["0 "] => vec!["0 .".into()],
        _ => targets,
    }
}

/// Some providers list each string of a long TXT record as a bare target of its own.
fn rejoin(targets: Vec<String>) -> Vec<String> {
    let mut whole: Vec<String> = Vec::with_capacity(targets.len());
    let mut goes_on = false;
    for target in targets {
        let is_full = !target.starts_with('"') && read_text(&target).len() == MAX_STRING;
        match whole.last_mut().filter(|_| goes_on) {
            Some(start) => start.push_str(&target),
            None => whole.push(target),
        }
        goes_on = is_full;
    }
    whole
}

/// One string however long it is. Providers split it themselves, and not all can read a split one.
fn quote(text: &[u8]) -> String {
    let strings: Vec<String> = text.chunks(MAX_STRING).map(txt::encode).collect();
    let inner: String = strings.iter().map(|it| &it[1..it.len() - 1]).collect();
    format!("\"{inner}\"")
}

/// Many providers take off the outer quotes, and leave the escapes and inner quotes as they are.
fn read_text(target: &str) -> Box<[u8]> {
    txt::unquote(target.trim().as_bytes())
        .or_else(|| txt::unquote(format!("\"{target}\"").as_bytes()))
        .unwrap_or_else(|| target.into())
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use RecordType::*;

    #[test]
    fn every_spelling_is_written_back_as_external_dns_would() {
        for (kind, listed, written) in [
            (Txt, "owner=a,b", r#""owner=a,b""#),
            (Txt, r#""owner" "=a,b""#, r#""owner=a,b""#),
            (Txt, r#"owner" "=a,b"#, r#""owner=a,b""#),
            (Txt, r#"say \"hi\""#, r#""say \"hi\"""#),
            (Txt, r#"say "hi""#, r#""say \"hi\"""#),
            (Cname, "Café.example.", "xn--caf-dma.example"),
            (Mx, "10  Mail.example.", "10 mail.example"),
            (Srv, "0 5 80 web.example", "0 5 80 web.example."),
            (Caa, "0 ISSUE ca.example", r#"0 issue "ca.example""#),
        ] {
            assert_eq!(write_value(&read_value(kind, listed)), written);
        }
    }

    #[test]
    fn a_null_mx_gets_its_dot_back() {
        assert_eq!(mend(Mx, vec!["0 ".into()]), ["0 ."]);
    }

    #[test]
    fn long_text_goes_as_one_string_and_may_come_back_as_several_targets() {
        let (full, long) = ("a".repeat(255), "a".repeat(256));
        assert_eq!(quote(long.as_bytes()), format!("\"{long}\""));
        assert_eq!(rejoin(vec![full, "a".into(), "b".into()]), [&long, "b"]);
    }
}
