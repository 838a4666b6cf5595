{{- if .Values.admissionPolicy.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "The admission policy needs Kubernetes 1.30. With admissionPolicy.enabled=false, each pod's token can change the labels and status of any Node." }}
{{- end }}
{{- $name := include "hostcaps.name" . }}
{{- $nfd := (.Values.config | default dict).nfd | default dict }}
{{- $isNfd := or $nfd.labels $nfd.objects }}
{{- $domains := prepend .Values.admissionPolicy.extraDomains "hostcaps.dev" }}
{{- if $isNfd }}{{ $domains = concat $domains (list "feature.node.kubernetes.io" "profile.node.kubernetes.io") }}{{ end }}
{{- $named := include "hostcaps.namedKeys" . | fromJson }}
{{- $taints := include "hostcaps.taintRights" . | fromJson }}
{{- $labels := concat .Values.admissionPolicy.extraKeys ($named.labels | default list) }}
{{- $annotations := concat .Values.admissionPolicy.extraKeys ($named.annotations | default list) }}
{{- $resources := concat .Values.admissionPolicy.extraKeys ($named.resources | default list) }}
{{- $controls := list "hostcaps.dev/paused" "hostcaps.dev/ignore" "hostcaps.dev/nfd-adopted" }}
{{- $standard := list "kubernetes.io/arch" "kubernetes.io/os" "node.kubernetes.io/instance-type" "topology.kubernetes.io/zone" "topology.kubernetes.io/region" }}
{{- $freeLabels := list }}
{{- range $labels }}
{{- if not (or (has . $standard) (regexMatch `(^|[.])node-restriction[.]kubernetes[.]io/` .)) }}{{ $freeLabels = append $freeLabels . }}{{ end }}
{{- end }}
{{- $freeResources := list }}
{{- range $resources }}{{ if contains "/" . }}{{ $freeResources = append $freeResources . }}{{ end }}{{ end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "hostcaps.metadata" . | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes, nodes/status]
  {{- include "hostcaps.policySubject" . | nindent 2 }}
    {{- include "hostcaps.policyEntries" . | nindent 4 }}
    {{- include "hostcaps.policyMap" (dict "name" "labels" "parent" "metadata" "keys" $freeLabels "domains" $domains) | nindent 4 }}
    {{- include "hostcaps.policyMap" (dict "name" "annotations" "parent" "metadata" "keys" $annotations "domains" $domains "except" $controls) | nindent 4 }}
    {{- include "hostcaps.policyMap" (dict "name" "capacity" "parent" "status" "keys" $freeResources "domains" $domains) | nindent 4 }}
    - name: standardLabels
      expression: {{ toJson $standard | quote }}
    # After managedFields is cleared, the agent applies again the standard keys that it filled. Anyone
    # could claim that, so a share with before-first-apply gives no right to change them.
    - name: allowedStandardLabels
      expression: >-
        variables.standardLabels.filter(k, !(k in variables.old_labels) ||
          variables.ours_labels.exists(keys, ('f:' + k) in keys) &&
            variables.holders_labels.all(h, h.manager == 'hostcaps' || !(('f:' + k) in h.keys)) ||
          {{ include "hostcaps.onlyShares" "labels" }} &&
            variables.newEntries
              .filter(m, m.manager != 'hostcaps' && m.fields[?'f:metadata'][?'f:labels'][?('f:' + k)].hasValue())
              .map(m, m.manager) == ['before-first-apply'])
    {{- if $nfd.objects }}
    {{- include "hostcaps.policyOpenKeys" . | nindent 4 }}
    {{- end }}
    # A key that has left the config can still be removed, if it is the agent's alone.
    {{- range $map, $record := dict "labels" "feature-labels" "annotations" "feature-annotations" "capacity" "extended-resources" }}
    {{- if $isNfd }}
    {{- include "hostcaps.policyNfdList" (list $map $record) | nindent 4 }}
    {{- end }}
    - name: unnamed_{{ $map }}
      expression: >-
        variables.changed_{{ $map }}.filter(k, !(
          {{- if and $isNfd (eq $map "annotations") }}
          {{ include "hostcaps.shortensNfdList" . }} ? true :
          {{- end }}
          {{- if $isNfd }}
          variables.listed_{{ $map }}.exists(names, k in names) ? {{ include "hostcaps.onlyShares" $map }} :
          {{- end }}
          {{- if eq $map "labels" }}
          k in variables.standardLabels ? k in variables.allowedStandardLabels :
          {{- end }}
          {{ include "hostcaps.removesOwn" $map }}))
    {{- if $nfd.objects }}
    {{- include "hostcaps.policyOpenMap" $map | nindent 4 }}
    {{- end }}
    - name: denied_{{ $map }}
      expression: {{ $nfd.objects | default false | ternary (printf "variables.restricted_%s + variables.taken_%s" $map $map) (printf "variables.unnamed_%s" $map) }}
    {{- end }}
    - name: oldStatus
      expression: dyn(oldObject).?status.orValue({})
    - name: newStatus
      expression: dyn(object).?status.orValue({})
    # The kubelet leaves a resource under kubernetes.io in allocatable after it has left capacity.
    - name: withdrawn
      expression: >-
        variables.oldStatus.?allocatable.orValue({}).filter(k, k in variables.old_capacity &&
          !(k in variables.new_capacity) && !variables.newStatus[?'allocatable'][?k].hasValue())
    {{- include "hostcaps.policyConditions" $named.conditions | trim | nindent 4 }}
    {{- if or $taints.domains $taints.retired $taints.lifts }}
    {{- include "hostcaps.policyTaints" $taints | trim | nindent 4 }}
    {{- end }}
  validations:
    - expression: object.metadata.name == variables.ownNode
      message: hostcaps may change only the Node that its pod runs on
      reason: Forbidden
    - expression: variables.denied_labels.size() == 0
      messageExpression: >-
        'hostcaps is not allowed to modify labels: ' + variables.denied_labels.join(', ')
      message: hostcaps may change only its own labels
      reason: Forbidden
    - expression: >-
        variables.denied_annotations.size() == 0 &&
        {{ toJson $controls }}.all(k, !(k in variables.changed_annotations))
      message: hostcaps may change only its own annotations
      reason: Forbidden
    - expression: >-
        [dyn(object).metadata, dyn(oldObject).metadata].all(metadata, metadata.all(k,
          k in ['labels', 'annotations', 'managedFields', 'resourceVersion', 'generation'] ||
          dyn(object).metadata[?k] == dyn(oldObject).metadata[?k]))
      message: hostcaps may not change finalizers, owner references or other metadata
      reason: Forbidden
    {{- if or $taints.domains $taints.retired $taints.lifts }}
    {{- $limit := printf "hostcaps may only %s in a Node's spec" (or $taints.domains $taints.retired | empty | ternary "lift its own taint" "change its own taints") }}
    - expression: >-
        variables.subresource == 'status' ||
        variables.newTaints != variables.oldTaints && variables.foundTaints == variables.keptTaints &&
        [dyn(object).spec, dyn(oldObject).spec].all(spec,
          spec.all(k, k == 'taints' || dyn(object).spec[?k] == dyn(oldObject).spec[?k]))
      messageExpression: >-
        {{ quote $limit }} + (variables.deniedTaints.size() == 0 ? '' :
          ', and is not allowed to modify taints: ' + variables.deniedTaints.join(', '))
      message: {{ $limit }}
      reason: Forbidden
    {{- else }}
    - expression: object.?spec == oldObject.?spec
      message: hostcaps may not change a Node's spec
      reason: Forbidden
    {{- end }}
    # On a Node with no allocatable, the server copies capacity there.
    - expression: >-
        variables.denied_capacity.size() == 0 && variables.changed_capacity.all(k, k.contains('/')) &&
        [variables.newStatus, variables.oldStatus].all(status, status.all(k,
          k == 'capacity' || k == 'conditions' || variables.newStatus[?k] == variables.oldStatus[?k] ||
          k == 'allocatable' && (k in variables.oldStatus
            ? status[k].all(r, variables.newStatus[?k][?r] == variables.oldStatus[?k][?r] || r in variables.withdrawn)
            : variables.newStatus[k] == variables.new_capacity))) &&
        variables.newConditions.filter(c, !(c.type in variables.releasedTypes)) ==
          variables.oldConditions.filter(c, !(c.type in variables.releasedTypes))
      message: hostcaps may change only its own condition and resources in a Node's status
      reason: Forbidden
    - expression: dyn(request).?options.?fieldManager.orValue('') == 'hostcaps'
      message: hostcaps may write only as the field manager hostcaps
      reason: Forbidden
    # The keys of the three maps are judged above. On nodes/status the server ignores managedFields
    # in a request. On nodes it takes them as sent, so there only the taints and the
    # annotation that lists the agent's own may change hands.
    - expression: >-
        variables.added.all(m, m.manager == 'hostcaps' && m.subresource == variables.subresource && m.apiVersion == 'v1') &&
        variables.edits.all(e, [e.old, e.new].all(fields, fields.all(s, e.old[?s] == e.new[?s] ||
          [e.old, e.new].filter(each, s in each && (each[s].size() == 0 || '.' in each[s])).size() != 1 &&
          fields[s].all(f, f == '.' || e.old[?s][?f] == e.new[?s][?f] || (variables.subresource == 'status'
            ? [s, f] in [['f:metadata', 'f:labels'], ['f:metadata', 'f:annotations'], ['f:status', 'f:capacity']] ||
              s == 'f:status' && f == 'f:allocatable' && fields[s][f].all(k,
                e.old[?s][?f][?k] == e.new[?s][?f][?k] || k.substring(2) in variables.withdrawn) ||
              s == 'f:status' && f == 'f:conditions' && fields[s][f].all(k,
                k == '.' || e.old[?s][?f][?k] == e.new[?s][?f][?k] || k in variables.namedMembers ||
                !e.new[?s][?f][?k].hasValue() && (e.manager == 'hostcaps' || k in variables.removedMembers))
            : s == 'f:spec' && f == 'f:taints' ||
              s == 'f:metadata' && f == 'f:annotations' && fields[s][f].all(k,
                k in ['.', 'f:hostcaps.dev/taints'] || e.old[?s][?f][?k] == e.new[?s][?f][?k]))))))
      message: hostcaps may not change who manages a field that is not its own
      reason: Forbidden
    - expression: >-
        variables.bucket.all(b, variables.folded.exists(m, m.time == b.time) &&
          (variables.folded.size() > 1 || variables.folded[0].manager == b.manager) &&
          variables.newEntries.filter(m, m.operation == 'Update').size() == 10 &&
          variables.newEntries.all(m, m.operation != 'Update' || m.manager == 'hostcaps' || m.time >= b.time)) &&
        variables.folded.all(m,
          {{- include "hostcaps.isCoveredBy" "variables.bucket" | nindent 10 }}) &&
        variables.bucket.all(m,
          {{- include "hostcaps.isCoveredBy" "variables.folded" | nindent 10 }})
      message: hostcaps may not change who manages the fields of ancient-changes
      reason: Forbidden
---
{{ include "hostcaps.policyBinding" $name }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}-events
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [events]
  {{- include "hostcaps.policySubject" . | nindent 2 }}
  validations:
    - expression: object.involvedObject.kind == 'Node' && object.involvedObject.name == variables.ownNode
      message: hostcaps may report only on the Node that its pod runs on
      reason: Forbidden
---
{{ include "hostcaps.policyBinding" (printf "%s-events" $name) }}
{{- end }}
