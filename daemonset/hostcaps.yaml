# Generated from daemonset/chart by npm run generate. Name your own image before you apply it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes, nodes/status]
  failurePolicy: Fail
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:hostcaps'
  variables:
    - name: ownNode
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: subresource
      expression: request.?subResource.orValue('')
    - name: newEntries
      expression: >-
        dyn(object).metadata.?managedFields.orValue([]).map(m, {
          'manager': dyn(m.?manager.orValue('')),
          'operation': dyn(m.?operation.orValue('')),
          'subresource': dyn(m.?subresource.orValue('')),
          'apiVersion': dyn(m.?apiVersion.orValue('')),
          'time': dyn(m.?time.orValue('')),
          'fields': dyn(m.?fieldsV1.orValue({}))})
    - name: oldEntries
      expression: >-
        dyn(oldObject).metadata.?managedFields.orValue([]).map(m, {
          'manager': dyn(m.?manager.orValue('')),
          'operation': dyn(m.?operation.orValue('')),
          'subresource': dyn(m.?subresource.orValue('')),
          'apiVersion': dyn(m.?apiVersion.orValue('')),
          'time': dyn(m.?time.orValue('')),
          'fields': dyn(m.?fieldsV1.orValue({}))})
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
          !variables.come.exists(b, !(b in variables.bucket) && ['manager', 'operation', 'subresource', 'apiVersion'].all(p, a[p] == b[p]) && (a.time == b.time || a.manager == 'hostcaps' && a.subresource == variables.subresource)))
    - name: added
      expression: >-
        variables.come.filter(b, !(b in variables.bucket) &&
          !variables.gone.exists(a, ['manager', 'operation', 'subresource', 'apiVersion'].all(p, a[p] == b[p]) && (a.time == b.time || a.manager == 'hostcaps' && a.subresource == variables.subresource)))
    - name: edits
      expression: >-
        variables.gone.filter(a, !(a in variables.folded)).map(a, {
          'manager': a.manager,
          'old': a.fields,
          'new': dyn(variables.come.filter(b, ['manager', 'operation', 'subresource', 'apiVersion'].all(p, a[p] == b[p]) && (a.time == b.time || a.manager == 'hostcaps' && a.subresource == variables.subresource))[?0].?fields.orValue({}))}) +
        variables.added.map(b, {'manager': b.manager, 'old': dyn({}), 'new': b.fields})
    - name: old_labels
      expression: dyn(oldObject).?metadata.?labels.orValue({})
    - name: new_labels
      expression: dyn(object).?metadata.?labels.orValue({})
    - name: edits_labels
      expression: >-
        variables.edits.filter(e, e.old[?'f:metadata'][?'f:labels'] != e.new[?'f:metadata'][?'f:labels']).map(e, {
          'manager': e.manager,
          'old': dyn(e.old[?'f:metadata'][?'f:labels'].orValue({})),
          'new': dyn(e.new[?'f:metadata'][?'f:labels'].orValue({}))})
    - name: holders_labels
      expression: >-
        variables.oldEntries.filter(m, m.fields[?'f:metadata'][?'f:labels'].hasValue())
          .map(m, {'manager': m.manager, 'keys': m.fields[?'f:metadata'][?'f:labels'].value()})
    - name: ours_labels
      expression: variables.holders_labels.filter(h, h.manager == 'hostcaps').map(h, h.keys)
    - name: sharers_labels
      expression: >-
        variables.holders_labels.filter(h, !(h.manager in ['hostcaps', 'before-first-apply']) &&
          h.keys.exists(f, f != '.' && variables.ours_labels.exists(keys, f in keys))).map(h, h.keys)
    - name: guarded_labels
      expression: >-
        variables.old_labels == variables.new_labels && variables.edits_labels.size() == 0 ? [] :
        variables.old_labels.filter(k, !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d)))))
    - name: created_labels
      expression: >-
        variables.old_labels == variables.new_labels ? [] :
        variables.new_labels.filter(k, !(k in variables.old_labels) && !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d)))))
    - name: changed_labels
      expression: >-
        variables.created_labels + variables.guarded_labels.filter(k,
          variables.old_labels[?k] != variables.new_labels[?k] ||
          ['f:' + k].exists(f, variables.edits_labels.exists(e,
            e.manager == 'hostcaps' ? f in e.new && !(f in e.old) : f in e.old && !(f in e.new))))
    - name: old_annotations
      expression: dyn(oldObject).?metadata.?annotations.orValue({})
    - name: new_annotations
      expression: dyn(object).?metadata.?annotations.orValue({})
    - name: edits_annotations
      expression: >-
        variables.edits.filter(e, e.old[?'f:metadata'][?'f:annotations'] != e.new[?'f:metadata'][?'f:annotations']).map(e, {
          'manager': e.manager,
          'old': dyn(e.old[?'f:metadata'][?'f:annotations'].orValue({})),
          'new': dyn(e.new[?'f:metadata'][?'f:annotations'].orValue({}))})
    - name: holders_annotations
      expression: >-
        variables.oldEntries.filter(m, m.fields[?'f:metadata'][?'f:annotations'].hasValue())
          .map(m, {'manager': m.manager, 'keys': m.fields[?'f:metadata'][?'f:annotations'].value()})
    - name: ours_annotations
      expression: variables.holders_annotations.filter(h, h.manager == 'hostcaps').map(h, h.keys)
    - name: sharers_annotations
      expression: >-
        variables.holders_annotations.filter(h, !(h.manager in ['hostcaps', 'before-first-apply']) &&
          h.keys.exists(f, f != '.' && variables.ours_annotations.exists(keys, f in keys))).map(h, h.keys)
    - name: guarded_annotations
      expression: >-
        variables.old_annotations == variables.new_annotations && variables.edits_annotations.size() == 0 ? [] :
        variables.old_annotations.filter(k, (k in ["hostcaps.dev/paused","hostcaps.dev/ignore","hostcaps.dev/nfd-adopted"] || !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d))))))
    - name: created_annotations
      expression: >-
        variables.old_annotations == variables.new_annotations ? [] :
        variables.new_annotations.filter(k, !(k in variables.old_annotations) && (k in ["hostcaps.dev/paused","hostcaps.dev/ignore","hostcaps.dev/nfd-adopted"] || !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d))))))
    - name: changed_annotations
      expression: >-
        variables.created_annotations + variables.guarded_annotations.filter(k,
          variables.old_annotations[?k] != variables.new_annotations[?k] ||
          ['f:' + k].exists(f, variables.edits_annotations.exists(e,
            e.manager == 'hostcaps' ? f in e.new && !(f in e.old) : f in e.old && !(f in e.new))))
    - name: old_capacity
      expression: dyn(oldObject).?status.?capacity.orValue({})
    - name: new_capacity
      expression: dyn(object).?status.?capacity.orValue({})
    - name: edits_capacity
      expression: >-
        variables.edits.filter(e, e.old[?'f:status'][?'f:capacity'] != e.new[?'f:status'][?'f:capacity']).map(e, {
          'manager': e.manager,
          'old': dyn(e.old[?'f:status'][?'f:capacity'].orValue({})),
          'new': dyn(e.new[?'f:status'][?'f:capacity'].orValue({}))})
    - name: holders_capacity
      expression: >-
        variables.oldEntries.filter(m, m.fields[?'f:status'][?'f:capacity'].hasValue())
          .map(m, {'manager': m.manager, 'keys': m.fields[?'f:status'][?'f:capacity'].value()})
    - name: ours_capacity
      expression: variables.holders_capacity.filter(h, h.manager == 'hostcaps').map(h, h.keys)
    - name: sharers_capacity
      expression: >-
        variables.holders_capacity.filter(h, !(h.manager in ['hostcaps', 'before-first-apply']) &&
          h.keys.exists(f, f != '.' && variables.ours_capacity.exists(keys, f in keys))).map(h, h.keys)
    - name: guarded_capacity
      expression: >-
        variables.old_capacity == variables.new_capacity && variables.edits_capacity.size() == 0 ? [] :
        variables.old_capacity.filter(k, !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d)))))
    - name: created_capacity
      expression: >-
        variables.old_capacity == variables.new_capacity ? [] :
        variables.new_capacity.filter(k, !(k in variables.old_capacity) && !(k.startsWith('hostcaps.dev/') || [('.' + k).split('/', 2)].exists(p, p.size() == 2 && [".hostcaps.dev"].exists(d, p[0].endsWith(d)))))
    - name: changed_capacity
      expression: >-
        variables.created_capacity + variables.guarded_capacity.filter(k,
          variables.old_capacity[?k] != variables.new_capacity[?k] ||
          ['f:' + k].exists(f, variables.edits_capacity.exists(e,
            e.manager == 'hostcaps' ? f in e.new && !(f in e.old) : f in e.old && !(f in e.new))))
    - name: standardLabels
      expression: '["kubernetes.io/arch","kubernetes.io/os","node.kubernetes.io/instance-type","topology.kubernetes.io/zone","topology.kubernetes.io/region"]'
    # After managedFields is cleared, the agent applies again the standard keys that it filled. Anyone
    # could claim that, so a share with before-first-apply gives no right to change them.
    - name: allowedStandardLabels
      expression: >-
        variables.standardLabels.filter(k, !(k in variables.old_labels) ||
          variables.ours_labels.exists(keys, ('f:' + k) in keys) &&
            variables.holders_labels.all(h, h.manager == 'hostcaps' || !(('f:' + k) in h.keys)) ||
          variables.old_labels[?k] == variables.new_labels[?k] && variables.edits_labels.all(e, !(('f:' + k) in e.old) || ('f:' + k) in e.new) &&
            variables.newEntries
              .filter(m, m.manager != 'hostcaps' && m.fields[?'f:metadata'][?'f:labels'][?('f:' + k)].hasValue())
              .map(m, m.manager) == ['before-first-apply'])
    # A key that has left the config can still be removed, if it is the agent's alone.
    - name: unnamed_annotations
      expression: >-
        variables.changed_annotations.filter(k, !(
          !(k in variables.new_annotations) && ['f:' + k].all(f, variables.ours_annotations.exists(keys, f in keys) && !variables.sharers_annotations.exists(keys, f in keys))))
    - name: denied_annotations
      expression: variables.unnamed_annotations
    - name: unnamed_capacity
      expression: >-
        variables.changed_capacity.filter(k, !(
          !(k in variables.new_capacity) && ['f:' + k].all(f, variables.ours_capacity.exists(keys, f in keys) && !variables.sharers_capacity.exists(keys, f in keys))))
    - name: denied_capacity
      expression: variables.unnamed_capacity
    - name: unnamed_labels
      expression: >-
        variables.changed_labels.filter(k, !(
          k in variables.standardLabels ? k in variables.allowedStandardLabels :
          !(k in variables.new_labels) && ['f:' + k].all(f, variables.ours_labels.exists(keys, f in keys) && !variables.sharers_labels.exists(keys, f in keys))))
    - name: denied_labels
      expression: variables.unnamed_labels
    - name: oldStatus
      expression: dyn(oldObject).?status.orValue({})
    - name: newStatus
      expression: dyn(object).?status.orValue({})
    # The kubelet leaves a resource under kubernetes.io in allocatable after it has left capacity.
    - name: withdrawn
      expression: >-
        variables.oldStatus.?allocatable.orValue({}).filter(k, k in variables.old_capacity &&
          !(k in variables.new_capacity) && !variables.newStatus[?'allocatable'][?k].hasValue())
    - name: named_conditions_0
      expression: '{"HostCapabilitiesReady":true}'
    - name: newConditions
      expression: >-
        variables.newStatus.?conditions.orValue([]).filter(c,
          ![c.type].exists(k, k in variables.named_conditions_0))
    - name: oldConditions
      expression: >-
        variables.oldStatus.?conditions.orValue([]).filter(c,
          ![c.type].exists(k, k in variables.named_conditions_0))
    - name: conditionHolders
      expression: >-
        variables.oldEntries.filter(m, m.manager != 'before-first-apply' && m.fields[?'f:status'][?'f:conditions'].hasValue())
          .map(m, {'manager': m.manager, 'keys': m.fields['f:status']['f:conditions']})
    # Each with the fields that every other manager has in it, and what the request leaves of it.
    - name: retiredConditions
      expression: >-
        variables.oldConditions.filter(c,
          variables.conditionHolders.exists(h, h.manager == 'hostcaps' && ('k:{"type":"' + c.type + '"}') in h.keys) &&
          !c.type.matches('(?i)^(Ready|(Memory|Disk|PID)Pressure|NetworkUnavailable|OutOfDisk)$')).map(c, {
            'type': dyn(c.type),
            'member': dyn('k:{"type":"' + c.type + '"}'),
            'old': dyn(c),
            'new': dyn(variables.newConditions.filter(n, n.type == c.type)),
            'shares': dyn(variables.conditionHolders.filter(h, h.manager != 'hostcaps' && ('k:{"type":"' + c.type + '"}') in h.keys)
              .map(h, h.keys['k:{"type":"' + c.type + '"}']))})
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
          .filter(c, [c.type].exists(k, k in variables.named_conditions_0))
          .map(c, 'k:{"type":"' + c.type + '"}')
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
        ["hostcaps.dev/paused","hostcaps.dev/ignore","hostcaps.dev/nfd-adopted"].all(k, !(k in variables.changed_annotations))
      message: hostcaps may change only its own annotations
      reason: Forbidden
    - expression: >-
        [dyn(object).metadata, dyn(oldObject).metadata].all(metadata, metadata.all(k,
          k in ['labels', 'annotations', 'managedFields', 'resourceVersion', 'generation'] ||
          dyn(object).metadata[?k] == dyn(oldObject).metadata[?k]))
      message: hostcaps may not change finalizers, owner references or other metadata
      reason: Forbidden
    - expression: object.?spec == oldObject.?spec
      message: hostcaps may not change a Node's spec
      reason: Forbidden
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
          m.fields.all(s, m.fields[s].all(f, f in ['.', 'f:taints'] ||
            f == 'f:annotations' && m.fields[s][f].filter(k, k != '.') == ['f:hostcaps.dev/taints'] ||
            variables.bucket.exists(n, n.fields[?s][?f] == m.fields[?s][?f]) ||
            variables.bucket.exists(n, n.fields[?s][?f].hasValue()) && m.fields[s][f].all(k, k in ['.', 'f:hostcaps.dev/taints'] ||
              variables.bucket.exists(n, n.fields[?s][?f][?k].hasValue()) && m.fields[s][f][k].all(l, l == '.' ||
                variables.bucket.exists(n, n.fields[?s][?f][?k][?l].hasValue())))))) &&
        variables.bucket.all(m,
          m.fields.all(s, m.fields[s].all(f, f in ['.', 'f:taints'] ||
            f == 'f:annotations' && m.fields[s][f].filter(k, k != '.') == ['f:hostcaps.dev/taints'] ||
            variables.folded.exists(n, n.fields[?s][?f] == m.fields[?s][?f]) ||
            variables.folded.exists(n, n.fields[?s][?f].hasValue()) && m.fields[s][f].all(k, k in ['.', 'f:hostcaps.dev/taints'] ||
              variables.folded.exists(n, n.fields[?s][?f][?k].hasValue()) && m.fields[s][f][k].all(l, l == '.' ||
                variables.folded.exists(n, n.fields[?s][?f][?k][?l].hasValue()))))))
      message: hostcaps may not change who manages the fields of ancient-changes
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hostcaps-events
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [events]
  failurePolicy: Fail
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:hostcaps'
  variables:
    - name: ownNode
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  validations:
    - expression: object.involvedObject.kind == 'Node' && object.involvedObject.name == variables.ownNode
      message: hostcaps may report only on the Node that its pod runs on
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hostcaps-reports
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [hostcaps.dev]
        apiVersions: ['*']
        operations: [CREATE, UPDATE, DELETE]
        resources: [hostreports]
  failurePolicy: Fail
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:hostcaps'
  variables:
    - name: ownNode
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  validations:
    - expression: '(object == null ? oldObject : object).metadata.name == variables.ownNode'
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hostcaps
spec:
  policyName: hostcaps
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hostcaps-events
spec:
  policyName: hostcaps-events
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hostcaps-reports
spec:
  policyName: hostcaps-reports
  validationActions: [Deny]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
  namespace: 'kube-system'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
  namespace: 'kube-system'
