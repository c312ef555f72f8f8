//! Reads a WebhookIdentity's URL, and keeps other namespaces away from Zonewarden's own pod.
//!
//! The protocol has no authentication. A sidecar relies on being out of everyone else's reach.

use std::net::{IpAddr, SocketAddr, UdpSocket};

use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::webhook::WebhookIdentitySpec;

use crate::IdentityError;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Reach {
    Anywhere,
    /// Neither this pod nor a link-local address, where a node's own services are.
    OtherHosts,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "spec.url leads to Zonewarden's own pod or to a link-local address, which only an identity \
    in Zonewarden's namespace may use; move the identity there, or give the provider a Service"
)]
pub struct OutOfReach;

/// Judges the addresses that each connection uses, since a name can change its answer.
pub struct GuestResolver;

/// No message repeats the URL, which may hold a password.
pub fn parse(spec: &Json) -> Result<Url, IdentityError> {
    let invalid = |fault: &str| IdentityError {
        reason: Reason::InvalidSpec,
        message: format!("spec.url {fault}; write it like http://localhost:8888"),
    };
    let spec = WebhookIdentitySpec::deserialize(spec).map_err(|_| invalid("is missing"))?;
    let url = Url::parse(&spec.url).map_err(|error| invalid(&format!("is no URL ({error})")))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(invalid("must start with http:// or https://"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(invalid("must hold no user name or password"))
    } else if url.query().is_some() || url.fragment().is_some() {
        Err(invalid("must have no query or fragment"))
    } else {
        Ok(url)
    }
}

/// A host that is written as an address never comes to the resolver.
pub fn check_literal(url: &Url) -> Result<(), OutOfReach> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host.parse().map_or(Ok(()), check)
}

fn check(address: IpAddr) -> Result<(), OutOfReach> {
    let address = address.to_canonical();
    // Only an address of this pod can be bound, and a sidecar may listen on all of them.
    if is_local_everywhere(address) || UdpSocket::bind((address, 0)).is_ok() {
        return Err(OutOfReach);
    }
    Ok(())
}

fn is_local_everywhere(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    is_link_local || address.is_loopback() || address.is_unspecified()
}

impl Resolve for GuestResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let found: Vec<SocketAddr> = found.collect();
            found.iter().try_for_each(|address| check(address.ip()))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_url_says_why_and_is_not_repeated() {
        for (url, fault) in [
            ("", "no URL"),
            ("localhost:8888", "http://"),
            ("file:///hunter2", "http://"),
            ("http://me:hunter2@provider", "password"),
            ("http://provider/?key=hunter2", "query"),
            ("http://provider:hunter2", "port"),
        ] {
            let message = parse(&json!({"url": url})).unwrap_err().message;
            assert!(message.contains(fault), "{url}: {message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn loopback_and_link_local_addresses_are_local() {
        let is_local = |text: &str| is_local_everywhere(text.parse().unwrap());
        for text in ["127.8.0.1", "::1", "0.0.0.0", "169.254.7.7", "fe80::7"] {
            assert!(is_local(text), "{text}");
        }
        assert!(!is_local("192.0.2.1") && !is_local("2001:db8::1"));
    }
}
