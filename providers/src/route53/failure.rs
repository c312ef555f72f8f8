//! What a failed AWS call means.
//!
//! The SDK's own error text never reaches a message: it has request IDs, which would change a
//! status at every retry. Nor does AWS's text about credentials, which can quote a session token.

use std::error::Error as StdError;
use std::io;

use aws_sdk_route53::error::{ProvideErrorMetadata, SdkError};
use hyper_util::client::legacy::Error as HttpError;
use zonewarden_crds::Reason;
use zonewarden_rules::clip;

use crate::{Error, IdentityError};

const MAX_MESSAGE: usize = 600;

const THROTTLED: [&str; 3] = ["Throttling", "ThrottlingException", "RequestLimitExceeded"];
const BAD_CREDENTIALS: [&str; 6] = [
    "ExpiredToken",
    "ExpiredTokenException",
    "IncompleteSignature",
    "InvalidSignatureException",
    "RequestExpired",
    "UnrecognizedClientException",
];

/// How Route 53 says that the zone is not as a batch expects. A missing alias target also "was not
/// found", but reading the alias's name again would not help with that.
const NOT_AS_EXPECTED: [&str; 5] = [
    "already exists",
    "but it was not found",
    "do not match the current values",
    "conflicts with other records",
    "with the same name and type",
];

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Failure {
    /// AWS turned the request down, and changed nothing.
    Rejected {
        status: u16,
        code: String,
        message: String,
    },
    /// There is no verdict from AWS.
    Other(Error),
}

impl<E: ProvideErrorMetadata + StdError + 'static> From<SdkError<E>> for Failure {
    fn from(error: SdkError<E>) -> Self {
        let unknown = |what: &str| Self::Other(Error::Unavailable(format!("AWS {what}")));
        match &error {
            SdkError::ServiceError(answer) => {
                let body = answer.raw().body().bytes().unwrap_or_default();
                Self::of_answer(
                    answer.raw().status().as_u16(),
                    error.code(),
                    error.message(),
                    &String::from_utf8_lossy(body),
                )
            }
            SdkError::TimeoutError(_) => unknown("did not answer in time"),
            SdkError::ResponseError(_) => unknown("gave an answer that cannot be read"),
            _ if is_connection_refused(&error) => Self::Other(Error::Unreachable(
                "the AWS endpoint refuses connections".into(),
            )),
            _ if causes(&error).any(HttpError::is_connect) => Self::Other(Error::Unreachable(
                "cannot connect to the AWS endpoint".into(),
            )),
            _ => unknown("cannot be reached, or the connection broke"),
        }
    }
}

impl Failure {
    fn of_answer(status: u16, code: Option<&str>, message: Option<&str>, body: &str) -> Self {
        // This error has a second shape, with no code, which the SDK does not know.
        let code = code.or(body
            .contains("<InvalidChangeBatch")
            .then_some("InvalidChangeBatch"));
        match (status, code.or((status == 429).then_some("Throttling"))) {
            (400..500, Some(code)) => Self::Rejected {
                status,
                code: code.into(),
                message: message.map_or_else(|| listed_messages(body), Into::into),
            },
            _ => Self::Other(Error::Unavailable(format!(
                "AWS gave no usable answer (HTTP {status})"
            ))),
        }
    }

