//! Runs the ExternalDNS at `EXTERNAL_DNS_BINARY`. Its two CRDs are among Zonewarden's.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use zonewarden_rig::{Process, Scratch, Zonewarden};

use super::arena::{Arena, Program};
use crate::stage::binary;

/// A name for some settings, and their flags.
pub type Pace = (&'static str, &'static [&'static str]);

pub const EVENTS: Pace = ("events", &["--events"]);
/// Its quickest. It lists the whole zone again and again.
pub const POLLING: Pace = (
    "polling",
    &[
        "--interval=500ms",
        "--aws-batch-change-interval=0s",
        "--aws-zones-cache-duration=1h",
    ],
);

pub struct ExternalDns(PathBuf);

impl ExternalDns {
    pub fn given() -> Result<Option<Self>> {
        let path = env::var_os("EXTERNAL_DNS_BINARY").map(fs::canonicalize);
        Ok(path.transpose().context("EXTERNAL_DNS_BINARY")?.map(Self))
    }

    pub async fn start(&self, arena: &mut Arena, flags: &[&str]) -> Result<()> {
        Zonewarden::builder(binary())
            .install(&arena.cluster)
            .await?;
        let wiring = [
            &format!("--kubeconfig={}", arena.cluster.zonewarden_kubeconfig()),
            &format!("--crd-registry-namespace={}", Zonewarden::NAMESPACE),
            "--metrics-address=127.0.0.1:0",
            "--log-level=error",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
        ];
        let dir = Scratch::new("external-dns")?;
        let process = Process::spawn(&self.0, wiring.iter().chain(flags), &arena.env(), &dir)?;
        arena.program = Some(Program::Peer { process, _dir: dir });
        Ok(())
    }
}
