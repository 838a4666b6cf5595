# k3s on your own machines, from small boards to servers.

image:
  # Build the image for both amd64 and arm64 if the cluster has both.
  repository: registry.example.com/hostcaps

# k3s sets node.kubernetes.io/instance-type to "k3s". On a cloud's virtual machine the agent would
# find the real type, and report the difference as a conflict.
cloud: none

# From v1.31.6 and v1.32.2, k3s has containerd 2, and each Node lists its runtime handlers. The pod
# then needs neither the socket, which amounts to root, nor /var/lib/rancher. On an older k3s, set
# this to /run/k3s/containerd/containerd.sock if you want the handlers' labels.
criSocket: ''

config:
  rules:
    # k3s creates the RuntimeClass `nvidia` on every cluster, but adds the handler only on nodes
    # that have NVIDIA's container runtime. GPU pods can select on this label.
    - name: nvidia-runtime
      when: gpu.devices.exists(d, d.vendor == "nvidia") && "nvidia" in runtime.handlers
      labels:
        example.com/nvidia-runtime: 'true'

    # Longhorn attaches volumes with the host's iscsiadm, so pods that use them need such a node.
    - name: iscsi
      when: pathExists("/usr/sbin/iscsiadm") || pathExists("/usr/bin/iscsiadm")
      labels:
        example.com/iscsi: 'true'

    # Pods go to a small board only when the scheduler finds no better node.
    - name: small
      when: memory.gib < 4
      taints:
        - { key: example.com/small, effect: PreferNoSchedule }
