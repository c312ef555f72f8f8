{{- define "zonewarden.selector" -}}
app.kubernetes.io/name: zonewarden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "zonewarden.labels" -}}
{{ include "zonewarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- range $key, $value := omit (.Values.commonLabels | default dict) "app.kubernetes.io/name" "app.kubernetes.io/instance" "app.kubernetes.io/version" "app.kubernetes.io/managed-by" }}
{{ quote $key }}: {{ quote $value }}
{{- end }}
{{- end }}

{{/*
Metadata. Takes (root, name, namespace, labels); an empty namespace is for a cluster-scoped object.
*/}}
{{- define "zonewarden.metadataOf" -}}
name: {{ index . 1 }}
{{- with index . 2 }}
namespace: {{ quote . }}
{{- end }}
labels:
  {{- include "zonewarden.labels" (first .) | fromYaml | merge (deepCopy (index . 3 | default dict)) | toYaml | nindent 2 }}
{{- end }}

{{/* The metadata of an object named zonewarden in the release's namespace. */}}
{{- define "zonewarden.metadata" -}}
{{ include "zonewarden.metadataOf" (list . "zonewarden" .Release.Namespace dict) }}
{{- end }}

{{/* The entries of a map that are set, as YAML. False and 0 are set, and what is empty is not. */}}
{{- define "zonewarden.fields" -}}
{{- $set := dict }}
{{- range $field, $value := . }}
{{- if or $value (has (kindOf $value) (list "bool" "float64" "int64")) }}
{{- $_ := set $set $field $value }}
{{- end }}
{{- end }}
{{- if $set }}
{{- toYaml $set }}
{{- end }}
{{- end }}

{{/* Binds a role to the ServiceAccount. Takes (root, kind of role, name, namespace). */}}
{{- define "zonewarden.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 3 | empty | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  {{- include "zonewarden.metadataOf" (list (first .) (index . 2) (index . 3) dict) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ index . 2 }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "zonewarden.serviceAccount" (first .) | quote }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

{{/* Fails on a duration that the binary would refuse. Takes (name, value, least seconds, most days). */}}
{{- define "zonewarden.checkDuration" -}}
{{- $units := dict "s" 1 "m" 60 "h" 3600 "d" 86400 }}
{{- $seconds := 0.0 }}
{{- range regexFindAll "[0-9]+[smhd]" (index . 1) -1 }}
{{- $seconds = addf $seconds (mulf (regexFind "[0-9]+" .) (get $units (trunc -1 .))) }}
{{- end }}
{{- if or (lt $seconds (float64 (index . 2))) (gt $seconds (mulf (index . 3) 86400)) }}
{{- fail (printf "%s must be from %ds to %dd, not %s" (index . 0) (index . 2) (index . 3) (index . 1)) }}
{{- end }}
{{- end }}
