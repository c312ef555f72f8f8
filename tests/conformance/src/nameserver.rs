//! An authoritative DNS server as the outside view.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use hickory_proto::{
    op::{Message, Query, ResponseCode},
    rr::{Name, RData, Record, RecordType},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::Semaphore,
    time::timeout,
};

use crate::{Held, Kind, Outside};

const DEADLINE: Duration = Duration::from_secs(20);

/// Servers keep a short backlog of TCP connections.
const CONNECTIONS: usize = 4;

pub struct Nameserver {
    address: String,
    lag: Duration,
    connections: Semaphore,
}

impl Nameserver {
    /// `address` is `host:port`. See [`Outside::lag`].
    pub fn new(address: &str, lag: Duration) -> Self {
        Self {
            address: address.to_owned(),
            lag,
            connections: Semaphore::new(CONNECTIONS),
        }
    }

    /// TCP, because long texts do not fit a datagram.
    async fn exchange(&self, query: &[u8]) -> Result<Message> {
        let mut stream = TcpStream::connect(&self.address).await?;
        let length = u16::try_from(query.len())?.to_be_bytes();
        stream.write_all(&[&length, query].concat()).await?;
        let mut reply = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut reply).await?;
        Ok(Message::from_vec(&reply)?)
    }
}

#[async_trait(?Send)]
impl Outside for Nameserver {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let owner = Name::from_ascii(format!("{name}."))?;
        let record_type: RecordType = kind.to_string().parse()?;
        let mut query = Message::query();
        query.metadata.recursion_desired = false;
        query.add_query(Query::query(owner.clone(), record_type));

        let _turn = self.connections.acquire().await?;
        let asking = || format!("asking {} for {name} {kind}", self.address);
        let reply = timeout(DEADLINE, self.exchange(&query.to_vec()?)).await;
        let reply = reply.with_context(asking)?.with_context(asking)?;
        let code = reply.metadata.response_code;
        let answered = matches!(code, ResponseCode::NoError | ResponseCode::NXDomain);
        ensure!(answered, "{}: {code}", asking());

        // A delegation comes back as a referral, in the authority section.
        let is_wanted = |r: &&Record| r.name == owner && r.record_type() == record_type;
        let sections = reply.answers.iter().chain(&reply.authorities);
        let records: Vec<_> = sections.filter(is_wanted).collect();
        Ok(records.first().map(|first| Held {
            ttl: first.ttl,
            values: records.iter().map(|record| value(&record.data)).collect(),
        }))
    }

    fn lag(&self) -> Duration {
        self.lag
    }
}

/// Hickory would print names as Unicode.
fn value(data: &RData) -> String {
    match data {
        RData::CNAME(name) => name.to_ascii(),
        RData::TXT(txt) => String::from_utf8_lossy(&txt.txt_data.concat()).into_owned(),
        other => other.to_string(),
    }
}
