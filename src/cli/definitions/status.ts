import { SELECTING, type Definition } from './definition.js';

export const status: Definition = {
  usage: 'status',
  summary: 'summarise the Nodes by agent state, hardware, OS, kernel, zone and runtime handlers',
  reads: 'cluster',
  shared: SELECTING,
  formats: ['name'],
  selectsNodes: 'as arguments',
  examples: ['status', 'status web-1 web-2 -o wide', 'status --problems -l pool=gpu'],
  configure: (command) =>
    command.option('--problems', 'list the problems of each Node, and exit 1 if there are any'),
  load: async () => (await import('../commands/status.js')).status,
};
