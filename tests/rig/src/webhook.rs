//! Talks to the admission server directly, in the API server's place.

use std::{net::SocketAddr, time::Duration};

use anyhow::Result;
use reqwest::{Certificate, Client, header::CONTENT_TYPE};
use serde_json::{Value, json};

use crate::Manifest;

/// One TLS connection, as long as requests are sent one at a time.
pub struct Webhook {
    client: Client,
    url: String,
}

impl Webhook {
    pub(crate) fn new(address: SocketAddr, ca_pem: &[u8]) -> Result<Self> {
        Self::at(format!("https://{address}/validate"), ca_pem)
    }

    pub fn at(url: String, ca_pem: &[u8]) -> Result<Self> {
        let client = Client::builder()
            .tls_certs_only(Certificate::from_pem_bundle(ca_pem)?)
            .no_proxy()
            // As the API server does for a webhook behind a Service.
            .http1_only()
            .timeout(Duration::from_secs(30))
            .build()?;

        Ok(Self { client, url })
    }

    /// The HTTP status and the body of the response.
    pub async fn post(&self, body: impl Into<reqwest::Body>) -> Result<(u16, String)> {
        let request = self.client.post(&self.url).body(body);
        let request = request.header(CONTENT_TYPE, "application/json");
        let response = request.send().await?;
        Ok((response.status().as_u16(), response.text().await?))
    }
}

/// The AdmissionReview for creating a Zone or a RecordSet.
pub fn review(object: &Value) -> Value {
    let (group, version, kind) = ("dns.appthrust.io", "v1alpha1", object.text("/kind"));
    let plural = format!("{}s", kind.to_lowercase());
    let resource = json!({"group": group, "version": version, "resource": plural});
    let kind = json!({"group": group, "version": version, "kind": kind});
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "3f1c2a54-7b1e-4c0d-9a55-0d6f1e8b2c47",
            "kind": kind,
            "resource": resource,
            "requestKind": kind,
            "requestResource": resource,
            "name": object.name(),
            "namespace": object.namespace(),
            "operation": "CREATE",
            "userInfo": {"username": "tenant", "groups": ["system:authenticated"]},
            "object": object,
            "oldObject": null,
            "dryRun": false,
            "options": {"apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions"},
        },
    })
}
