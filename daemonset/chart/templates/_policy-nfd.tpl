{{/*
The variable listed_NAME: the keys of a map that NFD lists as its own. The agent shares those until
`hostcaps nfd adopt` unlists them. Takes (list NAME ANNOTATION). A name with no domain is in NFD's.
*/}}
{{- define "hostcaps.policyNfdList" -}}
- name: listed_{{ index . 0 }}
  expression: >-
    variables.old_annotations.filter(k, ('.' + k).endsWith('.nfd.node.kubernetes.io/{{ index . 1 }}'))
      .map(k, variables.old_annotations[k].split(',').filter(name, name.contains('/')).map(name, name.trim()))
{{- end }}

{{/*
A CEL test that the annotation k is one of NFD's lists and that the request only takes items off it.
The agent may do so once `hostcaps nfd adopt` has marked the Node, which a token cannot do.
*/}}
{{- define "hostcaps.shortensNfdList" -}}
'hostcaps.dev/nfd-adopted' in variables.old_annotations && k in variables.old_annotations && ['feature-labels', 'feature-annotations', 'extended-resources', 'taints'].exists(name, ('.' + k).endsWith('.nfd.node.kubernetes.io/' + name)) && (!(k in variables.new_annotations) || variables.new_annotations[k].size() < variables.old_annotations[k].size() && sets.contains(variables.old_annotations[k].split(','), variables.new_annotations[k].split(',')))
{{- end }}

{{/* The variables that hostcaps.policyOpenMap needs for every map. */}}
{{- define "hostcaps.policyOpenKeys" -}}
{{- /* The domains that src/model/restricted.ts reserves. None may have more than three parts. */}}
{{- $set := dict }}
{{- range list "kubernetes.io" "k8s.io" "karpenter.sh" "karpenter.azure.com" "karpenter.k8s.gcp" "eks.amazonaws.com" "k8s.amazonaws.com" "vpc.amazonaws.com" "k8s.aws" "eksctl.io" "kubernetes.azure.com" "cloud.google.com" "gke.io" }}
{{- $_ := set $set . true }}
{{- end -}}
- name: reservedDomains
  expression: {{ toJson $set | quote }}
# After managedFields is cleared, nothing tells the agent's keys from others that have no manager.
- name: wasCleared
  expression: variables.oldEntries.size() == 0 || variables.oldEntries.exists(m, m.manager == 'before-first-apply')
{{- end }}

{{/*
A vendor's rule can give any key, so with nfd.objects a token may write each unrestricted key that
is nobody else's. Of the keys in unnamed_NAME, restricted_NAME and taken_NAME have those that it may
not. They are two variables because each has its own limit of cost. Takes the name of the map.
*/}}
{{- define "hostcaps.policyOpenMap" -}}
{{- /* The policy trusts NFD's records, so a token cannot add to those. */ -}}
- name: restricted_{{ . }}
  expression: >-
    variables.unnamed_{{ . }}.filter(k, [('..' + k.split('/', 2)[0]).split('.')].exists(p,
      [p[p.size() - 2] + '.' + p[p.size() - 1]].exists(two, [p[p.size() - 3] + '.' + two].exists(three,
        three in ['node.kubernetes.io', 'kubelet.kubernetes.io']
          ? p[p.size() - 4] == 'nfd' || k in variables.standardLabels
          : two in variables.reservedDomains || three in variables.reservedDomains))))
- name: others_{{ . }}
  expression: variables.holders_{{ . }}.filter(h, !(h.manager in ['hostcaps', 'before-first-apply'])).map(h, h.keys)
- name: taken_{{ . }}
  expression: >-
    variables.unnamed_{{ . }}.filter(k, k in variables.old_{{ . }} &&
      {{- if eq . "capacity" }}
      {{- /* A kubelet that registers again sets each extended resource to zero, and becomes its manager. */}}
      variables.old_capacity[k] != '0' &&
      {{- end }}
      (variables.listed_{{ . }}.exists(names, k in names) || !['f:' + k].all(f,
        variables.ours_{{ . }}.exists(keys, f in keys) ? !variables.sharers_{{ . }}.exists(keys, f in keys) :
        variables.wasCleared && !variables.others_{{ . }}.exists(keys, f in keys))))
{{- end }}
