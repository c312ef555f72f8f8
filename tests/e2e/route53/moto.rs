//! The lifecycle on moto, which was written by others and so checks our reading of the API.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Kube, Manifest, Moto, Site, eventually, namespace,
    route53::{record_set, values},
};

use super::world::{alias, hosted_zone, routed, start_against};
use crate::world::address;

struct Run<'a> {
    moto: &'a Moto,
    kube: &'a Kube,
    site: Site,
}

#[tokio::test]
async fn zones_and_records_live_their_whole_lives_on_moto() -> Result<()> {
    let moto = Moto::start().await?;
    let (cluster, _zonewarden) = start_against(&moto.url(), "1s").await?;
    let kube = cluster.kube()?;
    let run = |name| Run {
        moto: &moto,
        kube: &kube,
        site: Site::on_route53(name),
    };
    run("created").created_and_deleted().await?;
    run("adopted").adopted_and_retained().await
}

impl Run<'_> {
    async fn created_and_deleted(&self) -> Result<()> {
        let site = &self.site;
        self.platform(json!({"zoneDeletionPolicy": "Delete", "tags": {"team": "dns"}}))
            .await?;
        let zone = self.publish(&site.zone()).await?;
        let id = hosted_zone(&zone);
        assert_eq!(self.moto.zones_of(&site.domain).await?, [id]);
        assert_eq!(
            self.moto.tags(id).await?,
            [json!({"Key": "team", "Value": "dns"})]
        );
        assert_eq!(
            zone["status"]["nameServers"].as_array().map(Vec::len),
            Some(4)
        );

        let app = site.a("app", "192.0.2.1");
        let lb = alias(site, "lb", "one.example.net.", "Z1");
        let blue = |name| routed(site, name, "blue", "192.0.2.1", json!({"weight": 0}));
        let text = site.record(
            "text",
            "*",
            "TXT",
            json!({"txt": {"values": ["a \"b\"", "c"]}}),
        );
        let records = [app.clone(), lb.clone(), blue("pool"), blue("web"), text];
        for record in &records {
            self.publish(record).await?;
        }

        // moto refuses to create again whatever it has once held.
        for ip in ["192.0.2.2", "192.0.2.1"] {
            self.publish(&app.with_spec(address(ip))).await?;
            self.holds(id, "app", &[ip]).await?;
        }
        self.kube.remove(&app).await?;
        self.holds(id, "app", &[]).await?;
        self.publish(&app).await?;
        self.holds(id, "app", &["192.0.2.1"]).await?;
        for target in ["two.example.net.", "one.example.net."] {
            self.publish(&alias(site, "lb", target, "Z1")).await?;
            let sets = self.sets_at(id, "lb").await?;
            let targets: Vec<_> = sets
                .iter()
                .map(|set| set.text("/AliasTarget/DNSName"))
                .collect();
            assert_eq!(targets, [target]);
        }

        // Deleting one set there deletes all that share its identifier, which is drift like any other.
        self.publish(&blue("pool").with_spec(address("192.0.2.2")))
            .await?;
        eventually("the other blue set", async || {
            self.holds(id, "web", &["192.0.2.1"]).await
        })
        .await?;
        self.holds(id, "pool", &["192.0.2.2"]).await?;
        self.holds(id, "*", &[r#""a \"b\"""#, r#""c""#]).await?;

        for object in records.iter().chain([&zone]) {
            self.kube.remove(object).await?;
        }
        assert_eq!(self.moto.zones_of(&site.domain).await?, [""; 0]);
        Ok(())
    }

    async fn adopted_and_retained(&self) -> Result<()> {
        let site = &self.site;
        let id = &self.moto.create_zone(&site.domain).await?;
        let foreign = record_set(&site.fqdn("app"), "A", 300, &["192.0.2.2", "192.0.2.1"]);
        self.moto.change(id, "CREATE", &foreign).await?;
        self.platform(json!({})).await?;
        let zone = site
            .zone()
            .with_spec(json!({"adoption": {"hostedZoneId": id}}));
        self.publish(&zone).await?;

        let app = site.record(
            "app",
            "app",
            "A",
            json!({"a": {"addresses": ["192.0.2.1", "192.0.2.2"]}}),
        );
        self.kube.apply(&app).await?;
        self.kube
            .wait_for(&app, "Programmed=False/ProviderConflict")
            .await?;
        let app = app.with_spec(json!({"adoption": {"enabled": true}, "deletionPolicy": "Retain"}));
        self.publish(&app).await?;
        self.publish(&app.with_spec(address("192.0.2.3"))).await?;

        self.kube.remove(&app).await?;
        self.kube.remove(&zone).await?;
        self.holds(id, "app", &["192.0.2.3"]).await
    }

    async fn platform(&self, parameters: Value) -> Result<()> {
        let site = &self.site;
        let role = json!([{"roleARN": format!("arn:aws:iam::{}:role/dns", Moto::ACCOUNT)}]);
        let identity = site
            .route53_identity(Moto::ACCOUNT)
            .with_spec(json!({"assumeRoleChain": role}));
        let class = site.class().with_spec(json!({"parameters": parameters}));
        for object in [namespace(&site.namespace), identity, class] {
            self.kube.create(&object).await?;
        }
        Ok(())
    }

    async fn publish(&self, object: &Value) -> Result<Value> {
        self.kube.apply(object).await?;
        self.kube.programmed(object).await
    }

    async fn sets_at(&self, zone: &str, name: &str) -> Result<Vec<Value>> {
        let mut sets = self.moto.sets(zone).await?;
        sets.retain(|set| set["Name"] == self.site.fqdn(name) + ".");
        Ok(sets)
    }

    async fn holds(&self, zone: &str, name: &str, wanted: &[&str]) -> Result<()> {
        let sets = self.sets_at(zone, name).await?;
        let found: Vec<&str> = sets.iter().flat_map(values).collect();
        ensure!(
            found == wanted && sets.iter().all(|set| set["TTL"] == 300),
            "{name} holds {:#}",
            json!(sets)
        );
        Ok(())
    }
}
