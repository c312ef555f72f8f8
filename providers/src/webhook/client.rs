//! One request to the provider: its deadline, its size limit, and what its failure means.
//!
//! The URL may lead to any server, so no message holds any part of a reply but its status code.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use reqwest::header::{ACCEPT, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, RETRY_AFTER};
use reqwest::{RequestBuilder, Response, StatusCode, Url, redirect, retry};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zonewarden_crds::Reason;

use super::address::{self, GuestResolver, OutOfReach, Reach};
use super::endpoint::{Changes, Endpoint};
use super::filter::Offered;
use crate::budget::{Budget, Rate};
use crate::{Error, IdentityError};

const MEDIA_TYPE: &str = "application/external.dns.webhook+json;version=1";
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_REPLY: usize = 32 << 20;
/// How long to pause after a 429 that gives no number of seconds.
const PAUSE: u64 = 5;
/// The protocol names no limit. This one only curbs the search for a bad record.
const RATE: Rate = Rate {
    burst: 500.0,
    per_second: 100.0,
};

pub struct Client {
    http: reqwest::Client,
    url: Url,
    deadline: Duration,
    budget: Budget,
}

impl Client {
    pub fn new(url: Url, reach: Reach, deadline: Duration) -> Result<Self, IdentityError> {
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("zonewarden/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .no_proxy()
            // A write on a connection that the provider is just closing would be in doubt.
            .pool_idle_timeout(Duration::from_secs(1))
            .connect_timeout(CONNECT_DEADLINE)
            .timeout(deadline);
        if url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        if reach == Reach::OtherHosts {
            address::check_literal(&url).map_err(|refusal| IdentityError {
                reason: Reason::ProviderAccessDenied,
                message: refusal.to_string(),
            })?;
            http = http.dns_resolver(GuestResolver);
        }
        let http = http.build().map_err(|_| IdentityError {
            reason: Reason::ProviderUnavailable,
            message: "cannot set up TLS; install the system's CA certificates".into(),
        })?;
        Ok(Self {
            http,
            url,
            deadline,
            budget: Budget::new(RATE),
        })
    }

    /// The URL in its normal form, which proofs of ownership store.
    pub fn address(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    pub async fn negotiate(&self) -> Result<Option<Offered>, Error> {
        const CALL: &str = "GET /";
        let request = self.http.get(self.url.clone()).header(ACCEPT, MEDIA_TYPE);
        let response = self.send(CALL, request).await?;
        if !response.status().is_success() {
            return Err(unexpected(CALL, response.status()));
        } else if header(&response, CONTENT_TYPE).replace(' ', "") != MEDIA_TYPE {
            return Err(Error::Unavailable(format!(
                "the server at spec.url is not a webhook provider: \
                its answer to {CALL} is not of the type {MEDIA_TYPE}"
            )));
        }
        self.decode(CALL, response).await
    }

    pub async fn records(&self) -> Result<Vec<Endpoint>, Error> {
        const CALL: &str = "GET /records";
        let request = self.http.get(format!("{}/records", self.address()));
        let response = self.send(CALL, request.header(ACCEPT, MEDIA_TYPE)).await?;
        match response.status() {
            StatusCode::OK => self.endpoints(CALL, response).await,
            status => Err(unexpected(CALL, status)),
        }
    }

    /// `Refused` if the fault may lie with one of the endpoints.
    pub async fn adjust(&self, wanted: &[Endpoint]) -> Result<Vec<Endpoint>, Error> {
        const CALL: &str = "POST /adjustendpoints";
        let request = self.post("adjustendpoints", wanted);
        let response = self.send(CALL, request.header(ACCEPT, MEDIA_TYPE)).await?;
        match response.status() {
            StatusCode::OK => self.endpoints(CALL, response).await,
            status => Err(rejected(CALL, status)),
        }
    }

    /// The outer error is a request that was not sent or not answered. The inner one is what the
    /// provider's answer means, provided that it has changed nothing.
    pub async fn change(&self, changes: &Changes) -> Result<Result<(), Error>, Error> {
        const CALL: &str = "POST /records";
        let response = self.send(CALL, self.post("records", changes)).await?;
        Ok(match response.status() {
            StatusCode::NO_CONTENT => Ok(()),
            status => Err(rejected(CALL, status)),
        })
    }

    fn post(&self, path: &str, body: &(impl Serialize + ?Sized)) -> RequestBuilder {
        let request = self.http.post(format!("{}/{path}", self.address()));
        request.header(CONTENT_TYPE, MEDIA_TYPE).json(body)
    }

    async fn send(&self, call: &str, request: RequestBuilder) -> Result<Response, Error> {
        self.budget.spend().await?;
        let response = request.send().await;
        let response = response.map_err(|error| self.broken(call, &error))?;
        let asked = header(&response, RETRY_AFTER).trim().parse().ok();
        let pause = match response.status() {
            StatusCode::TOO_MANY_REQUESTS => asked.or(Some(PAUSE)),
            StatusCode::SERVICE_UNAVAILABLE => asked,
            _ => None,
        };
        if let Some(seconds) = pause {
            self.budget.pause(Duration::from_secs(seconds));
        }
        Ok(response)
    }

    /// Go writes an empty list as `null`, and so an endpoint that it could not make.
    async fn endpoints(&self, call: &str, response: Response) -> Result<Vec<Endpoint>, Error> {
        let list: Option<Vec<Option<Box<Endpoint>>>> = self.decode(call, response).await?;
        let present = list.into_iter().flatten().flatten();
        Ok(present.map(|endpoint| *endpoint).collect())
    }

    async fn decode<T: DeserializeOwned>(
        &self,
        call: &str,
        mut response: Response,
    ) -> Result<T, Error> {
        let unusable = |fault: &str| {
            Error::Unavailable(format!("the webhook provider's answer to {call} {fault}"))
        };
        let broken = |error| self.broken(call, &error);
        let mut body = Vec::new();
        while body.len() <= MAX_REPLY
            && let Some(chunk) = response.chunk().await.map_err(broken)?
        {
            body.extend_from_slice(&chunk);
        }
        if body.len() <= MAX_REPLY && header(&response, CONTENT_ENCODING) == "gzip" {
            let packed = std::mem::take(&mut body);
            let mut unpacked = MultiGzDecoder::new(&packed[..]).take(MAX_REPLY as u64 + 1);
            let read = unpacked.read_to_end(&mut body);
            read.map_err(|_| unusable("is not valid gzip"))?;
        }
        if body.len() > MAX_REPLY {
            return Err(unusable(&format!("is over {} MiB", MAX_REPLY >> 20)));
        }
        // The parser's own message would quote the reply.
        serde_json::from_slice(&body).map_err(|error| match error.is_data() {
            true => unusable("is JSON of another shape than the protocol's"),
            false => unusable("is not valid JSON"),
        })
    }

    fn broken(&self, call: &str, error: &reqwest::Error) -> Error {
        let mut cause: &(dyn std::error::Error + 'static) = error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        if cause.is::<OutOfReach>() {
            Error::Denied(cause.to_string())
        } else if error.is_connect() {
            // A TLS error would tell the names in the server's certificate.
            let cause = match cause.downcast_ref::<std::io::Error>() {
                Some(cause) if cause.raw_os_error().is_some() => cause.kind().to_string(),
                _ if error.is_timeout() => "timed out".into(),
                _ => "its name does not resolve, or TLS fails".into(),
            };
            Error::Unreachable(format!("cannot connect to the webhook provider: {cause}"))
        } else if error.is_timeout() {
            Error::Unavailable(format!(
                "the webhook provider did not answer {call} within {:?}",
                self.deadline
            ))
        } else {
            Error::Unavailable(format!(
                "the connection to the webhook provider broke during {call}"
            ))
        }
    }
}

fn header(response: &Response, name: HeaderName) -> &str {
    let value = response.headers().get(name);
    value.and_then(|value| value.to_str().ok()).unwrap_or("")
}

fn unexpected(call: &str, status: StatusCode) -> Error {
    let code = status.as_u16();
    let says = |what| format!("the webhook provider answered {call} with HTTP {code}; {what}");
    match code {
        300..=399 => Error::Unavailable(says("redirects are not followed, so correct spec.url")),
        401 | 403 => Error::Denied(says("check its credentials")),
        429 => Error::Unreachable(says("Zonewarden waits as long as it asks")),
        _ => Error::Unavailable(says("see its log")),
    }
}

/// Providers answer 500 to a bad record as to any other failure. A gateway's error or a timeout
/// leaves open whether the work goes on.
fn rejected(call: &str, status: StatusCode) -> Error {
    match (unexpected(call, status), status.as_u16()) {
        (Error::Unavailable(message), 400..=407 | 409..=501) => Error::Refused(message),
        (error, _) => error,
    }
}
