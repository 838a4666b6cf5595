// Which labels say what pool a Node is in.
import { UsageError } from '../../../model/errors.js';
import { keyProblem } from '../../../model/syntax.js';

const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';

/** The first choice whose labels a Node has counts. Karpenter mixes instance types on purpose. */
export const USUAL_LABELS: readonly (readonly string[])[] = [
  ['karpenter.sh/nodepool', INSTANCE_TYPE],
  ...[
    'karpenter.sh/nodepool',
    'eks.amazonaws.com/nodegroup',
    'alpha.eksctl.io/nodegroup-name',
    'cloud.google.com/gke-nodepool',
    'kubernetes.azure.com/agentpool',
    'agentpool',
    'doks.digitalocean.com/node-pool',
    'lke.linode.com/pool-id',
    'k8s.scaleway.com/pool-name',
    'kops.k8s.io/instancegroup',
    'worker.gardener.cloud/pool',
    'hypershift.openshift.io/nodePool',
    'nodepool',
    'node-pool',
    'pool',
    INSTANCE_TYPE,
  ].map((key) => [key]),
];

/** From each `--by`, which may itself be a list. */
export function typedLabels(typed: readonly string[]): string[] {
  const keys = typed.flatMap((list) => list.split(',')).map((key) => key.trim());
  for (const key of keys) {
    const problem = keyProblem(key);
    if (problem) throw new UsageError(`--by "${key}" is no label's key: ${problem}`);
  }
  return [...new Set(keys)];
}

/** The labels that make up the Node's pool, if it has one. */
export function poolOf(
  labels: Record<string, string>,
  choices: readonly (readonly string[])[],
): Record<string, string> | undefined {
  const keys = choices.find((choice) => choice.every((key) => Object.hasOwn(labels, key)));
  return keys && Object.fromEntries(keys.map((key) => [key, labels[key] ?? '']));
}
