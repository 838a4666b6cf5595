// Finds what selects on, asks for or tolerates entries that are about to go from some nodes.
import type { V1Job, V1ObjectMeta, V1PodSpec, V1ReplicaSet } from '@kubernetes/client-node';
import { ApiError } from './api-error.js';
import type { Fleet } from './fleet.js';
import {
  needsOfPod,
  needsOfRuntimeClass,
  needsOfStorageClass,
  needsOfVolume,
} from './node-needs.js';
import {
  cronJobs,
  daemonSets,
  deployments,
  jobs,
  livePods,
  persistentVolumes,
  podTemplates,
  qualifiedName,
  replicaSets,
  replicationControllers,
  runtimeClasses,
  statefulSets,
  storageClasses,
} from './workloads.js';

export interface Dependent {
  kind: string;
  name: string;
  keys: string[];
}

/** Once one of these is named, to name what it has made adds nothing. */
const STANDS_FOR_ITS_OWN = ['DaemonSet', 'Deployment', 'CronJob'];

/** A kind that the server will not list is passed to `onUnlisted`, and the search goes on. */
export async function findDependents(
  fleet: Fleet,
  goingByNode: ReadonlyMap<string, readonly string[]>,
  onUnlisted: (kind: string, error: ApiError) => void,
): Promise<Dependent[]> {
  const goingAnywhere = new Set([...goingByNode.values()].flat());
  if (goingAnywhere.size === 0) return [];
  const found = new Map<string, Dependent>();
  const idOf = (kind: string, metadata: V1ObjectMeta | undefined) =>
    `${kind} ${qualifiedName(metadata)}`;

  const namedForOwner = ({ namespace, ownerReferences = [] }: V1ObjectMeta = {}) =>
    ownerReferences
      .filter(({ kind }) => STANDS_FOR_ITS_OWN.includes(kind))
      .flatMap(({ kind, name }) => found.get(idOf(kind, { namespace, name }))?.keys ?? []);

  async function search<Item extends { metadata?: V1ObjectMeta }>(
    kind: string,
    list: (fleet: Fleet) => AsyncIterable<Item>,
    needsOf: (item: Item) => string[],
  ) {
    try {
      for await (const item of list(fleet)) {
        const keys = [...new Set(needsOf(item))].filter((id) => goingAnywhere.has(id));
        const known = namedForOwner(item.metadata);
        if (keys.some((key) => !known.includes(key)))
          found.set(idOf(kind, item.metadata), { kind, name: qualifiedName(item.metadata), keys });
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      onUnlisted(kind, error);
    }
  }

  const ofPod = (spec: V1PodSpec | undefined) => {
    if (!spec) return [];
    // Admission adds a RuntimeClass's selector and overhead to each pod that names it.
    const ofClass = found.get(idOf('RuntimeClass', { name: spec.runtimeClassName }))?.keys ?? [];
    const needs = [...needsOfPod(spec), ...ofClass];
    const going = spec.nodeName ? (goingByNode.get(spec.nodeName) ?? []) : undefined;
    return going ? needs.filter((id) => going.includes(id)) : needs;
  };
  const ofTemplate = ({ spec }: { spec?: { template?: { spec?: V1PodSpec } } }) =>
    ofPod(spec?.template?.spec);

  // Each kind comes after those that it can refer to.
  await search('RuntimeClass', runtimeClasses, needsOfRuntimeClass);
  await search('DaemonSet', daemonSets, ofTemplate);
  await search('Deployment', deployments, ofTemplate);
  await search('StatefulSet', statefulSets, ofTemplate);
  await search('ReplicaSet', replicaSets, (set) => (isOldRevision(set) ? [] : ofTemplate(set)));
  await search('ReplicationController', replicationControllers, ofTemplate);
  await search('CronJob', cronJobs, ({ spec }) => ofTemplate(spec?.jobTemplate ?? {}));
  await search('Job', jobs, (job) => (isFinished(job) ? [] : ofTemplate(job)));
  await search('PodTemplate', podTemplates, ({ template }) => ofPod(template?.spec));
  await search('PersistentVolume', persistentVolumes, needsOfVolume);
  await search('StorageClass', storageClasses, needsOfStorageClass);
  await search('Pod', livePods, ({ spec }) => ofPod(spec));

  // People read the workloads first, then what they refer to, and the pods last.
  const rank = ({ kind }: Dependent) =>
    ['RuntimeClass', 'PersistentVolume', 'StorageClass', 'Pod'].indexOf(kind);
  return [...found.values()].toSorted((a, b) => rank(a) - rank(b));
}

export function isOldRevision({ metadata, spec }: V1ReplicaSet): boolean {
  return (
    spec?.replicas === 0 &&
    (metadata?.ownerReferences ?? []).some(({ kind }) => kind === 'Deployment')
  );
}

export function isFinished({ status }: V1Job): boolean {
  return (status?.conditions ?? []).some(
    (condition) => ['Complete', 'Failed'].includes(condition.type) && condition.status === 'True',
  );
}
