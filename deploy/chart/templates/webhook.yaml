{{- /* The replicas add the CA bundle. Deletes and metadata-only updates never match. */}}
{{- define "zonewarden.webhook" -}}
admissionReviewVersions: [v1]
clientConfig:
  service: {namespace: {{ .Release.Namespace | quote }}, name: zonewarden, port: 9443, path: /validate}
failurePolicy: Fail
sideEffects: None
timeoutSeconds: 10
matchConditions:
  - name: not-zonewarden
    expression: >-
      request.userInfo.username != "system:serviceaccount:{{ .Release.Namespace }}:{{ include "zonewarden.serviceAccount" . }}" ||
      !has(request.options.fieldManager) || request.options.fieldManager != 'zonewarden'
{{- end }}
{{- /* A dry run answers no review, so this would refuse every write. */}}
{{- if not (include "zonewarden.dryRun" .) -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden" "" dict) | nindent 2 }}
webhooks:
  - name: validate.dns.appthrust.io
    rules:
      - apiGroups: [dns.appthrust.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [providers, zoneclasses, zones, recordsets]
        scope: "*"
    {{- include "zonewarden.webhook" . | nindent 4 }}
      - name: spec-changes
        expression: oldObject == null || object.spec != oldObject.spec
  - name: status.dns.appthrust.io
    rules:
      - apiGroups: [dns.appthrust.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [zoneclasses/status, zones/status, recordsets/status, zoneunits/status]
        scope: "*"
    {{- include "zonewarden.webhook" . | nindent 4 }}
  - name: ledger.dns.appthrust.io
    rules:
      - apiGroups: [externaldns.k8s.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [dnsrecords/status]
        scope: "*"
    objectSelector:
      matchExpressions:
        - {key: dns.appthrust.io/zone-namespace, operator: Exists}
    {{- include "zonewarden.webhook" . | nindent 4 }}
{{- end }}
