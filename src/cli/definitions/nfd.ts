import { SELECTING, type Definition } from './definition.js';

const parent = { name: 'nfd', summary: 'take over from Node Feature Discovery' };

export const nfd: Definition[] = [
  {
    parent,
    usage: 'diff',
    summary: "compare NFD's labels with ours; exits 1 if we would not supply them all",
    reads: 'cluster',
    shared: SELECTING,
    selectsNodes: 'as arguments',
    examples: ['nfd diff'],
    load: async () => (await import('../commands/nfd.js')).diff,
  },
  {
    parent,
    usage: 'adopt',
    summary: 'take over the labels that match, so that uninstalling NFD leaves them',
    reads: 'cluster',
    shared: [...SELECTING, 'dry-run'],
    selectsNodes: 'as arguments',
    examples: ['nfd adopt --all-nodes --dry-run'],
    load: async () => (await import('../commands/nfd.js')).adopt,
  },
];
