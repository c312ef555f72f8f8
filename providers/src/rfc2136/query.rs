//! Asks the server about its key and its zones.
//!
//! Only an authoritative answer counts, so a cache or a parent zone never stands in for a zone.

use hickory_proto::op::ResponseCode;
use hickory_proto::rr::RecordType;
use zonewarden_crds::Reason;
use zonewarden_rules::name::Name;

use super::transport::{Received, Server};
use super::wire::{Mnemonic, Record, Request, decode_name};
use crate::{Error, IdentityError};

/// Fails if the server is out of reach or objects to the key.
///
/// Any response code will do, and so will no signature: some servers look at a key only for a zone
/// that they serve. With those, a wrong key shows at the first request for a zone.
pub async fn check_key(server: &Server) -> Result<(), IdentityError> {
    let probe = async {
        let request = Request::query(&Name::default(), RecordType::SOA)?;
        server.send(request).await?.next().await
    };
    probe.await.map(drop).map_err(|error| IdentityError {
        reason: match error {
            Error::Denied(_) => Reason::CredentialRejected,
            _ => Reason::ProviderUnavailable,
        },
        message: error.to_string(),
    })
}

/// None unless the server has a zone of exactly this name.
pub async fn serial(server: &Server, zone: &Name) -> Result<Option<u32>, Error> {
    let answers = answers(server, zone, RecordType::SOA).await?;
    Ok(answers.iter().find_map(|record| record.serial_of(zone)))
}

/// The NS set at the apex, sorted.
pub async fn name_servers(server: &Server, zone: &Name) -> Result<Vec<String>, Error> {
    let answers = answers(server, zone, RecordType::NS).await?;
    let mut names: Vec<_> = answers
        .iter()
        .filter(|record| record.kind == RecordType::NS && record.name == *zone)
        .filter_map(|record| Some(decode_name(&record.data)?.to_string()))
        .collect();
    names.sort();
    Ok(names)
}

pub fn no_zone(server: &Server, zone: &Name) -> Error {
    Error::NoZone(server.says(format_args!(
        "does not serve the zone {zone}; create it there as a primary zone"
    )))
}

async fn answers(server: &Server, name: &Name, kind: RecordType) -> Result<Vec<Record>, Error> {
    let _turn = server.queries.acquire().await;
    let Received { reply, is_signed } = server.ask(Request::query(name, kind)?).await?;
    match reply.code {
        // To a query, this code speaks of the key and not of the zone (RFC 8945, section 5.2).
        ResponseCode::NotAuth if !is_signed => Err(Error::Denied(server.says(
            "answered NOTAUTH without a signature; check the key's name, algorithm and secret",
        ))),
        ResponseCode::NoError if reply.is_authoritative => Ok(reply.answers),
        ResponseCode::NoError
        | ResponseCode::NXDomain
        | ResponseCode::Refused
        | ResponseCode::NotAuth => Ok(Vec::new()),
        code => Err(Error::Unavailable(server.says(format_args!(
            "answered {} for {name} {kind}; see in its log whether the zone has loaded",
            Mnemonic(code)
        )))),
    }
}
