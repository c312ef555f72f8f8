//! Calls to one account. Each has a deadline, and its error holds no credential.

use std::sync::Arc;
use std::time::Duration;

use dns_update::DnsUpdater;
use tokio::time::{sleep, timeout};
use zonewarden_crds::{Reason, RecordType};
use zonewarden_rules::clip;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::{Key, Value};

use super::config::Config;
use super::failure::{self, Cause};
use super::record;
use super::vendors::Vendor;
use crate::{Error, IdentityError};

/// For one call to the crate, which may make several requests and sleep between them.
const DEADLINE: Duration = Duration::from_secs(45);
/// Seconds to wait after a throttled read. They outlast a limit per minute, which a reading of many
/// names would otherwise meet on every try.
const PAUSES: [u64; 4] = [1, 4, 15, 45];
/// A domain that no account has (RFC 2606).
const NO_DOMAIN: &str = "zonewarden.invalid";

#[derive(Clone)]
pub struct Client {
    pub vendor: &'static Vendor,
    pub account: Arc<str>,
    updater: Arc<DnsUpdater>,
    secrets: Arc<[String]>,
}

/// What a vendor holds for one name and type.
#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    /// Sorted. Empty if there is no such RRset.
    Values(Vec<Value>),
    /// An RRset with a value that the crate cannot parse, such as an unknown CAA tag.
    Unreadable,
}

/// What a write does with its values.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Verb {
    Set,
    Add,
    Remove,
}

struct Failure {
    cause: Cause,
    text: String,
}

impl Client {
    /// Makes no call. The error goes on from "the configuration".
    pub fn new(vendor: &'static Vendor, config: &[u8]) -> Result<Self, String> {
        let config = Config::parse(vendor.fields, config)?;
        let account: Vec<&str> = [vendor.name].into_iter().chain(config.account()).collect();
        Ok(Self {
            vendor,
            account: account.join("/").into(),
            updater: Arc::new((vendor.build)(&config)?),
            secrets: config.secrets().into(),
        })
    }

    /// The crate has no call about an account. But a vendor checks credentials before it looks for
    /// a zone, so any other refusal of a zone that cannot exist speaks for them.
    pub async fn check_credentials(&self) -> Result<(), IdentityError> {
        let kind = dns_update::DnsRecordType::NS;
        let probe = self.updater.list_rrset(NO_DOMAIN, kind, NO_DOMAIN);
        let Err(Failure { cause, text }) = self.call(probe).await else {
            return Ok(());
        };
        let vendor = self.vendor.name;
        let (reason, message) = match cause {
            Cause::Unauthorized => (
                Reason::CredentialRejected,
                format!("{vendor} rejects the credentials ({text}); correct the configuration"),
            ),
            Cause::Throttled | Cause::Unknown => (
                Reason::ProviderUnavailable,
                format!("{vendor} cannot be asked about the credentials: {text}"),
            ),
            _ => return Ok(()),
        };
        Err(IdentityError { reason, message })
    }

    pub async fn get(&self, domain: &Name, name: &Name, kind: RecordType) -> Result<Held, Error> {
        let raw_kind = record::kind(kind)?;
        let mut pauses = PAUSES.into_iter();
        let Failure { cause, text } = loop {
            let read = self
                .updater
                .list_rrset(name.as_str(), raw_kind, domain.as_str());
            match (self.call(read).await, pauses.next()) {
                (Ok(records), _) => return Ok(record::decode(self.vendor, domain, records)),
                (Err(failure), Some(seconds)) if failure.cause == Cause::Throttled => {
                    sleep(Duration::from_secs(seconds)).await;
                }
                (Err(failure), _) => break failure,
            }
        };
        let vendor = self.vendor.name;
        let message = format!("reading {name} {kind} at {vendor} failed: {text}");
        Err(match cause {
            Cause::Unreadable => return Ok(Held::Unreadable),
            Cause::Unauthorized | Cause::Forbidden => Error::Denied(message),
            Cause::NotFound => Error::NoZone(format!(
                "the account at {vendor} has no zone {domain}; create the zone there"
            )),
            Cause::Throttled => Error::Unreachable(message),
            Cause::Invalid | Cause::Opaque | Cause::Unknown => Error::Unavailable(message),
        })
    }

    /// Whatever the error, a part of the write may have taken effect.
    pub async fn write(
        &self,
        domain: &Name,
        key: &Key,
        (verb, values): &(Verb, Vec<Value>),
        ttl: u32,
    ) -> Result<(), Error> {
        let (name, zone, kind) = (key.name.as_str(), domain.as_str(), record::kind(key.kind)?);
        let records = record::encode(self.vendor, key, values)?;
        let updater = &self.updater;
        // The crate's futures hold the state of all its backends, which is too much for a stack.
        let write = Box::pin(async {
            match verb {
                Verb::Set => updater.set_rrset(name, kind, ttl, records, zone).await,
                Verb::Add => updater.add_to_rrset(name, kind, ttl, records, zone).await,
                Verb::Remove => updater.remove_from_rrset(name, kind, records, zone).await,
            }
        });
        self.call(write).await.map_err(|Failure { cause, text }| {
            let message = format!("writing {key} at {} failed: {text}", self.vendor.name);
            match cause {
                Cause::Unauthorized => Error::Denied(message),
                Cause::Forbidden => Error::Forbidden(message),
                Cause::Invalid | Cause::Unreadable => Error::Refused(message),
                Cause::Throttled => Error::Unreachable(message),
                Cause::NotFound | Cause::Opaque | Cause::Unknown => Error::Unavailable(message),
            }
        })
    }

    async fn call<T>(
        &self,
        call: impl Future<Output = dns_update::Result<T>>,
    ) -> Result<T, Failure> {
        let (cause, text) = match timeout(DEADLINE, call).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) => failure::sort(error),
            Err(_) => (Cause::Unknown, format!("no answer within {DEADLINE:?}")),
        };
        let text = self.redact(text);
        Err(Failure { cause, text })
    }

    /// The crate cuts a reply at 512 bytes, perhaps within a credential. Ours ends before that.
    pub fn redact(&self, text: String) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, &"*".repeat(secret.len()));
        let text = self.secrets.iter().fold(text, hide);
        clip(&text.replace(char::is_control, " "), 300).into_owned()
    }
}
