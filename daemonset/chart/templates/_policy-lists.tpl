{{/* Variables for the Node's taints. Takes the result of hostcaps.taintRights. */}}
{{- define "hostcaps.policyTaints" -}}
{{- range $name, $object := dict "oldTaints" "oldObject" "newTaints" "object" }}
- name: {{ $name }}
  expression: dyn({{ $object }}).?spec.?taints.orValue([])
{{- end }}
{{- $isWritable := "false" }}
{{- $isRemovable := .lifts | ternary "k == 'hostcaps.dev/not-ready'" "false" }}
{{- if .domains }}
{{- include "hostcaps.policySet" (list "taints" .keys) }}
{{- $isWritable = printf "k != 'hostcaps.dev/not-ready' && (%s || %s)" (include "hostcaps.isInSet" (list "taints" .keys)) (include "hostcaps.isInDomainsCel" .domains) }}
{{- end }}
{{- if .retired }}
{{- include "hostcaps.policySet" (list "retired" .retired) }}
{{- $isRemovable = printf "%s || %s" $isRemovable (include "hostcaps.isInSet" (list "retired" .retired)) }}
{{- end }}
# Whatever the values name, the taints of Kubernetes and of Cluster Autoscaler stay theirs.
- name: unreservedTaints
  expression: >-
    (variables.oldTaints + variables.newTaints).map(t, t.key).filter(k,
      !(k in ['ToBeDeletedByClusterAutoscaler', 'DeletionCandidateOfClusterAutoscaler']) &&
      ({{ include "hostcaps.isInDomainsCel" (list "feature.node.kubernetes.io") }} ||
        !{{ include "hostcaps.isInDomainsCel" (list "kubernetes.io" "k8s.io") }}))
- name: writableTaints
  expression: >-
    variables.unreservedTaints.filter(k, {{ $isWritable }})
- name: removableTaints
  expression: >-
    variables.unreservedTaints.filter(k, {{ $isRemovable }})
- name: foundTaints
  expression: variables.newTaints.filter(t, !(t.key in variables.writableTaints))
- name: keptTaints
  expression: >-
    variables.oldTaints.filter(t, !(t.key in variables.writableTaints) &&
      (!(t.key in variables.removableTaints) || t in variables.foundTaints))
- name: deniedTaints
  expression: >-
    (variables.foundTaints.filter(t, !(t in variables.keptTaints)) +
      variables.keptTaints.filter(t, !(t in variables.foundTaints))).map(t, t.key + ':' + t.effect)
{{- end }}

{{/*
Variables for the Node's conditions. Takes the types that the config names, which the agent is free
to write. It may only give up any other that it has applied.
*/}}
{{- define "hostcaps.policyConditions" -}}
{{- $kubelets := `(?i)^(Ready|(Memory|Disk|PID)Pressure|NetworkUnavailable|OutOfDisk)$` }}
{{- $types := list "HostCapabilitiesReady" }}
{{- range . }}{{ if not (regexMatch $kubelets .) }}{{ $types = append $types . }}{{ end }}{{ end }}
{{- $member := `'k:{"type":"' + c.type + '"}'` }}
{{- include "hostcaps.policySet" (list "conditions" $types) }}
{{- range $name, $status := dict "oldConditions" "oldStatus" "newConditions" "newStatus" }}
- name: {{ $name }}
  expression: >-
    variables.{{ $status }}.?conditions.orValue([]).filter(c,
      ![c.type].exists(k, {{ include "hostcaps.isInSet" (list "conditions" $types) }}))
{{- end }}
- name: conditionHolders
  expression: >-
    variables.oldEntries.filter(m, m.manager != 'before-first-apply' && m.fields[?'f:status'][?'f:conditions'].hasValue())
      .map(m, {'manager': m.manager, 'keys': m.fields['f:status']['f:conditions']})
# Each with the fields that every other manager has in it, and what the request leaves of it.
- name: retiredConditions
  expression: >-
    variables.oldConditions.filter(c,
      variables.conditionHolders.exists(h, h.manager == 'hostcaps' && ({{ $member }}) in h.keys) &&
      !c.type.matches('{{ $kubelets }}')).map(c, {
        'type': dyn(c.type),
        'member': dyn({{ $member }}),
        'old': dyn(c),
        'new': dyn(variables.newConditions.filter(n, n.type == c.type)),
        'shares': dyn(variables.conditionHolders.filter(h, h.manager != 'hostcaps' && ({{ $member }}) in h.keys)
          .map(h, h.keys[{{ $member }}]))})
# When an apply omits a condition, the server removes it unless another manager has its type. If one
# has, the server empties the fields that were the agent's alone.
- name: releasedConditions
  expression: >-
    variables.retiredConditions.filter(r, r.new.size() == 0
      ? !r.shares.exists(fields, 'f:type' in fields)
      : r.new.size() == 1 && [r.old, r.new[0]].all(c, c.all(f, r.old[?f] == r.new[0][?f] ||
          r.new[0][?f].orValue('') in [dyn(''), dyn(null)] && !r.shares.exists(fields, ('f:' + f) in fields))))
- name: releasedTypes
  expression: variables.releasedConditions.map(r, r.type)
- name: removedMembers
  expression: variables.releasedConditions.filter(r, r.new.size() == 0).map(r, r.member)
- name: namedMembers
  expression: >-
    (variables.oldStatus.?conditions.orValue([]) + variables.newStatus.?conditions.orValue([]))
      .filter(c, [c.type].exists(k, {{ include "hostcaps.isInSet" (list "conditions" $types) }}))
      .map(c, {{ $member }})
{{- end }}
