//! The flags that choose and tune the sources. Their names and defaults are ExternalDNS's.

mod network;
mod selector;
mod shaping;
mod values;

use clap::{Args, ValueEnum};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Value;

use crate::Error;
use network::Network;
pub use selector::Selector;
pub use shaping::{Shape, Shaping};
use values::Unstructured;

const PREFIX: &str = "external-dns.kubernetes.io/";

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Sources", about = None, long_about = None)]
#[group(id = "source-flags")]
pub struct Flags {
    /// A kind of object to publish records from (repeatable)
    #[arg(long, value_enum, value_name = "SOURCE")]
    pub(crate) source: Vec<Source>,

    /// A kind for --source=unstructured, such as configmaps.v1 (repeatable)
    #[arg(long, value_name = "PLURAL.VERSION.GROUP")]
    pub(crate) unstructured_resource: Vec<Unstructured>,

    /// A Go template that gives an object's hosts, separated by commas (repeatable)
    #[arg(long, value_name = "TEMPLATE")]
    pub(crate) fqdn_template: Vec<String>,

    /// A Go template that gives an unstructured object's targets (repeatable)
    #[arg(long, value_name = "TEMPLATE")]
    pub(crate) target_template: Vec<String>,

    /// A Go template that gives host:target pairs (repeatable)
    #[arg(long, value_name = "TEMPLATE")]
    pub(crate) fqdn_target_template: Vec<String>,

    /// Publish the templates' hosts even for an object that has its own
    #[arg(long)]
    pub(crate) combine_fqdn_annotation: bool,

    /// Publish from this namespace only [default: all]
    #[arg(long, value_name = "NAMESPACE", value_parser = values::object_name)]
    pub(crate) namespace: Option<String>,

    /// Publish only from objects whose labels match
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "",
        hide_default_value = true
    )]
    pub(crate) label_filter: Selector,

    /// Publish only from objects whose annotations match
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "",
        hide_default_value = true
    )]
    pub(crate) annotation_filter: Selector,

    /// Read annotations under this prefix only
    /// [default: external-dns.kubernetes.io/ and external-dns.alpha.kubernetes.io/]
    #[arg(long, value_name = "PREFIX/", value_parser = values::prefix)]
    annotation_prefix: Option<String>,

    /// Read external-dns.alpha.kubernetes.io/ as well as --annotation-prefix
    #[arg(long)]
    pub(crate) enable_legacy_annotation_prefix: bool,

    /// Take no hosts from the hostname and internal-hostname annotations
    #[arg(long)]
    pub(crate) ignore_hostname_annotation: bool,

    /// Publish only Ingresses of this class (repeatable)
    #[arg(long, value_name = "CLASS")]
    pub(crate) ingress_class: Vec<String>,

    /// Take no hosts from an Ingress's spec.tls
    #[arg(long)]
    pub(crate) ignore_ingress_tls_spec: bool,

    /// Take no hosts from an Ingress's spec.rules
    #[arg(long)]
    pub(crate) ignore_ingress_rules_spec: bool,

    /// Publish only Services of this type (repeatable)
    #[arg(long, value_enum, value_name = "TYPE")]
    service_type_filter: Vec<ServiceType>,

    /// Publish the cluster IP of ClusterIP Services
    #[arg(long)]
    pub(crate) publish_internal_services: bool,

    /// Publish the nodes' addresses for headless Services, in place of the pods'
    #[arg(long)]
    pub(crate) publish_host_ip: bool,

    /// Publish the pods of headless Services before they are ready
    #[arg(long)]
    pub(crate) always_publish_not_ready_addresses: bool,

    /// Leave out cordoned nodes [default]
    #[arg(long, overrides_with = "no_exclude_unschedulable")]
    exclude_unschedulable: bool,

    /// Publish cordoned nodes too
    #[arg(long)]
    pub(crate) no_exclude_unschedulable: bool,

    /// Follow routes only to Gateways of this name
    #[arg(long, value_name = "NAME", value_parser = values::object_name)]
    pub(crate) gateway_name: Option<String>,

    /// Follow routes only to Gateways in this namespace
    #[arg(long, value_name = "NAMESPACE", value_parser = values::object_name)]
    pub(crate) gateway_namespace: Option<String>,

    /// Follow routes only to Gateways whose labels match
    #[arg(
        long,
        value_name = "SELECTOR",
        default_value = "",
        hide_default_value = true
    )]
    pub(crate) gateway_label_filter: Selector,

    /// Follow routes through ListenerSets
    #[arg(long)]
    pub(crate) gateway_listener_sets: bool,

    /// Publish every pod as POD.DOMAIN
    #[arg(long, value_name = "DOMAIN", value_parser = values::domain)]
    pub(crate) pod_source_domain: Option<Name>,

    /// Publish only pods on the host's network
    #[arg(long)]
    pub(crate) ignore_non_host_network_pods: bool,

    /// A record type that sources may publish (repeatable)
    #[arg(long, value_name = "TYPE", value_parser = values::record_type)]
    #[arg(default_values = ["A", "AAAA", "CNAME"])]
    managed_record_types: Vec<RecordType>,

    /// A record type that sources may not publish (repeatable)
    #[arg(long, value_name = "TYPE", value_parser = values::record_type)]
    exclude_record_types: Vec<RecordType>,

    /// Publish only targets that are addresses in this network (repeatable)
    #[arg(long, value_name = "CIDR")]
    target_net_filter: Vec<Network>,

    /// Publish no address in this network (repeatable)
    #[arg(long, value_name = "CIDR")]
    exclude_target_net: Vec<Network>,

    /// A target for DNSEndpoint entries that have none (repeatable)
    #[arg(long, value_name = "TARGET", value_parser = crate::target::parse)]
    pub(crate) default_targets: Vec<Value>,

    /// Use --default-targets in place of every address and CNAME target
    #[arg(long)]
    pub(crate) force_default_targets: bool,

    /// The TTL of records that set none, such as 60 or 5m [default: 300, or Auto on Cloudflare]
    #[arg(long, value_name = "DURATION", value_parser = values::ttl)]
    pub(crate) min_ttl: Option<u32>,

    /// On Route 53, point at AWS load balancers with a CNAME in place of an alias
    #[arg(long)]
    pub(crate) aws_prefer_cname: bool,

    /// On Route 53, let an alias follow its target's health [default]
    #[arg(long, overrides_with = "no_aws_evaluate_target_health")]
    aws_evaluate_target_health: bool,

    /// On Route 53, let an alias ignore its target's health
    #[arg(long)]
    pub(crate) no_aws_evaluate_target_health: bool,

    /// On Cloudflare, proxy records unless their object says otherwise
    #[arg(long)]
    pub(crate) cloudflare_proxied: bool,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, ValueEnum)]
