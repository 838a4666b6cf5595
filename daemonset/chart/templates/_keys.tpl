{{/* As JSON, the keys of each kind that the config and its pools name. */}}
{{- define "hostcaps.namedKeys" -}}
{{- $config := .Values.config | default dict }}
{{- $labels := $config.allowRestricted | default list }}
{{- $annotations := list }}
{{- $resources := list }}
{{- $taints := list }}
{{- $conditions := list }}
{{- with $config.nodeClass }}{{ $labels = append $labels (printf "%s/%s" .group (lower .kind)) }}{{ end }}
{{- range prepend ($config.pools | default list) $config }}
{{- $labels = concat $labels (keys (.labels | default dict)) }}
{{- range .rules }}
{{- $labels = concat $labels (keys (.labels | default dict)) }}
{{- /* The keys that are written out in the expression. Computed ones need extraDomains. */}}
{{- range regexFindAll `[{,]\s*\??\s*["'][\w./-]+["']\s*:` (.labelsFrom | default "" | toString) -1 }}
{{- $labels = append $labels (regexFind `[\w./-]+` .) }}
{{- end }}
{{- $annotations = concat $annotations (keys (.annotations | default dict)) }}
{{- $resources = concat $resources (keys (.resources | default dict)) }}
{{- range .taints }}{{ $taints = append $taints .key }}{{ end }}
{{- range .conditions }}{{ $conditions = append $conditions .type }}{{ end }}
{{- end }}
{{- end }}
{{- toJson (dict "labels" $labels "annotations" $annotations "resources" $resources "taints" $taints "conditions" $conditions) }}
{{- end }}

{{/*
As JSON, the agent's rights over taints. It may write `keys` and `domains`, and only remove `retired`
and, if `lifts`, the start-up taint.

A taint has no manager, and a token writes its own status annotation, so nothing on a Node proves
which taints are the agent's. So a key is retired only if the release before allowed it, as its
ClusterRole records. The status annotation can only prolong that.
*/}}
{{- define "hostcaps.taintRights" -}}
{{- $config := .Values.config | default dict }}
{{- $nfd := $config.nfd | default dict }}
{{- $keys := (include "hostcaps.namedKeys" . | fromJson).taints }}
{{- $domains := list }}
{{- if or $keys $nfd.taints }}
{{- $keys = concat ($keys | default list) .Values.admissionPolicy.extraKeys }}
{{- $domains = prepend .Values.admissionPolicy.extraDomains "hostcaps.dev" }}
{{- if $nfd.taints }}{{ $domains = append $domains "feature.node.kubernetes.io" }}{{ end }}
{{- end }}
{{- $role := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" (include "hostcaps.name" .) }}
{{- $before := dig "metadata" "annotations" "hostcaps.dev/taints" "{}" $role | fromJson }}
{{- $candidates := $before.keys | default list }}
{{- $closed := list }}
{{- range $before.domains }}{{ if not (has . $domains) }}{{ $closed = append $closed . }}{{ end }}{{ end }}
{{- if or $closed $before.retired }}
{{- range $node := (lookup "v1" "Node" "" "").items }}
{{- $status := dig "metadata" "annotations" "hostcaps.dev/status" "" $node }}
{{- range $taint := dig "spec" "taints" list $node }}
{{- $wasAllowed := or (has .key $before.retired) (include "hostcaps.isInDomains" (list .key $closed)) }}
{{- if and $wasAllowed (contains (printf "\"taint:%s:%s\"" .key .effect) $status) }}
{{- $candidates = append $candidates .key | uniq }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $retired := list }}
{{- range $candidates }}
{{- if not (or (has . $keys) (include "hostcaps.isInDomains" (list . $domains)) (eq . "hostcaps.dev/not-ready")) }}{{ $retired = append $retired . }}{{ end }}
{{- end }}
{{- $rights := dict "lifts" ($config.liftTaint | default false) }}
{{- range $name, $list := dict "keys" $keys "domains" $domains "retired" $retired }}
{{- $_ := set $rights $name ($list | default list | uniq | sortAlpha) }}
{{- end }}
{{- toJson $rights }}
{{- end }}

{{/* Not empty if the key is in one of the domains or their subdomains. Takes (list KEY DOMAINS). */}}
{{- define "hostcaps.isInDomains" -}}
{{- $parts := printf ".%s" (index . 0) | splitList "/" }}
{{- range index . 1 }}{{ if and (gt (len $parts) 1) (hasSuffix (printf ".%s" .) (first $parts)) }}true{{ end }}{{ end }}
{{- end }}
