image:
  # No image is published. Build your own from daemonset/Dockerfile and name it here.
  repository: localhost/hostcaps
  # The chart's appVersion by default.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The agent's config file, which applies with no restart. Quote label values: Helm would read 1.10 as 1.1.
# The chart adds `report: true` unless it is set here. Turning it off removes the CRD and all reports.
config: {}
# Checks a config that is not empty in a Job, before an install or upgrade changes anything.
validation:
  enabled: true

# auto, none or a provider's name.
cloud: auto
logLevel: info
logFormat: text

# Confines each pod's token to its own Node and to the agent's keys. Needs Kubernetes 1.30.
admissionPolicy:
  enabled: true
  # Further keys, and domains with their subdomains, that the agent may write.
  # They count for taints too once the config has a taint or nfd.taints.
  extraKeys: []
  extraDomains: []

# Installs the CRDs NodeFeatureRule and NodeFeature for config.nfd.objects, unless the cluster has them.
# They and their objects stay when this is turned off or the chart is uninstalled.
nfdCrds:
  enabled: false

# Lets agents that use a kubelet's credentials, as under systemd, each keep their own HostReport.
kubeletReports:
  enabled: false

# The container runtime's socket, such as /run/containerd/containerd.sock. It amounts to root.
criSocket: ''
# More host directories to mount read-only, such as /opt. Each must exist on every node.
extraHostPaths: []

# Where the API server is, for a cluster whose Service addresses need the network plugin.
apiServer:
  host: ''
  port: 443

# Health checks and metrics, on the host's network.
listen:
  port: 9753
  # Listen on the node's address instead of loopback. podMonitor turns this on.
  onNodeAddress: false

# These two need the Prometheus Operator.
podMonitor:
  enabled: false
  interval: 60s
  labels: {}
alerts:
  enabled: false
  labels: {}

# The pod's working set is about 30 MiB, and rules add about 13 MiB. The limit leaves room for the largest inputs.
resources:
  requests:
    cpu: 5m
    memory: 48Mi
  limits:
    memory: 192Mi

priorityClassName: system-node-critical
# Outside kube-system, makes the quota that GKE requires for a system priority class.
resourceQuota:
  enabled: true
nodeSelector:
  kubernetes.io/os: linux
# Fargate and virtual-kubelet nodes are left out, whatever this says.
affinity: {}
tolerations:
  - operator: Exists
maxUnavailable: 10%
podLabels: {}
podAnnotations: {}
# One of these replaces the chart's HOSTCAPS_* variable of the same name.
extraEnv: []
