// An entry is one thing that the agent keeps on a Node. This table has all that differs by kind.
import type { V1Node, V1NodeCondition, V1Taint } from '@kubernetes/client-node';
import { GATE_CONDITION, isOwnKey } from './keys.js';
import { resourceNameProblem, wholeQuantity } from './quantity.js';
import {
  conditionRestriction,
  isKubeletCondition,
  restriction,
  taintRestriction,
} from './restricted.js';
import { keyProblem, valueProblem } from './syntax.js';
import { taintKey, taintProblem, toTaint } from './taints.js';

const MAX_ANNOTATION_BYTES = 16 * 1024;

export type Kind = 'label' | 'annotation' | 'resource' | 'condition' | 'taint';

type Pairs = [key: string, value: string][];

/** What a write has to see as it is on the Node. */
export interface NodeLists {
  conditions: readonly V1NodeCondition[];
  taints: readonly V1Taint[];
  capacity: Readonly<Record<string, string>>;
}

export interface Condition {
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

interface Common {
  /** The field of that section which holds entries of this kind. */
  field: string;
  /** Whether the key is in our own domains. */
  isOwn(key: string): boolean;
  /** Why the entry cannot be written, if it cannot. */
  problem(key: string, value: string): string | undefined;
  /** Why the agent will not write the key, if it will not. */
  restriction(key: string, allowed: readonly string[]): string | undefined;
  /** The part of a value that people are shown, if not all of it. */
  describe?(value: string): string;
  /** A valid value in the form that `read` gives. */
  normalise?(value: string): string;
  read(node: V1Node): Pairs;
  /** Whether another writer's value is only a reset of ours, which we put right. */
  isReset?(value: string): boolean;
  /** What to tell people when the server refuses a change, if more than that it did. */
  refusalHint?: string;
}

/** Written by a server-side apply to nodes/status. */
interface AppliedKind extends Common {
  section: 'metadata' | 'status';
  /** The key that a member of managedFields stands for. */
  managedKey(member: string): string | undefined;
  /** The field's value in an apply. */
  write(entries: Pairs, node: NodeLists, time: Date): object;
  /** The field's value in a strategic merge patch. */
  remove(keys: string[]): object;
}

/** Kept in a list that has one owner as a whole, so a write must keep the others' entries. */
interface PatchedKind extends Common {
  section: 'spec';
  /** The list with these keys set, or removed where they have no value. */
  edit(values: ReadonlyMap<string, string | undefined>, node: NodeLists): object[];
}

const AS_MAP = {
  isOwn: isOwnKey,
  restriction,
  managedKey: (member: string) => (member.startsWith('f:') ? member.slice('f:'.length) : undefined),
  write: (entries: Pairs) => Object.fromEntries(entries),
  remove: (keys: string[]) => Object.fromEntries(keys.map((key) => [key, null])),
};

export const ENTRY_KINDS: Record<Kind, AppliedKind | PatchedKind> = {
  label: {
    ...AS_MAP,
    section: 'metadata',
    field: 'labels',
    problem: (key, value) => keyProblem(key) ?? valueProblem(value),
    read: ({ metadata }) => Object.entries(metadata?.labels ?? {}),
  },
  annotation: {
    ...AS_MAP,
    section: 'metadata',
    field: 'annotations',
    problem: (key, value) =>
      keyProblem(key) ??
      (Buffer.byteLength(value) > MAX_ANNOTATION_BYTES
        ? 'the value is larger than 16 KiB'
        : undefined),
    read: ({ metadata }) => Object.entries(metadata?.annotations ?? {}),
  },
  resource: {
    ...AS_MAP,
    section: 'status',
    field: 'capacity',
    problem: (key, value) =>
      resourceNameProblem(key) ??
      (wholeQuantity(value) ? undefined : 'the amount must be a whole number, and not negative'),
    normalise: inDigits,
    // To the server another spelling is a change, which would take a shared resource from its writer.
    write: (entries, { capacity }) =>
      Object.fromEntries(
        entries.map(([key, value]) => [
          key,
          inDigits(capacity[key] ?? '') === value ? capacity[key] : value,
        ]),
      ),
    read: ({ status }) =>
      Object.entries(status?.capacity ?? {}).map(([key, value]) => [key, inDigits(value)]),
    // A kubelet that registers again sets every extended resource to zero, whoever made it.
    isReset: (value) => value === '0',
  },
  condition: {
    section: 'status',
    field: 'conditions',
    isOwn: (type) => type === GATE_CONDITION || isOwnKey(type),
    problem: keyProblem,
    restriction: conditionRestriction,
    describe: (value) => parseCondition(value).status,
    read: (node) => addedConditions(node).map((each) => [each.type, conditionValue(each)]),
    managedKey: (member) => /^k:\{"type":"(.*)"\}$/.exec(member)?.[1],
    write: (entries, { conditions }, time) =>
      entries.map(([type, value]) => {
        const wanted = parseCondition(value);
        const same = conditions.find((each) => each.type === type && each.status === wanted.status);
        return { type, ...wanted, lastTransitionTime: same?.lastTransitionTime ?? time };
      }),
    remove: (types) => types.map((type) => ({ type, $patch: 'delete' })),
  },
  taint: {
    section: 'spec',
    field: 'taints',
    isOwn: isOwnKey,
    problem: (key, value) => taintProblem(toTaint(key, value)),
    restriction: (key, allowed) => taintRestriction(toTaint(key).key, allowed),
    read: ({ spec }) =>
      (spec?.taints ?? []).map(({ key, value = '', effect }) => [taintKey(key, effect), value]),
    edit(values, { taints }) {
      const list = new Map(taints.map((taint) => [taintKey(taint.key, taint.effect), taint]));
      for (const [key, value] of values) {
        if (value === undefined) list.delete(key);
        else list.set(key, toTaint(key, value));
      }
      return [...list.values()];
    },
    refusalHint:
      "a kubelet's credentials cannot change taints; grant a ServiceAccount or another user the right to patch nodes, and allow the key in any admission policy",
  },
};

export const KINDS = Object.keys(ENTRY_KINDS) as Kind[];

/** Without the kubelet's conditions or the times of heartbeats, which change all the time. */
export function addedConditions(node: V1Node): V1NodeCondition[] {
  return (node.status?.conditions ?? [])
    .filter(({ type }) => !isKubeletCondition(type))
    .map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason,
      message,
      lastTransitionTime,
    }));
}

/** A condition as the value of an entry. */
export function conditionValue({
  status,
  reason,
  message,
}: Partial<Record<keyof Condition, string>>): string {
  return JSON.stringify({ status, reason, message });
}

export function parseCondition(value: string): Condition {
  return JSON.parse(value) as Condition;
}

/** The server rewrites 1000 as 1k, so amounts are compared as digits. */
function inDigits(quantity: string): string {
  return wholeQuantity(quantity) ?? quantity;
}
