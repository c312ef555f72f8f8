# Values in the forms that ExternalDNS's chart takes, unset ones included.
global: {imagePullSecrets: [{name: registry}]}
nameOverride:
fullnameOverride: dns
namespaceOverride:
commonLabels: {team: platform}
replicaCount: 1
deploymentStrategy: {type: Recreate}
deploymentAnnotations: {example.com/owner: platform}
revisionHistoryLimit: 0
terminationGracePeriodSeconds: 60
automountServiceAccountToken: true
shareProcessNamespace: false
priorityClassName:
dnsPolicy: None
dnsConfig: {nameservers: [192.0.2.53]}
hostAliases: [{ip: 192.0.2.54, hostnames: [api.example.net]}]
serviceAccount:
  name:
  labels: {azure.workload.identity/use: "true"}
  annotations: {example.com/namespace: "{{ .Release.Namespace }}"}
  automountServiceAccountToken: true
service: {enabled: true, port: 8000, annotations: {example.com/scrape: "true"}, ipFamilyPolicy: SingleStack}
rbac:
  create: true
  additionalPermissions: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
readinessProbe: {httpGet: {path: /healthz, port: http}, failureThreshold: 6}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname}}
initContainers: [{name: prepare, image: registry.example.com/prepare}]
extraContainers: [{name: proxy, image: registry.example.com/proxy}]
extraVolumes: [{name: token, secret: {secretName: token}}]
serviceMonitor:
  enabled: true
  namespace: dns
  additionalLabels: {release: prometheus}
  interval:
  scrapeTimeout: 5s
secretConfiguration: {enabled: false}
logLevel: warning
triggerLoopOnEvent: true
namespaced: true
sourceNamespace:
labelFilter:
policy: upsert-only
registry: txt
txtOwnerId: blue
txtPrefix:
txtSuffix: -own
domainFilters: [example.com]
excludeDomains: [lab.example.com]
provider:
  name: webhook
  webhook:
    image: {repository: registry.example.com/vendor, tag: v1}
    args: [--port=8888]
    env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token}}}]
    extraVolumeMounts: [{name: token, mountPath: /token}]
    livenessProbe: {initialDelaySeconds: 30}
    serviceMonitor: {interval: 1m}
extraArgs:
  aws-evaluate-target-health: false
  crd-registry-namespace: "{{ .Release.Namespace }}"
  default-targets: [192.0.2.1, 192.0.2.2]
  fqdn-template: '{{ "{{.Name}}" }}.{{ .Release.Namespace }}.example.com'
  webhook-provider-max-body-size: 33554432
