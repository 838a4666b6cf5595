// What a plan made from a report cannot say. To `evaluate`, all that the report lacks is unknown.
import {
  entryId,
  GATE_ID,
  splitId,
  STARTUP_TAINT_IDS,
  type Change,
} from '../../../model/entries.js';
import { covers } from '../../../model/key-set.js';
import { CONFIG_SOURCE, type Source } from '../../../model/source.js';
import { taintKey } from '../../../model/taints.js';
import { OBJECT_READINGS } from '../../../nfd/objects/readings.js';
import type { Plan } from '../../../plan/evaluate.js';
import type { OwnedNode } from '../../../plan/ownership.js';
import { storedParentOf } from '../../../plan/status.js';
import { kconfig } from '../../../probes/kconfig.js';

const ANY_TAINT = entryId('taint', taintKey('*', 'NoSchedule'));

/** A source that cannot tell, and the entries that depend on it. */
export interface Doubt {
  source: string;
  why: string;
  ids: string[];
  /** It could also give any label that starts with one of these. */
  prefixes: string[];
  /** The changes that could cost a workload the Node, if it turned out the worst way. */
  risks: Pick<Change, 'id' | 'to'>[];
}

/** `isAsOnHost` says whether the agent would have the same reading of a probe as the plan had. */
export function doubtsIn(
  plan: Plan,
  node: OwnedNode,
  isAsOnHost: (probe: Source) => boolean,
): Doubt[] {
  const { sources } = plan.answers;
  const doubted = sources.filter(
    (source) => cannotTell(source) && !isAgentsOwn(source, sources, node, isAsOnHost),
  );
  const silent = sources.filter(
    ({ kind, state }) => kind === 'probe' && state !== 'ok' && state !== 'disabled',
  );
  const doubts = doubted.map((source) =>
    withCause(doubtOf(source, plan, node), source, silent, isAsOnHost),
  );
  return [...doubts, ...gateDoubt(plan, doubted, node)].filter(
    ({ ids, prefixes, source }) =>
      ids.length + prefixes.length > 0 ||
      doubted.some((each) => each.name === source && each.state === 'failed'),
  );
}

function cannotTell({ unknown, state, kind }: Source): boolean {
  return (
    unknown.named.size + unknown.prefixes.length > 0 ||
    (kind === 'object' && (state === 'failed' || state === 'unavailable'))
  );
}

/** What the agent itself cannot tell today it holds, so that is known not to change. */
function isAgentsOwn(
  source: Source,
  sources: readonly Source[],
  node: OwnedNode,
  isAsOnHost: (probe: Source) => boolean,
): boolean {
  const { kind, name, parent, state } = source;
  if (kind === 'record' || kind === 'gate') return true;
  if (kind === 'object')
    return state === 'unavailable' && OBJECT_READINGS.some((each) => each === name);
  if (kind !== 'probe' && kind !== 'file') return false;
  if (parent !== CONFIG_SOURCE) return parent !== undefined || isAsOnHost(source);

  // NFD's labels read facts that a report has only once they are on.
  const probe = sources.find((each) => name === `nfd:${each.name}`);
  if (!probe || !isAsOnHost(probe)) return false;
  return state !== 'ok' || (probe.name !== kconfig.name && isInNfdMode(node));
}

export function isInNfdMode({ status }: OwnedNode): boolean {
  return [...status.published.values()].some(({ source }) => source.startsWith('nfd:'));
}

function doubtOf(source: Source, plan: Plan, node: OwnedNode): Doubt {
  const { unknown, kind, state, error } = source;
  const isUndecided = (id: string) => {
    const counts = (each: Source) => each === source || !covers(each.unknown, id);
    return node.mayWrite(id) && plan.answers.answer(id, counts).state === 'unknown';
  };
  const held = [...plan.held.keys()].filter((id) => covers(unknown, id));
  const ids = [...new Set([...unknown.named.keys(), ...held])].filter(isUndecided).toSorted();
  // An object whose template could print any key holds none.
  const { prefixes } = kind === 'object' && state === 'unavailable' ? source.keys : unknown;
  // A probe's labels follow the host, whatever the config says.
  const isOfHost = (id: string) => {
    const giver = node.published.get(id) ?? source.name;
    return (
      (kind === 'probe' || kind === 'file') && [giver, storedParentOf(giver)].includes(source.name)
    );
  };
  return {
    source: source.name,
    why: error ?? 'the report lacks a fact that it reads',
    ids,
    prefixes: [...new Set(prefixes)].toSorted(),
    risks: [
      ...ids.filter((id) => !isOfHost(id)).map((id) => worstFor(id, unknown.named.get(id), node)),
      ...(unknown.kinds?.includes('taint') ? [{ id: ANY_TAINT, to: '' }] : []),
    ],
  };
}

/** A rule that fails, or waits for a probe that the agent cannot read either, is sure to hold its keys. */
function withCause(
  doubt: Doubt,
  { kind, state }: Source,
  silent: readonly Source[],
  isAsOnHost: (probe: Source) => boolean,
): Doubt {
  const words = doubt.why.split(/[\s,;]+/);
  const cause = silent.find(({ name }) => name !== doubt.source && words.includes(name));
  const isHeld =
    kind === 'rule' &&
    (state === 'failed' || cause !== undefined) &&
    silent.every((probe) => probe.parent !== undefined || isAsOnHost(probe));
  return {
    ...doubt,
    why: cause?.error ? `${doubt.why} (${cause.error})` : doubt.why,
    risks: isHeld ? [] : doubt.risks,
  };
}

function worstFor(id: string, value: string | undefined, node: OwnedNode) {
  const isThere = node.entries.has(id);
  if (splitId(id).kind === 'taint') return { id, to: value ?? node.entries.get(id) ?? '' };
  return { id, to: isThere ? undefined : (value ?? '0') };
}

/** A gate that is shut by a label that is known to be missing stays shut, whatever else is unknown. */
function gateDoubt(plan: Plan, doubted: readonly Source[], node: OwnedNode): Doubt[] {
  if (!plan.gate || plan.gate.status === 'False') return [];
  const isInDoubt =
    plan.pools.some(({ pool, isIn }) => isIn === undefined && pool.require.length > 0) ||
    (plan.gate.status === 'Unknown' &&
      [...plan.required].some((key) => doubted.some(({ unknown }) => covers(unknown, key))));
  const gate = plan.answers.sources.find(({ kind }) => kind === 'gate');
  if (!isInDoubt || !gate) return [];
  const taints = STARTUP_TAINT_IDS.filter((id) => node.entries.has(id) && covers(gate.keys, id));
  const ids = [GATE_ID, ...taints].filter((id) => !node.isIgnored(id));
  return [{ source: 'require', why: 'it rests on what is unknown', ids, prefixes: [], risks: [] }];
}
