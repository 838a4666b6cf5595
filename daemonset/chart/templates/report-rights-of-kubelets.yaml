{{- if (.Values.kubeletReports | default dict).enabled }}
{{- $name := printf "%s-kubelet-reports" (include "hostcaps.name" .) }}
{{- if .Values.admissionPolicy.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
spec:
  {{- include "hostcaps.reportConstraints" . | nindent 2 }}
  failurePolicy: Fail
  matchConditions:
    - name: is-a-kubelet
      expression: "'system:nodes' in request.userInfo.groups"
  variables:
    - name: ownNode
      expression: "request.userInfo.username.startsWith('system:node:') ? request.userInfo.username.substring(12) : ''"
  {{- include "hostcaps.reportValidations" . | nindent 2 }}
---
{{ include "hostcaps.policyBinding" $name }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  {{- include "hostcaps.reportRights" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:nodes
{{- end }}
