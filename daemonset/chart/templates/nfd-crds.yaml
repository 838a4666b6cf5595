{{- /* An upgrade with --reuse-values may lack this value. */}}
{{- if (.Values.nfdCrds | default dict).enabled }}
{{- range .Files.Get "nfd-crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $found := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $marks := dig "metadata" "annotations" dict $found }}
{{- $isOurs := and (eq (get $marks "meta.helm.sh/release-name") $.Release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- /* A tool that renders with no connection, as Argo CD does, passes only the list of APIs. */}}
{{- $exists := or $found ($.Capabilities.APIVersions.Has (printf "%s/v1alpha1/%s" $crd.spec.group $crd.spec.names.kind)) }}
{{- if or $isOurs (not $exists) }}
{{- /* Deleting a CRD deletes all of its objects, which are the vendors'. */}}
{{- $_ := set $crd.metadata "annotations" (dict
  "helm.sh/resource-policy" "keep"
  "argocd.argoproj.io/sync-options" "Prune=false,Delete=false"
  "argocd.argoproj.io/compare-options" "IgnoreExtraneous") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
