//! `--provider` and the flags that describe its account and zones. Their names are ExternalDNS's.

use std::net::Ipv6Addr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use serde_json::{Value as Json, json};
use zonewarden_crds::cloudflare::{AccessToken, CloudflareIdentitySpec};
use zonewarden_crds::libdns::LibdnsIdentitySpec;
use zonewarden_crds::rfc2136::{Rfc2136IdentitySpec, Tsig, TsigAlgorithm};
use zonewarden_crds::route53::{Role, Route53IdentitySpec};
use zonewarden_crds::webhook::WebhookIdentitySpec;
use zonewarden_providers::Settings;
use zonewarden_providers::libdns;
use zonewarden_rules::domain_filter::DomainFilter;
use zonewarden_rules::name::{Name, NameError, Underscores};
use zonewarden_rules::shorthand::{Credential, Selection, Service, Shorthand, Tag};

/// Gives a variable's value, unless that is empty.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// An identity's spec, and the credential that it refers to.
type Access = (Json, Option<Credential>);

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Provider", about = None, long_about = None)]
pub struct ProviderFlags {
    /// Keep an identity, a class and a Zone for each of this provider's zones: aws, cloudflare,
    /// rfc2136, webhook or libdns. Cloudflare takes CF_API_TOKEN, or CF_API_KEY and CF_API_EMAIL
    #[arg(long, value_name = "PROVIDER", value_parser = service)]
    provider: Option<Service>,

    /// Take only the zone with this ID (repeatable)
    #[arg(
        long,
        value_name = "ID",
        help_heading = "With --provider=aws|cloudflare"
    )]
    zone_id_filter: Vec<String>,

    #[command(flatten)]
    aws: Aws,

    #[command(flatten)]
    rfc2136: Rfc2136,

    /// Where the webhook provider listens
    #[arg(long, value_name = "URL", default_value = "http://localhost:8888")]
    #[arg(help_heading = "With --provider=webhook")]
    webhook_provider_url: String,

    /// With the write timeout, how long a request may take, if that is more than 30s
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = humantime::parse_duration)]
    #[arg(help_heading = "With --provider=webhook")]
    webhook_provider_read_timeout: Duration,

    /// See --webhook-provider-read-timeout
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    #[arg(help_heading = "With --provider=webhook")]
    webhook_provider_write_timeout: Duration,

    #[command(flatten)]
    libdns: Libdns,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "With --provider=aws", about = None, long_about = None)]
struct Aws {
    /// Take only zones of this type
    #[arg(long, value_name = "TYPE", value_parser = ["public", "private"])]
    aws_zone_type: Option<String>,

    /// Take only zones with this tag (repeatable)
    #[arg(long, value_name = "KEY[=VALUE]")]
    aws_zone_tags: Vec<Tag>,

    /// Also take zones above a domain of --domain-filter
    #[arg(long)]
    aws_zone_match_parent: bool,

    /// A role to assume
    #[arg(long, value_name = "ARN", value_parser = role)]
    aws_assume_role: Option<String>,

    /// The external ID that the role asks for
    #[arg(long, value_name = "ID")]
    aws_assume_role_external_id: Option<String>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "With --provider=rfc2136", about = None, long_about = None)]
struct Rfc2136 {
    /// The primary server. Of several, the first is used
    #[arg(long, value_name = "HOST")]
    rfc2136_host: Vec<String>,

    /// Its port [default: 53]
    #[arg(long, value_name = "PORT")]
    rfc2136_port: Option<u16>,

    /// A zone on it (repeatable) [default: those of --domain-filter]
    #[arg(long, value_name = "DOMAIN", value_parser = domain)]
    rfc2136_zone: Vec<Name>,

    /// The name of the TSIG key
    #[arg(long, value_name = "NAME")]
    rfc2136_tsig_keyname: Option<String>,

