import { SELECTING, type Definition } from './definition.js';

export const prune: Definition = {
  usage: 'prune',
  summary: 'remove everything that the agent has put on Nodes, and their reports',
  reads: 'cluster',
  shared: [...SELECTING, 'dry-run'],
  formats: ['name'],
  selectsNodes: 'as arguments',
  examples: ['prune --all-nodes --dry-run', 'prune web-1'],
  load: async () => (await import('../commands/prune.js')).prune,
};