pub enum Source {
    Unstructured,
    Service,
    Ingress,
    GatewayHttproute,
    GatewayGrpcroute,
    GatewayTlsroute,
    GatewayTcproute,
    GatewayUdproute,
    Crd,
    Node,
    Pod,
}

#[derive(
    Clone, Copy, Debug, Default, serde::Deserialize, Eq, Ord, PartialEq, PartialOrd, ValueEnum,
)]
#[value(rename_all = "verbatim")]
pub enum ServiceType {
    #[default]
    #[serde(rename = "ClusterIP")]
    #[value(name = "ClusterIP")]
    ClusterIp,
    NodePort,
    LoadBalancer,
    ExternalName,
}

impl Flags {
    /// The same settings in their one spelling, checked against each other.
    pub(crate) fn canonical(&self) -> Result<Self, Error> {
        let mut flags = self.clone();
        for texts in [
            &mut flags.fqdn_template,
            &mut flags.target_template,
            &mut flags.fqdn_target_template,
            &mut flags.ingress_class,
        ] {
            texts.retain(|text| !text.is_empty());
            as_set(texts);
        }
        as_set(&mut flags.source);
        as_set(&mut flags.unstructured_resource);
        as_set(&mut flags.service_type_filter);
        as_set(&mut flags.managed_record_types);
        as_set(&mut flags.target_net_filter);
        as_set(&mut flags.exclude_target_net);
        as_set(&mut flags.default_targets);
        let excluded = std::mem::take(&mut flags.exclude_record_types);
        flags
            .managed_record_types
            .retain(|kind| !excluded.contains(kind));
        for name in [
            &mut flags.namespace,
            &mut flags.gateway_name,
            &mut flags.gateway_namespace,
        ] {
            name.take_if(|name| name.is_empty());
        }
        flags.min_ttl.take_if(|seconds| *seconds == 0);
        flags.enable_legacy_annotation_prefix |= flags.annotation_prefix.is_none();
        flags.annotation_prefix.take_if(|prefix| prefix == PREFIX);
        flags.exclude_unschedulable = !flags.no_exclude_unschedulable;
        flags.aws_evaluate_target_health = !flags.no_aws_evaluate_target_health;
        flags.check()?;
        Ok(flags)
    }

    fn check(&self) -> Result<(), Error> {
        let resources = &self.unstructured_resource;
        if self.source.contains(&Source::Unstructured) && resources.is_empty() {
            let message =
                "is required with --source=unstructured; name a kind, such as configmaps.v1";
            return Err(Error::new("unstructured-resource", message));
        }
        if let Some(pair) = resources
            .windows(2)
            .find(|pair| pair[0].holder() == pair[1].holder())
        {
            let message = format!("{} is given at two versions; keep one", pair[0].holder());
            return Err(Error::new("unstructured-resource", message));
        }
        if self.force_default_targets && self.default_targets.is_empty() {
            return Err(Error::new(
                "force-default-targets",
                "needs --default-targets",
            ));
        }
        Ok(())
    }

    pub(crate) fn prefix(&self) -> &str {
        self.annotation_prefix.as_deref().unwrap_or(PREFIX)
    }

    pub(crate) fn takes_service(&self, kind: ServiceType) -> bool {
        self.service_type_filter.is_empty() || self.service_type_filter.contains(&kind)
    }

    pub(crate) fn manages(&self, kind: RecordType) -> bool {
        self.managed_record_types.contains(&kind)
    }

    /// Whether a target passes the network filters. A host name lies in no network.
    pub(crate) fn takes_target(&self, target: &Value) -> bool {
        let within = |networks: &[Network]| networks.iter().any(|network| network.contains(target));
        (self.target_net_filter.is_empty() || within(&self.target_net_filter))
            && !within(&self.exclude_target_net)
    }
}

impl Source {
    /// For a source of routes: their kind, and the listener protocols that carry them.
    pub fn route(self) -> Option<(&'static str, &'static [&'static str])> {
        Some(match self {
            Self::GatewayHttproute => ("HTTPRoute", &["HTTP", "HTTPS"]),
            Self::GatewayGrpcroute => ("GRPCRoute", &["HTTP", "HTTPS"]),
            Self::GatewayTlsroute => ("TLSRoute", &["TLS"]),
            Self::GatewayTcproute => ("TCPRoute", &["TCP", "TLS"]),
            Self::GatewayUdproute => ("UDPRoute", &["UDP"]),
            _ => return None,
        })
    }
}

pub fn as_set<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}
