//! Clusters whose Zonewarden has sources, and what their tests ask of a [`World`].

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use zonewarden_rig::{Cluster, Manifest, Zonewarden, eventually, object, route53::FakeRoute53};

use super::objects::{Objects, typed_kinds};
use crate::world::{Setup, Stack, World, binary};

pub const TYPED_SOURCES: [&str; 10] = [
    "crd",
    "gateway-grpcroute",
    "gateway-httproute",
    "gateway-tcproute",
    "gateway-tlsroute",
    "gateway-udproute",
    "ingress",
    "node",
    "pod",
    "service",
];

pub const INGRESSES: [&str; 2] = ["--source=ingress", "--policy=sync"];

/// Longer than a deletion waits for another object to take the host up.
pub const PAST_THE_GRACE: Duration = Duration::from_secs(4);

pub static ROUTE53: LazyLock<FakeRoute53> =
    LazyLock::new(|| FakeRoute53::start().expect("the Route 53 fake starts"));

/// On the one cluster that has every typed source switched on.
pub async fn shared(name: &str) -> Result<Setup> {
    static SHARED: OnceCell<Arc<Stack>> = OnceCell::const_new();
    let start = async || {
        let sources = TYPED_SOURCES.map(|source| format!("--source={source}"));
        let types = ["A", "AAAA", "CNAME", "MX", "SRV", "TXT"];
        let types = types.map(|kind| format!("--managed-record-types={kind}"));
        let flags = sources.iter().chain(&types).map(String::as_str);
        let flags: Vec<_> = flags.chain(["--policy=sync"]).collect();
        stack(&typed_kinds(), &flags).await
    };
    let stack = SHARED.get_or_try_init(start).await?;
    Ok(World::named(name).on(stack.clone()))
}

/// With a programmed Zone, on a cluster of its own that serves the kinds of these objects.
pub async fn private(name: &str, kinds: &[Value], flags: &[&str]) -> Result<World> {
    let stack = stack(kinds, flags).await?;
    World::named(name).on(stack).private().start().await
}

pub async fn stack(kinds: &[Value], flags: &[&str]) -> Result<Arc<Stack>> {
    let cluster = Cluster::start().await?;
    let kube = cluster.kube()?;
    try_join_all(kinds.iter().map(|like| kube.define(like))).await?;
    let zonewarden = Zonewarden::builder(binary()).env("AWS_ENDPOINT_URL", &ROUTE53.url());
    let zonewarden = zonewarden.args(&[flags, &["--interval=1h"]].concat());
    Ok(Stack::new(zonewarden.start(&cluster).await?, cluster))
}

impl World {
    /// Publishes a host through an Ingress of the same name, and returns the Ingress.
    pub async fn serve(&self, host: &str, address: &str) -> Result<Value> {
        let ingress = self.ingress(host, &[host], address);
        self.kube.put(&ingress).await?;
        self.will_answer(host, "A", &[address]).await?;
        Ok(ingress)
    }

    /// Returns once any deletion that is due by now has reached DNS, by seeing a later one through.
    pub async fn outlast_deletions(&self) -> Result<()> {
        let canary = self.serve("canary", "192.0.2.255").await?;
        self.kube.delete(&canary).await?;
        self.will_answer("canary", "A", &[]).await
    }

    pub async fn restart_with(&self, flags: &[&str]) -> Result<()> {
        let flags = [flags, &["--interval=1h"]].concat();
        self.zonewarden().await.restart_with(&flags).await
    }

    pub async fn ttl(&self, name: &str, record_type: &str) -> Result<u32> {
        let found = self.dns.rrset(&self.site.fqdn(name), record_type).await?;
        Ok(found.with_context(|| format!("{name} is absent"))?.ttl)
    }

    /// Waits for an Event on the object, written `Type/Reason`, whose note mentions `part`.
    pub async fn told(&self, about: &Value, event: &str, part: &str) -> Result<()> {
        let namespace = Some(about.namespace()).filter(|name| !name.is_empty());
        let all = object(
            "events.k8s.io/v1",
            "Event",
            namespace.unwrap_or("default"),
            "",
        );
        eventually(&format!("{event} about {part:?}"), async || {
            let mut events = self.kube.list(&all).await?;
            events.retain(|found| {
                let regarding = &found["regarding"];
                regarding["kind"] == about["kind"] && regarding["name"] == about.name()
            });
            let line = |e: &Value| ["/type", "/reason", "/note"].map(|at| e.text(at)).join("/");
            let lines: Vec<_> = events.iter().map(line).collect();
            let fits =
                |line: &String| line.starts_with(&format!("{event}/")) && line.contains(part);
            ensure!(lines.iter().any(fits), "{lines:#?}");
            Ok(())
        })
        .await
    }

    /// Waits until the Zone lists so many held deletions, and returns that part of its status.
    pub async fn holds_back(&self, count: u64) -> Result<Value> {
        let held = |zone: &Value| zone["status"]["heldDeletions"].clone();
        let fits = |zone: &Value| held(zone)["count"].as_u64().unwrap_or(0) == count;
        let (zone, what) = (self.site.zone(), format!("{count} held deletions"));
        Ok(held(&self.kube.wait_until(&zone, &what, fits).await?))
    }

    /// Sets `sources: All` on the Zone.
    pub async fn open_zone(&self) -> Result<()> {
        let all = json!({"sources": "All"});
        self.edit(&self.site.zone(), all).await.map(drop)
    }

    /// Makes the Zone grant addresses and CNAMEs, to each namespace under its pattern.
    pub async fn grant(&self, grants: &[(&str, &str)]) -> Result<()> {
        let rule = |(namespace, pattern): &(&str, &str)| {
            let labels = json!({"kubernetes.io/metadata.name": namespace});
            json!({
                "namespaces": {"selector": {"matchLabels": labels}},
                "records": [{"name": {"pattern": pattern}, "types": ["A", "CNAME"]}],
            })
        };
        let rules: Vec<_> = grants.iter().map(rule).collect();
        let spec = json!({"allowedRecordSets": rules});
        self.edit(&self.site.zone(), spec).await.map(drop)
    }
}
