import { repeatable, SELECTING, type Definition } from './definition.js';

export const query: Definition = {
  usage: 'query [cel] [nodes...]',
  summary: 'list the Nodes whose facts match a CEL expression, with chosen columns',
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
      'can be repeated (default: the facts that the filter reads)',
      repeatable,
    ),
  load: async () => (await import('../commands/query/query.js')).query,
};
