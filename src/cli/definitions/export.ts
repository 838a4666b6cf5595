import { Argument, Option } from 'commander';
import { oneOf } from '../inputs/options.js';
import { PROBING, SELECTING, type Definition } from './definition.js';

export const exportLabels: Definition = {
  usage: 'export',
  summary:
    'print the labels and taints that Nodes share, for an autoscaler that must grow their pool from zero',
  reads: 'cluster',
  shared: [...SELECTING, ...PROBING, 'from'],
  selectsNodes: 'by flags',
  examples: [
    'export karpenter -l karpenter.sh/nodepool=gpu',
    'export cluster-autoscaler --provider azure a.json b.json',
    'export kubelet --this-host',
  ],
  configure: (command) =>
    command
      .addArgument(
        new Argument('<target>', 'the program whose format to print').choices([
          'kubelet',
          'karpenter',
          'cluster-autoscaler',
        ]),
      )
      .argument(
        '[hosts...]',
        'the names of Nodes, or files saved from --print -o json (default: every Node)',
      )
      .option('--this-host', 'export the labels of this host; needs no cluster')
      .addOption(
        oneOf(
          new Option(
            '--provider <name>',
            'the provider that cluster-autoscaler uses (default: aws)',
          ),
          ['aws', 'azure', 'cluster-api'],
        ),
      )
      .option(
        '--keys <prefixes>',
        'export only the keys that start with one of these comma-separated prefixes',
        (text) => text.split(',').map((prefix) => prefix.trim()),
      ),
  load: async () => (await import('../commands/export/export.js')).exportLabels,
};
