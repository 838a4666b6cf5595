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
Variables for what a request does to managedFields. `edits` has the old and the new fields of each
entry that differs, except where the server itself adds `before-first-apply` or folds entries.
*/}}
{{- define "hostcaps.policyEntries" -}}
- name: subresource
  expression: request.?subResource.orValue('')
{{- range $name, $object := dict "oldEntries" "oldObject" "newEntries" "object" }}
- name: {{ $name }}
  expression: >-
    dyn({{ $object }}).metadata.?managedFields.orValue([]).map(m, {
      'manager': dyn(m.?manager.orValue('')),
      'operation': dyn(m.?operation.orValue('')),
      'subresource': dyn(m.?subresource.orValue('')),
      'apiVersion': dyn(m.?apiVersion.orValue('')),
      'time': dyn(m.?time.orValue('')),
      'fields': dyn(m.?fieldsV1.orValue({}))})
{{- end }}
- name: gone
  expression: variables.oldEntries.filter(m, !(m in variables.newEntries))
- name: come
  expression: >-
    variables.newEntries.filter(m, !(m in variables.oldEntries) &&
      !(variables.oldEntries.size() == 0 && variables.subresource == 'status' && m.manager == 'before-first-apply'))
# The server keeps ten Update entries. If a change of taints adds one more, it folds the oldest.
- name: bucket
  expression: >-
    variables.subresource == '' &&
    [variables.oldEntries, variables.newEntries].all(entries, entries.filter(m, m.operation == 'Update').size() >= 10)
      ? variables.come.filter(m, m.manager == 'ancient-changes' && m.operation == 'Update' &&
          m.subresource == '' && m.apiVersion == 'v1')
      : []
- name: folded
  expression: >-
    variables.gone.filter(a, a.operation == 'Update' &&
      variables.bucket.exists(b, a.time <= b.time) &&
      !variables.come.exists(b, !(b in variables.bucket) && {{ include "hostcaps.isSameEntry" . }}))
- name: added
  expression: >-
    variables.come.filter(b, !(b in variables.bucket) &&
      !variables.gone.exists(a, {{ include "hostcaps.isSameEntry" . }}))
- name: edits
  expression: >-
    variables.gone.filter(a, !(a in variables.folded)).map(a, {
      'manager': a.manager,
      'old': a.fields,
      'new': dyn(variables.come.filter(b, {{ include "hostcaps.isSameEntry" . }})[?0].?fields.orValue({}))}) +
    variables.added.map(b, {'manager': b.manager, 'old': dyn({}), 'new': b.fields})
{{- end }}

{{/* A CEL test that a and b are one entry of managedFields. Only the writer's time moves. */}}
{{- define "hostcaps.isSameEntry" -}}
['manager', 'operation', 'subresource', 'apiVersion'].all(p, a[p] == b[p]) && (a.time == b.time || a.manager == 'hostcaps' && a.subresource == variables.subresource)
{{- end }}

{{/* A CEL test that each field of m, but the taints and their record, is in one of a list of entries. Takes the list. */}}
{{- define "hostcaps.isCoveredBy" -}}
m.fields.all(s, m.fields[s].all(f, f in ['.', 'f:taints'] ||
  f == 'f:annotations' && m.fields[s][f].filter(k, k != '.') == ['f:hostcaps.dev/taints'] ||
  {{ . }}.exists(n, n.fields[?s][?f] == m.fields[?s][?f]) ||
  {{ . }}.exists(n, n.fields[?s][?f].hasValue()) && m.fields[s][f].all(k, k in ['.', 'f:hostcaps.dev/taints'] ||
    {{ . }}.exists(n, n.fields[?s][?f][?k].hasValue()) && m.fields[s][f][k].all(l, l == '.' ||
      {{ . }}.exists(n, n.fields[?s][?f][?k][?l].hasValue())))))
{{- end }}

{{/*
Variables that hold a set of keys. Takes (list NAME KEYS). An expression may have 100,000 characters,
and a look-up in a list costs its length, so the set is several maps.
*/}}
{{- define "hostcaps.policySet" -}}
{{- range $index, $keys := index . 1 | uniq | sortAlpha | chunk 250 }}
{{- $set := dict }}
{{- range $keys }}{{ $_ := set $set . true }}{{ end }}
- name: named_{{ index $ 0 }}_{{ $index }}
  expression: {{ toJson $set | quote }}
{{- end }}
{{- end }}

{{/* A CEL test that k is in such a set. Takes the same. */}}
{{- define "hostcaps.isInSet" -}}
{{- $tests := list }}
{{- range $index, $_ := index . 1 | uniq | chunk 250 }}
{{- $tests = append $tests (printf "k in variables.named_%s_%d" (index $ 0) $index) }}
{{- end }}
{{- join " || " $tests | default "false" }}
{{- end }}

