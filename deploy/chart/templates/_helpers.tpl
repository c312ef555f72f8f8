{{- define "zonewarden.selector" -}}
app.kubernetes.io/name: zonewarden
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "zonewarden.labels" -}}
{{ include "zonewarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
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
  {{- include "zonewarden.labels" (first .) | fromYaml | merge (deepCopy (index . 3)) | toYaml | nindent 2 }}
{{- end }}

{{/* The metadata of an object named zonewarden in the release's namespace. */}}
{{- define "zonewarden.metadata" -}}
{{ include "zonewarden.metadataOf" (list . "zonewarden" .Release.Namespace dict) }}
{{- end }}

{{/* Binds a role to the ServiceAccount. Takes (root, kind of role, name, namespace). */}}
{{- define "zonewarden.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 3 | empty | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  {{- include "zonewarden.metadataOf" (list (first .) (index . 2) (index . 3) dict) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ index . 2 }}}
subjects:
  - {kind: ServiceAccount, name: zonewarden, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}
