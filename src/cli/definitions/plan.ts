import { Option } from 'commander';
import { FAIL_ON, oneOf } from '../inputs/options.js';
import { repeatable, SELECTING, type Definition } from './definition.js';

export const plan: Definition = {
  usage: 'plan',
  summary:
    'preview what a config, Helm values or NFD rules would change; exits 1 if a workload would or might lose a Node',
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
        'a file with a config, Helm values, a rendered chart or NFD rules, or - for stdin; can be repeated',
        repeatable,
      )
      .option(
        '--release <name>',
        'the Helm release to compare with, if the chart is installed more than once',
      )
      .addOption(
        oneOf(
          new Option(
            '--fail-on <what>',
            'when to exit 1: "loss" if a workload would lose a Node, "risk" also if it might, "unknown" also if anything cannot be predicted',
          ),
          FAIL_ON,
        ).default('risk'),
      ),
  load: async () => (await import('../commands/plan/plan.js')).plan,
};
