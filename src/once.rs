//! `--once`: one pass with real writes, and no server.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use kube::Client;
use zonewarden_controllers::{Caches, Settings};
use zonewarden_rules::preview::Plan;

use crate::cli::Serve;
use crate::setup::Setup;
use crate::{serve, story};

pub async fn run(flags: &Serve, stop: impl Future<Output = ()>) -> Result<()> {
    let setup = Setup::new(flags).await?;
    let client = Client::try_from(setup.config).context("cannot set up access to the cluster")?;
    let settings = Settings {
        identity: serve::identity(None),
        ..setup.settings
    };
    let caches = Caches::new(&client, &settings, setup.providers, setup.sources)?;
    let limit = flags.mode.pass_timeout;
    let left =
        zonewarden_controllers::once(client, Arc::new(caches), settings, limit, stop).await?;
    story::tell(&left, "had to");
    succeeded(&left)?;
    tracing::info!(zones = left.zones.len(), "nothing is left to do");
    Ok(())
}

/// Fails with the first few causes, if anything could not be read or worked on.
pub fn succeeded(plan: &Plan) -> Result<()> {
    const SHOWN: usize = 5;
    let failures = &plan.failures;
    let mut causes: Vec<String> = failures
        .iter()
        .take(SHOWN)
        .map(|it| it.to_string())
        .collect();
    if failures.len() > SHOWN {
        causes.push(format!("and {} more", failures.len() - SHOWN));
    }
    ensure!(causes.is_empty(), "{}", causes.join("; "));
    Ok(())
}
