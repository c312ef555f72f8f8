{{- $service := .Values.service | default dict }}
{{- $sidecar := include "zonewarden.sidecar" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
  {{- include "zonewarden.fields" (pick $service "annotations") | nindent 2 }}
spec:
  {{- include "zonewarden.fields" (pick $service "ipFamilies" "ipFamilyPolicy") | nindent 2 }}
  selector:
    {{- include "zonewarden.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 9443, targetPort: webhook, protocol: TCP}
    - {name: metrics, port: {{ $service.port | default 7979 }}, targetPort: metrics, protocol: TCP}
    {{- if $sidecar }}
    - {name: http-webhook, port: {{ (.Values.provider.webhook.service | default dict).port | default 8080 }}, targetPort: http-webhook, protocol: TCP}
    {{- end }}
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
    - ports: [{port: {{ (get $.Values $port).port }}, protocol: TCP}{{ if and $sidecar (eq $port "metrics") }}, {port: 8080, protocol: TCP}{{ end }}]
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
