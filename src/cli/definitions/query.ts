import { repeatable, SELECTING, type Definition } from './definition.js';

export const query: Definition = {
  usage: 'query [filter] [nodes...]',
  summary: 'list the Nodes whose hosts match a filter, which is a CEL expression over their facts',
  reads: 'cluster',
  shared: SELECTING,
  formats: ['name', 'csv'],
  selectsNodes: 'by flags',
  ignoresNodeVariable: true,
  examples: [
    "query 'kernel.level < 6001'",
    `query '"avx512f" in cpu.flags' -l pool=batch -o name`,
    "query --column bios=system.biosVersion --column 'gpus=gpu.devices.size()' -o csv",
  ],
  configure: (command) =>
    command.option(
      '--column <name=cel>',
      'show a column with the value of this expression; can be repeated (default: the facts that the filter reads)',
      repeatable,
    ),
  load: async () => (await import('../commands/query/query.js')).query,
};
