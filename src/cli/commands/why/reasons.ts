// Puts one lack of one Node into words.
import type { V1Taint } from '@kubernetes/client-node';
import { entryId, isOwnEntry } from '../../../model/entries.js';
import { HANDLER_PREFIX, STARTUP_TAINT } from '../../../model/keys.js';
import { idOfSkipped } from '../../../model/skipped.js';
import { taintKey } from '../../../model/taints.js';
import { isCordon, type Lack } from '../../../schedule/lacks.js';
import type { Needs } from '../../../schedule/needs.js';
import type { Requirement } from '../../../schedule/requirements.js';
import { amountOf } from '../../../schedule/resources.js';
import { describeLack } from '../../../schedule/wording.js';
import { verdictOf } from '../explain/on-node.js';
import { describeGpus, GPU_FAMILY, NO_GPU } from './gpus.js';
import type { InspectedNode } from './inspected-node.js';
import { whyMissing } from './key-reasons.js';

export interface Reason {
  kind: Lack['kind'];
  /** The label, taint, handler or resource. */
  key?: string;
  needs: string;
  why: string;
  /** Stands in for `why` where the Nodes differ in it too much to be grouped. */
  inGeneral?: string;
  /** The Node has no entry of this id, and only the rest of the fleet can tell whether it is ours. */
  missing?: { id: string; whyIfOurs: string | undefined; isSilent: boolean };
}

type Why = Omit<Reason, 'kind' | 'needs'>;

const NO_LABEL = 'it has no such label';
const GPU_RESOURCE = /^(nvidia\.com|amd\.com|gpu\.intel\.com)\//;
const KUBERNETES_TAINTS = new Map([
  ['node.kubernetes.io/not-ready', 'it is not ready'],
  ['node.kubernetes.io/unreachable', 'its kubelet does not answer'],
  ['node.kubernetes.io/memory-pressure', 'it is short of memory'],
  ['node.kubernetes.io/disk-pressure', 'it is short of disk space'],
  ['node.kubernetes.io/pid-pressure', 'it is short of process ids'],
  ['node.kubernetes.io/network-unavailable', 'its network is not set up'],
  ['node-role.kubernetes.io/control-plane', 'it is kept for the control plane'],
  [STARTUP_TAINT, 'hostcaps has not lifted its startup taint'],
]);

export function reasonsFor(lack: Lack, needs: Needs, node: InspectedNode): Reason[] {
  const { kind } = lack;
  const one = (why: Why) => [{ kind, needs: describeLack(lack), ...why }];
  switch (kind) {
    case 'obstacle':
      return one({ why: lack.text });
    case 'requirement':
      return one(whyUnmet(lack.requirement, node));
    case 'alternatives':
      return lack.terms.flatMap((term, index) =>
        term.map((requirement, place) => ({
          kind,
          needs: `${place > 0 ? '  and' : index > 0 ? 'or' : 'either'} ${requirement.text}`,
          ...whyUnmet(requirement, node),
        })),
      );
    case 'toleration':
      return one({ key: lack.taint.key, why: whyTainted(lack.taint, needs, node) });
    case 'handler':
      return one({ key: lack.handler, why: whyNoHandler(lack.handler, node) });
    case 'resource':
      return one({ key: lack.name, ...whyTooFew(lack, node) });
  }
}

function whyUnmet({ key }: Requirement, node: InspectedNode): Why {
  if (key === undefined) return { why: '' };
  const value = node.candidate.labels.get(key);
  if (value !== undefined)
    return { key, why: describeValue(key, value, node), inGeneral: 'it has another value' };
  return { key, ...whyAbsent(key, NO_LABEL, node) };
}

function whyAbsent(id: string, plainly: string, node: InspectedNode): Why {
  const whyIfOurs = whyMissing(id, node);
  if (isOwnEntry(id) || node.owned.status.skipped.some((each) => idOfSkipped(each) === id))
    return { why: whyIfOurs ?? plainly };
  return { why: plainly, missing: { id, whyIfOurs, isSilent: node.whySilent !== false } };
}

function describeValue(key: string, value: string, node: InspectedNode): string {
  const { decision, detail } = verdictOf(key, node.owned);
  const isCount = key.startsWith(GPU_FAMILY) && decision === 'published';
  const has = (isCount && describeGpus(node)) || `its value is ${value || 'empty'}`;
  const isPlain = ['published', "someone else's"].includes(decision ?? '');
  return isPlain ? has : `${has} (${decision}: ${detail})`;
}

function whyTainted(taint: V1Taint, { resources }: Needs, node: InspectedNode): string {
  if (isCordon(taint)) return 'it is cordoned';
  const known = KUBERNETES_TAINTS.get(taint.key);
  if (known) return known;
  const source = node.owned.published.get(entryId('taint', taintKey(taint.key, taint.effect)));
  if (source) return `hostcaps sets the taint, from ${source}`;
  return resources.has(taint.key) && taint.effect === 'NoSchedule'
    ? 'the admission plugin ExtendedResourceToleration adds one, if it is on'
    : 'it has that taint';
}

function whyNoHandler(handler: string, node: InspectedNode): string {
  const why = !node.whySilent && whyMissing(HANDLER_PREFIX + handler, node);
  return why && !why.startsWith('unknown') ? why : 'its kubelet does not list it';
}

function whyTooFew(
  { name, allocatable, used }: Lack & { kind: 'resource' },
  node: InspectedNode,
): Why {
  const id = entryId('resource', name);
  if (allocatable > 0n && used > 0n)
    return { why: `other pods use ${used} of its ${allocatable}`, inGeneral: 'too few are free' };
  const capacity = node.view.capacity[name];
  const gpus = GPU_RESOURCE.test(name) ? describeGpus(node) : undefined;
  const offers = `it offers ${allocatable || 'none'}`;
  if (capacity !== undefined && amountOf(capacity) > allocatable)
    return { why: `${offers}, though its capacity is ${capacity}`, inGeneral: 'it offers too few' };
  if (allocatable > 0n) return { why: offers, inGeneral: 'it offers too few' };
  if (gpus) return { why: gpus === NO_GPU ? gpus : `${offers}; ${gpus}` };
  if (capacity !== undefined) return { why: offers };
  return whyAbsent(id, offers, node);
}
