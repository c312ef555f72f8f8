//! RecordSets on each provider, and RecordSets that adopt what a provider has.

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::cloudflare::{Cloudflare, Plan, TokenKind};
use zonewarden_rig::route53::{FakeRoute53, values};
use zonewarden_rig::webhook_provider::WebhookProvider;
use zonewarden_rig::{Dns, Manifest, PowerDns, Site, Zonewarden};

use super::{ADDRESS, Width, answers, claim};

impl Width {
    /// The site's zone on BIND has the records already.
    pub async fn adoption(&mut self, site: &Site) -> Result<()> {
        self.open(site, site.platform(&self.stage.bind)).await?;
        let (kube, changes) = (self.stage.kube.clone(), self.stage.bind.changes_logged());
        let adopting =
            |name: &str| claim(site, name).with_spec(json!({"adoption": {"enabled": true}}));
        let is_done = async |name: &str| {
            let live = kube.find(&claim(site, name)).await?.unwrap_or_default();
            Ok(live
                .condition("Programmed")
                .is_some_and(|it| it["status"] == "True"))
        };
        let batch = ("old", self.size);
        self.publish("Adoption: to Programmed", batch, adopting, is_done)
            .await?;
        ensure!(
            self.stage.bind.changes_logged() == changes,
            "adoption wrote to BIND"
        );
        Ok(())
    }

    pub async fn providers(&mut self, on_bind: &Site, route53: &FakeRoute53) -> Result<()> {
        let dns = self.stage.bind.dns();
        self.open(on_bind, on_bind.platform(&self.stage.bind))
            .await?;
        let has = async |name: &str| answers(dns, on_bind, name).await;
        self.provider("rfc2136 on BIND", on_bind, has).await?;

        let (site, aws) = (Site::on_route53("route53"), route53.new_account());
        self.open(&site, aws.platform(&site)).await?;
        let zone = aws.zones_of(&site.domain).concat();
        let has = async |name: &str| {
            let sets = aws.sets_at(&zone, &site.fqdn(name))?;
            Ok(sets.iter().flat_map(values).eq([ADDRESS]))
        };
        self.provider("Route 53, a fake", &site, has).await?;

        let site = Site::on_cloudflare("cloudflare");
        let account = Cloudflare::shared().account(Plan::Enterprise);
        let token = account.token(TokenKind::User);
        self.open(&site, site.cloudflare_platform(&token)).await?;
        let has = async |name: &str| {
            Ok(account.values(&site.domain, &site.fqdn(name), "A")? == [ADDRESS])
        };
        self.provider("Cloudflare, a fake", &site, has).await?;

        // Only an identity in Zonewarden's own namespace may name a webhook.
        let site = Site::on_webhook(Zonewarden::NAMESPACE);
        let sidecar = WebhookProvider::start(&[&site.domain]).await?;
        self.open(&site, [site.webhook_identity(&sidecar.url()), site.class()])
            .await?;
        let has = async |name: &str| {
            let found = sidecar.state().record(&site.fqdn(name), "A");
            Ok(found.is_some_and(|it| it["targets"] == json!([ADDRESS])))
        };
        self.provider("webhook, a fake", &site, has).await?;

        let site = Site::on_libdns("libdns");
        let pdns = PowerDns::start(&site.domain).await?;
        self.open(&site, site.powerdns_platform(&pdns.libdns_config()))
            .await?;
        let has = async |name: &str| answers(Dns::new(pdns.address()), &site, name).await;
        self.provider("libdns on PowerDNS", &site, has).await
    }

    async fn provider(
        &mut self,
        label: &str,
        site: &Site,
        has: impl AsyncFn(&str) -> Result<bool>,
    ) -> Result<()> {
        let (label, batch) = (format!("Provider {label}"), (&*site.namespace, self.size));
        self.publish(&label, batch, |name| claim(site, name), has)
            .await
    }
}
