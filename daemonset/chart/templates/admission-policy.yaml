{{- if .Values.admissionPolicy.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "The admission policy needs Kubernetes 1.30. With admissionPolicy.enabled=false, each pod's token can change the labels and status of any Node." }}
{{- end }}
{{- $name := include "hostcaps.name" . }}
{{- $config := .Values.config }}
{{- $domains := prepend .Values.admissionPolicy.extraDomains "hostcaps.dev" }}
{{- $labels := concat .Values.admissionPolicy.extraKeys (keys ($config.labels | default dict)) ($config.allowRestricted | default list) -}}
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
    - name: deniedAnnotations
      expression: variables.changed_annotations.filter(k, k != 'hostcaps.dev/status')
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
    - expression: object.?spec == oldObject.?spec
      message: hostcaps may not change a Node's spec
      reason: Forbidden
    - expression: variables.newStatus == variables.oldStatus
      message: hostcaps may not change a Node's status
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
