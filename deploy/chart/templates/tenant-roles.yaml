{{- $edit := dict }}
{{- $view := dict }}
{{- if .Values.rbac.aggregate }}
{{- $edit = dict "rbac.authorization.k8s.io/aggregate-to-admin" "true" "rbac.authorization.k8s.io/aggregate-to-edit" "true" }}
{{- $view = dict "rbac.authorization.k8s.io/aggregate-to-view" "true" }}
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-edit" "" $edit) | nindent 2 }}
rules:
  - apiGroups: [dns.appthrust.io]
    resources: [zones, recordsets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-view" "" $view) | nindent 2 }}
rules:
  - apiGroups: [dns.appthrust.io]
    resources: [zones, recordsets, zoneunits]
    verbs: [get, list, watch]
{{- if .Values.rbac.aggregate }}
---
# A Provider holds only schemas, which tenants' tools need as they need those of CRDs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-providers" "" dict) | nindent 2 }}
rules:
  - apiGroups: [dns.appthrust.io]
    resources: [providers]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-providers" "" dict) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zonewarden-providers}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
