//! Asks an authoritative server what anyone may ask it.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use hickory_proto::{
    op::{Message, Query, ResponseCode},
    rr::{Name, RData, Record, RecordType},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpStream, UdpSocket},
    time::timeout,
};

use crate::eventually;

const QUERY_DEADLINE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct Dns {
    address: SocketAddr,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RrSet {
    pub ttl: u32,
    /// Sorted, in zone-file form, except that a TXT value is its strings joined and unquoted.
    pub values: Vec<String>,
}

impl Dns {
    pub fn new(address: SocketAddr) -> Self {
        Self { address }
    }

    /// The whole response. `name` is absolute, with or without its final dot.
    pub async fn ask(&self, name: &str, record_type: &str) -> Result<Message> {
        let mut query = Message::query();
        query.add_query(Query::query(absolute(name)?, record_type.parse()?));
        let response = timeout(QUERY_DEADLINE, self.exchange(&query.to_vec()?))
            .await
            .with_context(|| format!("{} did not answer", self.address))??;
        let code = response.metadata.response_code;
        ensure!(
            matches!(code, ResponseCode::NoError | ResponseCode::NXDomain),
            "{name} {record_type}: {code}"
        );
        Ok(response)
    }

    /// The RRset of that very name and type: a CNAME is not followed, and a delegation counts.
    pub async fn rrset(&self, name: &str, record_type: &str) -> Result<Option<RrSet>> {
        let response = self.ask(name, record_type).await?;
        let (name, record_type) = (absolute(name)?, record_type.parse::<RecordType>()?);
        let wanted = |record: &&Record| record.name == name && record.record_type() == record_type;
        let mut records: Vec<_> = response.answers.iter().filter(wanted).collect();
        if records.is_empty() && record_type == RecordType::NS {
            records.extend(response.authorities.iter().filter(wanted));
        }
        let mut values: Vec<_> = records.iter().map(|r| r.data.to_string()).collect();
        values.sort();
        Ok(records.first().map(|record| RrSet {
            ttl: record.ttl,
            values,
        }))
    }

    /// The values of [`Self::rrset`]; none if it is absent.
    pub async fn query(&self, name: &str, record_type: &str) -> Result<Vec<String>> {
        let rrset = self.rrset(name, record_type).await?;
        Ok(rrset.map(|rrset| rrset.values).unwrap_or_default())
    }

    /// Fails unless the RRset holds exactly `values` now, in any order. No values means absent.
    pub async fn expect(&self, name: &str, record_type: &str, values: &[&str]) -> Result<()> {
        let mut wanted = values.to_vec();
        wanted.sort_unstable();
        let found = self.query(name, record_type).await?;
        ensure!(
            found == wanted,
            "{name} {record_type} answers {found:?}, not {wanted:?}"
        );
        Ok(())
    }

    /// Waits until [`Self::expect`] holds.
    pub async fn wait_for(&self, name: &str, record_type: &str, values: &[&str]) -> Result<()> {
        eventually("a DNS answer", async || {
            self.expect(name, record_type, values).await
        })
        .await
    }

    /// The SOA serial, which moves with every update that changes the zone.
    pub async fn serial(&self, zone: &str) -> Result<u32> {
        let response = self.ask(zone, "SOA").await?;
        match response.answers.first().map(|record| &record.data) {
            Some(RData::SOA(soa)) => Ok(soa.serial),
            _ => bail!("{zone} has no SOA record"),
        }
    }

    async fn exchange(&self, query: &[u8]) -> Result<Message> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        socket.connect(self.address).await?;
        socket.send(query).await?;
        // Without EDNS, a longer answer comes back truncated (RFC 1035, section 4.2.1).
        let mut datagram = [0; 512];
        let length = socket.recv(&mut datagram).await?;
        let response = Message::from_vec(&datagram[..length])?;
        if !response.metadata.truncation {
            return Ok(response);
        }
        let mut stream = TcpStream::connect(self.address).await?;
        stream.write_u16(query.len().try_into()?).await?;
        stream.write_all(query).await?;
        let mut frame = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut frame).await?;
        Ok(Message::from_vec(&frame)?)
    }
}

fn absolute(name: &str) -> Result<Name> {
    let mut name = Name::from_ascii(name)?;
    name.set_fqdn(true);
    Ok(name)
}
