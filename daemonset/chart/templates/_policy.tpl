{{/* What both policies share: whose requests they judge, and which node a pod's token is bound to. */}}
{{- define "hostcaps.policySubject" -}}
failurePolicy: Fail
matchConditions:
  - name: is-the-agent
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "hostcaps.name" . }}'
variables:
  - name: ownNode
    expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
{{- end }}

{{- define "hostcaps.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ . }}
spec:
  policyName: {{ . }}
  validationActions: [Deny]
{{- end }}

{{/*
Variables for one map of the Node: old_NAME, new_NAME, changed_NAME, and sole_NAME, the changed
keys that the agent alone manages. Takes (list NAME PARENT), such as (list "labels" "metadata").
*/}}
{{- define "hostcaps.policyDiff" -}}
{{- $name := index . 0 }}{{ $parent := index . 1 -}}
- name: old_{{ $name }}
  expression: dyn(oldObject).?{{ $parent }}.?{{ $name }}.orValue({})
- name: new_{{ $name }}
  expression: dyn(object).?{{ $parent }}.?{{ $name }}.orValue({})
- name: changed_{{ $name }}
  expression: >-
    variables.new_{{ $name }}.filter(k, variables.old_{{ $name }}[?k] != variables.new_{{ $name }}[?k]) +
    variables.old_{{ $name }}.filter(k, !(k in variables.new_{{ $name }}))
- name: sole_{{ $name }}
  expression: >-
    variables.changed_{{ $name }}.filter(k, k in variables.old_{{ $name }} &&
      dyn(oldObject).metadata.?managedFields.orValue([])
        .filter(m, m.?fieldsV1[?'f:{{ $parent }}'][?'f:{{ $name }}'][?('f:' + k)].hasValue())
        .map(m, m.manager) == ['hostcaps'])
{{- end }}

{{/* A CEL test of the key k against a list of domains and their subdomains. */}}
{{- define "hostcaps.inDomains" -}}
k.contains('/') && {{ toJson . }}.exists(d, ('.' + k.split('/')[0]).endsWith('.' + d))
{{- end }}
