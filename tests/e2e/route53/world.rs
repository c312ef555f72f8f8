//! What one test works in: its own namespace, domain and AWS account.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};
use zonewarden_rig::{
    Cluster, Kube, Kubectl, Manifest, Site, Zonewarden, eventually,
    route53::{FakeRoute53, Route53Account, record_set},
    throughout,
};

pub const CHANGE: &str = "ChangeResourceRecordSets";
pub const LIST: &str = "ListResourceRecordSets";

/// How long a test watches for a call that must not come.
pub const QUIET: Duration = Duration::from_secs(1);

/// So long that only an event makes Zonewarden call the provider.
const NEVER: &str = "1h";

pub struct Stack {
    pub zonewarden: Mutex<Zonewarden>,
    pub fake: FakeRoute53,
    log: PathBuf,
    cluster: Cluster,
}

impl Stack {
    async fn start() -> Result<Arc<Self>> {
        let fake = FakeRoute53::start()?;
        let (cluster, zonewarden) = start_against(&fake.url(), NEVER).await?;
        Ok(Arc::new(Self {
            log: zonewarden.process().log_path().to_owned(),
            zonewarden: Mutex::new(zonewarden),
            fake,
            cluster,
        }))
    }
}

/// A cluster, and a Zonewarden that checks for drift at this interval.
pub async fn start_against(endpoint: &str, interval: &str) -> Result<(Cluster, Zonewarden)> {
    let cluster = Cluster::start().await?;
    let zonewarden = Zonewarden::builder(env!("CARGO_BIN_EXE_zonewarden"))
        .args(&["--interval", interval])
        .env("AWS_ENDPOINT_URL", endpoint)
        .start(&cluster)
        .await?;
    Ok((cluster, zonewarden))
}

pub struct World {
    pub kube: Kube,
    pub kubectl: Kubectl,
    pub site: Site,
    pub aws: Route53Account,
    /// The hosted zone, once the site has one.
    pub zone: String,
    pub stack: Arc<Stack>,
}

impl World {
    /// The identity and a class with these parameters are ready, and there is no Zone.
    pub async fn without_zone(name: &str, parameters: Value) -> Result<Self> {
        static SHARED: OnceCell<Arc<Stack>> = OnceCell::const_new();
        let stack = SHARED.get_or_try_init(Stack::start).await?;
        Self::on(stack.clone(), name, parameters).await
    }

    /// The same, with a Zonewarden that the test may kill.
    pub async fn private(name: &str, parameters: Value) -> Result<Self> {
        Self::on(Stack::start().await?, name, parameters).await
    }

    /// The Zone has created its hosted zone, and no call is on record.
    pub async fn start(name: &str) -> Result<Self> {
        Self::without_zone(name, json!({}))
            .await?
            .create_zone()
            .await
    }

    async fn on(stack: Arc<Stack>, name: &str, parameters: Value) -> Result<Self> {
        let world = Self {
            kube: stack.cluster.kube()?,
            kubectl: stack.cluster.kubectl()?,
            site: Site::on_route53(&format!("r53-{name}")),
            aws: stack.fake.new_account(),
            zone: String::new(),
            stack,
        };
        let [namespace, identity, class] = world.aws.platform(&world.site);
        let class = class.with_spec(json!({"parameters": parameters}));
        for object in [&namespace, &identity, &class] {
            world.kube.create(object).await?;
        }
        world.kube.wait_for(&identity, "Ready=True").await?;
        world.kube.wait_for(&class, "Accepted=True").await?;
        Ok(world)
    }

    pub async fn create_zone(mut self) -> Result<Self> {
        self.zone = hosted_zone(&self.publish(&self.site.zone()).await?).into();
        self.aws.forget_calls();
        Ok(self)
    }

    /// The site's Zone, adopting this hosted zone.
    pub fn adopting(&self, zone: &str) -> Value {
        self.site
            .zone()
            .with_spec(json!({"adoption": {"hostedZoneId": zone}}))
    }

    pub fn zones(&self) -> Vec<String> {
        self.aws.zones_of(&self.site.domain)
    }

    /// Applies a Zone or a RecordSet and waits until it is programmed.
    pub async fn publish(&self, object: &Value) -> Result<Value> {
        self.kube.apply(object).await?;
        self.kube.programmed(object).await
    }

    pub async fn edit(&self, object: &Value, spec: Value) -> Result<Value> {
        self.kube.patch_spec(object, spec).await?;
        self.kube.programmed(object).await
    }

