//! Where every scenario starts: one programmed Zone that grants a tenant its names.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Bind, Cluster, Kube, Manifest, Site, Usage, Zonewarden, namespace};

pub const TENANT: &str = "tenant";

pub struct Stage {
    pub zonewarden: Zonewarden,
    pub cluster: Cluster,
    pub bind: Bind,
    pub kube: Kube,
    pub site: Site,
}

impl Stage {
    pub async fn start(args: &[&str]) -> Result<Self> {
        let site = Site::new("bench");
        let bind = Bind::start(&[&site.domain]).await?;
        let cluster = Cluster::start().await?;
        let zonewarden = Zonewarden::builder(env!("CARGO_BIN_EXE_zonewarden"));
        let zonewarden = zonewarden.args(args).start(&cluster).await?;
        let kube = cluster.kube()?;
        let tenant = namespace(TENANT).with(json!({"metadata": {"labels": {"team": TENANT}}}));
        let zone = site.zone().with_spec(json!({"allowedRecordSets": [{
            "namespaces": {"selector": {"matchLabels": {"team": TENANT}}},
            "records": [{"name": {"pattern": "[a-z0-9-]+"}, "types": ["A"]}],
        }]}));
        for object in site.platform(&bind).iter().chain([&tenant, &zone]) {
            kube.create(object).await?;
        }
        kube.programmed(&zone).await?;
        Ok(Self {
            zonewarden,
            cluster,
            bind,
            kube,
            site,
        })
    }

    /// An A RecordSet in the tenant's namespace.
    pub fn record(&self, name: &str) -> Value {
        let record = self.site.a(name, "192.0.2.1");
        record.with(json!({"metadata": {"namespace": TENANT}}))
    }

    pub fn usage(&self) -> Result<Usage> {
        Usage::of(self.zonewarden.process().id())
    }
}
