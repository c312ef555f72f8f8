//! Runs the dns-api manager at `DNS_API_BINARY`, from the manifests under `DNS_API_MANIFESTS`.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Manifest, Process, Scratch, Webhook, eventually, object, parse_yaml, review, tls_secret,
};

use super::arena::{Arena, Program};

/// It has no flag for this, and listens on every interface.
const URL: &str = "https://127.0.0.1:9443";
const RECORD_SETS: &str = "/validate-dns-appthrust-io-v1alpha1-recordset";
const ISOLATED: &str = "ZONEWARDEN_BENCH_ISOLATED";

pub struct DnsApi {
    binary: PathBuf,
    manifests: PathBuf,
    certificate: Value,
}

/// If dns-api takes part, starts this process again in a network that has only loopback.
pub fn isolate() -> Result<()> {
    if DnsApi::given()?.is_none() || env::var_os(ISOLATED).is_some() {
        return Ok(());
    }
    let error = Command::new("unshare")
        .args(["--map-root-user", "--net", "sh", "-c"])
        .args([r#"ip link set lo up && exec "$@""#, "isolate"])
        .arg(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(ISOLATED, "true")
        .exec();
    Err(error).context("dns-api needs a network namespace, and `unshare` cannot be run")
}

impl DnsApi {
    pub fn given() -> Result<Option<Self>> {
        let Some(binary) = env::var_os("DNS_API_BINARY") else {
            return Ok(None);
        };
        let manifests = env::var_os("DNS_API_MANIFESTS")
            .context("set DNS_API_MANIFESTS to dns-api's app/operator/config")?;
        Ok(Some(Self {
            binary: fs::canonicalize(binary).context("DNS_API_BINARY")?,
            manifests: fs::canonicalize(manifests).context("DNS_API_MANIFESTS")?,
            certificate: tls_secret("dns-api", "127.0.0.1", 2099)?,
        }))
    }

    /// Returns once the API server consults its webhook.
    pub async fn start(&self, arena: &mut Arena) -> Result<()> {
        let (kube, kubectl) = (arena.kube.clone(), arena.cluster.kubectl()?);
        let crds = self.manifests.join("crd/bases").display().to_string();
        let apply = ["apply", "--server-side", "-f", &crds];
        kubectl.run(&apply, "").await?.succeeded()?;
        for kind in ["Gateway", "HTTPRoute"] {
            let like = object("gateway.networking.k8s.io/v1", kind, "any", "");
            kube.define(&like).await?;
        }
        for provider in self.read("provider/route53_extensions.yaml")? {
            eventually("its Provider", async || kube.apply(&provider).await).await?;
        }

        let dir = Scratch::new("dns-api")?;
        let home = Path::new("k8s-webhook-server/serving-certs");
        fs::create_dir_all(dir.path().join(home))?;
        for name in ["tls.crt", "tls.key"] {
            fs::write(dir.path().join(home).join(name), self.pem(name))?;
        }
        let mut variables = arena.env();
        variables.push(("TMPDIR".into(), dir.file("")));
        let flags = [
            &format!("--kubeconfig={}", arena.cluster.zonewarden_kubeconfig()),
            "--metrics-bind-address=0",
            "--health-probe-bind-address=0",
            "--zap-devel=false",
            "--zap-log-level=error",
        ];
        let mut process = Process::spawn(&self.binary, flags, &variables, &dir)?;
        let probe = arena
            .site
            .a("probe", "192.0.2.1")
            .with_spec(json!({"provider": {"name": "unknown.example.com"}}));
        let ask = async || {
            self.webhook()?
                .post(review(&probe).to_string())
                .await
                .map(drop)
        };
        process.ready(ask).await?;
        arena.program = Some(Program::Peer { process, _dir: dir });

        for mut hooks in self.read("webhook/validating_webhook_configuration.yaml")? {
            for hook in hooks["webhooks"].as_array_mut().into_iter().flatten() {
                let url = format!("{URL}{}", hook.text("/clientConfig/service/path"));
                let bundle = k8s_openapi::ByteString(self.pem("ca.crt").into());
                hook["clientConfig"] = json!({"url": url, "caBundle": bundle});
            }
            kube.create(&hooks).await?;
        }
        let probe = probe.with(json!({"metadata": {"namespace": "default"}}));
        eventually("the API server to call its webhook", async || {
            let answer = format!("{:?}", kube.dry_run(&probe).await);
            ensure!(answer.contains("denied the request"), "{answer}");
            Ok(())
        })
        .await
    }

    pub fn webhook(&self) -> Result<Webhook> {
        Webhook::at(format!("{URL}{RECORD_SETS}"), self.pem("ca.crt").as_bytes())
    }

    fn pem(&self, name: &str) -> &str {
        self.certificate["stringData"][name].text("")
    }

    fn read(&self, name: &str) -> Result<Vec<Value>> {
        let path = self.manifests.join(name);
        parse_yaml(&fs::read_to_string(&path).with_context(|| path.display().to_string())?)
    }
}
