import { PROBING, SELECTING, type Definition } from './definition.js';

export const explain: Definition = {
  usage: 'explain <key> [node]',
  summary:
    'show where a label came from or why it is missing, on this host or on the Node that you name',
  reads: 'host',
  shared: [...SELECTING, ...PROBING, 'from', 'nfd-objects'],
  examples: ['explain hostcaps.dev/os.id', 'explain runtime.hostcaps.dev/runsc web-1'],
  load: async () => (await import('../commands/explain/explain.js')).explain,
};
