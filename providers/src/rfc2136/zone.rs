//! The records of one zone: lists them, updates them, and follows the serial.
//!
//! A call to `apply` takes effect whole or not at all, unless it ends as `Unavailable`.

use async_trait::async_trait;
use hickory_proto::op::ResponseCode;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Snapshot};
use zonewarden_rules::record::Key;

use super::transport::{Received, Server};
use super::update::{self, Edit, Update};
use super::wire::{Mnemonic, Request};
use super::{query, transfer};
use crate::{Applied, Error, Records};

pub struct Zone {
    server: Server,
    domain: Name,
    /// The serial if nobody else has written since the last listing. None when that is not known.
    expected_serial: Option<u32>,
}

#[async_trait]
impl Records for Zone {
    async fn list(&mut self) -> Result<Snapshot, Error> {
        let (snapshot, serial) = transfer::transfer(&self.server, &self.domain).await?;
        self.expected_serial = Some(serial);
        Ok(snapshot)
    }

    async fn is_unchanged(&mut self) -> Result<bool, Error> {
        let Some(expected) = self.expected_serial else {
            return Ok(false);
        };
        let serial = query::serial(&self.server, &self.domain).await?;
        Ok(serial.ok_or_else(|| query::no_zone(&self.server, &self.domain))? == expected)
    }

    fn capacity(&self) -> [usize; 2] {
        update::CAPACITY
    }

    fn weight(&self, change: &Change) -> [usize; 2] {
        update::weight(change)
    }

    async fn apply(&mut self, changes: &[Change]) -> Result<Applied, Error> {
        if changes.is_empty() {
            return Ok(Applied::default());
        }
        let update = Update::new(&self.domain, changes)?;
        let request = update.request()?;
        // Unknown until the outcome is, in case this call is dropped on the way.
        let serial = self.expected_serial.take();
        if let Err(error) = self.submit(request).await {
            if matches!(
                error,
                Error::Refused(_) | Error::Forbidden(_) | Error::Denied(_)
            ) {
                self.expected_serial = serial;
            }
            return Err(self.narrow_denial(error).await);
        }
        // The zone has changed by now, so no failure may claim that it has not.
        let skipped = self.revert_if_partial(&update).await.map_err(|error| {
            Error::Unavailable(format!(
                "an update was accepted, and may be only partly in place: {error}"
            ))
        })?;
        if let Some(key) = skipped {
            return Err(Error::Refused(self.server.says(format_args!(
                "ignored {key}, so the update was taken back; remove the \
                 records of other types at that name"
            ))));
        }
        self.expected_serial =
            serial.map(|serial| serial.wrapping_add(update.alters_zone().into()));
        Ok(Applied {
            sets: update.into_results(),
            ticket: None,
        })
    }
}

impl Zone {
    pub fn new(server: Server, domain: Name) -> Self {
        Self {
            server,
            domain,
            expected_serial: None,
        }
    }

    /// Knot 3.2 answers BADKEY also when its ACL withholds just one name or type. If it takes an
    /// empty update, the fault lies with a change, and the others can still go through.
    async fn narrow_denial(&self, error: Error) -> Error {
        if matches!(error, Error::Denied(_))
            && let Ok(empty) = Request::update(&self.domain)
            && self.submit(empty).await.is_ok()
        {
            return Error::Forbidden(self.server.says(format_args!(
                "lets the key update {}, but not this name and type; widen the key's access rule",
                self.domain
            )));
        }
        error
    }

    /// If the server skipped part of an accepted update, takes the rest back and names that part.
    async fn revert_if_partial<'a>(&self, update: &Update<'a>) -> Result<Option<&'a Key>, Error> {
        let doubtful = update.doubtful();
        if doubtful.is_empty() || self.holds(update, &doubtful).await? {
            return Ok(None);
        }
        let mut skipped = Vec::new();
        for edit in doubtful {
            if !self.holds(update, &[edit]).await? {
                skipped.push(edit.key);
            }
        }
        if !skipped.is_empty() {
            self.submit(update.reversal(&skipped)?).await?;
        }
        Ok(skipped.first().copied())
    }

    async fn holds(&self, update: &Update<'_>, edits: &[&Edit<'_>]) -> Result<bool, Error> {
        match self.submit(update.confirmation(edits)?).await {
            Ok(()) => Ok(true),
            Err(Error::Stale(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Sends an update once, and interprets the response code (RFC 2136, section 2.2).
    async fn submit(&self, request: Request) -> Result<(), Error> {
        use ResponseCode::*;
        let Received { reply, is_signed } = self.server.ask(request).await?;
        let (zone, code) = (&self.domain, Mnemonic(reply.code));
        let message = |why: &str| {
            self.server.says(format_args!(
                "answered {code} to an update of {zone}: {why}"
            ))
        };
        Err(match reply.code {
            NoError => return Ok(()),
            // Servers check prerequisites in different orders, so the code does not say which failed.
            YXDomain | YXRRSet | NXDomain | NXRRSet => {
                Error::Stale(message("its records are no longer as they were last read"))
            }
            // PowerDNS answers a bad signature this way.
            Refused if !is_signed => Error::Denied(message(
                "it did not sign the reply; check the key, and that \
                 dynamic updates are switched on",
            )),
            Refused => Error::Forbidden(message(
                "its update policy may not grant the key this name and type, or its \
                 checks reject the record, as BIND's do for an address at a name with \
                 '_' or an MX whose host in the zone has no address",
            )),
            FormErr => Error::Refused(message("it finds the record data malformed")),
            ServFail => Error::Refused(message(
                "a set may exceed its limits (100 values by default in BIND), or it \
                 cannot write the zone's journal; see its log",
            )),
            NotZone => Error::Refused(message("a name lies outside the zone")),
            NotAuth => match query::serial(&self.server, zone).await? {
                Some(_) => Error::Denied(message(
                    "check that it is the primary, and lets the key update the zone",
                )),
                None => query::no_zone(&self.server, zone),
            },
            NotImp => Error::Denied(message(
                "it takes no dynamic updates; check that it is the primary",
            )),
            _ => Error::Unavailable(message("that code has no meaning for an update")),
        })
    }
}
