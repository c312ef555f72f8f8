//! What one chart test works in: a cluster of its own with the chart installed, and a BIND.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Bind, Cluster, Kube, Manifest, Pod, Release, Site, Zonewarden, eventually, object,
};

use crate::world::binary;

pub const NAMESPACE: &str = Zonewarden::NAMESPACE;

pub struct Installation {
    pub release: Release,
    pub kube: Kube,
    pub site: Site,
    pub bind: Bind,
    pub cluster: Arc<Cluster>,
}

impl Installation {
    /// No pod runs yet.
    pub async fn start(values: Value) -> Result<Self> {
        Self::on(Cluster::start().await?, values).await
    }

    pub async fn on(cluster: Cluster, values: Value) -> Result<Self> {
        let (cluster, site) = (Arc::new(cluster), Site::new("dns"));
        Ok(Self {
            release: Release::install(&cluster, &binary(), &values).await?,
            kube: cluster.kube()?,
            bind: Bind::start(&[&site.domain]).await?,
            site,
            cluster,
        })
    }

    pub async fn create_zone(&self) -> Result<()> {
        for object in self.site.platform(&self.bind) {
            self.kube.create(&object).await?;
        }
        self.kube.create(&self.site.zone()).await?;
        self.kube.programmed(&self.site.zone()).await.map(drop)
    }

    /// Creates or edits an A record, and checks DNS once it is programmed.
    pub async fn publish(&self, name: &str, address: &str) -> Result<()> {
        let record = self.site.a(name, address);
        self.kube.apply(&record).await?;
        self.kube.programmed(&record).await?;
        self.answers(name, &[address]).await
    }

    pub async fn answers(&self, name: &str, addresses: &[&str]) -> Result<()> {
        let name = self.site.fqdn(name);
        self.bind.dns().expect(&name, "A", addresses).await
    }

    pub async fn will_answer(&self, name: &str, addresses: &[&str]) -> Result<()> {
        let name = self.site.fqdn(name);
        self.bind.dns().wait_for(&name, "A", addresses).await
    }

    /// Removes a record from DNS behind Zonewarden's back.
    pub async fn drift(&self, name: &str) -> Result<()> {
        let command = format!("update delete {} A", self.site.fqdn(name));
        self.bind.update(&self.site.domain, &command).await
    }

    /// The first webhook's CA bundle, in base64.
    pub async fn bundle(&self) -> Result<String> {
        let live = self.kube.get(&Release::webhook_configuration()).await?;
        Ok(live.text("/webhooks/0/clientConfig/caBundle").to_owned())
    }
}

pub fn certificate_secret() -> Value {
    object("v1", "Secret", NAMESPACE, "zonewarden-webhook-tls")
}

pub fn lease() -> Value {
    object("coordination.k8s.io/v1", "Lease", NAMESPACE, "zonewarden")
}

pub fn crd(name: &str) -> Value {
    let api_version = "apiextensions.k8s.io/v1";
    object(api_version, "CustomResourceDefinition", "", name)
}

/// Makes the API server take any object of another project's kind.
pub async fn stand_in(kube: &Kube, group: &str, kind: &str) -> Result<()> {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({
        "name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema},
    });
    let definition = crd(&format!("{plural}.{group}")).with_spec(json!({
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [version],
    }));
    kube.create(&definition).await?;
    eventually("the CRD to be served", async || {
        let served = kube.get_text(&format!("/apis/{group}/v1")).await?;
        ensure!(served.contains(&plural), "{served}");
        Ok(())
    })
    .await
}

pub async fn will_log(pod: &Pod, text: &str) -> Result<()> {
    eventually(&format!("{text:?} in the log"), async || {
        let process = pod.process();
        ensure!(process.log().contains(text), "{}", process.log_tail());
        Ok(())
    })
    .await
}

/// The log of a pod with `logFormat: json`. Every line must parse.
pub fn json_log(pod: &Pod) -> Result<Vec<Value>> {
    let log = pod.process().log();
    // The last line may be only half written.
    let lines = log.split_inclusive('\n').filter(|l| l.ends_with('\n'));
    let parse = |line: &str| serde_json::from_str(line).with_context(|| line.to_owned());
    lines.map(parse).collect()
}

/// A file of the repository.
pub fn read(path: &str) -> Result<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    fs::read_to_string(root.join(path)).with_context(|| path.to_owned())
}