data:
  config.yaml: |
    report: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostreports.hostcaps.dev
spec:
  group: hostcaps.dev
  scope: Cluster
  names:
    kind: HostReport
    listKind: HostReportList
    plural: hostreports
    singular: hostreport
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: OS, type: string, jsonPath: .spec.summary.os }
        - { name: Kernel, type: string, jsonPath: .spec.summary.kernel }
        - { name: Threads, type: integer, jsonPath: .spec.summary.threads }
        - { name: GiB, type: integer, jsonPath: .spec.summary.memoryGib }
        - { name: GPUs, type: integer, jsonPath: .spec.summary.gpus }
        - { name: Changed, type: date, jsonPath: .spec.summary.lastChangeTime }
        - { name: Change, type: string, jsonPath: .spec.summary.lastChange }
        - { name: Runtime, type: string, jsonPath: .spec.summary.runtime, priority: 1 }
        - { name: Product, type: string, jsonPath: .spec.summary.product, priority: 1 }
        - { name: CPU, type: string, jsonPath: .spec.summary.cpu, priority: 1 }
        - { name: GPU, type: string, jsonPath: .spec.summary.gpuModel, priority: 1 }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: What the hostcaps agent knows of one Node's host. Only that agent writes it.
          type: object
          required: [spec]
          properties:
            spec:
              description: The sources' states, the facts, and a history of changes.
              type: object
              required: [formatVersion]
              # One owner for the whole keeps managedFields to a line.
              x-kubernetes-map-type: atomic
              x-kubernetes-preserve-unknown-fields: true
              properties:
                formatVersion:
                  description: A reader must not use a report whose version is newer than it knows.
                  type: integer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [hostcaps.dev]
    resources: [hostreports]
    verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hostcaps
