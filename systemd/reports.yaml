# Generated from daemonset/chart by npm run generate. It lets each kubelet's credentials keep their own HostReport.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hostcaps-kubelet-reports
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [hostcaps.dev]
        apiVersions: ['*']
        operations: [CREATE, UPDATE, DELETE]
        resources: [hostreports]
  failurePolicy: Fail
  matchConditions:
    - name: is-a-kubelet
      expression: "'system:nodes' in request.userInfo.groups"
  variables:
    - name: ownNode
      expression: "request.userInfo.username.startsWith('system:node:') ? request.userInfo.username.substring(12) : ''"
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
  name: hostcaps-kubelet-reports
spec:
  policyName: hostcaps-kubelet-reports
  validationActions: [Deny]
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
  name: hostcaps-kubelet-reports
rules:
  - apiGroups: [hostcaps.dev]
    resources: [hostreports]
    verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostcaps-kubelet-reports
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hostcaps-kubelet-reports
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:nodes
