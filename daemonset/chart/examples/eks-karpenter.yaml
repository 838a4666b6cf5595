# Amazon EKS, with nodes that Karpenter starts. A new node takes no workload until the agent has
# checked and labelled it. Each NodePool needs this, and docs/chart.md shows a whole one:
#
#   startupTaints: [{ key: hostcaps.dev/not-ready, effect: NoSchedule }]

image:
  repository: registry.example.com/hostcaps

# The pod is on the host's network, so Karpenter's default metadata hop limit of 1 is enough.
# The agent needs no IAM role.
cloud: aws

logFormat: json

# No rule here gives a taint. Karpenter cannot foresee one, so it would start node after node for
# a pod that does not tolerate it. Put lasting taints in the NodePool instead.
config:
  # Removes the start-up taint once the node meets the requirements below.
  liftTaint: true
  # Every node needs Linux 6.1 or later, as Amazon Linux 2023 has. Require only what every AMI in
  # use provides, because a node that fails stays tainted, and is still paid for.
  require:
    - hostcaps.dev/kernel.level>6000

  pools:
    # Karpenter starts a node for a pod's selector only if a NodePool promises the label. The
    # NodePool `scratch` promises this one, and the agent checks that the host really has the disk.
    - name: scratch
      selector: karpenter.sh/nodepool=scratch
      require:
        - hostcaps.dev/storage.nvme
