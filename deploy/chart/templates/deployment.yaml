{{- $dryRun := include "zonewarden.dryRun" . }}
{{- $replicas := kindIs "invalid" .Values.replicaCount | ternary .Values.replicas .Values.replicaCount | int }}
{{- if $dryRun }}
{{- $replicas = min $replicas 1 }}
{{- end }}
{{- $security := .Values.podSecurityContext | default dict }}
{{- if and .Values.provider $security.runAsUser }}
{{- /* As in ExternalDNS's chart, so that mounted credentials stay readable. */}}
{{- $security = merge (deepCopy $security) (dict "fsGroup" 65534) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zonewarden.metadata" . | nindent 2 }}
  {{- include "zonewarden.fields" (dict "annotations" .Values.deploymentAnnotations) | nindent 2 }}
spec:
  {{- include "zonewarden.fields" (dict "replicas" (int64 $replicas) "revisionHistoryLimit" .Values.revisionHistoryLimit) | nindent 2 }}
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
        {{- merge (include "zonewarden.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "zonewarden.serviceAccount" . | quote }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      dnsPolicy: {{ .Values.dnsPolicy | default (ternary "ClusterFirstWithHostNet" "ClusterFirst" .Values.hostNetwork) }}
      {{- include "zonewarden.placement" . | nindent 6 }}
      {{- include "zonewarden.fields" (dict
        "automountServiceAccountToken" .Values.automountServiceAccountToken
        "dnsConfig" .Values.dnsConfig
        "hostAliases" .Values.hostAliases
        "imagePullSecrets" (.Values.imagePullSecrets | default (.Values.global | default dict).imagePullSecrets)
        "initContainers" .Values.initContainers
        "nodeSelector" .Values.nodeSelector
        "priorityClassName" .Values.priorityClassName
        "securityContext" $security
        "shareProcessNamespace" .Values.shareProcessNamespace
        "terminationGracePeriodSeconds" .Values.terminationGracePeriodSeconds
        "tolerations" .Values.tolerations
        "volumes" .Values.extraVolumes
      ) | nindent 6 }}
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
            - --log-level={{ get (dict "warning" "warn" "fatal" "error" "panic" "error") .Values.logLevel | default .Values.logLevel }}
            - --log-format={{ .Values.logFormat }}
            {{- range include "zonewarden.args" . | fromJsonArray }}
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
            {{- include "zonewarden.probe" (list "{httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 2}" .Values.readinessProbe) | nindent 12 }}
          livenessProbe:
            {{- include "zonewarden.probe" (list "{httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}" .Values.livenessProbe) | nindent 12 }}
          lifecycle:
            # The API server goes on calling a pod until its endpoints have caught up.
            preStop:
              sleep: {seconds: 5}
          {{- include "zonewarden.fields" (dict
            "envFrom" .Values.envFrom
            "resources" .Values.resources
            "securityContext" .Values.securityContext
            "volumeMounts" .Values.extraVolumeMounts
          ) | nindent 10 }}
        {{- with include "zonewarden.sidecar" . }}
        - {{ nindent 10 . | trim }}
        {{- end }}
        {{- with .Values.extraContainers }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if and .Values.podDisruptionBudget.enabled (gt $replicas 1) }}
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