    /// Applies an object, waits for a condition such as `Type=Status/Reason`, and gives its message.
    pub async fn fails(&self, object: &Value, condition: &str) -> Result<String> {
        self.kube.apply(object).await?;
        let live = self.kube.wait_for(object, condition).await?;
        let found = condition
            .split('=')
            .next()
            .and_then(|name| live.condition(name));
        Ok(found
            .map(|found| found.text("/message"))
            .unwrap_or_default()
            .into())
    }

    pub async fn all_programmed(&self, records: &[Value]) -> Result<()> {
        eventually("every RecordSet to be programmed", async || {
            self.kube
                .expect_all_programmed(&records[0], records.len())
                .await
        })
        .await
    }

    /// Has these RecordSets reach the provider controller together, by pausing the Zone meanwhile.
    pub async fn apply_at_once(&self, records: &[Value]) -> Result<()> {
        annotate(&self.kube, &self.site, "paused", json!("true")).await?;
        for record in records {
            self.kube.apply(record).await?;
        }
        for record in records {
            self.kube.wait_for(record, "Accepted=True").await?;
        }
        annotate(&self.kube, &self.site, "paused", Value::Null).await
    }

    /// A record set at a relative name, with the TTL that [`Site::record`] gives.
    pub fn set(&self, name: &str, record_type: &str, values: &[&str]) -> Value {
        record_set(&self.site.fqdn(name), record_type, 300, values)
    }

    /// What the hosted zone holds at a relative name.
    pub fn sets_at(&self, name: &str) -> Result<Vec<Value>> {
        self.aws.sets_at(&self.zone, &self.site.fqdn(name))
    }

    /// Waits until the account has had so many calls of an action.
    pub async fn calls_reach(&self, action: &str, count: usize) -> Result<()> {
        eventually(&format!("{count} calls of {action}"), async || {
            ensure!(self.aws.count(action) >= count, "{:#?}", self.aws.calls());
            Ok(())
        })
        .await
    }

    /// Has the zone read again, and fails if that leads to a write.
    pub async fn is_at_rest(&self) -> Result<()> {
        self.aws.forget_calls();
        read_again(&self.kube, &self.site).await?;
        self.calls_reach(LIST, 1).await?;
        throughout(QUIET, async || {
            let mut writes = self.aws.calls();
            writes.retain(|call| call.action.starts_with("Change"));
            ensure!(writes.is_empty(), "{writes:#?}");
            Ok(())
        })
        .await
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.stack.log).unwrap_or_default()
    }
}

impl Drop for World {
    /// The test harness shows this only when the test has failed.
    fn drop(&mut self) {
        let log = self.log();
        let ours = |line: &&str| line.contains(&self.site.namespace) || line.contains("panicked");
        log.lines()
            .filter(ours)
            .for_each(|line| eprintln!("{line}"));
        for call in self.aws.calls() {
            eprintln!(
                "{} {} {}",
                call.action,
                call.resource,
                call.error.unwrap_or("ok")
            );
        }
    }
}

pub async fn read_again(kube: &Kube, site: &Site) -> Result<()> {
    let moment = format!("{:?}", std::time::Instant::now());
    annotate(kube, site, "reconcile-request", moment.into()).await
}

async fn annotate(kube: &Kube, site: &Site, key: &str, value: Value) -> Result<()> {
    let annotations = json!({format!("dns.appthrust.io/{key}"): value});
    let patch = json!({"metadata": {"annotations": annotations}});
    kube.patch(&site.zone(), patch).await.map(drop)
}

/// The hosted zone that a Zone's status names.
pub fn hosted_zone(zone: &Value) -> &str {
    zone.text("/status/provider/data/hostedZoneID")
}

/// An A RecordSet that is an alias to `target` in the hosted zone `zone`.
pub fn alias(site: &Site, name: &str, target: &str, zone: &str) -> Value {
    let alias = json!({"dnsName": target, "hostedZoneID": zone, "evaluateTargetHealth": false});
    site.record(
        name,
        name,
        "A",
        json!({"ttl": null, "options": {"alias": alias}}),
    )
}

/// An A RecordSet under a routing policy.
pub fn routed(site: &Site, name: &str, id: &str, address: &str, options: Value) -> Value {
    let spec = json!({"setIdentifier": id, "a": {"addresses": [address]}, "options": options});
    site.record(&format!("{name}-{id}"), name, "A", spec)
}
