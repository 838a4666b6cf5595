import { PRINTING, SELECTING, type Definition } from './definition.js';

const parent = { name: 'nfd', summary: 'take over from Node Feature Discovery' };

export const nfd: Definition[] = [
  {
    parent,
    usage: 'diff',
    summary:
      "compare NFD's labels, annotations, resources and taints with ours; exits 1 if we would not supply them all",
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
    summary: 'take over what matches, so that uninstalling NFD leaves it',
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
      "print our config for NFD's worker config and custom.d rules; exits 1 if anything is left out",
    reads: 'files',
    shared: PRINTING,
    examples: [
      'nfd convert nfd-worker.conf custom.d > config.yaml',
      'nfd convert nfd-helm-values.yaml',
    ],
    load: async () => (await import('../commands/nfd/convert.js')).convert,
  },
];
