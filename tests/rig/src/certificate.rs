//! Webhook certificates that Zonewarden did not issue.

use anyhow::Result;
use rcgen::{CertificateParams, DnType, KeyPair, date_time_ymd};
use serde_json::{Value, json};

use crate::{Manifest, Zonewarden, object};

/// The Secret that a self-signed cert-manager Issuer would write: a new key, and a certificate that
/// is its own CA. It expires as `last_year` ends.
pub fn tls_secret(name: &str, host: &str, last_year: i32) -> Result<Value> {
    let key = KeyPair::generate()?;
    let mut params = CertificateParams::new([host.to_owned()])?;
    params
        .distinguished_name
        .push(DnType::CommonName, "zonewarden");
    params.not_after = date_time_ymd(last_year, 12, 31);
    let pem = params.self_signed(&key)?.pem();
    let secret = object("v1", "Secret", Zonewarden::NAMESPACE, name);
    Ok(secret.with(json!({
        "type": "kubernetes.io/tls",
        "stringData": {"tls.crt": pem, "ca.crt": pem, "tls.key": key.serialize_pem()},
    })))
}
