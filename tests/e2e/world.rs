//! What one test works in: its own namespace, domain and BIND, on a shared or a private cluster.

use std::{env, fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard, OnceCell};
use zonewarden_rig::{
    Bind, BindBuilder, Cluster, Dns, Kube, Kubectl, Manifest, Site, Zonewarden, eventually,
    namespace, throughout,
};

/// How long a test watches for something that must not happen: several drift checks at
/// [`Setup::checking_every_second`].
pub const QUIET: Duration = Duration::from_secs(3);

/// So long that only an event can make anything happen.
const NEVER: &str = "1h";

const LOG_LINES_SHOWN: usize = 60;

/// The binary under test: `ZONEWARDEN_BINARY`, or else the one that Cargo has built.
pub fn binary() -> PathBuf {
    let built = || env!("CARGO_BIN_EXE_zonewarden").into();
    env::var_os("ZONEWARDEN_BINARY").map_or_else(built, PathBuf::from)
}

pub struct Stack {
    zonewarden: Mutex<Zonewarden>,
    log: PathBuf,
    cluster: Cluster,
}

impl Stack {
    pub fn new(zonewarden: Zonewarden, cluster: Cluster) -> Arc<Self> {
        Arc::new(Self {
            log: zonewarden.process().log_path().to_owned(),
            zonewarden: Mutex::new(zonewarden),
            cluster,
        })
    }
}

#[derive(Clone, Copy)]
struct Private {
    interval: &'static str,
    controller_manager: bool,
}

impl Private {
    const PLAIN: Self = Self {
        interval: NEVER,
        controller_manager: false,
    };

    async fn start(self) -> Result<Arc<Stack>> {
        let mut cluster = Cluster::start().await?;
        let zonewarden = Zonewarden::builder(binary())
            .args(&["--interval", self.interval])
            .start(&cluster)
            .await?;
        if self.controller_manager {
            cluster.start_controller_manager()?;
        }
        Ok(Stack::new(zonewarden, cluster))
    }
}

pub struct Setup {
    site: Site,
    private: Option<Private>,
    stack: Option<Arc<Stack>>,
    foreign: String,
    bind: BindBuilder,
}

impl Setup {
    /// A cluster and a Zonewarden for this test alone, which it may then disrupt.
    pub fn private(mut self) -> Self {
        self.private.get_or_insert(Private::PLAIN);
        self
    }

    /// Private, and checking for drift every second.
    pub fn checking_every_second(mut self) -> Self {
        self.private.get_or_insert(Private::PLAIN).interval = "1s";
        self
    }

    /// Private, and able to delete namespaces.
    pub fn with_controller_manager(mut self) -> Self {
        let private = self.private.get_or_insert(Private::PLAIN);
        private.controller_manager = true;
        self
    }

    /// On a cluster and a Zonewarden that the caller has started.
    pub fn on(mut self, stack: Arc<Stack>) -> Self {
        self.stack = Some(stack);
        self
    }

    /// Records that are in the zone before Zonewarden sees it, in zone-file form.
    pub fn foreign(mut self, records: &str) -> Self {
        self.foreign = records.to_owned();
        self
    }

    pub fn domain(mut self, domain: &str) -> Self {
        self.site.domain = domain.to_owned();
        self
    }

    pub fn bind(mut self, adjust: impl FnOnce(BindBuilder) -> BindBuilder) -> Self {
        self.bind = adjust(self.bind);
        self
    }

    /// The servers are up, and nothing has been applied.
    pub async fn empty(self) -> Result<World> {
        static SHARED: OnceCell<Arc<Stack>> = OnceCell::const_new();
        let stack = match (self.stack, self.private) {
            (Some(stack), _) => stack,
            (None, Some(private)) => private.start().await?,
            (None, None) => Arc::clone(SHARED.get_or_try_init(|| Private::PLAIN.start()).await?),
        };
        let bind = self.bind.zone(&self.site.domain, &self.foreign);
        let bind = bind.start().await?;
        Ok(World {
            kube: stack.cluster.kube()?,
            kubectl: stack.cluster.kubectl()?,
            dns: bind.dns(),
            bind,
            site: self.site,
            shared: self.private.is_none(),
            stack,
        })
    }

    /// The identity and the class are ready, and there is no Zone.
    pub async fn without_zone(self) -> Result<World> {
        let world = self.empty().await?;
        for object in world.site.platform(&world.bind) {
            world.kube.create(&object).await?;
        }
        world.kube.wait_for(&world.identity(), "Ready=True").await?;
        let class = world.site.class();
        world.kube.wait_for(&class, "Accepted=True").await?;
        Ok(world)
    }

    /// The Zone is programmed.
    pub async fn start(self) -> Result<World> {
        let world = self.without_zone().await?;
        world.publish(&world.site.zone()).await?;
        Ok(world)
    }
}

pub struct World {
    pub kube: Kube,
    pub kubectl: Kubectl,
    pub bind: Bind,
    pub dns: Dns,
    pub site: Site,
    shared: bool,
    stack: Arc<Stack>,
}

