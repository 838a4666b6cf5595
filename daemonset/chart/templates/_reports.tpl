{{/* The agent's config. Reports are on here, so that an upgrade with --reuse-values gets them too. */}}
{{- define "hostcaps.configYaml" -}}
{{- $config := deepCopy (.Values.config | default dict) }}
{{- if not (kindIs "bool" $config.report) }}{{ $_ := set $config "report" true }}{{ end }}
{{- toYaml $config }}
{{- end }}

{{/* Not empty if reports are on. */}}
{{- define "hostcaps.reports" -}}
{{ if ne (toString (.Values.config | default dict).report) "false" }}true{{ end }}
{{- end }}

{{- define "hostcaps.reportRights" -}}
- apiGroups: [hostcaps.dev]
  resources: [hostreports]
  verbs: [list, watch, create, update, delete]
{{- end }}

{{- define "hostcaps.reportConstraints" -}}
matchConstraints:
  resourceRules:
    - apiGroups: [hostcaps.dev]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [hostreports]
{{- end }}

{{/* These need the variable ownNode. */}}
{{- define "hostcaps.reportValidations" -}}
validations:
  - expression: "(object == null ? oldObject : object).metadata.name == variables.ownNode"
    message: hostcaps may write only the report of the Node that it runs on
    reason: Forbidden
  - expression: >-
      object == null || [dyn(object).metadata.?ownerReferences.orValue([])].all(owners, owners.size() == 1 &&
        owners[0].apiVersion == 'v1' && owners[0].kind == 'Node' && owners[0].name == variables.ownNode &&
        owners[0].?blockOwnerDeletion.orValue(false) == false)
    message: a report must be owned by its Node alone, and must not block its deletion
    reason: Forbidden
  - expression: >-
      object == null || dyn(object).metadata.?finalizers.orValue([]) ==
        (oldObject == null ? [] : dyn(oldObject).metadata.?finalizers.orValue([]))
    message: hostcaps may not change a report's finalizers
    reason: Forbidden
{{- end }}
