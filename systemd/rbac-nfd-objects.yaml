# Lets agents that have a kubelet's credentials follow NFD's objects. Apply it once for the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostcaps-nfd-objects
rules:
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules, nodefeatures]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostcaps-nfd-objects
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hostcaps-nfd-objects
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:nodes
