//! Zonewarden on Cloudflare. Each test has an account of its own in the rig's fake, and ends there.

mod adoption;
mod faults;
mod records;
mod tokens;
mod zones;

use std::ops::Deref;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::cloudflare::{Account, Cloudflare, Plan, TokenKind};
use zonewarden_rig::{Manifest, Site, eventually, throughout};

use crate::world::{Setup, World};

const CONFLICT: &str = "Programmed=False/ProviderConflict";
const NOT_FOUND: &str = "Programmed=False/ExternalResourceNotFound";
const MISMATCH: &str = "Programmed=False/ExternalResourceMismatch";
const OTHER_RESOURCE: &str = "Accepted=False/ManagedResourceMismatch";
const REFUSED: &str = "Programmed=False/ProviderInvalidRequest";
const UNAVAILABLE: &str = "Programmed=False/ProviderUnavailable";

/// Well formed, and the ID of nothing.
const UNKNOWN_ID: &str = "0123456789abcdef0123456789abcdef";

/// A world whose site is on Cloudflare.
struct Stage {
    world: World,
    account: Account,
    token: String,
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Stage {
    /// The identity and the class are ready, and there is no Zone.
    async fn new(setup: Setup, plan: Plan) -> Result<Self> {
        let mut world = setup.empty().await?;
        world.site = Site::on_cloudflare(&world.site.namespace);
        let account = Cloudflare::shared().account(plan);
        let token = account.token(TokenKind::User);
        for object in world.site.cloudflare_platform(&format!("{token}\n")) {
            world.kube.create(&object).await?;
        }
        let (identity, class) = (world.site.cloudflare_identity(), world.site.class());
        world.kube.wait_for(&identity, "Ready=True").await?;
        world.kube.wait_for(&class, "Accepted=True").await?;
        Ok(Self {
            world,
            account,
            token,
        })
    }

    async fn without_zone(name: &str) -> Result<Self> {
        Self::new(World::named(name), Plan::Pro).await
    }

    /// The Zone has created its zone.
    async fn start(name: &str) -> Result<Self> {
        let stage = Self::without_zone(name).await?;
        stage.publish(&stage.site.zone()).await?;
        Ok(stage)
    }

    async fn set_parameters(&self, parameters: Value) -> Result<()> {
        let (class, spec) = (self.site.class(), json!({"parameters": parameters}));
        self.kube.patch_spec(&class, spec).await?;
        self.kube.wait_for(&class, "Accepted=True").await.map(drop)
    }

    fn adopting(&self, id: &str) -> Value {
        let zone = self.site.zone();
        zone.with_spec(json!({"adoption": {"zoneID": id}}))
    }

    /// Applies an object and waits for a condition, whose message it returns.
    async fn apply_for(&self, object: &Value, condition: &str) -> Result<String> {
        self.kube.apply(object).await?;
        let live = self.kube.wait_for(object, condition).await?;
        let found = live.condition(condition.split('=').next().unwrap_or_default());
        Ok(found.map_or("", |found| found.text("/message")).to_owned())
    }

    /// Adds a record with a TTL of 300 without Zonewarden, and returns its ID.
    fn seed(&self, name: &str, kind: &str, content: &str) -> Result<String> {
        let record = json!({"name": name, "type": kind, "content": content, "ttl": 300});
        self.account.add_record(&self.site.domain, record)
    }

    fn stored(&self, name: &str, kind: &str) -> Result<Vec<Value>> {
        let site = &self.site;
        self.account
            .record_set(&site.domain, &site.fqdn(name), kind)
    }

    /// Fails unless Cloudflare has exactly these values at a relative name now.
    fn holds(&self, name: &str, kind: &str, values: &[&str]) -> Result<()> {
        let site = &self.site;
        let found = self.account.values(&site.domain, &site.fqdn(name), kind)?;
        ensure!(found == values, "{name} {kind} is {found:?}");
        Ok(())
    }

    async fn will_hold(&self, name: &str, kind: &str, values: &[&str]) -> Result<()> {
        eventually("Cloudflare", async || self.holds(name, kind, values)).await
    }

    fn zone_ids(&self) -> Vec<String> {
        let zones = self.account.zones();
        zones.iter().map(|zone| zone.text("/id").into()).collect()
    }

    /// Fails if there have been more calls than these, or are in the next moment.
    async fn stays_at_calls(&self, count: usize) -> Result<()> {
        throughout(Duration::from_secs(1), async || {
            let more = &self.account.calls()[count..];
            ensure!(more.is_empty(), "{more:#?}");
            Ok(())
        })
        .await
    }
}

/// The record IDs in a RecordSet's status.
fn reported_ids(live: &Value) -> Vec<&str> {
    let records = live["status"]["provider"]["data"]["records"].as_array();
    let records = records.into_iter().flatten();
    records.map(|record| record.text("/id")).collect()
}
