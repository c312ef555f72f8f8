//! `--dry-run` and `--once`, run as a person would run them.

mod bare;
mod preview;

use std::net::SocketAddr;

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use zonewarden_rig::cloudflare::Cloudflare;
use zonewarden_rig::{Cluster, Manifest, Process, Scratch, Zonewarden, free_address, object};

use crate::world::binary;

/// Starts Zonewarden on a cluster, with no webhook of its own to be called.
pub struct Launcher {
    args: Vec<String>,
    env: Vec<(String, String)>,
}

pub struct Run {
    process: Process,
    _dir: Scratch,
}

impl Launcher {
    pub fn new(kubeconfig: &str) -> Self {
        let cloudflare = Cloudflare::shared().url().to_owned();
        Self {
            args: vec![
                format!("--kubeconfig={kubeconfig}"),
                format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE),
                "--log-format=json".into(),
            ],
            env: vec![("CLOUDFLARE_BASE_URL".into(), cloudflare)],
        }
    }

    fn start(&self, metrics: SocketAddr, flags: &[&str]) -> Result<Run> {
        let dir = Scratch::new("single-pass")?;
        let metrics = format!("--metrics-address={metrics}");
        let own = self.args.iter().chain([&metrics]).map(String::as_str);
        let args = own.chain(flags.iter().copied());
        Ok(Run {
            process: Process::spawn(&binary().canonicalize()?, args, &self.env, &dir)?,
            _dir: dir,
        })
    }

    /// Runs it with `--once`, and fails unless it exits with `code`.
    pub async fn once(&self, flags: &[&str], code: i32) -> Result<Run> {
        let mut run = self.start(free_address()?, &[flags, &["--once"]].concat())?;
        // Never ready, so this returns when the process ends.
        let _ = run.process.ready(async || bail!("it is running")).await;
        let status = run.process.terminate().await?;
        ensure!(status.code() == Some(code), "{status}\n{}", run.log());
        Ok(run)
    }
}

impl Run {
    pub fn log(&self) -> String {
        self.process.log()
    }

    fn messages(&self) -> Vec<String> {
        let message = |line| {
            Some(
                serde_json::from_str::<Value>(line)
                    .ok()?
                    .text("/message")
                    .into(),
            )
        };
        self.log().lines().filter_map(message).collect()
    }

    /// The steps of the plan, sorted.
    fn steps(&self) -> Vec<String> {
        let step = |message: &String| Some(message.strip_prefix("would ")?.to_owned());
        let mut steps: Vec<_> = self.messages().iter().filter_map(step).collect();
        steps.sort();
        steps
    }

    /// Fails unless these are the beginnings of all the steps.
    #[track_caller]
    fn has_steps(&self, starts: &[impl AsRef<str>]) {
        let steps = self.steps();
        assert_eq!(steps.len(), starts.len(), "{}", self.log());
        for (step, start) in steps.iter().zip(starts.iter().map(AsRef::as_ref)) {
            assert!(step.starts_with(start), "{start} is not {step}");
        }
    }

    fn last_word(&self) -> String {
        self.messages().pop().unwrap_or_default()
    }
}

/// The audit log leaves Leases out, so the Lease is looked at.
async fn lease(cluster: &Cluster) -> Result<Option<Value>> {
    let (api_version, home) = ("coordination.k8s.io/v1", Zonewarden::NAMESPACE);
    let lease = object(api_version, "Lease", home, "zonewarden");
    cluster.kube()?.find(&lease).await
}
