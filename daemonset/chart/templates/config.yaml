{{- /* Without the validation Job, an agent would exit on these configs when it next starts. */}}
{{- $config := .Values.config | default dict }}
{{- range prepend ($config.pools | default list) $config }}
{{- range .rules }}
{{- if eq (toString .when) "" }}
{{- fail (printf "The rule %q has an empty `when`. If the expression starts with !, put it in quotes, because YAML takes !word for a tag." .name) }}
{{- end }}
{{- end }}
{{- end }}
{{- if and (regexMatch `^v?0\.1\.0$` (toString .Values.image.tag)) (not .Values.image.digest) }}
{{- fail (printf "This chart cannot run the image of release 0.1.0. Build the image of %s, and change or clear image.tag." .Chart.AppVersion) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
data:
  {{- include "hostcaps.configData" . | nindent 2 }}
