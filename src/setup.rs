//! Turns the flags into what the controllers run on. It writes nothing.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use kube::Config;
use zonewarden_controllers::Settings;
use zonewarden_providers::Provider;
use zonewarden_rules::shorthand::Shorthand;
use zonewarden_sources::Sources;

use crate::cli::Serve;
use crate::commands::Access;

pub struct Setup {
    pub config: Config,
    /// With no `identity`, which depends on how the process runs.
    pub settings: Settings,
    pub providers: Vec<Arc<dyn Provider>>,
    pub sources: Sources,
}

impl Setup {
    pub async fn new(flags: &Serve) -> Result<Self> {
        if !flags.ignored.is_empty() {
            let ignored = zonewarden_rules::list(&flags.ignored);
            tracing::warn!("ignored, since they cannot change a record: {ignored}");
        }
        let sources = flags.sources()?;
        if flags.policy.is_none() && !sources.resources().is_empty() {
            bail!("--source needs --policy: sync, upsert-only (no deletes) or create-only");
        }
        let registry = flags.ownership.registry()?;
        let providers = zonewarden_providers::built_in(zonewarden_providers::Settings {
            request_share: f64::from(flags.provider_rate_percent) / 100.0,
            webhook_deadline: flags.provider.webhook_deadline(),
        });
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let shorthand = flags
            .provider
            .shorthand(flags.shaping.filter(), &variable)?;
        if let Some(shorthand) = &shorthand {
            check_identity(shorthand, &providers)?;
        }
        let config = configure(flags)
            .await
            .context("cannot set up access to the cluster")?;
        let namespace = flags.crd_registry_namespace.as_ref();
        let settings = Settings {
            namespace: namespace.unwrap_or(&config.default_namespace).clone(),
            registry,
            identity: String::new(),
            interval: flags.interval,
            policy: flags.policy.unwrap_or_default(),
            shorthand: shorthand.map(Box::new),
        };

        Ok(Self {
            config,
            settings,
            providers,
            sources,
        })
    }
}

/// Refuses now what the identity's status would otherwise refuse later.
fn check_identity(shorthand: &Shorthand, providers: &[Arc<dyn Provider>]) -> Result<()> {
    let service = shorthand.service;
    let mut all = providers.iter();
    let provider = all.find(|provider| provider.identity().group == service.provider());
    let provider = provider.with_context(|| format!("--provider={service} is not built in"))?;
    provider.secret_ref(&shorthand.identity).with_context(|| {
        let kind = provider.identity().kind;
        format!("the flags of --provider={service} do not make a valid {kind}")
    })?;
    Ok(())
}

async fn configure(flags: &Serve) -> Result<Config> {
    let access = Access {
        kubeconfig: flags.kubeconfig.clone(),
        context: flags.context.clone(),
    };
    let mut config = access.config().await?;
    // Callers retry on their own terms; the client's retries would outlast their deadlines.
    config.default_retry = false;
    Ok(config)
}
