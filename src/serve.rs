//! Wires the webhook, its certificate and the controllers together, and runs them until a signal.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use futures::FutureExt;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, Client};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use url::{Host, Url};
use zonewarden_certs::{Certs, Issuer};
use zonewarden_controllers::{Caches, Settings, Unfinished};
use zonewarden_crds::FIELD_MANAGER;

use crate::cli::{CertificateIssuer, Serve};
use crate::monitoring::Monitor;
use crate::setup::Setup;
use crate::{dry_run, once, permissions};

/// The name of the webhook's Service and of its ValidatingWebhookConfiguration.
const NAME: &str = "zonewarden";

pub async fn run(flags: Serve) -> Result<()> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = async move {
        tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    }
    .shared();
    if flags.mode.dry_run {
        return tokio::select! {
            result = dry_run::run(&flags) => result,
            () = stop => match flags.mode.once {
                true => Err(Unfinished::Stopped.into()),
                false => Ok(()),
            },
        };
    } else if flags.mode.once {
        return once::run(&flags, stop).await;
    }
    // Until the servers are up there is nothing to drain.
    tokio::select! {
        started = start(&flags) => started?.serve(stop).await,
        () = stop.clone() => Ok(()),
    }
}

struct Process {
    client: Client,
    settings: Settings,
    caches: Arc<Caches>,
    certs: Certs,
    admission: TcpListener,
    metrics: TcpListener,
}

async fn start(flags: &Serve) -> Result<Process> {
    let Setup {
        config,
        settings,
        providers,
        sources,
    } = Setup::new(flags).await?;
    let client = Client::try_from(config).context("cannot set up access to the cluster")?;
    let namespace = settings.namespace.clone();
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
            issuer: match flags.certificate_issuer {
                CertificateIssuer::SelfSigned => Issuer::SelfSigned {
                    lifetime: flags.certificate_lifetime,
                },
                CertificateIssuer::External => Issuer::External,
            },
        },
    );
    let settings = Settings {
        identity: identity(Some(admission.local_addr()?)),
        ..settings
    };
    let caches = Arc::new(Caches::new(&client, &settings, providers, sources)?);
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        namespace = settings.namespace,
        "starting"
    );

    Ok(Process {
        client,
        settings,
        caches,
        certs,
        admission,
        metrics,
    })
}

impl Process {
    async fn serve(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self {
            client,
            settings,
            caches,
            certs,
            admission,
            metrics,
        } = self;
        let (granted, permitted) = watch::channel(Err("permissions are not checked yet".into()));
        let monitor =
            Monitor::install(caches.clone(), certs.clone(), permitted, settings.interval)?;
        let needed = zonewarden_controllers::permissions(&caches, &settings);
        tokio::spawn(permissions::verify(client.clone(), needed, granted));

        // The admission port is part of this replica's identity, so it is given up after the Lease.
        let controllers =
            zonewarden_controllers::run(client, caches.clone(), settings, stop).shared();
        let router = zonewarden_webhook::router(caches.clone());
        let webhook = zonewarden_webhook::serve(
            admission,
            certs.resolver(),
            router,
            controllers.clone().map(drop),
        );
        tokio::select! {
            result = webhook => {
                result.context("cannot serve the webhook")?;
                Ok(controllers.await?)
            }
            result = axum::serve(metrics, monitor.router()) => result.context("cannot serve metrics"),
            () = certs.run() => bail!("certificate management has stopped"),
            () = caches.watch() => bail!("a watch has stopped"),
        }
    }
}

/// A name for the Lease that no other live process has, and that this one has again if it is
/// restarted in place, so that it need not wait for its own Lease to expire. Only one process can
/// listen at an address of one network namespace of one running kernel. One that does not listen has
/// a new name each time.
pub fn identity(address: Option<SocketAddr>) -> String {
    let read = |path| std::fs::read_to_string(path).map(|text| text.trim().to_owned());
    let place = address.and_then(|address| {
        let boot = read("/proc/sys/kernel/random/boot_id").ok()?;
        let network = std::fs::read_link("/proc/self/ns/net").ok()?;
        Some(format!("{boot} {network:?} {address}"))
    });
    let place = place.unwrap_or_else(|| format!("{} {:?}", std::process::id(), SystemTime::now()));
    let host = read("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("{host}_{}", zonewarden_rules::digest(&place, 8))
}

pub async fn listen(flag: &str, address: SocketAddr) -> Result<TcpListener> {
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