subjects:
  - kind: ServiceAccount
    name: hostcaps
    namespace: 'kube-system'
---
# A Node's Events live in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
  namespace: default
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hostcaps
subjects:
  - kind: ServiceAccount
    name: hostcaps
    namespace: 'kube-system'
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hostcaps
  labels:
    app.kubernetes.io/name: hostcaps
    app.kubernetes.io/instance: 'hostcaps'
  namespace: 'kube-system'
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: hostcaps
      app.kubernetes.io/instance: 'hostcaps'
  updateStrategy:
    rollingUpdate:
      maxUnavailable: '10%'
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: hostcaps
        app.kubernetes.io/name: hostcaps
    spec:
      serviceAccountName: hostcaps
      priorityClassName: 'system-node-critical'
      # Works before the network plugin does, and reaches AWS's and GKE's real metadata.
      hostNetwork: true
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: eks.amazonaws.com/compute-type
                    operator: NotIn
                    values:
                      - fargate
                  - key: type
                    operator: NotIn
                    values:
                      - virtual-kubelet
                  - key: virtual-kubelet.io/provider
                    operator: DoesNotExist
                  - key: liqo.io/type
                    operator: NotIn
                    values:
                      - virtual-node
                  - key: node-role.kubernetes.io/virtual-node
                    operator: DoesNotExist
                  - key: node.kubernetes.io/instance-type
                    operator: NotIn
                    values:
                      - eklet
                      - virtual-node
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hostcaps
          image: 'localhost/hostcaps:0.2.0'
          imagePullPolicy: IfNotPresent
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: HOSTCAPS_CLOUD
              value: 'auto'
            - name: HOSTCAPS_CONFIG
              value: '/etc/hostcaps/config.yaml'
            - name: HOSTCAPS_HOST_ROOT
              value: '/host'
            - name: HOSTCAPS_LISTEN
              value: '127.0.0.1:9753'
            - name: HOSTCAPS_LOG_FORMAT
              value: 'text'
            - name: HOSTCAPS_LOG_LEVEL
              value: 'info'
          livenessProbe:
            httpGet:
              host: 127.0.0.1
              port: 9753
              path: /healthz
            initialDelaySeconds: 1
            periodSeconds: 60
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              host: 127.0.0.1
              port: 9753
              path: /readyz
            initialDelaySeconds: 1
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            limits:
              memory: 192Mi
            requests:
              cpu: 5m
              memory: 48Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/hostcaps
              readOnly: true
            - name: host-0
              mountPath: '/host/proc'
              readOnly: true
            - name: host-1
              mountPath: '/host/sys'
              readOnly: true
            - name: host-2
              mountPath: '/host/etc'
              readOnly: true
            - name: host-3
              mountPath: '/host/usr'
              readOnly: true
            - name: host-4
              mountPath: '/host/run/systemd/units'
              readOnly: true
            - name: host-5
              mountPath: '/host/run/udev/data'
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: hostcaps
        - name: host-0
          hostPath:
            path: '/proc'
            type: Directory
        - name: host-1
          hostPath:
            path: '/sys'
            type: Directory
        - name: host-2
          hostPath:
            path: '/etc'
            type: Directory
        - name: host-3
          hostPath:
            path: '/usr'
            type: Directory
        - name: host-4
          hostPath:
            path: '/run/systemd/units'
        - name: host-5
          hostPath:
            path: '/run/udev/data'
