{{- define "hostcaps.name" -}}
{{ contains "hostcaps" .Release.Name | ternary .Release.Name (printf "%s-hostcaps" .Release.Name) }}
{{- end }}

{{- define "hostcaps.labels" -}}
app.kubernetes.io/name: hostcaps
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hostcaps.metadata" -}}
name: {{ include "hostcaps.name" . }}
labels:
  {{- include "hostcaps.labels" . | nindent 2 }}
{{- end }}

{{- define "hostcaps.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "hostcaps.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
