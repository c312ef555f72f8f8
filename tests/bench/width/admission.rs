//! Denials, and objects that are large: a Zone with many grants, and sets with many values.

use anyhow::{Result, ensure};
use axum::body::Bytes;
use serde_json::{Value, json};
use zonewarden_rig::{Dns, Knot, Manifest, Site, namespace, review};

use super::{SAMPLES, Width, answers, claim};
use crate::stage::TENANT;

const GRANTS: usize = 500;
const VALUES: usize = 400;
const NOT_GRANTED: &str = "not granted";

impl Width {
    pub async fn denials(&mut self) -> Result<()> {
        let (good, kubectl) = (
            claim(&self.stage.site, "www"),
            self.stage.cluster.kubectl()?,
        );
        for (what, spec, cause) in [
            ("no grant", json!({"name": "www.other"}), NOT_GRANTED),
            (
                "bad address",
                json!({"a": {"addresses": ["192.0.2.300"]}}),
                "192.0.2.300",
            ),
        ] {
            let bad = good.with_spec(spec);
            let label = format!("Denial, {what}");
            self.reviews(&label, self.size, &bad, Some(cause)).await?;
            let apply = async || {
                let refusal = kubectl.refusal(&bad).await?;
                ensure!(refusal.contains(cause), "{refusal}");
                Ok(())
            };
            self.repeat(&format!("{label}: kubectl"), SAMPLES, apply)
                .await?;
        }
        Ok(())
    }

    /// Every grant selects the tenant, so each pattern is tried before the last one matches.
    pub async fn many_grants(&mut self, site: &Site) -> Result<()> {
        self.open(site, site.platform(&self.stage.bind)).await?;
        let grant = |n| {
            let pattern = format!(r"([a-z0-9-]+\.)?team{n}-[a-z0-9]+");
            json!({
                "namespaces": {"selector": {"matchLabels": {"team": TENANT}}},
                "records": [{"name": {"pattern": pattern}, "types": ["A"]}],
            })
        };
        let spec = json!({"allowedRecordSets": (1..=GRANTS).map(grant).collect::<Value>()});
        let (zone, label) = (
            site.zone().with_spec(spec.clone()),
            format!("{GRANTS} grants"),
        );
        self.reviews(&format!("{label}, the Zone"), SAMPLES, &zone, None)
            .await?;
        self.stage.kube.patch_spec(&zone, spec).await?;
        self.stage.kube.programmed(&zone).await?;

        let (size, last) = (self.size, format!("team{GRANTS}"));
        let allowed = claim(site, &format!("{last}-www"));
        self.reviews(&format!("{label}, the last allows"), size, &allowed, None)
            .await?;
        let (denied, cause) = (claim(site, "www"), Some(NOT_GRANTED));
        self.reviews(&format!("{label}, none allows"), SAMPLES, &denied, cause)
            .await?;
        let dns = self.stage.bind.dns();
        let is_done = async |name: &str| answers(dns, site, name).await;
        let label = format!("{label}, the last allows: to DNS");
        self.publish(&label, (&last, size), |name| claim(site, name), is_done)
            .await
    }

    /// On Knot, since BIND refuses more than 100 values by default. A tenth as many sets as the size.
    pub async fn large_sets(&mut self) -> Result<()> {
        let site = Site::new("large");
        let knot = Knot::start(&site.domain, "").await?;
        let platform = [
            namespace(&site.namespace),
            site.tsig_secret(knot.key()),
            site.rfc2136_identity(knot.address(), knot.key()),
            site.class(),
        ];
        self.open(&site, platform).await?;
        let address = |n| format!("10.0.{}.{}", n / 256, n % 256);
        let mut addresses: Vec<_> = (0..VALUES).map(address).collect();
        addresses.sort();
        let set = |name: &str| claim(&site, name).with_spec(json!({"a": {"addresses": addresses}}));
        let (size, label) = (self.size, format!("{VALUES} values"));
        self.reviews(&label, size, &set("www"), None).await?;
        let dns = Dns::new(knot.address());
        let is_done = async |name: &str| Ok(dns.query(&site.fqdn(name), "A").await? == addresses);
        let batch = ("large", size.div_ceil(10));
        self.publish(&format!("{label}: to DNS"), batch, set, is_done)
            .await
    }

    /// Each answer must be a denial that names `cause`, or with none, an admission.
    async fn reviews(
        &mut self,
        label: &str,
        count: usize,
        object: &Value,
        cause: Option<&str>,
    ) -> Result<()> {
        let webhook = self.stage.zonewarden.webhook(&self.stage.kube).await?;
        let body = Bytes::from(review(object).to_string());
        let post = async || {
            let (_, answer) = webhook.post(body.clone()).await?;
            let response = serde_json::from_str::<Value>(&answer)?["response"].take();
            let is_right = match cause {
                Some(cause) => response["allowed"] == false && answer.contains(cause),
                // A warning about a missing Zone would have taken a shorter path.
                None => response["allowed"] == true && response["warnings"][0].is_null(),
            };
            ensure!(is_right, "{answer}");
            Ok(())
        };
        self.repeat(&format!("{label}: webhook"), count, post).await
    }
}
