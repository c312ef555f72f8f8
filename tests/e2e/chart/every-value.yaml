# Turns on all that the chart can render.
image:
  repository: registry.example.com/zonewarden
  tag: unused
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullPolicy: Always
imagePullSecrets: [{name: registry}]
replicas: 3
sources: [service, gateway-httproute, unstructured]
policy: upsert-only
unstructuredResources: [configmaps.v1, caches.v1.example.net]
fqdnTemplates: ["{{.Name}}.example.com"]
targetTemplates: ['{{index .Annotations "target"}}']
fqdnTargetTemplates: ["{{.Name}}.example.net:192.0.2.1"]
combineFqdnAnnotation: true
sourceNamespace: dns
labelFilter: team in (shop, pay)
annotationFilter: "!internal"
annotationPrefix: example.net/
enableLegacyAnnotationPrefix: true
managedRecordTypes: [A, TXT]
ingressClasses: [outer]
serviceTypeFilter: [NodePort]
enableGatewayListenerSets: true
gatewayName: edge
gatewayNamespace: dns
gatewayLabelFilter: tier=outer
interval: 1h30m
providerRatePercent: 50
logLevel: debug
logFormat: json
extraArgs: [--help]
env: [{name: AWS_REGION, value: eu-west-1}]
envFrom: [{secretRef: {name: settings}}]
extraVolumes: [{name: cache, emptyDir: {}}]
extraVolumeMounts: [{name: cache, mountPath: /cache}]
webhook: {port: 10250, certificateLifetime: 3650d}
certManager:
  enabled: true
  issuerRef: {name: company, kind: ClusterIssuer}
serviceAccount:
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::123456789012:role/zonewarden"}
rbac: {secretNamespaces: [dns], aggregate: false}
hostNetwork: true
dnsPolicy: Default
resources: {limits: {memory: 1Gi}}
podAnnotations: {example.com/owner: platform}
podLabels: {team: platform}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: platform}}}
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
podSecurityContext: {runAsUser: null, runAsGroup: null}
securityContext: {privileged: false}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {team: monitoring}}}]
  egress: [{ports: [{port: 443}]}]
metrics: {port: 17979}
serviceMonitor: {enabled: true, interval: 1m, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
grafanaDashboard: {enabled: true, labels: {folder: dns}}
