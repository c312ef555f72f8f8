{{- /* What the schema cannot say, or not clearly. Renders nothing. */}}
{{- $values := .Values }}
{{- $flags := include "zonewarden.flags" . | fromJson }}
{{- $provider := include "zonewarden.provider" . }}
{{- include "zonewarden.checkDuration" (list "interval" $values.interval 1 30) }}
{{- include "zonewarden.checkDuration" (list "webhook.certificateLifetime" $values.webhook.certificateLifetime 10 3650) }}
{{- if eq (int $values.webhook.port) (int $values.metrics.port) }}
{{- fail "webhook.port and metrics.port must differ" }}
{{- end }}

{{- if not (has $provider (list "" "?" "aws" "cloudflare" "libdns" "rfc2136" "webhook")) }}
{{- fail (printf "provider %s is not built in: use aws, cloudflare or rfc2136, or reach it through webhook or libdns" $provider) }}
{{- end }}
{{- range list "domainFilters" "excludeDomains" "registry" "txtOwnerId" "txtPrefix" "txtSuffix" }}
{{- if and (get $values .) (not $provider) }}
{{- fail (printf "%s needs a provider: set provider, which ExternalDNS's chart defaults to aws" .) }}
{{- end }}
{{- end }}
{{- if and $flags.source (not $flags.policy) }}
{{- fail "policy is required with sources: set it to sync, upsert-only (no deletes, and the default of older ExternalDNS charts) or create-only" }}
{{- end }}
{{- if ne (has "unstructured" ($flags.source | default list)) (not (empty (get $flags "unstructured-resource"))) }}
{{- fail "unstructured in sources and a kind in unstructuredResources go together: set both or neither" }}
{{- end }}
{{- if and (get $flags "txt-prefix") (get $flags "txt-suffix") }}
{{- fail "txtPrefix and txtSuffix exclude each other" }}
{{- end }}
{{- if and (eq $provider "webhook") (not (or (include "zonewarden.sidecar" .) $values.extraContainers (get $flags "webhook-provider-url"))) }}
{{- fail "the webhook provider needs provider.webhook.image, or --webhook-provider-url in extraArgs" }}
{{- end }}

{{- range $flag, $instead := dict
  "admission-address" "set webhook.port"
  "crd-registry-namespace" "install the release in that namespace"
  "interval" "set interval"
  "log-format" "set logFormat"
  "log-level" "set logLevel"
  "metrics-address" "set metrics.port"
}}
{{- range include "zonewarden.extraArgs" $ | fromJsonArray }}
{{- if eq (splitList "=" . | first) (print "--" $flag) }}
{{- fail (printf "extraArgs has --%s, which the chart sets: %s instead" $flag $instead) }}
{{- end }}
{{- end }}
{{- end }}
{{- range list "dry-run" "gateway-listener-sets" "gateway-namespace" "namespace" "service-type-filter" "source" "unstructured-resource" }}
{{- if has "?" (get $flags . | default list) }}
{{- fail (printf "env gives --%s through valueFrom, but the chart's objects depend on it: give it a value" .) }}
{{- end }}
{{- end }}

{{- if eq (base $values.image.repository) "external-dns" }}
{{- fail "image.repository is ExternalDNS's: set it and image.tag to Zonewarden's image" }}
{{- end }}
{{- if ne ($values.namespaceOverride | default .Release.Namespace) .Release.Namespace }}
{{- fail "namespaceOverride is not supported: install the release in that namespace" }}
{{- end }}
{{- if ($values.secretConfiguration | default dict).enabled }}
{{- fail "secretConfiguration is not supported: create the Secret, and mount it with extraVolumes and extraVolumeMounts" }}
{{- end }}
{{- if not (dig "create" true $values.rbac) }}
{{- fail "rbac.create cannot be false: roles that were written for ExternalDNS do not cover Zonewarden" }}
{{- end }}
{{- if not (or (dig "create" true $values.serviceAccount) $values.serviceAccount.name) }}
{{- fail "serviceAccount.create is false, so set serviceAccount.name" }}
{{- end }}
{{- /* Helm reads crds/ only when it installs, and this may be an upgrade from ExternalDNS's chart. */}}
{{- if and .Release.IsUpgrade $provider (not (.Capabilities.APIVersions.Has "externaldns.k8s.io/v1alpha1/DNSRecord")) }}
{{- fail "the DNSRecord CRD is missing: first run kubectl apply -f on the chart's crds/externaldns.yaml" }}
{{- end }}
