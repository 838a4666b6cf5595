{{- /* A template, since Helm installs the folder crds/ only once. When it goes, the reports go too. */}}
{{- if or (include "hostcaps.reports" .) (.Values.kubeletReports | default dict).enabled }}
{{- $found := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "hostreports.hostcaps.dev" }}
{{- $marks := dig "metadata" "annotations" dict $found }}
{{- $isOurs := and (eq (get $marks "meta.helm.sh/release-name") .Release.Name) (eq (get $marks "meta.helm.sh/release-namespace") .Release.Namespace) }}
{{- if or $isOurs (not $found) }}
{{ .Files.Get "report-crd.yaml" }}
{{- end }}
{{- end }}
