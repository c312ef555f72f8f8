//! The `zonewarden` binary, running outside the cluster that it serves.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    Cluster, Kube, Manifest, Process, Scratch, Site, Webhook, cloudflare::Cloudflare, eventually,
    free_address, namespace, object, tools,
};

pub struct ZonewardenBuilder {
    binary: PathBuf,
    args: Vec<String>,
    /// The flags that say where it runs, which outlast a change of `args`.
    wiring: Vec<String>,
    env: Vec<(String, String)>,
}

impl ZonewardenBuilder {
    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Installs the CRDs, starts the process, and returns once the API server consults its webhook.
    pub async fn start(self, cluster: &Cluster) -> Result<Zonewarden> {
        self.install(cluster).await?;
        let admission = free_address()?;
        let args = [
            format!("--kubeconfig={}", cluster.zonewarden_kubeconfig()),
            format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE),
            format!("--admission-address={admission}"),
            format!("--admission-url=https://{admission}"),
        ];
        let zonewarden = self.launch(admission, &args).await?;
        wait_for_admission(&cluster.kube()?).await?;
        Ok(zonewarden)
    }

    /// Only starts the process and waits for `/readyz`, where something else has installed it.
    /// `args` say which cluster it serves, and must make it serve admission at `admission`.
    pub async fn launch(mut self, admission: SocketAddr, args: &[String]) -> Result<Zonewarden> {
        let metrics = free_address()?;
        self.wiring.extend_from_slice(args);
        self.wiring.push(format!("--metrics-address={metrics}"));
        let dir = Scratch::new("controller")?;
        Ok(Zonewarden {
            process: self.spawn(metrics, &dir).await?,
            settings: self,
            admission,
            metrics,
            dir,
        })
    }

    /// Applies the CRDs and creates the controller's namespace.
    pub async fn install(&self, cluster: &Cluster) -> Result<()> {
        let printed = tools::run(&self.binary, &["crds"], "").await?;
        let crds = printed.succeeded().context("`zonewarden crds` failed")?;
        let kubectl = cluster.kubectl()?;
        let apply = ["apply", "--server-side", "-f", "-", "-o", "name"];
        let applied = kubectl.run(&apply, &crds.stdout).await?.succeeded()?;
        let names = applied.stdout.lines().filter_map(|l| l.rsplit('/').next());
        let kinds = names.collect::<Vec<_>>().join(",");
        eventually("the CRDs to be served", async || {
            kubectl.run(&["get", &kinds], "").await?.succeeded()
        })
        .await?;
        let home = namespace(Zonewarden::NAMESPACE);
        cluster.kube()?.apply(&home).await.map(drop)
    }

    async fn spawn(&self, metrics: SocketAddr, dir: &Scratch) -> Result<Process> {
        let binary = self.binary.canonicalize()?;
        let args = self.args.iter().chain(&self.wiring);
        let mut process = Process::spawn(&binary, args, &self.env, dir)?;
        process
            .ready(async || http_get(metrics, "/readyz").await.map(drop))
            .await?;
        Ok(process)
    }
}

pub struct Zonewarden {
    process: Process,
    settings: ZonewardenBuilder,
    admission: SocketAddr,
    metrics: SocketAddr,
    dir: Scratch,
}

impl Zonewarden {
    /// The controller's own namespace, which holds the ledger.
    pub const NAMESPACE: &str = "zonewarden-system";

    /// It talks to the Cloudflare fake, never to Cloudflare.
    pub fn builder(binary: impl AsRef<Path>) -> ZonewardenBuilder {
        ZonewardenBuilder {
            binary: binary.as_ref().to_owned(),
            args: Vec::new(),
            wiring: Vec::new(),
            env: vec![(
                "CLOUDFLARE_BASE_URL".to_owned(),
                Cloudflare::shared().url().to_owned(),
            )],
        }
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// SIGTERM.
    pub async fn terminate(&mut self) -> Result<ExitStatus> {
        self.process.terminate().await
    }

    /// Kills it if it still runs, starts it with the same flags, and waits for `/readyz`.
    pub async fn restart(&mut self) -> Result<()> {
        self.kill();
        self.process = self.settings.spawn(self.metrics, &self.dir).await?;
        Ok(())
    }

    /// [`Self::restart`], with these flags in place of those that the builder was given.
    pub async fn restart_with(&mut self, args: &[&str]) -> Result<()> {
        self.settings.args = args.iter().map(|&arg| arg.to_owned()).collect();
        self.restart().await
    }

    /// The body of `/metrics`, `/healthz` or `/readyz`. Any status but 200 is an error.
    pub async fn get(&self, path: &str) -> Result<String> {
        http_get(self.metrics, path).await
    }

    /// A client of the admission server that trusts only the CA in the certificate Secret.
    pub async fn webhook(&self, kube: &Kube) -> Result<Webhook> {
        let secret = object("v1", "Secret", Self::NAMESPACE, "zonewarden-webhook-tls");
        let ca = BASE64_STANDARD.decode(kube.get(&secret).await?.text("/data/ca.crt"))?;
        Webhook::new(self.admission, &ca)
    }

    /// Makes the API server admit everything, until the next start.
    pub async fn unregister_webhook(&self, kube: &Kube) -> Result<()> {
        let (api_version, kind) = (
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
        );
        kube.delete(&object(api_version, kind, "", "zonewarden"))
            .await?;
        eventually("the API server to forget the webhook", async || {
            kube.dry_run(&refused_by_webhook_only()).await.map(drop)
        })
        .await
    }
}

/// The API server learns of a new webhook from a watch, a moment after it is stored.
async fn wait_for_admission(kube: &Kube) -> Result<()> {
    eventually("the API server to call the webhook", async || {
        match kube.dry_run(&refused_by_webhook_only()).await {
            Ok(_) => bail!("a record with an unknown Provider was admitted"),
            Err(error) if error.to_string().contains("denied the request") => Ok(()),
            Err(error) => Err(error),
        }
    })
    .await
}

fn refused_by_webhook_only() -> Value {
    let record = Site::new("default").a("probe", "192.0.2.1");
    record.with_spec(json!({"provider": {"name": "unknown.example.com"}}))
}

pub(crate) async fn http_get(address: SocketAddr, path: &str) -> Result<String> {
    // Plain HTTP needs no roots, and loading the system's is slow.
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    let client = client.timeout(Duration::from_secs(10)).build()?;
    let response = client.get(format!("http://{address}{path}")).send().await?;
    let (status, body) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{path}: {status}: {body}");
    Ok(body)
}
