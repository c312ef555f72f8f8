{{- if and .Values.certManager.enabled (not (include "zonewarden.dryRun" .)) }}
{{- if not .Values.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  secretName: zonewarden-webhook-tls
  commonName: zonewarden
  dnsNames: [zonewarden.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "name" "zonewarden" "kind" "Issuer") | toYaml | nindent 4 }}
{{- end }}