    /// The key's secret, in base64
    #[arg(long, value_name = "SECRET")]
    rfc2136_tsig_secret: Option<Credential>,

    /// The key's algorithm: hmac-sha256, hmac-sha384 or hmac-sha512 [default: hmac-sha256]
    #[arg(long, value_name = "ALGORITHM", value_parser = algorithm)]
    rfc2136_tsig_secret_alg: Option<TsigAlgorithm>,

    /// Read zones by transfer, which is done with or without this flag
    #[arg(long)]
    rfc2136_axfr: bool,

    #[arg(long, hide = true)]
    rfc2136_tsig_axfr: bool,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "With --provider=libdns", about = None, long_about = None)]
struct Libdns {
    /// The vendor
    #[arg(long, value_name = "VENDOR")]
    libdns_provider: Option<String>,

    /// Its settings and credentials, as JSON; best given in EXTERNAL_DNS_LIBDNS_CONFIG
    #[arg(long, value_name = "JSON")]
    libdns_config: Option<Credential>,
}

impl ProviderFlags {
    pub fn service(&self) -> Option<Service> {
        self.provider
    }

    pub fn webhook_deadline(&self) -> Duration {
        let both = self
            .webhook_provider_read_timeout
            .saturating_add(self.webhook_provider_write_timeout);
        both.clamp(
            Settings::default().webhook_deadline,
            Duration::from_secs(3600),
        )
    }

    pub fn shorthand(&self, filter: DomainFilter, env: Environment) -> Result<Option<Shorthand>> {
        let Some(service) = self.provider else {
            ensure!(
                filter.is_open(),
                "--domain-filter, --exclude-domains and the regex filters limit only the Zones \
                 of --provider; give that, or leave them out"
            );
            return Ok(None);
        };
        let (identity, credential) = match service {
            Service::Aws => self.aws.access(env),
            Service::Cloudflare => cloudflare(env)?,
            Service::Rfc2136 => self.rfc2136.access()?,
            Service::Webhook => {
                let url = self.webhook_provider_url.clone();
                (json!(WebhookIdentitySpec { url }), None)
            }
            Service::Libdns => self.libdns.access()?,
        };
        let mut listed = self.rfc2136.rfc2136_zone.clone();
        let naming_zones = match service {
            Service::Rfc2136 => Some("--rfc2136-zone"),
            Service::Libdns => Some("--domain-filter"),
            _ => None,
        };
        if let Some(flag) = naming_zones.filter(|_| listed.is_empty()) {
            listed = filter.domains();
            ensure!(
                !listed.is_empty(),
                "--provider={service} cannot list zones, and needs {flag} for each"
            );
        }
        let selection = Selection {
            filter,
            listed,
            ids: self.zone_id_filter.clone(),
            private: self.aws.aws_zone_type.as_ref().map(|it| it == "private"),
            tags: self.aws.aws_zone_tags.clone(),
            parents: self.aws.aws_zone_match_parent,
        };
        Ok(Some(Shorthand {
            service,
            identity,
            credential,
            selection,
        }))
    }
}

impl Aws {
    fn access(&self, env: Environment) -> Access {
        let role = self.aws_assume_role.iter().map(|arn| Role {
            role_arn: arn.clone(),
            external_id: self.aws_assume_role_external_id.clone().unwrap_or_default(),
            ..Role::default()
        });
        let region = env("AWS_REGION").or_else(|| env("AWS_DEFAULT_REGION"));
        let region = region.filter(|region| region != "aws-global");
        let spec = Route53IdentitySpec {
            region: region.unwrap_or_else(|| "us-east-1".into()),
            assume_role_chain: role.collect(),
            ..Route53IdentitySpec::default()
        };
        (json!(spec), None)
    }
}

