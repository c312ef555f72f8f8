{{/*
A cloud role trusts a ServiceAccount by name, so ExternalDNS's values keep the name that its chart
gave, where the values or the release's name tell it.
*/}}
{{- define "zonewarden.serviceAccount" -}}
{{- $keepsName := and .Values.provider (contains (.Values.nameOverride | default "external-dns") .Release.Name) }}
{{- coalesce .Values.serviceAccount.name .Values.fullnameOverride (and $keepsName .Release.Name) "zonewarden" }}
{{- end }}

{{/* The port and probes of the webhook provider's container are those of ExternalDNS's chart. */}}
{{- define "zonewarden.sidecar" -}}
{{- if and (kindIs "map" .Values.provider) (eq (include "zonewarden.providerName" .) "webhook") }}
{{- $sidecar := .Values.provider.webhook | default dict }}
{{- $image := $sidecar.image | default dict }}
{{- if $image.repository }}
{{- $probe := dict "httpGet" (dict "path" "/healthz" "port" "http-webhook") "timeoutSeconds" 5 }}
{{- $container := dict
  "name" "webhook"
  "image" (print $image.repository ":" (required "provider.webhook.image.tag is required" $image.tag))
  "imagePullPolicy" ($image.pullPolicy | default "IfNotPresent")
  "ports" (list (dict "name" "http-webhook" "containerPort" 8080 "protocol" "TCP"))
  "args" $sidecar.args
  "env" $sidecar.env
  "resources" $sidecar.resources
  "securityContext" $sidecar.securityContext
  "volumeMounts" $sidecar.extraVolumeMounts
}}
{{- range $name, $defaults := dict
  "livenessProbe" (dict "initialDelaySeconds" 10 "failureThreshold" 2)
  "readinessProbe" (dict "initialDelaySeconds" 5 "failureThreshold" 6)
}}
{{- $given := get $sidecar $name | default dict }}
{{- $base := pick $given "exec" "grpc" "tcpSocket" | empty | ternary $probe dict }}
{{- $_ := set $container $name (mergeOverwrite $defaults (deepCopy $base) $given) }}
{{- end }}
{{- include "zonewarden.fields" $container }}
{{- end }}
{{- end }}
{{- end }}

{{/* Our own probe, with the timing that the values give. Takes (probe as YAML, value). */}}
{{- define "zonewarden.probe" -}}
{{- omit (last . | default dict) "exec" "grpc" "httpGet" "tcpSocket" | mergeOverwrite (fromYaml (first .)) | toYaml }}
{{- end }}

{{/* The affinity and the spread of the pods. A term that selects no pods means the release's. */}}
{{- define "zonewarden.placement" -}}
{{- $affinity := deepCopy (.Values.affinity | default dict) }}
{{- $spread := .Values.topologySpreadConstraints | default (list (dict
  "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway"
)) | deepCopy }}
{{- $terms := $spread }}
{{- range pick $affinity "podAffinity" "podAntiAffinity" }}
{{- $terms = concat $terms (.requiredDuringSchedulingIgnoredDuringExecution | default list) }}
{{- range .preferredDuringSchedulingIgnoredDuringExecution }}
{{- $terms = append $terms .podAffinityTerm }}
{{- end }}
{{- end }}
{{- range $terms }}
{{- if not (hasKey . "labelSelector") }}
{{- $_ := set . "labelSelector" (dict "matchLabels" (include "zonewarden.selector" $ | fromYaml)) }}
{{- end }}
{{- end }}
{{- include "zonewarden.fields" (dict "affinity" $affinity "topologySpreadConstraints" $spread) }}
{{- end }}
