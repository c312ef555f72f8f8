{{/* The flags for sources, as a JSON array. */}}
{{- define "zonewarden.sourceArgs" -}}
{{- if and .Values.sources (not .Values.policy) }}
{{- fail "policy is required with sources: set it to sync, upsert-only (no deletes) or create-only" }}
{{- end }}
{{- if ne (has "unstructured" .Values.sources) (not (empty .Values.unstructuredResources)) }}
{{- fail "unstructured in sources and a kind in unstructuredResources go together: set both or neither" }}
{{- end }}
{{- $args := list }}
{{- range $flag, $value := dict
  "annotation-filter" .Values.annotationFilter
  "annotation-prefix" .Values.annotationPrefix
  "combine-fqdn-annotation" .Values.combineFqdnAnnotation
  "enable-legacy-annotation-prefix" .Values.enableLegacyAnnotationPrefix
  "fqdn-target-template" .Values.fqdnTargetTemplates
  "fqdn-template" .Values.fqdnTemplates
  "gateway-label-filter" .Values.gatewayLabelFilter
  "gateway-listener-sets" .Values.enableGatewayListenerSets
  "gateway-name" .Values.gatewayName
  "gateway-namespace" .Values.gatewayNamespace
  "ingress-class" .Values.ingressClasses
  "label-filter" .Values.labelFilter
  "managed-record-types" .Values.managedRecordTypes
  "namespace" .Values.sourceNamespace
  "policy" .Values.policy
  "service-type-filter" .Values.serviceTypeFilter
  "source" .Values.sources
  "target-template" .Values.targetTemplates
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
{{- toJson $args }}
{{- end }}

{{/*
The kinds that the sources read, as YAML. Each has its group, its plural, the one namespace that it
is read in if there is one, and whether it publishes or is only looked up.
*/}}
{{- define "zonewarden.sourceKinds" -}}
{{- $sources := .Values.sources | default list }}
{{- $namespace := .Values.sourceNamespace | default "" | quote }}
{{- $hasRoutes := false }}
{{- range $sources }}
{{- if eq . "ingress" }}
- {group: networking.k8s.io, plural: ingresses, namespace: {{ $namespace }}, publishes: true}
{{- else if eq . "crd" }}
- {group: externaldns.k8s.io, plural: dnsendpoints, namespace: {{ $namespace }}, publishes: true}
{{- else if eq . "node" }}
- {group: "", plural: nodes, publishes: true}
{{- else if eq . "service" "pod" }}
- {group: "", plural: {{ . }}s, namespace: {{ $namespace }}, publishes: true}
{{- else if hasPrefix "gateway-" . }}
{{- $hasRoutes = true }}
- {group: gateway.networking.k8s.io, plural: {{ trimPrefix "gateway-" . }}s, namespace: {{ $namespace }}, publishes: true}
{{- end }}
{{- end }}
{{- range .Values.unstructuredResources }}
{{- $parts := splitList "." . }}
- {group: {{ rest (rest $parts) | join "." | quote }}, plural: {{ first $parts | quote }}, publishes: true}
{{- end }}
{{- $types := list }}
{{- if has "service" $sources }}
{{- $types = .Values.serviceTypeFilter | default (list "ClusterIP" "NodePort") }}
{{- end }}
{{- $hasEndpoints := or (has "ClusterIP" $types) (has "NodePort" $types) }}
{{- if $hasEndpoints }}
- {group: discovery.k8s.io, plural: endpointslices, namespace: {{ $namespace }}}
{{- end }}
{{- if has "ClusterIP" $types }}
- {group: "", plural: pods, namespace: {{ $namespace }}}
{{- end }}
{{- if or $hasEndpoints (has "pod" $sources) }}
- {group: "", plural: nodes}
{{- end }}
{{- if $hasRoutes }}
- {group: gateway.networking.k8s.io, plural: gateways, namespace: {{ .Values.gatewayNamespace | default "" | quote }}}
{{- if .Values.enableGatewayListenerSets }}
- {group: gateway.networking.k8s.io, plural: listenersets}
{{- end }}
{{- end }}
{{- end }}
