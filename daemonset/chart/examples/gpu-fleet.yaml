# A fleet of NVIDIA GPU servers, where hostcaps takes the place of Node Feature Discovery (NFD).
# Install this chart first, and then NVIDIA's GPU Operator with --set nfd.enabled=false.

image:
  repository: registry.example.com/hostcaps

# Vendors' charts create NodeFeatureRules and NodeFeatures, so the CRDs must exist before them.
nfdCrds:
  enabled: true

config:
  nfd:
    # The operator finds GPU nodes, and chooses their driver image, by NFD's labels.
    labels: true
    # NVIDIA's components give labels such as nvidia.com/gpu.product through NFD's objects.
    objects: true

  # There is no start-up taint here. It would keep the operator's driver pod off a new node.
  rules:
    # Keeps ordinary pods off GPU nodes. The operator's own pods tolerate this key by default.
    - name: nvidia
      when: gpu.devices.exists(d, d.vendor == "nvidia")
      taints:
        - { key: nvidia.com/gpu, value: present, effect: NoSchedule }

    # Lets a job ask for enough memory without listing every model that has it.
    - name: large-gpus
      when: rules.nvidia && gpu.devices.all(d, d.vendor != "nvidia" || d.memoryGib >= 80)
      labels:
        example.com/large-gpus: 'true'

  pools:
    # Give this label to the servers that were built with eight GPUs. It must not come from the
    # hardware, or a server that lost its GPUs would leave the pool instead of being flagged.
    - name: training
      selector: example.com/pool=training
      rules:
        # A card that has fallen off the bus is not in gpu.devices.
        # A condition shows in `kubectl describe node`, and kube-state-metrics exports it.
        - name: complete
          when: gpu.devices.filter(d, d.vendor == "nvidia").size() == 8
          conditions:
            - type: AllGpusPresent
        # Running jobs go on, but no new pod lands on a server that is short of a GPU.
        - name: incomplete
          when: '!rules.complete'
          taints:
            - { key: example.com/gpu-missing, effect: NoSchedule }
