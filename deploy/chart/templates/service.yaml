apiVersion: v1
kind: Service
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "zonewarden.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 9443, targetPort: webhook, protocol: TCP}
    - {name: metrics, port: 7979, targetPort: metrics, protocol: TCP}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zonewarden.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "zonewarden.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    {{- range $port, $from := dict "metrics" .metricsFrom "webhook" .webhookFrom }}
    - ports: [{port: {{ (get $.Values $port).port }}, protocol: TCP}]
      {{- with $from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
