{{- if and .Values.admissionPolicy.enabled (include "hostcaps.reports" .) }}
{{- $name := printf "%s-reports" (include "hostcaps.name" .) -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  {{- include "hostcaps.reportConstraints" . | nindent 2 }}
  {{- include "hostcaps.policySubject" . | nindent 2 }}
  {{- include "hostcaps.reportValidations" . | nindent 2 }}
---
{{ include "hostcaps.policyBinding" $name }}
{{- end }}
