//! Reads a whole zone by AXFR (RFC 5936).
//!
//! A listing is returned only once a signed message has closed it with the SOA that opened it.

use std::collections::HashMap;
use std::time::Duration;

use hickory_proto::op::ResponseCode;
use hickory_proto::rr::RecordType;
use tokio::time::timeout;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Snapshot;
use zonewarden_rules::record::Key;

use super::query;
use super::rdata::{RawSet, managed_type};
use super::transport::Server;
use super::wire::{Mnemonic, Record, Reply, Request};
use crate::Error;

/// For the whole transfer, so that a trickle of messages cannot keep it open.
const DEADLINE: Duration = Duration::from_secs(120);
/// A bound on memory, which allows about a million small records.
const MAX_BYTES: usize = 256 << 20;
/// Roughly what keeping a record costs beyond its name and data.
const RECORD_OVERHEAD: usize = 200;

/// The zone's records, and the serial that they belong to.
pub async fn transfer(server: &Server, zone: &Name) -> Result<(Snapshot, u32), Error> {
    let _turn = server.transfers.acquire().await;
    timeout(DEADLINE, read(server, zone)).await.map_err(|_| {
        Error::Unavailable(server.says(format_args!(
            "did not finish the transfer of {zone} within {DEADLINE:?}"
        )))
    })?
}

async fn read(server: &Server, zone: &Name) -> Result<(Snapshot, u32), Error> {
    let broken = |why: &str| {
        Error::Unavailable(server.says(format_args!("sent an unusable transfer of {zone}: {why}")))
    };
    let mut exchange = server.send(Request::query(zone, RecordType::AXFR)?).await?;
    let mut received = exchange.first().await?;
    if matches!(
        received.reply.code,
        ResponseCode::Refused | ResponseCode::NotAuth
    ) {
        return Err(refusal(server, zone, received.reply.code).await);
    }
    let mut listing = Listing::default();
    loop {
        if let Some(serial) = listing
            .take(zone, received.reply, received.is_signed)
            .map_err(|why| broken(&why))?
        {
            return Ok((listing.finish(), serial));
        }
        received = exchange.next().await?;
    }
}

/// Servers use either code both for a zone that they lack and for one that they will not give out.
async fn refusal(server: &Server, zone: &Name, code: ResponseCode) -> Error {
    match query::serial(server, zone).await {
        Ok(Some(_)) => Error::Denied(server.says(format_args!(
            "will not transfer {zone} ({}); allow the key to transfer it, \
             which is granted apart from updates",
            Mnemonic(code)
        ))),
        Ok(None) => query::no_zone(server, zone),
        Err(error) => error,
    }
}

/// Gathers records into sets. They may come in any order (RFC 5936, section 2.2).
#[derive(Default)]
pub struct Listing {
    /// The serial that the transfer began with.
    opening: Option<u32>,
    sets: HashMap<Key, RawSet>,
    snapshot: Snapshot,
    bytes: usize,
}

impl Listing {
    /// Takes in the next message, and gives the zone's serial if it is the last.
    pub fn take(
        &mut self,
        zone: &Name,
        reply: Reply,
        is_signed: bool,
    ) -> Result<Option<u32>, String> {
        if reply.code != ResponseCode::NoError {
            return Err(format!("it ended with {}", Mnemonic(reply.code)));
        }
        let mut records = reply.answers.into_iter();
        while let Some(record) = records.next() {
            match (self.opening, record.serial_of(zone)) {
                (None, None) => return Err("it does not start with the SOA".into()),
                (None, serial) => self.opening = serial,
                (Some(_), None) => {}
                (Some(first), Some(last)) if first == last && is_signed && records.len() == 0 => {
                    return Ok(Some(last));
                }
                _ => return Err("it does not end with its first SOA, signed".into()),
            }
            if record.name.is_within(zone) {
                self.add(record);
            }
        }
        if self.bytes > MAX_BYTES {
            return Err(format!("it takes more than {} MiB", MAX_BYTES >> 20));
        }
        Ok(None)
    }

    fn add(&mut self, record: Record) {
        use RecordType::{KEY, NSEC, NSEC3, RRSIG};
        let Record {
            name,
            kind,
            ttl,
            data,
        } = record;
        // These may stand beside a CNAME (RFC 4035, section 2.5), so they are in nothing's way.
        if matches!(kind, RRSIG | NSEC | NSEC3 | KEY) {
            return;
        }
        self.bytes += RECORD_OVERHEAD + name.as_str().len() + data.len();
        let Some(kind) = managed_type(kind) else {
            let shown = match kind {
                RecordType::Unknown(number) => format!("TYPE{number}"),
                known => known.to_string(),
            };
            return self.snapshot.insert_other(name, &shown);
        };
        let key = Key {
            name,
            kind,
            set_id: None,
        };
        let set = self.sets.entry(key).or_insert_with(|| RawSet {
            ttl,
            records: Vec::with_capacity(1),
        });
        // Where a set's TTLs differ, the lowest holds (RFC 2181, section 5.2).
        set.ttl = set.ttl.min(ttl);
        set.records.push(data);
    }

    pub fn finish(mut self) -> Snapshot {
        for (key, set) in self.sets {
            self.snapshot.insert(set.into_observed(key));
        }
        self.snapshot
    }
}
