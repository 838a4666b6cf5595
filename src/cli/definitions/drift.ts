import { failOnOption, repeatable, SELECTING, type Definition } from './definition.js';

export const drift: Definition = {
  usage: 'drift',
  summary: 'find the Nodes that differ from the rest of their pool; exits 1 if some do or might',
  reads: 'cluster',
  shared: SELECTING,
  formats: ['name'],
  selectsNodes: 'as arguments',
  ignoresNodeVariable: true,
  examples: ['drift', 'drift --by rack -l pool=gpu', 'drift gpu-07 -o wide'],
  configure: (command) =>
    command
      .option(
        '--by <label>',
        'compare Nodes that have the same value of this label; can be repeated (default: the node pool label of your cloud or autoscaler)',
        repeatable,
      )
      .addOption(failOnOption()),
  load: async () => (await import('../commands/drift/drift.js')).drift,
};
