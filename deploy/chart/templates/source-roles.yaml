{{- /* The rules by namespace. Those under the empty one hold in the whole cluster. */}}
{{- $rules := dict }}
{{- range include "zonewarden.sourceKinds" . | fromYamlArray }}
{{- $namespace := .namespace | default "" }}
{{- /* Before a record is deleted, its object is read live, and so is that object's CRD. */}}
{{- $verbs := empty .publishes | ternary (list "list" "watch") (list "get" "list" "watch") }}
{{- $rule := dict "apiGroups" (list .group) "resources" (list .plural) "verbs" $verbs }}
{{- $_ := set $rules $namespace (append (get $rules $namespace | default list) $rule) }}
{{- if and .publishes (contains "." .group) (not (has .group (list "discovery.k8s.io" "networking.k8s.io"))) }}
{{- $rule := dict
  "apiGroups" (list "apiextensions.k8s.io")
  "resources" (list "customresourcedefinitions")
  "resourceNames" (list (printf "%s.%s" .plural .group))
  "verbs" (list "get")
}}
{{- $_ := set $rules "" (append (get $rules "" | default list) $rule) }}
{{- end }}
{{- end }}
{{- range .Values.rbac.additionalPermissions }}
{{- $namespace := empty $.Values.namespaced | ternary "" (include "zonewarden.flag" (list $ "namespace")) }}
{{- $_ := set $rules $namespace (append (get $rules $namespace | default list) .) }}
{{- end }}
{{- range $namespace, $list := $rules }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "zonewarden.metadataOf" (list $ "zonewarden-sources" $namespace dict) | nindent 2 }}
rules:
  {{- toYaml $list | nindent 2 }}
---
{{ include "zonewarden.binding" (list $ $kind "zonewarden-sources" $namespace) }}
{{- end }}
