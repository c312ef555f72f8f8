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
