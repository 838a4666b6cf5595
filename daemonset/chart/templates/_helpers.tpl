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

{{- define "hostcaps.image" -}}
{{- with .Values.image -}}
image: {{ .digest | empty | ternary (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) (printf "%s@%s" .repository .digest) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- end }}

{{- define "hostcaps.configData" -}}
config.yaml: |
  {{- include "hostcaps.configYaml" . | nindent 2 }}
{{- end }}

{{/*
An affinity that also keeps a pod off virtual nodes, which have no host, and off the named Nodes.
Terms are alternatives, so each one gets the exclusions. Takes (list AFFINITY NODE_NAMES).
*/}}
{{- define "hostcaps.affinity" -}}
{{- $affinity := deepCopy (index . 0 | default dict) }}
{{- $virtual := list
  (dict "key" "eks.amazonaws.com/compute-type" "operator" "NotIn" "values" (list "fargate"))
  (dict "key" "type" "operator" "NotIn" "values" (list "virtual-kubelet"))
  (dict "key" "virtual-kubelet.io/provider" "operator" "DoesNotExist")
  (dict "key" "liqo.io/type" "operator" "NotIn" "values" (list "virtual-node"))
  (dict "key" "node-role.kubernetes.io/virtual-node" "operator" "DoesNotExist")
  (dict "key" "node.kubernetes.io/instance-type" "operator" "NotIn" "values" (list "eklet" "virtual-node")) }}
{{- $named := list }}
{{- range index . 1 }}
{{- $named = append $named (dict "key" "metadata.name" "operator" "NotIn" "values" (list .)) }}
{{- end }}
{{- $nodeAffinity := $affinity.nodeAffinity | default dict }}
{{- $given := ($nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution | default dict).nodeSelectorTerms }}
{{- $terms := $given | default (list dict) }}
{{- range $term := $terms }}
{{- /* An empty term of the user's matches no node, and must stay so. */}}
{{- if or (not $given) $term.matchExpressions $term.matchFields }}
{{- $_ := set $term "matchExpressions" (concat ($term.matchExpressions | default list) $virtual) }}
{{- if $named }}{{ $_ := set $term "matchFields" (concat ($term.matchFields | default list) $named) }}{{ end }}
{{- end }}
{{- end }}
{{- $_ := set $nodeAffinity "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms) }}
{{- toYaml (set $affinity "nodeAffinity" $nodeAffinity) }}
{{- end }}
