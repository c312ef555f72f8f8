//! `zonewarden import`: from a live zone or a file to a Zone and RecordSets. It only reads.

mod class;
mod file;
mod live;
mod output;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::{Arg, ArgGroup, Args};
use serde_json::json;
use zonewarden_crds::VERSION;
use zonewarden_crds::common::ProviderRef;
use zonewarden_crds::record_set::DeletionPolicy;
use zonewarden_crds::zone::ZoneSpec;
use zonewarden_providers::Provider;
use zonewarden_rules::api_server::is_subdomain;
use zonewarden_rules::fault::Findings;
use zonewarden_rules::import::{self, Import, Listing, Taking};
use zonewarden_rules::ledger::Holder;
use zonewarden_rules::name::{Name, NameError, Underscores};
use zonewarden_rules::object::{Class, Labels, Meta, ObjectKey};
use zonewarden_rules::record::Key;
use zonewarden_rules::zone::{Zone, ZoneObject};

use super::cluster::Access;
use crate::cli::{self, Ownership, ProviderFlags};
use crate::{block_on, terminal};

pub const EXAMPLES: &str = "\
Examples:
  zonewarden import example.com --class dns/main > example.com.yaml
  zonewarden import example.com --class main --provider aws
  zonewarden import example.com --class main --file db.example.com
  aws route53 list-resource-record-sets --hosted-zone-id Z0123 |
    zonewarden import --class main --zone-id Z0123 --file -

The manifests go to standard output, and what was left out to standard error.";

#[derive(Args, Debug)]
#[command(group = ArgGroup::new("source").args(["class", "provider"]).multiple(true).required(true))]
#[command(mut_args = adapt)]
pub struct Flags {
    /// The zone's domain [default for a file: that of its SOA or first $ORIGIN]
    #[arg(required_unless_present = "file", value_parser = domain)]
    domain: Option<Name>,

    /// Read this zone file or export, or - for standard input, and ask no server
    #[arg(short, long, value_name = "FILE", requires = "class")]
    file: Option<PathBuf>,

    /// The Zone's class. Without --file and --provider, its identity gives access to the zone
    #[arg(long, value_name = "[NAMESPACE/]NAME", value_parser = class_key)]
    class: Option<ObjectKey>,

    /// The namespace of the manifests [default: the class's]
    #[arg(short, long, value_name = "NAMESPACE", value_parser = cli::namespace)]
    namespace: Option<String>,

    /// The Zone's name [default: the domain, with hyphens]
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    name: Option<String>,

    /// The zone's ID at Route 53 or Cloudflare; for a file, or where a domain has several zones
    #[arg(long, value_name = "ID", value_parser = zone_id)]
    zone_id: Option<String>,

    /// What deleting a RecordSet will do to its record: Retain or Delete
    #[arg(long, value_name = "POLICY", default_value = "Retain", value_parser = deletion_policy)]
    deletion_policy: DeletionPolicy,

    /// The file's records are not at the provider yet: create them, and adopt none
    #[arg(long, requires = "file")]
    create: bool,

    #[command(flatten)]
    access: Access,

    /// Zonewarden's own namespace, which holds the DNSRecords [default: look in all]
    #[arg(long, value_name = "NAMESPACE", value_parser = cli::namespace)]
    crd_registry_namespace: Option<String>,

    #[command(flatten)]
    provider: ProviderFlags,

    #[command(flatten)]
    ownership: Ownership,
}

/// A zone's records, and where they are to go.
struct Job {
    listing: Listing,
    adapter: Arc<dyn Provider>,
    zone: ZoneObject,
    /// Otherwise the cluster has it, or flags make it.
    prints_zone: bool,
    /// Known only from a cluster.
    class: Option<Class>,
    /// Of the RecordSets. Empty where kubectl is to choose.
    namespace: String,
    labels: Labels,
    held: HashMap<Key, Holder>,
    taking: Taking,
    assumed_ttl: Option<u32>,
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let registry = flags.ownership.registry()?;
    let progress = terminal::progress("Importing");
    let mut job = match (&flags.file, &flags.domain, &flags.class) {
        (Some(path), _, Some(class)) => file::read(flags, path, class)?,
        (None, Some(domain), _) if flags.provider.service().is_some() => {
            block_on(live::by_flags(flags, domain))?
        }
        (None, Some(domain), Some(class)) => block_on(class::read(flags, domain, class))?,
        _ => bail!("give a domain or --file, and --class"),
    };
    let provider = zonewarden_providers::rules(&*job.adapter).map_err(anyhow::Error::msg)?;
    let zone = Zone::new(job.zone, None);
    if job.prints_zone {
        let mut findings = Findings::default();
        let policy = job.class.as_ref().map(|class| (class, &job.labels));
        zone.check(Some(&provider), policy, &mut findings);
        if let Some(refusal) = findings.refusal() {
            bail!("the Zone would be refused: {}", refusal.message);
        }
        if job.class.is_none() {
            job.listing.warnings.push(format!(
                "the cluster was not asked; if it has a Zone {}, applying the output replaces \
                 that Zone and its grants, so remove the Zone from the output or give --name",
                zone.metadata.key()
            ));
        }
    }
    let import = Import {
        listing: &job.listing,
        provider: &provider,
        zone: &zone,
        namespace: (&job.namespace, &job.labels),
        registry: &registry,
        held: &job.held,
        taking: job.taking,
        deletion_policy: flags.deletion_policy,
        assumed_ttl: job.assumed_ttl,
    };
    output::print(&import, job.prints_zone, &progress)?;
    Ok(ExitCode::SUCCESS)
}

