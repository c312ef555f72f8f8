{{/*
The container's arguments, and what follows from them. A flag may come from a value, from extraArgs
or from a variable, so roles and objects follow "zonewarden.flags" and not the values.
*/}}

{{/* The name that the value `provider` gives, as a string or as a map. */}}
{{- define "zonewarden.providerName" -}}
{{- $provider := .Values.provider | default "" }}
{{- if kindIs "map" $provider }}
{{- $provider = $provider.name | default "aws" }}
{{- end }}
{{- tpl $provider . }}
{{- end }}

{{/* extraArgs, as a JSON array. ExternalDNS's chart renders them as templates. */}}
{{- define "zonewarden.extraArgs" -}}
{{- $args := list }}
{{- if kindIs "map" .Values.extraArgs }}
{{- range $flag, $value := .Values.extraArgs }}
{{- if kindIs "invalid" $value }}
{{- $args = append $args (print "--" $flag) }}
{{- else if kindIs "bool" $value }}
{{- $args = append $args (print (ternary "--" "--no-" $value) $flag) }}
{{- else }}
{{- range kindIs "slice" $value | ternary $value (list $value) }}
{{- $args = append $args (print "--" $flag "=" (kindIs "string" . | ternary (tpl (toString .) $) (toJson .))) }}
{{- end }}
{{- end }}
{{- end }}
{{- else }}
{{- range .Values.extraArgs }}
{{- $arg := . }}
{{- if $.Values.provider }}
{{- $arg = tpl . $ }}
{{- end }}
{{- $args = append $args $arg }}
{{- end }}
{{- end }}
{{- toJson (without $args (print "--crd-registry-namespace=" .Release.Namespace)) }}
{{- end }}

{{/* The arguments that say what to publish and where, as a JSON array. */}}
{{- define "zonewarden.args" -}}
{{- $sources := .Values.sources }}
{{- if and .Values.provider (kindIs "invalid" $sources) }}
{{- $sources = list "service" "ingress" }}
{{- end }}
{{- $args := list }}
{{- range $flag, $value := dict
  "annotation-filter" .Values.annotationFilter
  "annotation-prefix" .Values.annotationPrefix
  "combine-fqdn-annotation" .Values.combineFqdnAnnotation
  "domain-filter" .Values.domainFilters
  "enable-legacy-annotation-prefix" .Values.enableLegacyAnnotationPrefix
  "exclude-domains" .Values.excludeDomains
  "fqdn-target-template" .Values.fqdnTargetTemplates
  "fqdn-template" .Values.fqdnTemplates
  "gateway-label-filter" .Values.gatewayLabelFilter
  "gateway-listener-sets" .Values.enableGatewayListenerSets
  "gateway-name" .Values.gatewayName
  "gateway-namespace" .Values.gatewayNamespace
  "ingress-class" .Values.ingressClasses
  "label-filter" .Values.labelFilter
  "managed-record-types" .Values.managedRecordTypes
  "namespace" (.Values.sourceNamespace | default (and .Values.namespaced .Release.Namespace))
  "policy" .Values.policy
  "provider" (include "zonewarden.providerName" .)
  "registry" .Values.registry
  "service-type-filter" .Values.serviceTypeFilter
  "source" $sources
  "target-template" .Values.targetTemplates
  "txt-owner-id" .Values.txtOwnerId
  "txt-prefix" .Values.txtPrefix
  "txt-suffix" .Values.txtSuffix
  "unstructured-resource" .Values.unstructuredResources
}}
{{- if kindIs "slice" $value }}
{{- range $value }}
{{- $args = append $args (printf "--%s=%s" $flag .) }}
{{- end }}
{{- else if $value }}
{{- $args = append $args (kindIs "bool" $value | ternary (print "--" $flag) (printf "--%s=%v" $flag $value)) }}
{{- end }}
{{- end }}
{{- $args = concat $args (include "zonewarden.extraArgs" . | fromJsonArray) }}
{{- /* Last, so that no argument undoes it. */}}
{{- if .Values.dryRun }}
{{- $args = append $args "--dry-run" }}
{{- end }}
{{- toJson $args }}
{{- end }}

{{/*
Each flag that those arguments or env set, with its values, as JSON. A variable that the kubelet
fills in has "?". A switch that the chart looks at is left out if it is off.
*/}}
{{- define "zonewarden.flags" -}}
{{- $flags := dict }}
{{- $args := include "zonewarden.args" . | fromJsonArray }}
{{- range $index, $arg := $args }}
{{- if hasPrefix "--no-" $arg }}
{{- $_ := set $flags (trimPrefix "--no-" $arg) (list "false") }}
{{- else if hasPrefix "--" $arg }}
{{- $parts := trimPrefix "--" $arg | splitn "=" 2 }}
{{- $next := index (append $args "--") (add1 $index) }}
{{- $value := contains "=" $arg | ternary $parts._1 (hasPrefix "--" $next | ternary "true" $next) }}
{{- $_ := set $flags $parts._0 (append (get $flags $parts._0 | default list) $value) }}
{{- end }}
{{- end }}
{{- range .Values.env }}
{{- $flag := trimPrefix "EXTERNAL_DNS_" .name | lower | replace "_" "-" }}
{{- if and (hasPrefix "EXTERNAL_DNS_" .name) (not (hasKey $flags $flag)) }}
{{- $values := .value | default (empty .valueFrom | ternary "" "?") | toString | splitList "\n" | compact }}
{{- $_ := set $flags $flag $values }}
{{- end }}
{{- end }}
{{- range $flag, $values := pick $flags "dry-run" "gateway-listener-sets" }}
{{- if has (last $values | toString | lower) (list "0" "f" "false") }}
{{- $_ := unset $flags $flag }}
{{- end }}
{{- end }}
{{- toJson $flags }}
{{- end }}

{{/* A flag's values, joined by commas, and so empty unless it is set. Takes (root, flag). */}}
{{- define "zonewarden.flag" -}}
{{- get (include "zonewarden.flags" (first .) | fromJson) (last .) | default list | join "," }}
{{- end }}

{{- define "zonewarden.dryRun" -}}
{{- include "zonewarden.flag" (list . "dry-run") }}
{{- end }}

{{- define "zonewarden.provider" -}}
{{- include "zonewarden.flag" (list . "provider") }}
{{- end }}
