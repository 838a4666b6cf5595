import type { V1Node, V1Taint } from '@kubernetes/client-node';
import { splitId, type Change, type Labels } from '../model/entries.js';
import { taintKey, toTaint } from '../model/taints.js';
import type { Amounts } from './resources.js';

/** The part of a Node that decides whether a pod can run there. */
export interface Candidate {
  name: string;
  labels: Labels;
  taints: readonly V1Taint[];
  isCordoned: boolean;
  allocatable: ReadonlyMap<string, string>;
  /** Undefined where that is not known. */
  hasHandler?: (handler: string) => boolean | undefined;
  /** What other pods hold there. */
  used?: Amounts;
}

export function candidateOf({ metadata, spec, status }: V1Node): Candidate {
  return {
    name: metadata?.name ?? '',
    labels: new Map(Object.entries(metadata?.labels ?? {})),
    taints: spec?.taints ?? [],
    isCordoned: spec?.unschedulable ?? false,
    allocatable: new Map(Object.entries(status?.allocatable ?? {})),
  };
}

/** The Node once a plan is written, and its kubelet has made the resources allocatable. */
export function afterChanges(
  node: Candidate,
  changes: Iterable<Pick<Change, 'id' | 'to'>>,
): Candidate {
  const [labels, allocatable] = [new Map(node.labels), new Map(node.allocatable)];
  let { taints } = node;
  for (const { id, to } of changes) {
    const { kind, key } = splitId(id);
    if (kind === 'taint') {
      const others = taints.filter((taint) => taintKey(taint.key, taint.effect) !== key);
      taints = to === undefined ? others : [...others, toTaint(key, to)];
    } else if (kind === 'label' || kind === 'resource') {
      const values = kind === 'label' ? labels : allocatable;
      if (to === undefined) values.delete(key);
      else values.set(key, to);
    }
  }
  return { ...node, labels, allocatable, taints };
}
