# docs/chart.md explains these values, and examples/ has complete files for three kinds of cluster.

image:
  # No image is published. Build your own from daemonset/Dockerfile and name it here.
  repository: localhost/hostcaps
  # An empty tag means the chart's appVersion. A digest, if you give one, replaces the tag.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The agent's config file (see docs/usage.md). Running agents apply a change without a restart.
# Put label values in quotes, because Helm reads 1.10 as the number 1.1. Also quote an expression
# that starts with "!", because Helm drops that character otherwise.
# The chart adds `report: true` unless you set it. `report: false` deletes the CRD and all reports.
config: {}

# Before an install or upgrade changes anything, a Job checks `config`, unless that is empty.
# Turn this off if the cluster has no node yet that can run the Job.
validation:
  enabled: true

# Which cloud's metadata service to ask. `auto` goes by the machine's firmware, `none` asks no
# service, and a provider's name, such as `aws`, always asks that provider's.
cloud: auto
# One of error, warn, info and debug.
logLevel: info
# Either text or json.
logFormat: text

# The policy lets each pod's token change only its own Node, and only the agent's keys there.
# It needs Kubernetes 1.30 or later.
admissionPolicy:
  enabled: true
  # The policy allows the keys that are written out in `config`. Add here any key that a rule
  # computes or that a feature file gives. A domain includes its subdomains. If `config` has a
  # taint or sets nfd.taints, the agent may also use these keys and domains for taints.
  extraKeys: []
  extraDomains: []

# Installs Node Feature Discovery's two CRDs, which config.nfd.objects needs, if the cluster lacks
# them. The CRDs and their objects stay when you turn this off or uninstall the chart.
nfdCrds:
  enabled: false

# Lets each kubelet's credentials write that node's HostReport. Turn this on if some nodes run the
# agent as a systemd unit.
kubeletReports:
  enabled: false

# The container runtime's socket, such as /run/containerd/containerd.sock. The agent needs it only
# if the Node lists no runtime handlers and the pod cannot read the runtime's config files.
# Access to this socket amounts to root on the node.
criSocket: ''
# The pod mounts /proc, /sys, /etc, /usr, /run/systemd/units and /run/udev/data read-only.
# List more host folders here, such as /opt.
# Each one must exist on every node, or the pod cannot start there.
extraHostPaths: []

# The API server's own address. Set it if Service addresses work only after the network plugin has
# started, as in a cluster without kube-proxy.
apiServer:
  host: ''
  port: 443

# Where the agent serves its health checks and metrics. The port is on the host's network, so it
# must be free on every node.
listen:
  port: 9753
  # Listens on the node's address instead of 127.0.0.1. podMonitor.enabled does that too.
  onNodeAddress: false

# These two make a PodMonitor and a PrometheusRule, so they need the Prometheus Operator.
# Use `labels` if your Prometheus selects such objects by label.
podMonitor:
  enabled: false
  interval: 60s
  labels: {}
alerts:
  enabled: false
  labels: {}

# The request covers ordinary use, and the limit leaves room for the largest inputs that the agent
# accepts. docs/performance.md has the measurements.
resources:
  requests:
    cpu: 5m
    memory: 48Mi
  limits:
    memory: 192Mi

priorityClassName: system-node-critical
# Outside kube-system, GKE admits a pod with a system priority class only if a ResourceQuota covers
# that class. The chart makes one when it is installed in another namespace.
resourceQuota:
  enabled: true
nodeSelector:
  kubernetes.io/os: linux
# The chart adds terms that keep the pod off Fargate and other virtual nodes.
affinity: {}
# The agent runs on every node, whatever its taints.
tolerations:
  - operator: Exists
# How many agents a rolling update replaces at once. A Node keeps its labels meanwhile.
maxUnavailable: 10%
podLabels: {}
podAnnotations: {}
# More environment variables. One named like a HOSTCAPS_* variable of the chart's replaces it.
extraEnv: []
