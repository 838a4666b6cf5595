{{- if .Values.admissionPolicy.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "The admission policy needs Kubernetes 1.30. With admissionPolicy.enabled=false, each pod's token can change the labels and status of any Node." }}
{{- end }}
{{- $name := include "hostcaps.name" . }}
{{- $config := .Values.config }}
{{- $domains := prepend .Values.admissionPolicy.extraDomains "hostcaps.dev" }}
{{- if ($config.nfd | default dict).labels }}{{ $domains = concat $domains (list "feature.node.kubernetes.io" "profile.node.kubernetes.io") }}{{ end }}
{{- $labels := concat .Values.admissionPolicy.extraKeys (keys ($config.labels | default dict)) ($config.allowRestricted | default list) }}
{{- $annotations := .Values.admissionPolicy.extraKeys }}
{{- $resources := .Values.admissionPolicy.extraKeys }}
{{- with $config.nodeClass }}{{ $labels = append $labels (printf "%s/%s" .group (lower .kind)) }}{{ end }}
{{- range $config.rules }}
{{- $labels = concat $labels (keys (.labels | default dict)) }}
{{- /* The keys that are written out in the expression. Computed ones need extraDomains. */}}
{{- range regexFindAll `[{,]\s*["'][\w./-]+["']\s*:` (.labelsFrom | default "" | toString) -1 }}
{{- $labels = append $labels (regexFind `[\w./-]+` .) }}
{{- end }}
{{- $annotations = concat $annotations (keys (.annotations | default dict)) }}
{{- $resources = concat $resources (keys (.resources | default dict)) }}
{{- end -}}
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
    {{- include "hostcaps.policyDiff" (list "labels" "metadata") | nindent 4 }}
    - name: standardLabels
      expression: >-
        ['kubernetes.io/arch', 'kubernetes.io/os', 'node.kubernetes.io/instance-type',
          'topology.kubernetes.io/zone', 'topology.kubernetes.io/region']
    - name: configuredLabels
      expression: {{ $labels | uniq | sortAlpha | toJson | quote }}
    # A key that has left the config can still be removed, if it is the agent's alone.
    - name: deniedLabels
      expression: >-
        variables.changed_labels.filter(k, !(
          ({{ include "hostcaps.inDomains" $domains }}) ||
          (k in variables.standardLabels
            ? !(k in variables.old_labels) || k in variables.sole_labels
            : k in variables.configuredLabels && !k.matches('(^|[.])node-restriction[.]kubernetes[.]io/')) ||
          !(k in variables.new_labels) && k in variables.sole_labels))
    {{- include "hostcaps.policyDiff" (list "annotations" "metadata") | nindent 4 }}
    - name: configuredAnnotations
      expression: {{ $annotations | uniq | sortAlpha | toJson | quote }}
    - name: deniedAnnotations
      expression: >-
        variables.changed_annotations.filter(k, k == 'hostcaps.dev/paused' || !(
          ({{ include "hostcaps.inDomains" $domains }}) ||
          k in variables.configuredAnnotations ||
          !(k in variables.new_annotations) && k in variables.sole_annotations))
    {{- include "hostcaps.policyDiff" (list "capacity" "status") | nindent 4 }}
    - name: configuredResources
      expression: {{ $resources | uniq | sortAlpha | toJson | quote }}
    - name: deniedResources
      expression: >-
        variables.changed_capacity.filter(k, !k.contains('/') || !(
          ({{ include "hostcaps.inDomains" $domains }}) ||
          k in variables.configuredResources ||
          !(k in variables.new_capacity) && k in variables.sole_capacity))
    - name: oldStatus
      expression: dyn(oldObject).?status.orValue({})
    - name: newStatus
      expression: dyn(object).?status.orValue({})
  validations:
    - expression: object.metadata.name == variables.ownNode
      message: hostcaps may change only the Node that its pod runs on
      reason: Forbidden
    - expression: variables.deniedLabels.size() == 0
      messageExpression: >-
        'hostcaps is not allowed to modify labels: ' + variables.deniedLabels.join(', ')
      message: hostcaps may change only its own labels
      reason: Forbidden
    - expression: variables.deniedAnnotations.size() == 0
      message: hostcaps may change only its own annotations
      reason: Forbidden
    - expression: >-
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        dyn(object).metadata.?ownerReferences == dyn(oldObject).metadata.?ownerReferences
      message: hostcaps may not change finalizers or owner references
      reason: Forbidden
    {{- if $config.liftTaint }}
    - expression: >-
        request.?subResource.orValue('') == 'status' ||
        oldObject.spec.?taints.orValue([]).exists(t, t.key == 'hostcaps.dev/not-ready') &&
        object.spec.?taints.orValue([]) == oldObject.spec.taints.filter(t, t.key != 'hostcaps.dev/not-ready') &&
        [dyn(object).spec, dyn(oldObject).spec].all(spec,
          spec.all(k, k == 'taints' || dyn(object).spec[?k] == dyn(oldObject).spec[?k]))
      message: hostcaps may only lift its own taint in a Node's spec
      reason: Forbidden
    {{- else }}
    - expression: object.?spec == oldObject.?spec
      message: hostcaps may not change a Node's spec
      reason: Forbidden
    {{- end }}
    # On a Node with no allocatable, the server copies capacity there.
    - expression: >-
        variables.deniedResources.size() == 0 &&
        [variables.newStatus, variables.oldStatus].all(status, status.all(k,
          k == 'capacity' || k == 'conditions' || variables.newStatus[?k] == variables.oldStatus[?k] ||
          k == 'allocatable' && !(k in variables.oldStatus) && variables.newStatus[k] == variables.new_capacity)) &&
        variables.newStatus.?conditions.orValue([]).filter(c, c.type != 'HostCapabilitiesReady') ==
          variables.oldStatus.?conditions.orValue([]).filter(c, c.type != 'HostCapabilitiesReady')
      message: hostcaps may change only its own condition and resources in a Node's status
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
