//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use url::Url;

/// Lets many teams publish DNS from Kubernetes, safely.
///
/// With no command, runs the admission webhook and the controllers.
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: Serve,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print the CustomResourceDefinitions
    Crds,
}

#[derive(Debug, Args)]
pub struct Serve {
    /// The kubeconfig to use [default: KUBECONFIG, ~/.kube/config, then the pod's account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// Zonewarden's own namespace, which holds the DNSRecords and the webhook's certificate
    /// [default: the pod's, or the kubeconfig's]
    #[arg(long, value_name = "NAMESPACE")]
    pub crd_registry_namespace: Option<String>,

    /// Where the webhook listens
    #[arg(long, value_name = "HOST:PORT", default_value = ":9443", value_parser = address)]
    pub admission_address: SocketAddr,

    /// Register the webhook at this URL; for running outside the cluster
    #[arg(long, value_name = "https://HOST:PORT", value_parser = https_url)]
    pub admission_url: Option<Url>,

    /// Where /healthz and /readyz are served
    #[arg(long, value_name = "HOST:PORT", default_value = ":7979", value_parser = address)]
    pub metrics_address: SocketAddr,

    /// How often zones are checked for drift
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = interval)]
    pub interval: Duration,

    /// How much of each provider account's documented request limit to use
    #[arg(long, value_name = "PERCENT", default_value_t = 80, value_parser = clap::value_parser!(u8).range(1..=100))]
    pub provider_rate_percent: u8,

    /// The least severe messages to log: error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
}

/// An empty host means every interface.
fn address(text: &str) -> Result<SocketAddr, String> {
    let host = if text.starts_with(':') { "0.0.0.0" } else { "" };
    let found = std::net::ToSocketAddrs::to_socket_addrs(&format!("{host}{text}"));
    found
        .ok()
        .and_then(|mut all| all.next())
        .ok_or_else(|| "give HOST:PORT or :PORT, such as 127.0.0.1:9443".into())
}

fn https_url(text: &str) -> Result<Url, String> {
    let is_plain = |url: &Url| {
        url.scheme() == "https" && url.has_host() && url.path() == "/" && url.query().is_none()
    };
    Url::parse(text)
        .ok()
        .filter(is_plain)
        .ok_or_else(|| "give https://HOST:PORT, with no path".into())
}

fn interval(text: &str) -> Result<Duration, String> {
    let range = Duration::from_millis(100)..=Duration::from_secs(30 * 86_400);
    humantime::parse_duration(text)
        .ok()
        .filter(|interval| range.contains(interval))
        .ok_or_else(|| "give 100ms to 30d, with a unit, such as 30s or 5m".into())
}