    pub fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Rejected { code, .. } if code == wanted)
    }

    pub fn is_throttle(&self) -> bool {
        THROTTLED.iter().any(|code| self.is(code))
    }

    /// Whether an IAM policy stands in the way, while the credentials themselves are good.
    pub fn is_access_denied(&self) -> bool {
        self.is("AccessDenied") || self.is("AccessDeniedException")
    }

    /// The error of a call to Route 53's `action`.
    pub fn of_call(self, action: &str) -> Error {
        if self.is_access_denied() {
            return Error::Denied(format!(
                "IAM does not allow route53:{action} here; widen the policy of the identity's role"
            ));
        }
        let (status, code, message) = match self {
            Self::Rejected {
                status,
                code,
                message,
            } => (status, code, message),
            Self::Other(error) => return error,
        };
        let reason = || format!("Route 53 refuses ({code}): {}", clip(&message, MAX_MESSAGE));
        match code.as_str() {
            _ if matches!(status, 401 | 403) || BAD_CREDENTIALS.contains(&&*code) => Error::Denied(
                format!("AWS rejects the credentials ({code}); see the identity's status"),
            ),
            "NoSuchHostedZone" => Error::NoZone("the hosted zone no longer exists".into()),
            "HostedZoneAlreadyExists" => {
                Error::Stale("Route 53 has seen this request to create the zone before".into())
            }
            "HostedZoneNotEmpty" => Error::Stale(
                "the zone is kept, because it has records or DNSSEC signing; remove them, or set \
                 the class's zoneDeletionPolicy to Retain"
                    .into(),
            ),
            "ConflictingDomainExists" => Error::Stale(reason()),
            "InvalidChangeBatch" if NOT_AS_EXPECTED.iter().any(|end| message.contains(end)) => {
                Error::Stale(reason())
            }
            _ => Error::Refused(reason()),
        }
    }

    /// The error of a call to STS. `refused` words a rejection, given its code.
    pub fn of_identity(self, refused: impl FnOnce(&str) -> IdentityError) -> IdentityError {
        let message = match self {
            _ if self.is_throttle() => "STS is limiting this account's requests".into(),
            Self::Rejected { code, .. } => return refused(&code),
            Self::Other(error) => error.to_string(),
        };
        IdentityError {
            reason: Reason::ProviderUnavailable,
            message,
        }
    }
}

fn causes<'a, T: StdError + 'static>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a T> {
    std::iter::successors(Some(error), |&error| error.source())
        .filter_map(|error| error.downcast_ref())
}

fn is_connection_refused(error: &(dyn StdError + 'static)) -> bool {
    causes::<io::Error>(error).any(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

fn listed_messages(body: &str) -> String {
    let texts = body.split("<Message>").skip(1);
    let texts: Vec<&str> = texts
        .filter_map(|rest| Some(rest.split_once("</Message>")?.0))
        .collect();
    let entities = [
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ];
    entities
        .iter()
        .fold(texts.join("; "), |text, (entity, plain)| {
            text.replace(entity, plain)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(status: u16, code: &str, message: &str) -> Error {
        Failure::of_answer(status, Some(code), Some(message), "").of_call("Act")
    }

    #[test]
    fn a_missing_set_is_stale_but_a_missing_alias_target_is_refused() {
        let batch = |message| error(400, "InvalidChangeBatch", message);
        assert!(matches!(
            batch("[name='a.', type='A'] but it was not found"),
            Error::Stale(_)
        ));
        assert!(matches!(
            batch("but that target was not found"),
            Error::Refused(_)
        ));
    }

    #[test]
    fn a_batch_error_with_no_code_keeps_its_reasons() {
        let body = "<InvalidChangeBatch xmlns=\"x\"><Messages>\
                    <Message>&quot;a&quot; &amp;lt; b</Message>\
                    <Message>c</Message></Messages><RequestId>r-1</RequestId></InvalidChangeBatch>";
        assert_eq!(
            Failure::of_answer(400, None, None, body).of_call("Act"),
            Error::Refused("Route 53 refuses (InvalidChangeBatch): \"a\" &lt; b; c".into())
        );
    }

    #[test]
    fn what_aws_says_about_credentials_is_not_repeated() {
        for (status, code) in [
            (403, "SignatureDoesNotMatch"),
            (400, "ExpiredToken"),
            (403, "AccessDenied"),
        ] {
            let error = error(status, code, "x-amz-security-token:hush");
            assert!(
                matches!(&error, Error::Denied(text) if !text.contains("hush")),
                "{error}"
            );
        }
    }

    #[test]
    fn a_write_may_have_happened_unless_aws_itself_said_no() {
        assert!(matches!(
            error(500, "InternalFailure", ""),
            Error::Unavailable(_)
        ));
        for status in [200, 408] {
            let failure = Failure::of_answer(status, None, None, "<html>");
            assert!(matches!(failure.of_call("Act"), Error::Unavailable(_)));
        }
    }
}
