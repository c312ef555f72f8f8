//! `--provider=libdns` on PowerDNS, and then `--provider=webhook` on a fake.

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::webhook_provider::WebhookProvider;
use zonewarden_rig::{Dns, Manifest, PowerDns, eventually};

use super::{keeps_secret, logs, restart, serve, start, zones_are};

#[tokio::test]
async fn a_change_of_provider_freezes_the_old_zones_before_the_new_one_answers() -> Result<()> {
    let pdns = PowerDns::start("one.test").await?;
    let (dns, config) = (Dns::new(pdns.address()), pdns.libdns_config());
    let flags = [
        "--provider=libdns",
        "--libdns-provider=powerdns",
        "--domain-filter=one.test",
    ];
    let variables = [("EXTERNAL_DNS_LIBDNS_CONFIG", &*config.to_string())];
    let w = start("flags-others", &flags, &variables).await?;
    let hosts = ["a.one.test", "a.two.test"];
    serve(&w, "app", &hosts, "192.0.2.1").await?;
    dns.wait_for("a.one.test", "A", &["192.0.2.1"]).await?;
    keeps_secret(&w, config.text("/api_token")).await?;

    let sidecar = WebhookProvider::start(&[]).await?;
    let url = format!("--webhook-provider-url={}", sidecar.url());
    restart(&w, &["--provider=webhook", &url]).await?;
    logs(&w, "does not say which zones it has").await?;
    zones_are(&w, &["one.test!"]).await?;

    sidecar.state().filter = json!({"include": ["one.test", "two.test"]});
    serve(&w, "app", &hosts, "192.0.2.2").await?;
    eventually("the webhook provider's records", async || {
        let mut records = sidecar.state().records.clone();
        records.retain(|record| record["targets"] == json!(["192.0.2.2"]));
        ensure!(records.len() == hosts.len(), "{records:#?}");
        Ok(())
    })
    .await?;
    zones_are(&w, &["one.test", "one.test!", "two.test"]).await?;
    dns.expect("a.one.test", "A", &["192.0.2.1"]).await
}
