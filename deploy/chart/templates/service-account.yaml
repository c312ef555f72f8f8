{{- $account := .Values.serviceAccount }}
{{- $name := include "zonewarden.serviceAccount" . }}
{{- $creates := dig "create" true $account }}
{{- /* A dry run beside ExternalDNS borrows its ServiceAccount, and so its cloud role. */}}
{{- if and $creates (include "zonewarden.dryRun" .) }}
{{- with lookup "v1" "ServiceAccount" .Release.Namespace $name }}
{{- $creates = eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" .) $.Release.Name }}
{{- end }}
{{- end }}
{{- if $creates }}
{{- $annotations := dict }}
{{- range $key, $value := $account.annotations }}
{{- $_ := set $annotations (tpl $key $) (tpl $value $) }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "zonewarden.metadataOf" (list . (quote $name) .Release.Namespace $account.labels) | nindent 2 }}
  {{- include "zonewarden.fields" (dict "annotations" $annotations) | nindent 2 }}
{{ include "zonewarden.fields" (pick $account "automountServiceAccountToken") }}
{{- end }}
