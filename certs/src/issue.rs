//! Decides when a self-signed certificate is due, and makes one.
//!
//! Each has a CA of its own, whose key is dropped once it has signed. So a leaked Secret can sign
//! nothing, and there is one kind of renewal instead of two.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use k8s_openapi::ByteString;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use x509_parser::extensions::GeneralName;

use crate::credential::{CA, CERTIFICATE, Certificate, Credential, Data, Fault, KEY};

/// The last third must leave time to trust the next certificate before it is served.
const MIN_LIFETIME: Duration = Duration::from_secs(10);
const MAX_LIFETIME: Duration = Duration::from_hours(100 * 365 * 24);

/// How far the API server's clock may be behind ours.
const BACKDATING: Duration = Duration::from_hours(1);

const MAX_INHERITED_HOSTS: usize = 16;

pub fn renews_at(credential: &Credential, lifetime: Duration) -> SystemTime {
    credential.expires - lifetime.clamp(MIN_LIFETIME, MAX_LIFETIME) / 3
}

/// Why the Secret needs a new certificate, if it does.
pub fn reason(
    stored: &Result<Credential, Fault>,
    lifetime: Duration,
    now: SystemTime,
) -> Option<String> {
    match stored {
        Err(fault) => Some(fault.to_string()),
        Ok(stored) if !stored.has_ca => Some(format!("has no {CA} that vouches for it")),
        Ok(stored) if now >= renews_at(stored, lifetime) => Some("is due for renewal".into()),
        Ok(_) => None,
    }
}

/// Our hosts and those of a certificate that lacks them. In a rollout that changes the hosts, old
/// and new replicas would otherwise replace each other's certificate without end.
pub fn with_hosts_of(stored: &Data, ours: &[String]) -> Vec<String> {
    let chain = stored
        .get(CERTIFICATE)
        .map(|pem| Certificate::all_in(&pem.0));
    let theirs = chain.and_then(|chain| hosts_of(chain.first()?));
    let theirs = theirs.into_iter().flatten();
    let theirs = theirs.filter(|host| host.is_ascii() && !ours.contains(host));
    let theirs = theirs.take(MAX_INHERITED_HOSTS);
    ours.iter().cloned().chain(theirs).collect()
}

fn hosts_of(certificate: &Certificate) -> Option<Vec<String>> {
    let (_, parsed) = x509_parser::parse_x509_certificate(&certificate.der).ok()?;
    let names = &parsed.subject_alternative_name().ok()??.value.general_names;
    let hosts = names.iter().filter_map(|name| match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(octets) => {
            let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
            let address = v4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    });
    Some(hosts.collect())
}

/// The three keys of a Secret with a new CA and a certificate for `hosts`.
pub fn new(hosts: &[String], lifetime: Duration, now: SystemTime) -> Result<Data, rcgen::Error> {
    let params = |hosts: &[String], name: &str| {
        let mut params = CertificateParams::new(hosts)?;
        params.distinguished_name.push(DnType::CommonName, name);
        params.not_before = (now - BACKDATING).into();
        params.not_after = (now + lifetime.clamp(MIN_LIFETIME, MAX_LIFETIME)).into();
        Ok::<_, rcgen::Error>(params)
    };
    let mut ca = params(&[], "Zonewarden webhook CA")?;
    ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

    let mut leaf = params(hosts, "Zonewarden webhook")?;
    leaf.is_ca = IsCa::ExplicitNoCa;
    leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    // The CAs in a bundle share a name, so a client tells them apart by key.
    leaf.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let leaf = leaf.signed_by(&key, &ca)?;

    let pems = [
        (CERTIFICATE, leaf.pem()),
        (KEY, key.serialize_pem()),
        (CA, ca.pem()),
    ];
    let entries = pems.map(|(key, pem)| (key.to_owned(), ByteString(pem.into_bytes())));
    Ok(entries.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{LIFETIME, at, data, hosts, replaced};

    #[test]
    fn a_secret_is_renewed_at_two_thirds_or_when_it_is_faulty() {
        let good = data(0);
        let without_ca = replaced(&good, CA, b"");
        for (data, second, expected) in [
            (Some(&good), 59, None),
            (Some(&good), 60, Some("is due for renewal")),
            (Some(&good), 90, Some("has an expired certificate")),
            (
                Some(&without_ca),
                0,
                Some("has no ca.crt that vouches for it"),
            ),
            (None, 0, Some("does not exist")),
        ] {
            let stored = Credential::read(data, &hosts(), at(second));
            assert_eq!(reason(&stored, LIFETIME, at(second)).as_deref(), expected);
        }
    }

    #[test]
    fn a_new_certificate_is_not_due_whatever_its_lifetime() {
        for lifetime in [Duration::ZERO, LIFETIME, Duration::MAX] {
            let data = new(&hosts(), lifetime, at(0)).unwrap();
            let stored = Credential::read(Some(&data), &hosts(), at(1));
            assert_eq!(reason(&stored, lifetime, at(1)), None);
        }
    }

    #[test]
    fn replicas_with_different_hosts_settle_on_one_certificate() {
        let ours = vec!["new.example".to_owned(), "::1".to_owned()];
        let merged = new(&with_hosts_of(&data(0), &ours), LIFETIME, at(0)).unwrap();
        for hosts in [ours, hosts()] {
            assert_eq!(Credential::read(Some(&merged), &hosts, at(0)).err(), None);
        }
    }
}
