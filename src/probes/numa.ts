import { countNumaNodes, NODES } from './cpu/topology.js';
import type { Probe } from './probe.js';

export const numa: Probe<{ nodes?: number }> = {
  name: 'numa',
  doc: `From \`${NODES}\`.`,
  facts: { nodes: ['int', 'As in the label'] },
  labels: [
    {
      key: 'numa.nodes',
      example: '2',
      doc: 'Online NUMA nodes, with or without CPUs; omitted on a kernel without NUMA',
      fact: 'nodes',
    },
  ],
  read: ({ host: { files } }) => ({ nodes: countNumaNodes(files) }),
};
