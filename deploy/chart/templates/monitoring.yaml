{{- define "zonewarden.scrape" -}}
{{- $settings := pick (last . | default dict) "bearerTokenFile" "interval" "metricRelabelings" "relabelings" "scheme" "scrapeTimeout" "tlsConfig" }}
{{- include "zonewarden.fields" (merge (dict "port" (first .) "path" "/metrics") $settings) }}
{{- end }}
{{- if .Values.serviceMonitor.enabled }}
{{- $monitor := .Values.serviceMonitor }}
{{- $labels := merge dict ($monitor.labels | default dict) ($monitor.additionalLabels | default dict) }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden" ($monitor.namespace | default .Release.Namespace) $labels) | nindent 2 }}
  {{- include "zonewarden.fields" (pick $monitor "annotations") | nindent 2 }}
spec:
  {{- if .Values.provider }}
  {{- /* The job is named after the release, as alerts for ExternalDNS expect. */}}
  jobLabel: app.kubernetes.io/instance
  {{- end }}
  {{- include "zonewarden.fields" (pick $monitor "targetLabels") | nindent 2 }}
  namespaceSelector:
    matchNames: [{{ quote .Release.Namespace }}]
  selector:
    matchLabels:
      {{- include "zonewarden.selector" . | nindent 6 }}
  endpoints:
    - {{ include "zonewarden.scrape" (list "metrics" $monitor) | nindent 6 | trim }}
    {{- if include "zonewarden.sidecar" . }}
    - {{ include "zonewarden.scrape" (list "http-webhook" .Values.provider.webhook.serviceMonitor) | nindent 6 | trim }}
    {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden" .Release.Namespace .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "zonewarden.metadataOf" (list . "zonewarden-dashboard" .Release.Namespace .Values.grafanaDashboard.labels) | nindent 2 }}
data:
  zonewarden.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
