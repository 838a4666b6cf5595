import { Argument, Option } from 'commander';
import { oneOf } from '../inputs/options.js';
import { PROBING, SELECTING, type Definition } from './definition.js';

export const exportLabels: Definition = {
  usage: 'export',
  summary: 'print the labels and taints that some Nodes share, so that a pool can scale from zero',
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
      .addArgument(new Argument('<target>').choices(['kubelet', 'karpenter', 'cluster-autoscaler']))
      .argument('[hosts...]', "files from --print -o json, or Nodes' names (default: every Node)")
      .option('--this-host', 'probe this host, and use no cluster')
      .addOption(
        oneOf(new Option('--provider <name>', "cluster-autoscaler's provider; aws by default"), [
          'aws',
          'azure',
          'cluster-api',
        ]),
      )
      .option(
        '--keys <prefixes>',
        'only keys that start with one of these, separated by commas',
        (text) => text.split(',').map((prefix) => prefix.trim()),
      ),
  load: async () => (await import('../commands/export/export.js')).exportLabels,
};
