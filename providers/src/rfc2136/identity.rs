//! Reads an RFC2136Identity and its secret.
//!
//! Every spelling of a server's address gives one normal form, since proofs of ownership store it.
//! No message repeats any part of the secret.

use std::net::{Ipv4Addr, Ipv6Addr};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hickory_proto::rr::rdata::tsig::TsigAlgorithm as Algorithm;
use serde::Deserialize;
use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::identity::SecretKeyRef;
use zonewarden_crds::rfc2136::{Rfc2136IdentitySpec, TsigAlgorithm};
use zonewarden_rules::name::{Name, Underscores};

use super::transport::Server;
use super::tsig::Key;
use super::wire;
use crate::IdentityError;

const DEFAULT_PORT: u16 = 53;

/// A valid spec.
pub struct Identity {
    address: String,
    key_name: Name,
    algorithm: Algorithm,
    pub secret_ref: SecretKeyRef,
}

impl Identity {
    pub fn parse(spec: &Json) -> Result<Self, IdentityError> {
        let invalid = |message| IdentityError {
            reason: Reason::InvalidSpec,
            message,
        };
        let Rfc2136IdentitySpec { server, tsig } = Rfc2136IdentitySpec::deserialize(spec)
            .map_err(|error| invalid(format!("spec: {error}")))?;
        let address = normal_address(&server)
            .map_err(|fault| invalid(format!("spec.server {server:?} {fault}")))?;
        let key_name = Name::from_dotted(&tsig.key_name);
        if key_name.is_empty() || wire::encode_name(&key_name).is_err() {
            return Err(invalid(format!(
                "spec.tsig.keyName {:?} is not a DNS name; give the name \
                 that the key has on the server",
                tsig.key_name
            )));
        }
        if tsig.secret_ref.name.is_empty() || tsig.secret_ref.key.is_empty() {
            return Err(invalid(
                "spec.tsig.secretRef needs both the name of a Secret and a key in it".to_owned(),
            ));
        }
        Ok(Self {
            address,
            key_name,
            algorithm: match tsig.algorithm {
                TsigAlgorithm::HmacSha256 => Algorithm::HmacSha256,
                TsigAlgorithm::HmacSha384 => Algorithm::HmacSha384,
                TsigAlgorithm::HmacSha512 => Algorithm::HmacSha512,
            },
            secret_ref: tsig.secret_ref,
        })
    }

    /// Joins the spec with the content of its Secret.
    pub fn unlock(self, secret: &[u8]) -> Result<Server, IdentityError> {
        let SecretKeyRef { name, key } = &self.secret_ref;
        let unusable = |fault: &str| IdentityError {
            reason: Reason::CredentialUnavailable,
            message: format!("key {key:?} of Secret {name:?} {fault}"),
        };
        let secret = decode_secret(secret).map_err(unusable)?;
        let key = Key::new(&self.key_name, self.algorithm, secret)
            .ok_or_else(|| unusable("cannot be used as a TSIG key"))?;
        Ok(Server::new(self.address, key))
    }
}

fn normal_address(text: &str) -> Result<String, String> {
    if text.contains("://") {
        return Err("is a URL; give only host:port".to_owned());
    }
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
        _ => (text, None),
    };
    let bracketed = host.strip_prefix('[').and_then(|h| h.strip_suffix(']'));
    let host = if let Some(address) = bracketed.and_then(|h| h.parse::<Ipv6Addr>().ok()) {
        format!("[{address}]")
    } else if host.contains([':', '[', ']']) {
        return Err("is not host:port; write an IPv6 address as [2001:db8::1]:53".to_owned());
    } else if let Ok(address) = host.parse::<Ipv4Addr>() {
        address.to_string()
    } else {
        let name = Name::parse(host, Underscores::Anywhere)
            .map_err(|error| format!("has a bad host, which {error}"))?;
        // The system's resolver would read 10.1 or 010.0.0.1 as an address that was not meant.
        if name.labels().all(|label| label.parse::<u64>().is_ok()) {
            return Err("has a malformed IPv4 address; write it as 192.0.2.1:53".to_owned());
        }
        name.to_string()
    };
    match port.map_or(Ok(DEFAULT_PORT), str::parse) {
        Ok(port @ 1..) => Ok(format!("{host}:{port}")),
        _ => Err("has a bad port; give a number from 1 to 65535, or none for 53".to_owned()),
    }
}

fn decode_secret(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    if text.contains(&b'{') {
        return Err("holds a whole `key { ... }` block; store only the base64 \
             text between the quotes after `secret`");
    }
    // Tools wrap a long key over several lines.
    let mut text = text.to_vec();
    text.retain(|byte| !byte.is_ascii_whitespace());
    if text.is_empty() {
        return Err("is empty; store the key's secret in base64, as tsig-keygen prints it");
    }
    BASE64_STANDARD.decode(text).map_err(|_| {
        "is not base64 text; store the key's secret as \
            tsig-keygen prints it, without the quotes"
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_server_gives_the_normal_form() {
        for (typed, normal) in [
            ("NS1.Example.com.", "ns1.example.com:53"),
            ("bind:05353", "bind:5353"),
            ("192.0.2.1", "192.0.2.1:53"),
            ("[2001:DB8:0::1]", "[2001:db8::1]:53"),
            ("[::1]:54", "[::1]:54"),
        ] {
            assert_eq!(normal_address(typed).as_deref(), Ok(normal));
        }
    }

    #[test]
    fn a_bad_server_says_why() {
        for (typed, fault) in [
            ("", "must not be empty"),
            (":53", "must not be empty"),
            ("a b:53", "character ' '"),
            ("tcp://ns:53", "URL"),
            ("2001:db8::1", "IPv6"),
            ("[ns]:53", "IPv6"),
            ("010.0.0.1", "IPv4"),
            ("ns:", "port"),
            ("ns:0", "port"),
            ("ns:65536", "port"),
        ] {
            let message = normal_address(typed).unwrap_err();
            assert!(message.contains(fault), "{typed}: {message}");
        }
    }

    #[test]
    fn whitespace_in_a_secret_does_not_count() {
        assert_eq!(decode_secret(b" c2Vj\r\ncmV0\n").unwrap(), b"secret");
    }
}