{{/* A CEL test that k is in one of a list of domains, or in a subdomain. */}}
{{- define "hostcaps.isInDomainsCel" -}}
{{- $suffixes := list }}
{{- range . }}{{ $suffixes = append $suffixes (printf ".%s" .) }}{{ end -}}
[('.' + k).split('/', 2)].exists(p, p.size() == 2 && {{ toJson $suffixes }}.exists(d, p[0].endsWith(d)))
{{- end }}

{{/*
Variables for one map of the Node, such as (dict "name" "labels" "parent" "metadata"). The agent is
free to write `keys` and `domains`, but not the keys `except`. changed_NAME has the other keys whose
value changes, that the agent gains, or that another manager loses.
*/}}
{{- define "hostcaps.policyMap" -}}
{{- $name := .name }}
{{- $members := printf "[?'f:%s'][?'f:%s']" .parent $name -}}
- name: old_{{ $name }}
  expression: dyn(oldObject).?{{ .parent }}.?{{ $name }}.orValue({})
- name: new_{{ $name }}
  expression: dyn(object).?{{ .parent }}.?{{ $name }}.orValue({})
{{- include "hostcaps.policySet" (list $name .keys) }}
{{- $tests := list "k.startsWith('hostcaps.dev/')" }}
{{- if .keys }}{{ $tests = append $tests (include "hostcaps.isInSet" (list $name .keys)) }}{{ end }}
{{- $tests = append $tests (include "hostcaps.isInDomainsCel" .domains) }}
{{- $isGuarded := printf "!(%s)" (join " || " $tests) }}
{{- with .except }}{{ $isGuarded = printf "(k in %s || %s)" (toJson .) $isGuarded }}{{ end }}
- name: edits_{{ $name }}
  expression: >-
    variables.edits.filter(e, e.old{{ $members }} != e.new{{ $members }}).map(e, {
      'manager': e.manager,
      'old': dyn(e.old{{ $members }}.orValue({})),
      'new': dyn(e.new{{ $members }}.orValue({}))})
- name: holders_{{ $name }}
  expression: >-
    variables.oldEntries.filter(m, m.fields{{ $members }}.hasValue())
      .map(m, {'manager': m.manager, 'keys': m.fields{{ $members }}.value()})
- name: ours_{{ $name }}
  expression: variables.holders_{{ $name }}.filter(h, h.manager == 'hostcaps').map(h, h.keys)
{{- /* Only the writers that share a key with the agent, since each costs a look-up for each key. */}}
- name: sharers_{{ $name }}
  expression: >-
    variables.holders_{{ $name }}.filter(h, !(h.manager in ['hostcaps', 'before-first-apply']) &&
      h.keys.exists(f, f != '.' && variables.ours_{{ $name }}.exists(keys, f in keys))).map(h, h.keys)
- name: guarded_{{ $name }}
  expression: >-
    variables.old_{{ $name }} == variables.new_{{ $name }} && variables.edits_{{ $name }}.size() == 0 ? [] :
    variables.old_{{ $name }}.filter(k, {{ $isGuarded }})
- name: created_{{ $name }}
  expression: >-
    variables.old_{{ $name }} == variables.new_{{ $name }} ? [] :
    variables.new_{{ $name }}.filter(k, !(k in variables.old_{{ $name }}) && {{ $isGuarded }})
- name: changed_{{ $name }}
  expression: >-
    variables.created_{{ $name }} + variables.guarded_{{ $name }}.filter(k,
      variables.old_{{ $name }}[?k] != variables.new_{{ $name }}[?k] ||
      ['f:' + k].exists(f, variables.edits_{{ $name }}.exists(e,
        e.manager == 'hostcaps' ? f in e.new && !(f in e.old) : f in e.old && !(f in e.new))))
{{- end }}

{{/*
A CEL test that the request removes the key k from the named map, and that the key is the agent's
alone. `before-first-apply` is no writer: it stands for whoever had the key before a clearing.
*/}}
{{- define "hostcaps.removesOwn" -}}
!(k in variables.new_{{ . }}) && ['f:' + k].all(f, variables.ours_{{ . }}.exists(keys, f in keys) && !variables.sharers_{{ . }}.exists(keys, f in keys))
{{- end }}

{{/* A CEL test that the key k of the named map keeps its value and every manager that it had. */}}
{{- define "hostcaps.onlyShares" -}}
variables.old_{{ . }}[?k] == variables.new_{{ . }}[?k] && variables.edits_{{ . }}.all(e, !(('f:' + k) in e.old) || ('f:' + k) in e.new)
{{- end }}
