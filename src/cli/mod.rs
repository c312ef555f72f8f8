//! The command line.

mod foreign;
mod mode;
mod provider;
mod registry;
mod syntax;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::iter::once;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, ValueEnum};
use url::Url;
use zonewarden_rules::api_server::is_label;
use zonewarden_rules::source::Policy;
use zonewarden_sources::Sources;

use crate::commands::Command;
pub use provider::ProviderFlags;
pub use registry::Ownership;

/// Lets many teams publish DNS from Kubernetes, safely.
///
/// With no command, runs the admission webhook and the controllers.
///
/// Flags are written as ExternalDNS's: --no-NAME turns a switch off, and each has a variable, such
/// as EXTERNAL_DNS_LOG_LEVEL, with a line for each item of a list.
#[derive(Debug, Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  zonewarden check manifests/
  zonewarden status www.example.com
  zonewarden --source=ingress --policy=sync --provider=aws --txt-owner-id=prod --dry-run --once

Each command has examples of its own, such as in `zonewarden status --help`."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: Serve,
}

impl Cli {
    /// Reads this process's arguments and variables, or exits and says why it cannot.
    pub fn read() -> Self {
        let text = |word: OsString| word.to_string_lossy().into_owned();
        let arguments: Vec<String> = std::env::args_os().skip(1).map(text).collect();
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        Self::read_from(&arguments, &variables.collect::<Vec<_>>())
            .unwrap_or_else(|error| error.exit())
    }

    fn read_from(
        arguments: &[String],
        variables: &[(String, String)],
    ) -> Result<Self, clap::Error> {
        // `plan` takes the flags of a run, so it reads them the same way.
        let plan = arguments.first().filter(|word| *word == "plan");
        let arguments = &arguments[plan.iter().count()..];
        let parse = |arguments: &[String]| {
            let words = plan.into_iter().chain(arguments).map(String::as_str);
            Self::try_parse_from(once("zonewarden").chain(words))
        };
        let asks = |word: &&String| ["-h", "--help", "-V", "--version"].contains(&word.as_str());
        if arguments.first().is_some_and(|word| !word.starts_with('-')) {
            return parse(arguments);
        } else if let Some(question) = arguments.iter().find(asks) {
            return parse(std::slice::from_ref(question));
        }
        let mut command = Self::command();
        if let Some(plan) = plan.and_then(|name| command.find_subcommand(name)) {
            command = plan.clone().bin_name("zonewarden plan");
        }
        let rewritten = syntax::rewrite(&command, arguments, variables)
            .map_err(|message| command.error(ErrorKind::InvalidValue, message))?;
        let mut cli = parse(&rewritten.arguments).map_err(|mut error| {
            let shown = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let flag = shown
                .as_deref()
                .and_then(|it| it.split(' ').next()?.strip_prefix("--"));
            if let Some((_, variable)) = rewritten
                .variables
                .iter()
                .find(|(name, _)| Some(&**name) == flag)
            {
                error.insert(
                    ContextKind::InvalidArg,
                    ContextValue::String(variable.clone()),
                );
            }
            error
        })?;
        match &mut cli.command {
            Some(Command::Plan(plan)) => plan.flags.ignored = rewritten.ignored,
            _ => cli.serve.ignored = rewritten.ignored,
        }
        Ok(cli)
    }
}

#[derive(Debug, Args)]
pub struct Serve {
    /// The kubeconfig to use [default: KUBECONFIG, ~/.kube/config, then the pod's account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context, which only `plan` has a flag for.
    #[arg(skip)]
    pub context: Option<String>,

    /// Zonewarden's own namespace, which holds the DNSRecords and the webhook's certificate
    /// [default: the pod's, or the kubeconfig's]
    #[arg(long, value_name = "NAMESPACE", value_parser = namespace)]
    pub crd_registry_namespace: Option<String>,

    /// Where the webhook listens
    #[arg(long, value_name = "HOST:PORT", default_value = ":9443", value_parser = address)]
    pub admission_address: SocketAddr,

