{{- /* The RuntimeClasses and admission policies: the files that the kustomization lists. */}}
{{- range (.Files.Get "manifests/kustomization.yaml" | fromYaml).resources }}
---
{{ $.Files.Get (printf "manifests/%s" .) }}
{{- end }}
