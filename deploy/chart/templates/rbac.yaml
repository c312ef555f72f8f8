{{- define "zonewarden.roles" }}
{{- $providers := list "cloudflare" "libdns" "rfc2136" "route53" "webhook" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden" "" dict) | nindent 2 }}
rules:
  # Patching is for finalizers.
  - apiGroups: [dns.appthrust.io]
    resources: [zoneclasses, zones]
    verbs: [get, list, watch, patch]
  - apiGroups: [dns.appthrust.io]
    resources: [recordsets]
    verbs: [list, watch, patch]
  - apiGroups: [dns.appthrust.io]
    resources: [zoneunits]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [dns.appthrust.io]
    resources: [zoneclasses/status, zones/status, recordsets/status, zoneunits/status]
    verbs: [patch]
  - apiGroups: [dns.appthrust.io]
    resources: [providers]
    verbs: [get, list, watch, create]
  {{- range $providers }}
  - apiGroups: [dns.appthrust.io]
    resources: [providers]
    resourceNames: [{{ . }}.dns.appthrust.io]
    verbs: [update]
  - apiGroups: [{{ . }}.dns.appthrust.io]
    resources: [{{ . }}identities]
    verbs: [list, watch, patch]
  - apiGroups: [{{ . }}.dns.appthrust.io]
    resources: [{{ . }}identities/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # To tell a deleted object from a deleted CRD.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [recordsets.dns.appthrust.io, zones.dns.appthrust.io]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [zonewarden]
    verbs: [get, list, watch, patch]
---
{{ include "zonewarden.binding" (list . "ClusterRole" "zonewarden" "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
rules:
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsrecords]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [externaldns.k8s.io]
    resources: [dnsrecords/status]
    verbs: [patch]
  {{- if include "zonewarden.provider" . }}
  # The objects that --provider stands for.
  - apiGroups: [dns.appthrust.io]
    resources: [zoneclasses, zones]
    verbs: [create, update, patch]
  {{- range $providers }}
  - apiGroups: [{{ . }}.dns.appthrust.io]
    resources: [{{ . }}identities]
    verbs: [create, update, patch]
  {{- end }}
  {{- end }}
  # A create cannot be limited to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [zonewarden]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [zonewarden-webhook-tls]
    verbs: [get, list, watch{{ if not .Values.certManager.enabled }}, update{{ end }}]
  {{- if not .Values.certManager.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  {{- end }}
---
{{ include "zonewarden.binding" (list . "Role" "zonewarden" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-credentials" "" dict) | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
{{- range .Values.rbac.secretNamespaces | default (list "") }}
---
{{ include "zonewarden.binding" (list $ "ClusterRole" "zonewarden-credentials" .) }}
{{- end }}
{{- end }}
{{- $roles := include "zonewarden.roles" . }}
{{- if include "zonewarden.dryRun" . }}
{{- /* A dry run is only allowed to read. */}}
{{- range splitList "---\n" $roles }}
{{- $object := fromYaml . }}
{{- $rules := list }}
{{- range $rule := $object.rules }}
{{- with without $rule.verbs "create" "update" "patch" "delete" }}
{{- $rules = append $rules (set $rule "verbs" .) }}
{{- end }}
{{- end }}
---
{{ include "zonewarden.fields" (set $object "rules" $rules) }}
{{- end }}
{{- else }}
{{ $roles }}
{{- end }}
