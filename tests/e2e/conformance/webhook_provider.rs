//! The suite on a provider that speaks ExternalDNS's webhook protocol.

use anyhow::Result;
use async_trait::async_trait;
use serde_json::{Value, from_value, json};
use zonewarden_conformance::{Held, Kind, Outside};
use zonewarden_rig::{
    Manifest, Site, Zonewarden,
    webhook_provider::{Call, WebhookProvider},
};

use super::{CASES, assert_conforms, install, options, run, views::held};
use crate::world::World;

struct View<'a>(&'a WebhookProvider);

#[async_trait(?Send)]
impl Outside for View<'_> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let read = |record: Value| {
            let ttl = from_value(record["recordTTL"].clone())?;
            held(ttl, kind, from_value(record["targets"].clone())?, 10)
        };
        let record = self.0.state().record(name, &kind.to_string());
        record.map(read).transpose()
    }

    async fn writes(&self) -> Result<Option<usize>> {
        Ok(Some(self.0.state().count(Call::Change)))
    }
}

/// It adds a property of its own, and lists each record by itself, with no outer quotes on text.
#[tokio::test]
async fn the_webhook_fake_conforms() -> Result<()> {
    let w = World::named("conformance-webhook")
        .private()
        .empty()
        .await?;
    let site = Site::on_webhook(Zonewarden::NAMESPACE);
    let provider = WebhookProvider::start(&[&site.domain]).await?;
    let foreign =
        [json!({"dnsName": site.fqdn("www"), "recordType": "A", "targets": ["203.0.113.1"]})];
    provider.state().records = foreign.to_vec();
    provider.state().adjusts = |wanted| {
        let properties = json!([{"name": "webhook/line", "value": "default"}]);
        Some(vec![wanted.with(json!({"providerSpecific": properties}))])
    };
    provider.state().lists = |record| {
        let alone = |target: &Value| {
            let target = target.text("");
            let bare = target.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
            record.with(json!({"targets": [bare.unwrap_or(target)]}))
        };
        let targets = record["targets"].as_array().into_iter().flatten();
        targets.map(alone).collect()
    };
    let platform = [site.webhook_identity(&provider.url()), site.class()];
    install(&w.kube, &site, &platform).await?;

    let report = run(&w.kube, &site, options(&site), Some(&View(&provider))).await?;

    assert_conforms(&report, CASES, &[]);
    assert_eq!(provider.state().records, foreign);
    Ok(())
}
