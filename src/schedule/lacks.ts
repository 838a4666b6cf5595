// What a Node lacks for a pod. A Node that lacks nothing could run it.
import type { V1Taint } from '@kubernetes/client-node';
import type { Candidate } from './candidate.js';
import type { Needs } from './needs.js';
import type { Requirement } from './requirements.js';
import { amountOf } from './resources.js';
import { tolerates } from './tolerations.js';

export type Lack =
  | { kind: 'obstacle'; text: string }
  | { kind: 'requirement'; requirement: Requirement }
  /** What is unmet in each term of the affinity. */
  | { kind: 'alternatives'; terms: Requirement[][] }
  | { kind: 'toleration'; taint: V1Taint }
  | { kind: 'handler'; handler: string }
  | { kind: 'resource'; name: string; wanted: bigint; allocatable: bigint; used: bigint };

/** The scheduler acts as if a cordoned Node had this, even before a controller has added it. */
const CORDON: V1Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** A handler that is not known counts as no lack, since nothing keeps the pod away. */
export function lacksOf(needs: Needs, node: Candidate): Lack[] {
  const { obstacle, handler } = needs;
  const unmet = (all: Requirement[]) => all.filter((each) => !each.isMetBy(node));
  const lacks: Lack[] = obstacle === undefined ? [] : [{ kind: 'obstacle', text: obstacle }];

  for (const requirement of unmet(needs.required)) lacks.push({ kind: 'requirement', requirement });
  const terms = needs.alternatives.map(unmet);
  if (terms.length > 0 && terms.every((term) => term.length > 0))
    lacks.push({ kind: 'alternatives', terms });
  for (const taint of barringTaints(needs, node)) lacks.push({ kind: 'toleration', taint });
  if (handler !== undefined && node.hasHandler?.(handler) === false)
    lacks.push({ kind: 'handler', handler });
  for (const [name, wanted] of needs.resources) {
    const [allocatable, used] = [amountOf(node.allocatable.get(name)), node.used?.get(name) ?? 0n];
    if (wanted > allocatable - used)
      lacks.push({ kind: 'resource', name, wanted, allocatable, used });
  }
  return lacks;
}

export function canRun(needs: Needs, node: Candidate): boolean {
  return lacksOf(needs, node).length === 0;
}

export function isCordon({ key, value, effect }: V1Taint): boolean {
  return key === CORDON.key && effect === CORDON.effect && !value;
}

function barringTaints(needs: Needs, { taints, isCordoned }: Candidate): V1Taint[] {
  const effects = needs.skipsScheduler ? ['NoExecute'] : ['NoExecute', 'NoSchedule'];
  return (isCordoned && !taints.some(isCordon) ? [CORDON, ...taints] : taints).filter(
    (taint) =>
      effects.includes(taint.effect) && !needs.tolerations.some((each) => tolerates(each, taint)),
  );
}
