import { SELECTING, type Definition } from './definition.js';

export const status: Definition = {
  usage: 'status',
  summary: 'show the fleet by hardware class, OS, kernel, zone and handlers',
  reads: 'cluster',
  shared: SELECTING,
  formats: ['name'],
  selectsNodes: 'as arguments',
  examples: ['status', 'status web-1 web-2 -o wide', 'status --problems -l pool=gpu'],
  configure: (command) =>
    command.option('--problems', 'list what is wrong, and exit 1 if anything is'),
  load: async () => (await import('../commands/status.js')).status,
};
