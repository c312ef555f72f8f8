{{- include "zonewarden.checkDuration" (list "interval" .Values.interval 1 30) }}
{{- include "zonewarden.checkDuration" (list "webhook.certificateLifetime" .Values.webhook.certificateLifetime 10 3650) }}
{{- if eq (int .Values.webhook.port) (int .Values.metrics.port) }}
{{- fail "webhook.port and metrics.port must differ" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    {{- /* On the host's network a new pod may have to wait for an old one's ports. */}}
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}}
  selector:
    matchLabels:
      {{- include "zonewarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "zonewarden.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: zonewarden
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      dnsPolicy: {{ .Values.dnsPolicy | default (ternary "ClusterFirstWithHostNet" "ClusterFirst" .Values.hostNetwork) }}
      {{- range $field, $value := dict
        "affinity" .Values.affinity
        "imagePullSecrets" .Values.imagePullSecrets
        "nodeSelector" .Values.nodeSelector
        "priorityClassName" .Values.priorityClassName
        "securityContext" .Values.podSecurityContext
        "tolerations" .Values.tolerations
        "volumes" .Values.extraVolumes
      }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "zonewarden.selector" . | nindent 14 }}
        {{- end }}
      containers:
        - name: zonewarden
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - --crd-registry-namespace={{ .Release.Namespace }}
            - --admission-address=[$(POD_IP)]:{{ .Values.webhook.port }}
            - --metrics-address=[$(POD_IP)]:{{ .Values.metrics.port }}
            {{- if .Values.certManager.enabled }}
            - --certificate-issuer=external
            {{- else }}
            - --certificate-lifetime={{ .Values.webhook.certificateLifetime }}
            {{- end }}
            - --interval={{ .Values.interval }}
            - --provider-rate-percent={{ .Values.providerRatePercent }}
            - --log-level={{ .Values.logLevel }}
            - --log-format={{ .Values.logFormat }}
            {{- range concat (include "zonewarden.sourceArgs" . | fromJsonArray) .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: status.podIP}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.webhook.port }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The API server goes on calling a pod until its endpoints have caught up.
            preStop:
              sleep: {seconds: 5}
          {{- range $field, $value := dict
            "envFrom" .Values.envFrom
            "resources" .Values.resources
            "securityContext" .Values.securityContext
            "volumeMounts" .Values.extraVolumeMounts
          }}
          {{- if $value }}
          {{- dict $field $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zonewarden.selector" . | nindent 6 }}
{{- end }}
