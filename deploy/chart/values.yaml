# A cluster has one Zonewarden, so the chart's objects are named `zonewarden` whatever the release is
# called. The release's namespace holds the ledger: keep to the same one.

image:
  # No image is published yet. Build deploy/Dockerfile, push it, and name it here.
  repository: localhost/zonewarden
  # Defaults to the chart's appVersion.
  tag: ""
  # Used instead of the tag if given, as sha256:...
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica serves admission, and one runs the controllers.
replicas: 2
podDisruptionBudget:
  # Left out with a single replica, which would block every drain.
  enabled: true

# ExternalDNS's way to name zones, in place of Zone objects of your own: aws, cloudflare, rfc2136,
# webhook or libdns. Its flags go in extraArgs, and its credentials in env. The long form is
# {name: webhook, webhook: {...}}, where `webhook` describes a sidecar as in ExternalDNS's chart: image
# (repository, tag, pullPolicy), args, env, extraVolumeMounts, resources, securityContext,
# livenessProbe, readinessProbe, service.port and serviceMonitor.
provider:
# The domains that the provider may publish in, and those under them that it may not.
domainFilters: []
excludeDomains: []
# How the provider's zones record ownership: txt (the default) or crd.
registry: ""
# Tells this installation's markers and DNSRecords from others'. Defaults to "default". Keep to one.
txtOwnerId: ""
# What goes before a marker's name, or else after its first label.
txtPrefix: ""
txtSuffix: ""
# Logs what would change and writes nothing, with one replica and no admission webhook.
dryRun: false

# The kinds of object that publish records, besides RecordSets: service, ingress, gateway-httproute,
# gateway-grpcroute, gateway-tlsroute, gateway-tcproute, gateway-udproute, crd (DNSEndpoint), node,
# pod and unstructured. Zonewarden may read only what the chosen ones need.
#
# When a change to the values from here to gatewayLabelFilter leaves a record without its source, the
# record is held until its deletion is approved on the Zone.
#
# Unset means none, or service and ingress if `provider` is set.
sources:
# What sources may do to their records: sync, upsert-only (no deletes) or create-only. Required with
# any source.
policy: ""
# The kinds for the unstructured source, as plural.version.group, or configmaps.v1 for a core kind.
# They may be read in every namespace, since the chart cannot tell which are cluster-scoped.
unstructuredResources: []
# Go templates that give an object's hosts, an unstructured object's targets, and host:target pairs.
fqdnTemplates: []
targetTemplates: []
fqdnTargetTemplates: []
# Publishes the templates' hosts even for an object that has its own.
combineFqdnAnnotation: false
# The one namespace to publish from. Empty means all.
sourceNamespace: ""
# Makes sourceNamespace default to the release's namespace.
namespaced: false
# Selectors that an object's labels and annotations must match, such as "team in (shop, pay)".
labelFilter: ""
annotationFilter: ""
# The one prefix to read annotations under. By default both external-dns.kubernetes.io/ and
# external-dns.alpha.kubernetes.io/ are read.
annotationPrefix: ""
# Reads external-dns.alpha.kubernetes.io/ as well as annotationPrefix.
enableLegacyAnnotationPrefix: false
# The record types that sources may publish. Empty means A, AAAA and CNAME.
managedRecordTypes: []
# The classes of Ingress to publish. Empty means all.
ingressClasses: []
# The types of Service to publish. Empty means all. ClusterIP needs to read Pods, and it and NodePort
# need to read Nodes and EndpointSlices.
serviceTypeFilter: []
# Follows routes through ListenerSets.
enableGatewayListenerSets: false
# The Gateways that routes are followed to. Empty means all.
gatewayName: ""
gatewayNamespace: ""
gatewayLabelFilter: ""

# How often zones are checked for drift, from 1s to 30d.
interval: 1m
# How much of each provider account's documented request limit to use.
providerRatePercent: 80
# error, warn, info, debug or trace.
logLevel: info
# text or json.
logFormat: text
# More flags; see `zonewarden --help`. A list of arguments, or a map from a flag's name to its value,
# a list of values, true or false. A map, or a list beside `provider`, is rendered as a Helm template.
extraArgs:
# More environment variables, in the form that a container takes.
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []
extraContainers: []
initContainers: []

webhook:
  # The API server must be able to reach the pods on this port. Private GKE clusters allow 10250.
  port: 9443
  # How long a self-signed certificate is valid, from 10s to 3650d. It is renewed at two thirds of that.
  certificateLifetime: 365d

# Has cert-manager issue the webhook's certificate. Zonewarden then only reads the Secret.
certManager:
  enabled: false
  # An issuer of your own, as {name, kind}. By default the chart makes a self-signed one.
  issuerRef: {}

serviceAccount:
  create: true
  # Defaults to zonewarden.
  name: ""
  labels: {}
  # For a cloud identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

rbac:
  # The namespaces whose Secrets identities may name. Empty means all. Secrets are only ever read by
  # name, never listed.
  secretNamespaces: []
  # Lets the built-in admin and edit roles manage Zones and RecordSets, and view read them.
  # Every signed-in user may then read Providers too.
  aggregate: true
  # More rules for the ServiceAccount, such as a sidecar's.
  additionalPermissions: []

service:
  annotations: {}
  # The Service's port for the metrics.
  port: 7979
  ipFamilies: []
  ipFamilyPolicy:

# For clusters whose API server cannot reach pod addresses. Replicas then need a node each.
hostNetwork: false
# Defaults to ClusterFirst, or ClusterFirstWithHostNet with hostNetwork.
dnsPolicy: ""
dnsConfig:
hostAliases: []

# Enough for 10,000 records.
resources:
  requests: {cpu: 50m, memory: 128Mi}

commonLabels: {}
deploymentAnnotations: {}
revisionHistoryLimit:
automountServiceAccountToken:
shareProcessNamespace:
terminationGracePeriodSeconds:
# Only the timing of a probe can be set.
livenessProbe: {}
readinessProbe: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# By default replicas prefer different nodes.
topologySpreadConstraints: []

# On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

networkPolicy:
  enabled: false
  # Who may call the webhook and the metrics, as NetworkPolicy peers. Empty means anyone.
  webhookFrom: []
  metricsFrom: []
  # Egress rules. Empty leaves egress open; otherwise allow the API server, DNS and your providers.
  egress: []

metrics:
  # Serves /metrics, /healthz and /readyz.
  port: 7979

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  # Also takes additionalLabels, annotations, namespace, targetLabels, and an endpoint's scrapeTimeout,
  # scheme, tlsConfig, bearerTokenFile, relabelings and metricRelabelings.
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
