import { PRINTING, SELECTING, type Definition } from './definition.js';

const parent = { name: 'nfd', summary: 'migrate from Node Feature Discovery (NFD)' };

export const nfd: Definition[] = [
  {
    parent,
    usage: 'diff',
    summary:
      "compare NFD's labels, annotations, resources and taints with the agent's; exits 1 if the agent would not supply them all",
    reads: 'cluster',
    shared: SELECTING,
    selectsNodes: 'as arguments',
    formats: ['name'],
    examples: ['nfd diff'],
    load: async () => (await import('../commands/nfd/diff.js')).diff,
  },
  {
    parent,
    usage: 'adopt',
    summary:
      'make the agent the owner of what both it and NFD supply, so that uninstalling NFD does not remove it',
    reads: 'cluster',
    shared: [...SELECTING, 'dry-run'],
    selectsNodes: 'as arguments',
    formats: ['name'],
    examples: ['nfd adopt --all-nodes --dry-run'],
    load: async () => (await import('../commands/nfd/adopt.js')).adopt,
  },
  {
    parent,
    usage: 'convert <files...>',
    summary:
      "turn NFD's worker config and custom.d rules into a hostcaps config; exits 1 if a part cannot be converted",
    reads: 'files',
    shared: PRINTING,
    examples: [
      'nfd convert nfd-worker.conf custom.d > config.yaml',
      'nfd convert nfd-helm-values.yaml',
    ],
    load: async () => (await import('../commands/nfd/convert.js')).convert,
  },
];
