//! The servers and the two replicas, with a relay on each link that can fail.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use zonewarden_rig::{
    Bind, Cluster, Kube, Manifest, Relay, Site, Usage, Zonewarden, eventually, free_address,
};

const FLAGS: [&str; 3] = ["--source=ingress", "--policy=sync", "--interval=20s"];

pub struct Fleet {
    /// The first is never killed, so that its memory tells of the whole run.
    pub replicas: Vec<Zonewarden>,
    /// From each replica to the API server.
    pub to_api: Vec<Relay>,
    pub to_bind: Relay,
    _to_webhook: Relay,
    pub cluster: Cluster,
    pub bind: Bind,
    pub site: Site,
}

impl Fleet {
    pub async fn start(foreign: &str) -> Result<Self> {
        let built = || env!("CARGO_BIN_EXE_zonewarden").into();
        let binary = env::var_os("ZONEWARDEN_BINARY").map_or_else(built, PathBuf::from);
        let site = Site::new("soak");
        let bind = Bind::builder().zone(&site.domain, foreign).start().await?;
        let cluster = Cluster::start().await?;
        Zonewarden::builder(&binary).install(&cluster).await?;

        let addresses = vec![free_address()?, free_address()?];
        let to_webhook = Relay::to_any(addresses.clone()).await?;
        let (mut replicas, mut to_api) = (Vec::new(), Vec::new());
        for (index, address) in addresses.into_iter().enumerate() {
            let relay = Relay::to(cluster.address()).await?;
            let kubeconfig =
                cluster.zonewarden_kubeconfig_via(relay.address(), &format!("replica-{index}"))?;
            let wiring = [
                format!("--kubeconfig={kubeconfig}"),
                format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE),
                format!("--admission-address={address}"),
                format!("--admission-url=https://{}", to_webhook.address()),
            ];
            replicas.push(
                Zonewarden::builder(&binary)
                    .args(&FLAGS)
                    .launch(address, &wiring)
                    .await?,
            );
            to_api.push(relay);
        }

        let (kube, to_bind) = (cluster.kube()?, Relay::to(bind.address()).await?);
        let [namespace, secret, identity, class] = site.platform(&bind);
        let identity = identity.with_spec(json!({"server": to_bind.address().to_string()}));
        for object in [namespace, secret, identity, class, site.zone()] {
            eventually("the webhook", async || kube.apply(&object).await).await?;
        }
        kube.programmed(&site.zone()).await?;
        Ok(Self {
            replicas,
            to_api,
            to_bind,
            _to_webhook: to_webhook,
            cluster,
            bind,
            site,
        })
    }

    pub async fn leads(&self, index: usize) -> bool {
        let metrics = self.replicas[index]
            .get("/metrics")
            .await
            .unwrap_or_default();
        metrics.lines().any(|line| line == "zonewarden_leader 1")
    }

    /// The first replica's resident memory, once it leads and has published a record.
    pub async fn leaders_memory(&mut self, kube: &Kube) -> Result<f64> {
        self.replicas[1].terminate().await?;
        let probe = self.site.a("memory", "192.0.2.1");
        eventually("a create", async || kube.apply(&probe).await).await?;
        kube.programmed(&probe).await?;
        kube.remove(&probe).await?;
        sleep(Duration::from_secs(3)).await;
        let usage = Usage::of(self.replicas[0].process().id())?;
        self.replicas[1].restart().await?;
        Ok(usage.resident_mib)
    }

    pub fn ensure_no_panic(&self) -> Result<()> {
        for process in self.replicas.iter().map(Zonewarden::process) {
            ensure!(
                !process.log().contains("panicked"),
                "a replica has panicked"
            );
        }
        Ok(())
    }
}
