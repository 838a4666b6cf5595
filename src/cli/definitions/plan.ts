import { Option } from 'commander';
import { FAIL_ON, oneOf } from '../inputs/options.js';
import { repeatable, SELECTING, type Definition } from './definition.js';

export const plan: Definition = {
  usage: 'plan',
  summary:
    'show what a config, Helm values or NFD rules would change; exits 1 if a workload would lose a Node',
  reads: 'cluster',
  shared: [...SELECTING, 'config'],
  formats: ['name'],
  selectsNodes: 'as arguments',
  ignoresNodeVariable: true,
  examples: [
    'plan -f values.yaml -f production.yaml',
    'plan -f config.yaml -l pool=gpu -o json',
    'plan -f nodefeaturerule.yaml',
  ],
  configure: (command) =>
    command
      .requiredOption(
        '-f, --filename <file>',
        "a config, Helm values, a manifest or NFD's objects, or - for stdin; may be repeated",
        repeatable,
      )
      .option('--release <name>', 'the Helm release, if the chart is installed more than once')
      .addOption(
        oneOf(
          new Option(
            '--fail-on <what>',
            'exit 1 for a certain loss of a Node, also for a possible one, or also for anything unknown',
          ),
          FAIL_ON,
        ).default('risk'),
      ),
  load: async () => (await import('../commands/plan/plan.js')).plan,
};