    /// Register the webhook at this URL; for running outside the cluster
    #[arg(long, value_name = "https://HOST:PORT", value_parser = https_url)]
    pub admission_url: Option<Url>,

    /// Who writes the Secret with the webhook's certificate
    #[arg(long, value_enum, default_value_t)]
    pub certificate_issuer: CertificateIssuer,

    /// How long a certificate that Zonewarden issues is valid; it renews at two thirds of that
    #[arg(long, value_name = "DURATION", default_value = "365d", value_parser = lifetime)]
    pub certificate_lifetime: Duration,

    /// Where /metrics, /healthz and /readyz are served
    #[arg(long, value_name = "HOST:PORT", default_value = ":7979", value_parser = address)]
    pub metrics_address: SocketAddr,

    /// How often zones are checked for drift
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = interval)]
    pub interval: Duration,

    /// How much of each provider account's documented request limit to use
    #[arg(long, value_name = "PERCENT", default_value_t = 80, value_parser = clap::value_parser!(u8).range(1..=100))]
    pub provider_rate_percent: u8,

    /// The least severe messages to log: error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = level)]
    pub log_level: tracing::Level,

    /// How to write the log, which goes to standard error
    #[arg(long, value_enum, default_value_t)]
    pub log_format: LogFormat,

    /// What sources may do to their records: sync, upsert-only (no deletes) or create-only.
    /// Required with --source
    #[arg(long, value_name = "POLICY", value_parser = policy)]
    pub policy: Option<Policy>,

    #[command(flatten)]
    pub mode: mode::Mode,

    #[command(flatten)]
    pub provider: provider::ProviderFlags,

    #[command(flatten)]
    pub shaping: zonewarden_sources::Shaping,

    #[command(flatten)]
    pub ownership: registry::Ownership,

    #[command(flatten)]
    pub sources: zonewarden_sources::Flags,

    /// The flags and variables that were given and have no effect.
    #[arg(skip)]
    pub ignored: Vec<String>,
}

impl Serve {
    pub fn sources(&self) -> Result<Sources, zonewarden_sources::Error> {
        Ok(Sources::new(&self.sources)?.shaped_by(&self.shaping))
    }
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum CertificateIssuer {
    /// Zonewarden does
    #[default]
    SelfSigned,
    /// Another program does, such as cert-manager
    External,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// An empty host means every IPv4 interface. An address of either family may be in brackets, so
/// that one template fits any pod.
fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.rsplit_once(':').and_then(|(host, port)| {
        let host = Some(host.trim_matches(['[', ']'])).filter(|host| !host.is_empty());
        (host.unwrap_or("0.0.0.0"), port.parse().ok()?)
            .to_socket_addrs()
            .ok()
    });
    found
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

pub fn namespace(text: &str) -> Result<String, String> {
    is_label(text)
        .then(|| text.into())
        .ok_or_else(|| "a namespace is lower-case letters, digits and hyphens between them".into())
}

fn level(text: &str) -> Result<tracing::Level, &'static str> {
    match text {
        "panic" | "fatal" => Ok(tracing::Level::ERROR),
        "warning" => Ok(tracing::Level::WARN),
        _ => text
            .parse()
            .map_err(|_| "give error, warn, info, debug or trace"),
    }
}

fn policy(text: &str) -> Result<Policy, &'static str> {
    text.parse()
        .map_err(|_| "give sync, upsert-only or create-only")
}

fn interval(text: &str) -> Result<Duration, String> {
    duration(text, Duration::from_millis(100), 30)
}

fn lifetime(text: &str) -> Result<Duration, String> {
    duration(text, Duration::from_secs(10), 3650)
}

fn duration(text: &str, least: Duration, most_days: u64) -> Result<Duration, String> {
    let range = least..=Duration::from_secs(most_days * 86_400);
    let parsed = humantime::parse_duration(text)
        .ok()
        .filter(|value| range.contains(value));
    parsed.ok_or_else(|| format!("give {least:?} to {most_days}d, with a unit, such as 30s or 5m"))
}
