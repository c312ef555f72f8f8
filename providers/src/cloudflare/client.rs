//! One request to the API: its turn in the budget, its deadline, and what its failure means.
//!
//! A request is sent again only after a 429, which says that it was not carried out.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, redirect, retry};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;
use tokio::time::Instant;
use zonewarden_crds::Reason;
use zonewarden_rules::clip;

use crate::budget::Budget;
use crate::{Error, IdentityError};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(30);
/// Enough for a full page of the longest TXT records.
const MAX_REPLY: usize = 32 << 20;
const MAX_THROTTLES: usize = 4;
/// How long Cloudflare blocks, in seconds, if it does not say.
const BLOCK: u64 = 300;

/// The code for a malformed zone ID.
const NO_ROUTE: u32 = 7003;
/// Codes for a zone that was deleted or never was, but also for a bad body and a bad token.
const MAYBE_NO_ZONE: [u32; 2] = [1001, 9109];
/// The code for a zone that has as many records as its plan allows.
const QUOTA: u32 = 81045;
/// Codes for a zone or record that is there already, is in the way, or is gone.
const STALE: [u32; 7] = [1061, 81044, 81053, 81054, 81056, 81057, 81058];

#[derive(Clone)]
pub struct Endpoint {
    http: reqwest::Client,
    base_url: Arc<str>,
}

#[derive(Clone)]
pub struct Client {
    pub endpoint: Endpoint,
    pub token: Arc<str>,
    /// The user, if `token` is a global API key.
    pub email: Option<Arc<str>>,
    /// Each request counts against all of these.
    pub budgets: Vec<Arc<Budget>>,
}

/// The envelope of a success.
#[derive(Deserialize)]
pub struct Reply<T> {
    success: bool,
    pub result: T,
    pub result_info: Option<PageInfo>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
pub struct PageInfo {
    pub total_count: usize,
    pub total_pages: usize,
}

/// The envelope of a failure.
#[derive(Deserialize)]
struct Complaints {
    errors: Vec<Complaint>,
}

#[derive(Deserialize)]
struct Complaint {
    code: u32,
    message: String,
    #[serde(default)]
    error_chain: Vec<Complaint>,
}

impl Endpoint {
    pub fn new(base_url: &str) -> Result<Self, IdentityError> {
        let unusable = |message: &str| IdentityError {
            reason: Reason::ProviderUnavailable,
            message: message.into(),
        };
        let url = Url::parse(base_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| unusable("CLOUDFLARE_BASE_URL must be an http or https URL"))?;
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("zonewarden/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(CONNECT_DEADLINE)
            .timeout(DEADLINE);
        if url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
            http = http.no_proxy();
        }
        Ok(Self {
            http: http
                .build()
                .map_err(|_| unusable("cannot set up TLS; install the system's CA certificates"))?,
            base_url: base_url.trim_end_matches('/').into(),
        })
    }
}

impl Client {
    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Reply<T>, Error> {
        self.call(|| self.request(Method::GET, path).query(query))
            .await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &Json) -> Result<T, Error> {
        let reply = self.call(|| self.request(Method::POST, path).json(body));
        Ok(reply.await?.result)
    }

    pub async fn delete(&self, path: &str) -> Result<(), Error> {
        let reply = self.call::<IgnoredAny>(|| self.request(Method::DELETE, path));
        reply.await.map(drop)
    }

    pub fn book_drift_check(&self, requests: usize) -> Instant {
        let turns = self
            .budgets
            .iter()
            .map(|budget| budget.book_drift_check(requests));
        turns.fold(Instant::now(), Instant::max)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let Endpoint { http, base_url } = &self.endpoint;
        let request = http.request(method, format!("{base_url}/{path}"));
        match (&self.email, HeaderValue::from_str(&self.token)) {
            (Some(email), Ok(mut key)) => {
                key.set_sensitive(true);
                request
                    .header("x-auth-email", &**email)
                    .header("x-auth-key", key)
            }
            // This marks the header as sensitive.
            _ => request.bearer_auth(&self.token),
        }
    }

    async fn call<T: DeserializeOwned>(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Reply<T>, Error> {
        for _ in 0..MAX_THROTTLES {
            for budget in &self.budgets {
                budget.spend().await?;
            }
            let response = request().send().await.map_err(broken)?;
            let status = response.status();
            if status == StatusCode::TOO_MANY_REQUESTS {
                for budget in &self.budgets {
                    budget.pause(retry_after(&response));
                }
                continue;
            }
            let body = read(response).await?;
            return match serde_json::from_slice::<Reply<T>>(&body) {
                Ok(reply) if status.is_success() && reply.success => Ok(reply),
                _ => Err(self.failure(status, &body)),
            };
        }
        let message = "Cloudflare is limiting this account's requests";
        Err(Error::Unreachable(message.into()))
    }

    fn failure(&self, status: StatusCode, body: &[u8]) -> Error {
        let complaints = serde_json::from_slice::<Complaints>(body).ok();
        // Only a client error in Cloudflare's own envelope shows that nothing was changed. Anything
        // else may come from a proxy on the way.
        let is_verdict = status.is_client_error() && status != StatusCode::REQUEST_TIMEOUT;
        let first = complaints.and_then(|all| all.errors.into_iter().next());
        let Some(first) = first.filter(|_| is_verdict) else {
            let status = status.as_u16();
            return Error::Unavailable(format!("Cloudflare gave no usable answer (HTTP {status})"));
        };
        let causes = || std::iter::once(&first).chain(&first.error_chain);
        let has = |codes: &[u32]| causes().any(|cause| codes.contains(&cause.code));
        let said: Vec<String> = causes()
            .map(|cause| format!("{} (code {})", cause.message, cause.code))
            .collect();
        let said = said.join(": ").replace(&*self.token, "[token]");
        let said = clip(&said, 400);
        let is_no_zone = causes().any(|Complaint { code, message, .. }| {
            *code == NO_ROUTE || MAYBE_NO_ZONE.contains(code) && message.contains("zone identifier")
        });
        match status {
            _ if is_no_zone => Error::NoZone(format!("Cloudflare has no such zone: {said}")),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::Denied(format!(
                "Cloudflare denies access: {said}; check the token's permissions and zones"
            )),
            _ if has(&STALE) => Error::Stale(format!("Cloudflare reports a conflict: {said}")),
            _ => Error::Refused(format!("Cloudflare refuses: {said}")),
        }
    }
}

pub fn is_over_quota(error: &Error) -> bool {
    matches!(error, Error::Refused(said) if said.contains(&format!("(code {QUOTA})")))
}

fn retry_after(response: &Response) -> Duration {
    let header = response.headers().get(RETRY_AFTER);
    let seconds = header.and_then(|value| value.to_str().ok()?.trim().parse().ok());
    Duration::from_secs(seconds.unwrap_or(BLOCK).max(1))
}

async fn read(mut response: Response) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_REPLY {
            let message = format!("Cloudflare's answer is over {} MiB", MAX_REPLY >> 20);
            return Err(Error::Unavailable(message));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The library's own text holds the URL, which would change a status with every page and name.
fn broken(error: reqwest::Error) -> Error {
    if error.is_connect() {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Error::Unreachable(format!("cannot connect to Cloudflare: {cause}"))
    } else if error.is_timeout() {
        let seconds = DEADLINE.as_secs();
        Error::Unavailable(format!("Cloudflare did not answer within {seconds} s"))
    } else {
        Error::Unavailable("the connection to Cloudflare broke before its answer came".into())
    }
}
