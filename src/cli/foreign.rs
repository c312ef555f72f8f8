//! What ExternalDNS has and Zonewarden does not, and whether doing without it could change a record.

use Verdict::{Harmless, Matters, MattersWith};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Verdict {
    Harmless,
    /// Unless it is off or empty.
    Matters,
    /// The same, but only beside this flag with this value, and unless it has this default.
    MattersWith(&'static str, &'static str, &'static str),
}

/// The first line that fits counts. A name that ends in a hyphen stands for all that start so.
const FLAGS: &[(&str, Verdict)] = &[
    // When and how fast work is done.
    (
        "events events-emit listen-endpoint-events min-event-sync-interval provider-cache-time \
         txt-cache-interval batch-change-size batch-change-interval request-timeout \
         kube-api-request-timeout kube-api-qps kube-api-burst aws-api-retries \
         aws-batch-change-size aws-batch-change-size-bytes aws-batch-change-size-values \
         aws-batch-change-interval aws-zones-cache-duration cloudflare-dns-records-per-page \
         rfc2136-batch-change-size rfc2136-load-balancing-strategy \
         webhook-provider-read-header-timeout webhook-provider-idle-timeout \
         webhook-provider-max-body-size",
        Harmless,
    ),
    // It asks for what is done anyway.
    ("txt-new-format-only", Harmless),
    // They tune a provider, a registry, a source or a feature that is itself refused.
    (
        "akamai- alibaba-cloud- aws-sd- azure- coredns- digitalocean- dynamodb- exoscale- \
         godaddy- google- inmemory- ns1- oci- ovh- pdns- pihole- plural- transip- \
         zone-name-filter connector-source-server gloo-namespace openshift-router-name \
         skipper-routegroup-groupversion traefik- cloudflare-custom-hostnames- rfc2136-kerberos- \
         rfc2136-skip-tls-verify tls-ca tls-client-cert tls-client-cert-key",
        Harmless,
    ),
    (
        "server webhook-server create-ptr prefer-alias nat64-networks expose-internal-ipv6",
        Matters,
    ),
    (
        "compatibility resolve-service-load-balancer-hostname",
        MattersWith("source", "service", ""),
    ),
    (
        "crd-source-apiversion",
        MattersWith("source", "crd", "externaldns.k8s.io/v1alpha1"),
    ),
    (
        "crd-source-kind",
        MattersWith("source", "crd", "DNSEndpoint"),
    ),
    ("aws-profile", MattersWith("provider", "aws", "")),
    (
        "cloudflare-custom-hostnames cloudflare-regional-services cloudflare-region-key",
        MattersWith("provider", "cloudflare", ""),
    ),
    (
        "rfc2136-insecure rfc2136-gss-tsig rfc2136-use-tls rfc2136-create-ptr",
        MattersWith("provider", "rfc2136", ""),
    ),
];

/// A flag, the values of it that are not implemented, and what to do.
const VALUES: &[(&str, &str, &str)] = &[
    (
        "provider",
        "akamai alibabacloud aws-sd azure azure-dns azure-private-dns civo coredns digitalocean \
         dnsimple exoscale gandi godaddy google inmemory linode ns1 oci ovh pdns pihole plural \
         scaleway skydns transip",
        "--provider=libdns or --provider=webhook may reach that service",
    ),
    (
        "source",
        "ambassador-host connector contour-httpproxy empty f5-transportserver f5-virtualserver \
         fake gloo-proxy istio-gateway istio-virtualservice kong-tcpingress openshift-route \
         skipper-routegroup traefik-proxy",
        "--source=unstructured publishes from any kind",
    ),
];

pub fn verdict(flag: &str) -> Option<Verdict> {
    let fits = |name: &str| name == flag || name.ends_with('-') && flag.starts_with(name);
    let mut lines = FLAGS.iter();
    let line = lines.find(|(names, _)| names.split_whitespace().any(fits));
    line.map(|(_, verdict)| *verdict)
}

/// What to do, if this is a value that only ExternalDNS has for a flag that both have.
pub fn advice(flag: &str, value: &str) -> Option<&'static str> {
    let mut lines = VALUES.iter();
    let line = lines
        .find(|(name, values, _)| *name == flag && values.split_whitespace().any(|it| it == value));
    line.map(|(.., advice)| *advice)
}

impl Verdict {
    /// `is_given` says whether another flag has a value.
    pub fn forbids(self, value: &str, is_given: impl Fn(&str, &str) -> bool) -> bool {
        let differs = |default| !["", "false", default].contains(&value);
        match self {
            Harmless => false,
            Matters => differs(""),
            MattersWith(flag, needed, default) => differs(default) && is_given(flag, needed),
        }
    }
}
