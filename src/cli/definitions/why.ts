import { repeatable, SELECTING, type Definition } from './definition.js';

export const why: Definition = {
  usage: 'why [workload] [nodes...]',
  summary:
    'show which Nodes could run a pod or workload, and what the others lack; exits 1 if none could',
  reads: 'cluster',
  shared: SELECTING,
  formats: ['name'],
  selectsNodes: 'by flags',
  ignoresNodeVariable: true,
  examples: ['why trainer-0 -n ml', 'why deploy/web -o name', 'why -f job.yaml -l pool=gpu'],
  configure: (command) =>
    command
      .option(
        '-f, --filename <file>',
        'read workloads from a manifest, a folder of manifests, or - for stdin; can be repeated',
        repeatable,
      )
      .option(
        '-n, --namespace <name>',
        "the workload's namespace (default: that of the kubeconfig's context)",
      ),
  load: async () => (await import('../commands/why/why.js')).why,
};
