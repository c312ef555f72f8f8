{{/*
The kinds that the sources read, as YAML. Each has its group, its plural, the one namespace that it
is read in if there is one, and whether it publishes or is only looked up.
*/}}
{{- define "zonewarden.sourceKinds" -}}
{{- $flags := include "zonewarden.flags" . | fromJson }}
{{- $sources := $flags.source | default list | uniq }}
{{- $namespace := include "zonewarden.flag" (list . "namespace") | quote }}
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
{{- range get $flags "unstructured-resource" | default list }}
{{- $parts := splitList "." . }}
- {group: {{ rest (rest $parts) | join "." | quote }}, plural: {{ first $parts | quote }}, publishes: true}
{{- end }}
{{- $types := list }}
{{- if has "service" $sources }}
{{- $types = get $flags "service-type-filter" | default (list "ClusterIP" "NodePort") }}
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
- {group: gateway.networking.k8s.io, plural: gateways, namespace: {{ include "zonewarden.flag" (list . "gateway-namespace") | quote }}}
{{- if get $flags "gateway-listener-sets" }}
- {group: gateway.networking.k8s.io, plural: listenersets}
{{- end }}
{{- end }}
{{- end }}
