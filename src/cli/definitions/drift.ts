import { failOnOption, repeatable, SELECTING, type Definition } from './definition.js';

export const drift: Definition = {
  usage: 'drift',
  summary: 'say which Nodes differ from the rest of their pool, and in what; exits 1 if some do',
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
        "the label whose values are the pools; can be repeated (default: the clouds' pool labels)",
        repeatable,
      )
      .addOption(failOnOption()),
  load: async () => (await import('../commands/drift/drift.js')).drift,
};
