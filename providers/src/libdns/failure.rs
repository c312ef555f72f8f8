//! Sorts the crate's errors, most of which are only text.

use dns_update::Error as Raw;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cause {
    Unauthorized,
    Forbidden,
    NotFound,
    /// The vendor has read the request and will not have it.
    Invalid,
    Throttled,
    /// The vendor holds a record that the crate cannot parse.
    Unreadable,
    /// OVH's client says the same of a missing zone, a bad key and a failed request.
    Opaque,
    /// No answer, or none that says what became of the request.
    Unknown,
}

/// The cause, and words that may still quote a credential.
pub fn sort(error: Raw) -> (Cause, String) {
    match error {
        Raw::Unauthorized => (Cause::Unauthorized, "HTTP 401".to_owned()),
        Raw::NotFound => (Cause::NotFound, "HTTP 404".to_owned()),
        Raw::BadRequest => (Cause::Invalid, "HTTP 400".to_owned()),
        Raw::Unsupported(text) => (Cause::Invalid, text),
        Raw::Parse(text) => (Cause::Unreadable, text),
        // The text quotes the reply, which may be that to a login.
        Raw::Serialize(_) => (Cause::Unknown, "the reply is not the expected JSON".into()),
        Raw::Api(text) => (cause_of(&text), text),
        other => (Cause::Unknown, other.to_string()),
    }
}

/// Only the start of the text counts: the rest is the vendor's, and may quote a tenant's record.
fn cause_of(text: &str) -> Cause {
    let starts = |prefix: &str| text.starts_with(prefix);
    match text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)) {
        Some("403") => Cause::Forbidden,
        Some("406" | "409" | "412" | "413" | "422") => Cause::Invalid,
        Some("429") => Cause::Throttled,
        Some(_) => Cause::Unknown,
        None if starts("BadRequest") => Cause::Invalid,
        None if starts("Linode domain ") || starts("Exoscale domain ") => Cause::NotFound,
        None if starts("Zone ") => Cause::Opaque,
        None => Cause::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_a_text_decides() {
        for (text, cause) in [
            ("HTTP 403", Cause::Forbidden),
            ("HTTP 422: TXT \"HTTP 429\" is bad", Cause::Invalid),
            ("BadRequest {}", Cause::Invalid),
            ("HTTP 429: slow down", Cause::Throttled),
            ("HTTP 500: domain not found", Cause::Unknown),
            ("HTTP 302", Cause::Unknown),
            ("Linode domain example.com not found", Cause::NotFound),
            ("Zone a.test not found or not accessible", Cause::Opaque),
            ("Failed to send request to http://a/: error", Cause::Unknown),
        ] {
            assert_eq!(sort(Raw::Api(text.to_owned())).0, cause, "{text}");
        }
    }

    #[test]
    fn a_reply_that_does_not_parse_is_not_quoted() {
        let (cause, text) = sort(Raw::Serialize("(body: {\"token\": \"s3cret\"".to_owned()));
        assert_eq!((cause, text.contains("s3cret")), (Cause::Unknown, false));
    }
}
