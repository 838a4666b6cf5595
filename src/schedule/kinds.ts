// The kinds of object that hold a pod's spec.
import type { V1ObjectMeta } from '@kubernetes/client-node';

export interface WorkloadKind {
  kind: string;
  /** Empty for the core group. Each is at version v1. */
  group: string;
  /** The path of the group's version, which a namespace or the resource follows. */
  apiPath: string;
  resource: string;
  shortName?: string;
  specAt: readonly string[];
}

export const IN_TEMPLATE = ['spec', 'template', 'spec'];

const kindOf = (kind: string, group: string, shortName?: string, specAt = IN_TEMPLATE) => ({
  kind,
  group,
  apiPath: group ? `/apis/${group}/v1` : '/api/v1',
  resource: `${kind.toLowerCase()}s`,
  shortName,
  specAt,
});

export const WORKLOAD_KINDS: readonly WorkloadKind[] = [
  kindOf('Pod', '', 'po', ['spec']),
  kindOf('Deployment', 'apps', 'deploy'),
  kindOf('DaemonSet', 'apps', 'ds'),
  kindOf('StatefulSet', 'apps', 'sts'),
  kindOf('ReplicaSet', 'apps', 'rs'),
  kindOf('ReplicationController', '', 'rc'),
  kindOf('Job', 'batch'),
  kindOf('CronJob', 'batch', 'cj', ['spec', 'jobTemplate', ...IN_TEMPLATE]),
  kindOf('PodTemplate', '', undefined, ['template', 'spec']),
];

/** By any spelling that kubectl takes, such as `deploy`, `Deployment` or `deployments.v1.apps`. */
export function findKind(typed: string): WorkloadKind | undefined {
  const [name, ...rest] = typed.toLowerCase().split('.');
  return WORKLOAD_KINDS.find(
    ({ kind, group, resource, shortName }) =>
      [kind.toLowerCase(), resource, shortName].includes(name) &&
      ['', group, `v1.${group}`].includes(rest.join('.')),
  );
}

/** Whether the pod is this object, or was made for it. A controller names what it makes after itself. */
export function isPodOf(
  pod: V1ObjectMeta,
  { kind, namespace, name }: { kind: string; namespace: string; name: string },
): boolean {
  if (pod.namespace !== namespace) return false;
  if (kind === 'Pod') return pod.name === name;
  return (pod.ownerReferences ?? []).some((owner) => {
    if (kind === 'Deployment' && owner.kind === 'ReplicaSet')
      return owner.name === `${name}-${pod.labels?.['pod-template-hash']}`;
    if (kind === 'CronJob' && owner.kind === 'Job')
      return /^(.*)-\d+$/.exec(owner.name)?.[1] === name;
    return owner.kind === kind && owner.name === name;
  });
}
