{{- $taints := include "hostcaps.taintRights" . | fromJson -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  {{- if or $taints.domains $taints.retired }}
  annotations:
    # The next upgrade reads this, so that the agent can remove a taint that has left the config.
    hostcaps.dev/taints: {{ omit $taints "lifts" | toJson | quote }}
  {{- end }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch{{ if or $taints.domains $taints.retired $taints.lifts }}, patch{{ end }}]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  {{- if ((.Values.config | default dict).nfd | default dict).objects }}
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules, nodefeatures]
    verbs: [list, watch]
  {{- end }}
  {{- if include "hostcaps.reports" . }}
  {{- include "hostcaps.reportRights" . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "hostcaps.name" . }}
{{ include "hostcaps.subjects" . }}
---
# A Node's Events live in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "hostcaps.name" . }}
{{ include "hostcaps.subjects" . }}
