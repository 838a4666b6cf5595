# An account for one node's agent, since a kubelet's credentials can never change taints.
# Put the Node's name for NODE_NAME. The account can change all of that Node, and no other.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hostcaps-NODE_NAME
  namespace: kube-system
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: hostcaps-NODE_NAME
  namespace: kube-system
  annotations:
    kubernetes.io/service-account.name: hostcaps-NODE_NAME
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostcaps-node:NODE_NAME
rules:
  - apiGroups: ['']
    resources: [nodes]
    resourceNames: ['NODE_NAME']
    verbs: [get, list, watch, patch]
  - apiGroups: ['']
    resources: [nodes/status]
    resourceNames: ['NODE_NAME']
    verbs: [patch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules, nodefeatures]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostcaps-node:NODE_NAME
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hostcaps-node:NODE_NAME
subjects:
  - kind: ServiceAccount
    name: hostcaps-NODE_NAME
    namespace: kube-system
