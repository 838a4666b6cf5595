import { countNumaNodes, NODES } from './cpu/topology.js';
import type { Probe } from './probe.js';

export const numa: Probe<{ nodes?: number }> = {
  name: 'numa',
  doc: `The NUMA layout. The agent reads \`${NODES}\`.`,
  facts: { nodes: ['int', 'The number of NUMA nodes that are online'] },
  labels: [
    {
      key: 'numa.nodes',
      example: '2',
      doc: 'The number of online NUMA nodes, with or without CPUs. A kernel without NUMA gets no label',
      fact: 'nodes',
    },
  ],
  read: ({ host: { files } }) => ({ nodes: countNumaNodes(files) }),
};
