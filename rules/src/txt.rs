//! The content of a TXT record: quoted strings as in a zone file (RFC 1035, section 5.1).

use std::fmt::Write;

pub(crate) const MAX_STRING: usize = 255;

pub fn encode(text: &[u8]) -> String {
    let mut content = String::from('"');
    for (index, &byte) in text.iter().enumerate() {
        if index > 0 && index % MAX_STRING == 0 {
            content.push_str("\" \"");
        }
        match byte {
            b'"' | b'\\' => content.extend(['\\', char::from(byte)]),
            b' '..=b'~' => content.push(char::from(byte)),
            _ => drop(write!(content, "\\{byte:03}")),
        }
    }
    content + "\""
}

/// Many tools leave the quotes out.
pub fn decode(content: &str) -> Vec<u8> {
    unquote(content.as_bytes().trim_ascii()).unwrap_or_else(|| content.into())
}

pub fn unquote(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    loop {
        rest = rest.strip_prefix(b"\"")?;
        rest = loop {
            let (byte, after) = match rest {
                [b'"', after @ ..] => break after.trim_ascii_start(),
                [b'\\', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', after @ ..] => {
                    (str::from_utf8(&rest[1..4]).ok()?.parse().ok()?, after)
                }
                [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
                [] => return None,
            };
            text.push(byte);
            rest = after;
        };
        if rest.is_empty() {
            return Some(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_split_on_bytes_before_it_is_escaped() {
        let text = format!("{}\"{}", "a".repeat(254), "b".repeat(145));
        let content = format!(r#""{}\"" "{}""#, "a".repeat(254), "b".repeat(145));
        assert_eq!(encode(text.as_bytes()), content);
    }

    #[test]
    fn every_byte_reads_back() {
        let text: Vec<u8> = (0..=255).cycle().take(700).collect();
        assert_eq!(decode(&encode(&text)), text);
    }

    #[test]
    fn content_that_is_not_wholly_quoted_is_taken_as_it_is() {
        for (content, text) in [
            (r#""v=spf1"  " -all""#, "v=spf1 -all"),
            (r#""\"a\" \\ \059""#, r#""a" \ ;"#),
            ("v=spf1 -all", "v=spf1 -all"),
            (r#""a" b"#, r#""a" b"#),
            (r#""open"#, r#""open"#),
            (r#""\999""#, r#""\999""#),
        ] {
            assert_eq!(decode(content), text.as_bytes(), "{content}");
        }
    }
}