fn cloudflare(env: Environment) -> Result<Access> {
    let key = env("CF_API_EMAIL").zip(env("CF_API_KEY"));
    let (origin, credential) = match (env("CF_API_TOKEN"), key) {
        (Some(token), _) => match token.strip_prefix("file:") {
            Some(path) => {
                std::fs::metadata(path).with_context(|| format!("CF_API_TOKEN names {path}"))?;
                ("CF_API_TOKEN", Credential::File(path.into()))
            }
            None => ("CF_API_TOKEN", Credential::Text(token)),
        },
        (None, Some((email, key))) => {
            let pair = format!("{}:{}", email.trim(), key.trim());
            ("CF_API_KEY", Credential::Text(pair))
        }
        (None, None) => {
            bail!("--provider=cloudflare needs CF_API_TOKEN, or CF_API_KEY and CF_API_EMAIL")
        }
    };
    let spec = CloudflareIdentitySpec {
        access_token: AccessToken {
            secret_ref: Credential::reference(origin),
        },
        account_id: None,
    };
    Ok((json!(spec), Some(credential)))
}

impl Rfc2136 {
    fn access(&self) -> Result<Access> {
        let needs = |flag| format!("--provider=rfc2136 needs --rfc2136-{flag}");
        let (host, spare) = self.rfc2136_host.split_first().context(needs("host"))?;
        let key_name = self.rfc2136_tsig_keyname.clone();
        let secret = self.rfc2136_tsig_secret.clone();
        let port = self.rfc2136_port.filter(|port| *port != 0).unwrap_or(53);
        let spec = Rfc2136IdentitySpec {
            server: match host.parse::<Ipv6Addr>() {
                Ok(_) => format!("[{host}]:{port}"),
                Err(_) => format!("{host}:{port}"),
            },
            tsig: Tsig {
                key_name: key_name.context(needs("tsig-keyname"))?,
                algorithm: self.rfc2136_tsig_secret_alg.unwrap_or_default(),
                secret_ref: Credential::reference("rfc2136-tsig-secret"),
            },
        };
        let secret = secret.context(needs("tsig-secret"))?;
        if !spare.is_empty() {
            tracing::warn!("only the first --rfc2136-host is used, which is {host}");
        }
        if !self.rfc2136_axfr && !self.rfc2136_tsig_axfr {
            tracing::warn!(
                "the key must be allowed to transfer zones, even without --rfc2136-axfr"
            );
        }
        Ok((json!(spec), Some(secret)))
    }
}

impl Libdns {
    fn access(&self) -> Result<Access> {
        let (Some(vendor), Some(Credential::Text(config))) =
            (&self.libdns_provider, &self.libdns_config)
        else {
            bail!("--provider=libdns needs --libdns-provider and EXTERNAL_DNS_LIBDNS_CONFIG");
        };
        libdns::check(vendor, config.as_bytes())
            .map_err(|why| anyhow!("--provider=libdns: {why}"))?;
        let spec = LibdnsIdentitySpec {
            vendor: vendor.clone(),
            config_secret_ref: Credential::reference("EXTERNAL_DNS_LIBDNS_CONFIG"),
        };
        Ok((json!(spec), self.libdns_config.clone()))
    }
}

fn service(text: &str) -> Result<Service, &'static str> {
    text.parse()
        .map_err(|_| "give aws, cloudflare, rfc2136, webhook or libdns")
}

fn role(text: &str) -> Result<String, &'static str> {
    (text.starts_with("arn:aws") && text.contains(":role/"))
        .then(|| text.into())
        .ok_or("give a role's ARN, such as arn:aws:iam::123456789012:role/dns")
}

fn domain(text: &str) -> Result<Name, NameError> {
    Name::parse(text.trim(), Underscores::Leading)
}

fn algorithm(text: &str) -> Result<TsigAlgorithm, &'static str> {
    serde_json::from_value(json!(text.trim_end_matches('.').to_ascii_lowercase()))
        .map_err(|_| "Zonewarden implements only hmac-sha256, hmac-sha384 and hmac-sha512")
}
