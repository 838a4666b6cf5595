import { CONNECTING, failOnOption, type Definition } from './definition.js';

export const diff: Definition = {
  usage: 'diff <node> <other-node>',
  summary: 'show how two hosts differ; exits 1 if they do or might',
  reads: 'cluster',
  shared: CONNECTING,
  examples: ['diff gpu-07 gpu-01'],
  configure: (command) => command.addOption(failOnOption()),
  load: async () => (await import('../commands/diff.js')).diff,
};
