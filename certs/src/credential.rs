//! Reads a Secret's data into a certificate that can be served, or says why it cannot be.
//!
//! A [`Credential`] has the right key, covers every host, was valid when read, and comes with the
//! one certificate that a client must trust to accept it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use k8s_openapi::ByteString;
use rustls::RootCertStore;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;
use x509_parser::time::ASN1Time;

pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";
pub const CA: &str = "ca.crt";

/// A Secret's `data`. It holds the private key, so it is never logged.
pub type Data = BTreeMap<String, ByteString>;

/// Why a Secret cannot be served. No variant quotes its content.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("does not exist")]
    Absent,
    #[error("has no valid PEM in {0}")]
    Unreadable(&'static str),
    #[error("has a {KEY} that is unsupported or does not belong to {CERTIFICATE}")]
    WrongKey,
    #[error("has a certificate that does not cover {0:?}")]
    WrongHost(String),
    #[error("has an expired certificate")]
    Expired,
    #[error("has a certificate that is not valid yet")]
    NotYetValid,
}

/// A certificate and the time in which it is valid.
#[derive(Clone, PartialEq)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    starts: SystemTime,
    pub expires: SystemTime,
}

impl Certificate {
    /// The certificates in `pem`. What is not one is skipped, as the API server skips it.
    pub fn all_in(pem: &[u8]) -> Vec<Self> {
        let blocks = CertificateDer::pem_slice_iter(pem).flatten();
        blocks.filter_map(Self::parse).collect()
    }

    fn parse(der: CertificateDer<'static>) -> Option<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(&der).ok()?;
        let time = |time: ASN1Time| {
            UNIX_EPOCH + Duration::from_secs(time.timestamp().try_into().unwrap_or(0))
        };
        let validity = parsed.validity();
        let (starts, expires) = (time(validity.not_before), time(validity.not_after));
        Some(Self {
            der,
            starts,
            expires,
        })
    }

    fn check_time(&self, now: SystemTime) -> Result<(), Fault> {
        if now >= self.expires {
            Err(Fault::Expired)
        } else if now < self.starts {
            Err(Fault::NotYetValid)
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let expires = time::OffsetDateTime::from(self.expires);
        write!(f, "certificate valid until {expires}")
    }
}

#[derive(Clone)]
pub struct Credential {
    pub key: Arc<CertifiedKey>,
    /// The certificate in `ca.crt` that vouches for it. Failing that it is the serving certificate
    /// itself, which the API server accepts in a bundle too.
    pub anchor: Certificate,
    /// Whether `anchor` came from `ca.crt`.
    pub has_ca: bool,
    /// When it or its anchor expires.
    pub expires: SystemTime,
}

impl Credential {
    pub fn read(data: Option<&Data>, hosts: &[String], now: SystemTime) -> Result<Self, Fault> {
        let data = data.ok_or(Fault::Absent)?;
        let pem = |key: &str| data.get(key).map_or(&[][..], |bytes| &bytes.0);
        let chain = Certificate::all_in(pem(CERTIFICATE));
        let leaf = chain.first().ok_or(Fault::Unreadable(CERTIFICATE))?;
        let parsed = ParsedCertificate::try_from(&leaf.der);
        let parsed = parsed.map_err(|_| Fault::Unreadable(CERTIFICATE))?;
        let key = PrivateKeyDer::from_pem_slice(pem(KEY)).map_err(|_| Fault::Unreadable(KEY))?;
        let provider = default_provider();
        let ders = chain.iter().map(|link| link.der.clone()).collect();
        let key = CertifiedKey::from_der(ders, key, &provider).map_err(|_| Fault::WrongKey)?;

        leaf.check_time(now)?;
        for host in hosts {
            let name = ServerName::try_from(host.as_str());
            if !name.is_ok_and(|name| verify_server_name(&parsed, &name).is_ok()) {
                return Err(Fault::WrongHost(host.clone()));
            }
        }

        let time = UnixTime::since_unix_epoch(now.duration_since(UNIX_EPOCH).unwrap_or_default());
        let algorithms = provider.signature_verification_algorithms.all;
        let vouches = |ca: &Certificate| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates([ca.der.clone()]);
            let links = &key.cert[1..];
            let signed =
                verify_server_cert_signed_by_trust_anchor(&parsed, &roots, links, time, algorithms);
            ca == leaf || (signed.is_ok() && ca.check_time(now).is_ok())
        };
        let ca = Certificate::all_in(pem(CA)).into_iter().find(vouches);
        let has_ca = ca.is_some();
        let anchor = ca.unwrap_or_else(|| leaf.clone());
        Ok(Self {
            key: Arc::new(key),
            expires: leaf.expires.min(anchor.expires),
            anchor,
            has_ca,
        })
    }
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        self.key.cert == other.key.cert && self.anchor == other.anchor
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let expires = time::OffsetDateTime::from(self.expires);
        write!(f, "credential valid until {expires}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, data, hosts, replaced};

    #[test]
    fn each_fault_is_named() {
        let (good, other) = (data(0), data(0));
        let garbled = |key| replaced(&good, key, b"garbled");
        for (data, second, expected) in [
            (garbled(CERTIFICATE), 0, Fault::Unreadable(CERTIFICATE)),
            (garbled(KEY), 0, Fault::Unreadable(KEY)),
            (Data::new(), 0, Fault::Unreadable(CERTIFICATE)),
            (replaced(&good, KEY, &other[KEY].0), 0, Fault::WrongKey),
            (good.clone(), 90, Fault::Expired),
            (data(100_000), 0, Fault::NotYetValid),
        ] {
            let read = Credential::read(Some(&data), &hosts(), at(second));
            assert_eq!(read, Err(expected));
        }
        let elsewhere = Credential::read(Some(&good), &["::1".into()], at(0));
        assert_eq!(elsewhere, Err(Fault::WrongHost("::1".into())));
    }

    #[test]
    fn the_anchor_is_the_ca_that_vouches_or_else_the_certificate() {
        let (good, other) = (data(0), data(0));
        let (ca, leaf) = (&good[CA].0, &good[CERTIFICATE].0);
        for (ca_crt, anchor, has_ca) in [
            (&[&other[CA].0[..], ca].concat(), ca, true),
            (leaf, leaf, true),
            (&other[CA].0, leaf, false),
            (&Vec::new(), leaf, false),
        ] {
            let data = replaced(&good, CA, ca_crt);
            let read = Credential::read(Some(&data), &hosts(), at(0)).unwrap();
            assert_eq!(vec![read.anchor], Certificate::all_in(anchor));
            assert_eq!(read.has_ca, has_ca);
        }
    }
}