impl World {
    /// `name` becomes the namespace, so no two tests may use the same one.
    pub fn named(name: &str) -> Setup {
        Setup {
            site: Site::new(name),
            private: None,
            stack: None,
            foreign: String::new(),
            bind: Bind::builder(),
        }
    }

    /// Keeps the site and BIND, and goes on in another cluster.
    pub fn moved_to(mut self, stack: Arc<Stack>) -> Result<Self> {
        (self.kube, self.kubectl) = (stack.cluster.kube()?, stack.cluster.kubectl()?);
        self.stack = stack;
        Ok(self)
    }

    pub fn cluster(&self) -> &Cluster {
        &self.stack.cluster
    }

    pub async fn zonewarden(&self) -> MutexGuard<'_, Zonewarden> {
        self.stack.zonewarden.lock().await
    }

    pub fn identity(&self) -> Value {
        self.site
            .rfc2136_identity(self.bind.address(), self.bind.key())
    }

    /// Applies a Zone or a RecordSet and waits until it is programmed.
    pub async fn publish(&self, object: &Value) -> Result<Value> {
        self.kube.apply(object).await?;
        self.kube.programmed(object).await
    }

    /// Edits the spec of a Zone or a RecordSet and waits until that is programmed.
    pub async fn edit(&self, object: &Value, spec: Value) -> Result<Value> {
        self.kube.patch_spec(object, spec).await?;
        self.kube.programmed(object).await
    }

    /// Sets `dns.appthrust.io/<key>` on the Zone, or removes it.
    pub async fn annotate_zone(&self, key: &str, value: Option<&str>) -> Result<()> {
        let annotations = json!({format!("dns.appthrust.io/{key}"): value});
        let patch = json!({"metadata": {"annotations": annotations}});
        self.kube.patch(&self.site.zone(), patch).await.map(drop)
    }

    /// Creates another namespace, labelled `team: <team>`, and returns its name.
    pub async fn tenant(&self, team: &str) -> Result<String> {
        let name = format!("{}-{team}", self.site.namespace);
        let labels = json!({"metadata": {"labels": {"team": team}}});
        self.kube.create(&namespace(&name).with(labels)).await?;
        Ok(name)
    }

    /// Fails unless DNS has exactly these values at a relative name now. None means absent.
    pub async fn answers(&self, name: &str, record_type: &str, values: &[&str]) -> Result<()> {
        let name = self.site.fqdn(name);
        self.dns.expect(&name, record_type, values).await
    }

    pub async fn will_answer(&self, name: &str, record_type: &str, values: &[&str]) -> Result<()> {
        let name = self.site.fqdn(name);
        self.dns.wait_for(&name, record_type, values).await
    }

    pub async fn serial(&self) -> Result<u32> {
        self.dns.serial(&self.site.domain).await
    }

    /// Fails if the zone has changed since it had this serial, or does so in the next few seconds.
    pub async fn stays_at(&self, serial: u32) -> Result<()> {
        throughout(QUIET, async || {
            ensure!(
                self.serial().await? == serial,
                "the zone was written to, and now holds {:#?}",
                self.bind.dump(&self.site.domain).await?
            );
            Ok(())
        })
        .await
    }

    /// Changes the zone without Zonewarden. In `commands`, `ZONE` stands for the domain.
    pub async fn edit_by_hand(&self, commands: &str) -> Result<()> {
        let domain = &self.site.domain;
        let commands = commands.replace("ZONE", domain);
        self.bind.update(domain, &commands).await
    }

    /// Waits for the DNSRecord of a relative name, and returns it.
    pub async fn entry(&self, name: &str) -> Result<Value> {
        let name = self.site.fqdn(name);
        eventually(&format!("the DNSRecord of {name}"), async || {
            let mut entries = self.kube.list(&self.site.ledger()).await?;
            entries.retain(|entry| entry.text("/spec/endpoint/dnsName") == name);
            ensure!(entries.len() == 1, "{:#}", json!(entries));
            Ok(entries.remove(0))
        })
        .await
    }

    pub async fn ledger_empties(&self) -> Result<()> {
        eventually("the ledger to empty", async || {
            let entries = self.kube.list(&self.site.ledger()).await?;
            ensure!(entries.is_empty(), "{:#}", json!(entries));
            Ok(())
        })
        .await
    }
}

impl Drop for World {
    /// The test harness shows this only when the test has failed.
    fn drop(&mut self) {
        let log = fs::read_to_string(&self.stack.log).unwrap_or_default();
        let ours = |line: &&str| {
            !self.shared || line.contains(&self.site.namespace) || line.contains("panicked")
        };
        let lines: Vec<_> = log.lines().filter(ours).collect();
        let tail = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
        eprintln!("--- Zonewarden's log ---\n{}", tail.join("\n"));
    }
}

/// The same manifest in another namespace.
pub fn moved_to(namespace: &str, object: &Value) -> Value {
    object.with(json!({"metadata": {"namespace": namespace}}))
}

/// The same manifest under another object name.
pub fn renamed(name: &str, object: &Value) -> Value {
    object.with(json!({"metadata": {"name": name}}))
}

/// The part of a RecordSet's spec that gives it this one IPv4 address.
pub fn address(address: &str) -> Value {
    json!({"a": {"addresses": [address]}})
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from: {text}");
    }
}