impl Job {
    /// For a new Zone of this class, which adopts the zone with this ID where zones have IDs.
    fn new(
        flags: &Flags,
        listing: Listing,
        adapter: Arc<dyn Provider>,
        class: &ObjectKey,
        zone_id: Option<&str>,
    ) -> Self {
        let namespace = flags.namespace.as_deref().unwrap_or(&class.namespace);
        let mut zone_class_ref = class.to_ref();
        if zone_class_ref.namespace == namespace {
            zone_class_ref.namespace.clear();
        }
        let name = flags.name.clone();
        let adoption = adapter.zone_id_field().zip(zone_id);
        let zone = ZoneObject {
            metadata: Meta {
                namespace: namespace.into(),
                name: name
                    .unwrap_or_else(|| import::zone_name(&listing.domain))
                    .into(),
                ..Meta::default()
            },
            spec: ZoneSpec {
                domain_name: listing.domain.to_string(),
                provider: ProviderRef {
                    name: adapter.identity().group,
                    version: VERSION.into(),
                },
                zone_class_ref,
                adoption: adoption.map(|(field, id)| json!({field: id})),
                ..ZoneSpec::default()
            },
            status: Default::default(),
        };
        Self {
            listing,
            adapter,
            zone,
            prints_zone: true,
            class: None,
            namespace: namespace.into(),
            labels: Labels::new(),
            held: HashMap::new(),
            taking: Taking::Adopt,
            assumed_ttl: None,
        }
    }
}

fn adapter(flags: &Flags, provider: &str) -> Result<Arc<dyn Provider>> {
    let all = zonewarden_providers::built_in(zonewarden_providers::Settings {
        webhook_deadline: flags.provider.webhook_deadline(),
        ..Default::default()
    });
    let found = all.into_iter().find(|it| it.identity().group == provider);
    found.with_context(|| format!("the provider {provider} is not built in, so it cannot be read"))
}

/// The flags of a run, as they apply here. Those that do not are still taken, so they can be pasted.
fn adapt(flag: Arg) -> Arg {
    let secret = |flag: Arg, variable| flag.env(variable).hide_env_values(true);
    match flag.get_id().as_str() {
        "provider" => flag.help(
            "Read the zone from this provider, with no cluster: aws, cloudflare (CF_API_TOKEN), \
             rfc2136 or webhook. With --file, the provider that the manifests are for, or libdns",
        ),
        "rfc2136_tsig_secret" => secret(flag, "EXTERNAL_DNS_RFC2136_TSIG_SECRET"),
        "txt_encrypt_aes_key" => secret(flag, "EXTERNAL_DNS_TXT_ENCRYPT_AES_KEY"),
        "aws_zone_match_parent"
        | "libdns_config"
        | "libdns_provider"
        | "migrate_from_txt_owner"
        | "registry"
        | "rfc2136_axfr"
        | "rfc2136_zone"
        | "txt_encrypt_enabled"
        | "txt_owner_id" => flag.hide(true),
        _ => flag,
    }
}

fn domain(text: &str) -> Result<Name, NameError> {
    Name::parse(text, Underscores::Leading)
}

fn class_key(text: &str) -> Result<ObjectKey, String> {
    match text.split_once('/') {
        Some((namespace, name)) => Ok(ObjectKey::new(
            &cli::namespace(namespace)?,
            &object_name(name)?,
        )),
        None => Ok(ObjectKey::global(&object_name(text)?)),
    }
}

fn object_name(text: &str) -> Result<String, &'static str> {
    is_subdomain(text)
        .then(|| text.into())
        .ok_or("a name is lower-case letters and digits, with hyphens or dots between them")
}

fn zone_id(text: &str) -> Result<String, &'static str> {
    let id = text.strip_prefix("/hostedzone/").unwrap_or(text);
    (!id.is_empty())
        .then(|| id.into())
        .ok_or("give the zone's ID")
}

fn deletion_policy(text: &str) -> Result<DeletionPolicy, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "retain" => Ok(DeletionPolicy::Retain),
        "delete" => Ok(DeletionPolicy::Delete),
        _ => Err("give Retain or Delete"),
    }
}
