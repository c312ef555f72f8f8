{{- /* As templates, so that they are upgraded. Kept, because a CRD takes its objects with it. */}}
{{- range .Files.Get "files/crds.yaml" | splitList "---\n" | compact }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") }}
---
{{ toYaml $crd }}
{{- end }}
