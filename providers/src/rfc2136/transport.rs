//! Carries one signed request and its replies over TCP.
//!
//! Each request has a connection of its own and is sent once. A connection that was kept could be
//! closed by the server just as an update went out, which would leave that update's fate unknown.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hickory_proto::op::ResponseCode;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::tsig::{self, Fault, Key, Verifier};
use super::wire::{MAX_MESSAGE, Mnemonic, Reply, Request};
use crate::Error;

/// For each step: connecting, sending, and every message of the reply.
const DEADLINE: Duration = Duration::from_secs(10);

/// A start reads every zone at once. By default BIND gives out 10 transfers at a time, to its
/// secondaries too, and lets 10 connections wait.
const TRANSFERS: usize = 4;
const QUERIES: usize = 8;

#[derive(Clone)]
pub struct Server {
    /// `host:port`, in normal form.
    pub address: Arc<str>,
    key: Key,
    deadline: Duration,
    /// Reads take turns. Updates do not, as one that had waited could outlast the leader's mandate.
    pub transfers: Arc<Semaphore>,
    pub queries: Arc<Semaphore>,
}

/// A request that was sent.
pub struct Exchange<'a> {
    server: &'a Server,
    stream: TcpStream,
    id: u16,
    verifier: Verifier,
}

/// A message from the server. What an unsigned one says is unproven.
pub struct Received {
    pub reply: Reply,
    pub is_signed: bool,
}

impl Server {
    pub fn new(address: String, key: Key) -> Self {
        Self {
            address: address.into(),
            key,
            deadline: DEADLINE,
            transfers: Semaphore::new(TRANSFERS).into(),
            queries: Semaphore::new(QUERIES).into(),
        }
    }

    /// Sends a request, and returns the first reply.
    ///
    /// An unsigned one is an error, unless it only turns the request away: Knot finds keys through
    /// the zone, so it cannot sign for a zone that it lacks.
    pub async fn ask(&self, request: Request) -> Result<Received, Error> {
        self.send(request).await?.first().await
    }

    pub async fn send(&self, mut request: Request) -> Result<Exchange<'_>, Error> {
        let verifier = self.key.sign(&mut request, tsig::now());
        let verifier =
            verifier.ok_or_else(|| Error::Denied("the TSIG key cannot sign".to_owned()))?;
        let message = request.bytes();
        let length = u16::try_from(message.len()).map_err(|_| {
            Error::Refused(format!(
                "the update takes {} bytes, old values included, and a DNS message \
                 holds {MAX_MESSAGE}; use fewer or shorter values",
                message.len()
            ))
        })?;
        let frame = [&length.to_be_bytes(), message].concat();
        let connect = async {
            let stream = TcpStream::connect(&*self.address).await?;
            stream.set_nodelay(true)?;
            Ok(stream)
        };
        let connected = self.step("cannot be reached over TCP", connect).await;
        let mut stream = connected.map_err(|error| Error::Unreachable(error.to_string()))?;
        self.step("did not take the request", stream.write_all(&frame))
            .await?;
        Ok(Exchange {
            server: self,
            stream,
            id: request.id(),
            verifier,
        })
    }

    /// A message about this server.
    pub fn says(&self, what: impl std::fmt::Display) -> String {
        format!("the DNS server {} {what}", self.address)
    }

    pub fn unverifiable(&self, why: &str) -> Error {
        Error::Unavailable(self.says(format_args!("sent a reply that cannot be trusted: {why}")))
    }

    async fn step<T>(
        &self,
        failure: &str,
        step: impl Future<Output = io::Result<T>>,
    ) -> Result<T, Error> {
        let why = match timeout(self.deadline, step).await {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                "it closed the connection".to_owned()
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("timed out after {:?}", self.deadline),
        };
        Err(Error::Unavailable(
            self.says(format_args!("{failure}: {why}")),
        ))
    }
}

impl Exchange<'_> {
    /// See [`Server::ask`].
    pub async fn first(&mut self) -> Result<Received, Error> {
        let received = self.next().await?;
        let code = received.reply.code;
        if received.is_signed || matches!(code, ResponseCode::Refused | ResponseCode::NotAuth) {
            return Ok(received);
        }
        Err(self
            .server
            .unverifiable(&format!("it says {} and is not signed", Mnemonic(code))))
    }

    /// The next message, signed or not. One with a bad signature is an error.
    pub async fn next(&mut self) -> Result<Received, Error> {
        let server = self.server;
        let read = async {
            let mut message = vec![0; self.stream.read_u16().await?.into()];
            self.stream.read_exact(&mut message).await?;
            Ok(message)
        };
        let message = server.step("did not answer", read).await?;
        let reply = Reply::parse(&message)
            .filter(|reply| reply.id == self.id)
            .ok_or_else(|| server.unverifiable("it is not a DNS response to the request"))?;
        match self.verifier.verify(&message, &reply, tsig::now()) {
            Ok(is_signed) => Ok(Received { reply, is_signed }),
            Err(Fault::Rejected(why)) => Err(Error::Denied(server.says(why))),
            Err(Fault::Unverifiable(why)) => Err(server.unverifiable(why)),
        }
    }
}

#[cfg(test)]
mod tests {
    use hickory_proto::rr::RecordType;
    use hickory_proto::rr::rdata::tsig::TsigAlgorithm;
    use tokio::net::TcpListener;
    use zonewarden_rules::name::Name;

    use super::*;

    #[tokio::test]
    async fn a_server_that_accepts_and_never_answers_times_out() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let name = Name::from_dotted("example");
        let key = Key::new(&name, TsigAlgorithm::HmacSha256, b"secret".into()).unwrap();
        let server = Server::new(listener.local_addr().unwrap().to_string(), key);
        let request = Request::query(&name, RecordType::SOA).unwrap();
        let mut exchange = server.send(request).await.unwrap();
        let _held = listener.accept().await.unwrap();
        let impatient = Server {
            deadline: Duration::from_millis(50),
            ..server.clone()
        };
        exchange.server = &impatient;

        let expected = server.says("did not answer: timed out after 50ms");
        assert_eq!(
            exchange.first().await.err(),
            Some(Error::Unavailable(expected))
        );
    }
}
