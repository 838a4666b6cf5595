/** One set of labels for each kind of Node that has no host. The chart and the commands must agree on them. */
export const VIRTUAL_NODE_LABELS = [
  { 'eks.amazonaws.com/compute-type': 'fargate' },
  { type: 'virtual-kubelet' },
  { 'virtual-kubelet.io/provider': 'azure' },
  { 'liqo.io/type': 'virtual-node' },
  { 'node-role.kubernetes.io/virtual-node': '' },
  { 'node.kubernetes.io/instance-type': 'eklet' },
  { 'node.kubernetes.io/instance-type': 'virtual-node' },
];
