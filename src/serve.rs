//! Wires the webhook, its certificate and the controllers together, and runs them until a signal.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::api::{Patch, PatchParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use url::{Host, Url};
use zonewarden_certs::{Certs, Issuer};
use zonewarden_controllers::{Caches, Settings};
use zonewarden_crds::FIELD_MANAGER;

use crate::cli::Serve;
use crate::health;

/// The name of the webhook's Service and of its ValidatingWebhookConfiguration.
const NAME: &str = "zonewarden";
const CERTIFICATE_LIFETIME: Duration = Duration::from_secs(365 * 86_400);

pub async fn run(flags: Serve) -> Result<()> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    let client = connect(&flags)
        .await
        .context("cannot set up access to the cluster")?;
    let namespace = flags
        .crd_registry_namespace
        .clone()
        .unwrap_or_else(|| client.default_namespace().into());
    let admission = listen("--admission-address", flags.admission_address).await?;
    let metrics = listen("--metrics-address", flags.metrics_address).await?;
    let host = match &flags.admission_url {
        Some(url) => tokio::time::timeout(Duration::from_secs(30), register(&client, url))
            .await?
            .context("cannot register the webhook")?,
        None => format!("{NAME}.{namespace}.svc"),
    };
    let certs = Certs::new(
        client.clone(),
        zonewarden_certs::Config {
            namespace: namespace.clone(),
            secret: format!("{NAME}-webhook-tls"),
            hosts: vec![host],
            webhook_configuration: NAME.into(),
            issuer: Issuer::SelfSigned {
                lifetime: CERTIFICATE_LIFETIME,
            },
        },
    );
    let settings = Settings {
        namespace,
        owner_id: "default".into(),
        interval: flags.interval,
    };
    let providers = zonewarden_providers::built_in(zonewarden_providers::Settings {
        request_share: f64::from(flags.provider_rate_percent) / 100.0,
    });
    let caches = Arc::new(Caches::new(&client, &settings, providers)?);
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        namespace = settings.namespace,
        "starting"
    );

    let webhook = zonewarden_webhook::serve(
        admission,
        certs.resolver(),
        zonewarden_webhook::router(caches.clone()),
        stop,
    );
    tokio::select! {
        result = webhook => result.context("cannot serve the webhook"),
        result = axum::serve(metrics, health::router(caches.clone(), certs.clone())) => result.context("cannot serve health checks"),
        () = certs.run() => bail!("certificate management has stopped"),
        () = caches.watch() => bail!("a watch has stopped"),
        () = zonewarden_controllers::run(client, caches.clone(), settings) => bail!("a controller has stopped"),
    }
}

async fn connect(flags: &Serve) -> Result<Client> {
    let mut config = match &flags.kubeconfig {
        Some(path) => {
            Config::from_custom_kubeconfig(
                Kubeconfig::read_from(path)?,
                &KubeConfigOptions::default(),
            )
            .await?
        }
        None => Config::infer().await?,
    };
    // Callers retry on their own terms; the client's retries would outlast their deadlines.
    config.default_retry = false;
    Ok(Client::try_from(config)?)
}

async fn listen(flag: &str, address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address} ({flag})"))
}

/// Points the API server at `url`, and returns the host that the certificate must name.
async fn register(client: &Client, url: &Url) -> Result<String> {
    let review = Api::all(client.clone())
        .create(&PostParams::default(), &SelfSubjectReview::default())
        .await?;
    let user = review
        .status
        .and_then(|status| status.user_info?.username)
        .context("the API server does not say who we are")?;
    let configuration = zonewarden_webhook::configuration(
        NAME,
        url.join(zonewarden_webhook::PATH)?.as_str(),
        &user,
    );
    let configurations: Api<ValidatingWebhookConfiguration> = Api::all(client.clone());
    configurations
        .patch(
            NAME,
            &PatchParams::apply(FIELD_MANAGER).force(),
            &Patch::Apply(configuration),
        )
        .await?;
    Ok(match url.host().context("the URL has no host")? {
        Host::Ipv6(address) => address.to_string(),
        host => host.to_string(),
    })
}
