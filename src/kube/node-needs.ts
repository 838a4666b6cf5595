// The ids of the Node entries that an object selects on, asks for or tolerates.
import type {
  V1NodeSelectorTerm,
  V1PersistentVolume,
  V1PodAffinity,
  V1PodSpec,
  V1RuntimeClass,
  V1StorageClass,
  V1Toleration,
} from '@kubernetes/client-node';
import { entryId, taintIds } from '../model/entries.js';
import { BETA_KEYS } from '../model/keys.js';
import { taintKey } from '../model/taints.js';
import { resourceNamesOf } from '../schedule/resources.js';

const TOPOLOGY_KEYS = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];

export function needsOfPod(spec: V1PodSpec): string[] {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const required = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const preferred = nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  return [
    ...Object.keys(spec.nodeSelector ?? {}),
    ...keysIn(required?.nodeSelectorTerms),
    ...keysIn(preferred.map(({ preference }) => preference)),
    ...topologyKeysIn(podAffinity),
    ...topologyKeysIn(podAntiAffinity),
    ...(spec.topologySpreadConstraints ?? []).map(({ topologyKey }) => topologyKey),
    ...resourceIds(resourceNamesOf(spec)),
    ...taintsNamedIn(spec.tolerations),
  ];
}

export function needsOfRuntimeClass({ scheduling, overhead }: V1RuntimeClass): string[] {
  return [
    ...Object.keys(scheduling?.nodeSelector ?? {}),
    ...resourceIds(Object.keys(overhead?.podFixed ?? {})),
    ...taintsNamedIn(scheduling?.tolerations),
  ];
}

export function needsOfVolume({ metadata, spec }: V1PersistentVolume): string[] {
  // The scheduler also matches a volume's own zone and region labels, in either form, to the Node's.
  const labels = Object.keys(metadata?.labels ?? {});
  return [
    ...keysIn(spec?.nodeAffinity?.required?.nodeSelectorTerms),
    ...TOPOLOGY_KEYS.filter((key) =>
      labels.some((own) => own === key || own === BETA_KEYS.get(key)),
    ),
  ];
}

export function needsOfStorageClass({ allowedTopologies = [] }: V1StorageClass): string[] {
  return allowedTopologies.flatMap(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.map(({ key }) => key),
  );
}

function keysIn(terms: readonly V1NodeSelectorTerm[] | undefined): string[] {
  return (terms ?? []).flatMap(({ matchExpressions = [] }) =>
    matchExpressions.map(({ key }) => key),
  );
}

function topologyKeysIn({
  requiredDuringSchedulingIgnoredDuringExecution: required = [],
  preferredDuringSchedulingIgnoredDuringExecution: preferred = [],
}: V1PodAffinity = {}): string[] {
  return [...required, ...preferred.map(({ podAffinityTerm }) => podAffinityTerm)].map(
    ({ topologyKey }) => topologyKey,
  );
}

/** A toleration of every taint says nothing about any one of them. */
function taintsNamedIn(tolerations: readonly V1Toleration[] = []): string[] {
  return tolerations.flatMap(({ key, effect }) => {
    if (!key) return [];
    return effect ? entryId('taint', taintKey(key, effect)) : taintIds(key);
  });
}

function resourceIds(names: readonly string[]): string[] {
  return names.map((name) => entryId('resource', name));
}
