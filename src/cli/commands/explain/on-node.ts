// Reads the decision that the Node's own agent recorded in the status annotation.
import { eachNode, mapNodes } from '../../../kube/fleet-nodes.js';
import { isLabelId, isOwnEntry, isPaused } from '../../../model/entries.js';
import { covers } from '../../../model/key-set.js';
import { idOfSkipped } from '../../../model/skipped.js';
import { NFD_SOURCE_KEYS } from '../../../nfd/mapping.js';
import { OwnedNode } from '../../../plan/ownership.js';
import { statusProblem, storedParentOf, type Status } from '../../../plan/status.js';
import { keysOf } from '../../../probes/labels.js';
import { PROBES } from '../../../probes/list.js';
import type { Probe } from '../../../probes/probe.js';
import type { CommandOptions } from '../../inputs/command.js';
import { openFleet } from '../../inputs/open-fleet.js';
import {
  idOfKey,
  IGNORED,
  LEAVING,
  SOMEONE_ELSES,
  type Explained,
  type Verdict,
} from './explanation.js';

const ASK_THE_HOST = 'run explain on the node to see why';
const PROBE_KEYS = PROBES.map((probe) => [probe, keysOf(probe)] as const);

export async function explainOnNode(key: string, options: CommandOptions): Promise<Explained> {
  const nodes = eachNode(openFleet(options), { names: options.nodeNames });
  const [explained] = await mapNodes(nodes, ({ view }): Explained => {
    const node = new OwnedNode(view);
    const known = [...view.entries.keys(), ...node.status.skipped.map(idOfSkipped)];
    const id = idOfKey(key, (each) => known.includes(each));
    const unreadable = statusProblem(view.status);
    const { evidence = [], ...verdict } = verdictOf(id, node);
    if (unreadable) evidence.push(`the status annotation is ${unreadable}`);
    if (isPaused(view.entries)) evidence.push('the Node is paused');
    const [value, managers] = [view.entries.get(id), view.managers.get(id)];
    return [
      { on: `Node ${view.name}`, ...verdict, value, managers, evidence },
      known.filter(isLabelId),
    ];
  });
  return explained as Explained;
}

export function verdictOf(id: string, node: OwnedNode): Verdict {
  if (node.isIgnored(id)) return IGNORED;
  const { status } = node;
  const isOurs = node.published.has(id);
  const skip = status.skipped.find(
    (entry) => idOfSkipped(entry) === id && (!isOurs || entry.reason === 'refused'),
  );
  if (skip)
    return { decision: `skipped (${skip.reason})`, source: skip.source, detail: skip.message };
  if (isOurs) return whenOurs(id, node);
  return node.entries.has(id) ? SOMEONE_ELSES : whenMissing(id, status);
}

function whenOurs(id: string, node: OwnedNode): Verdict {
  const { status } = node;
  const source = status.held.get(id) ?? node.published.get(id);
  const state = source === undefined ? undefined : stateOf(source, status);
  if (status.held.has(id) || state === 'failed' || state === 'unavailable') {
    // The last good config stays in force while its file is broken.
    const isInForce = source === 'config' && state === 'failed' && !status.held.has(id);
    const why = state === 'ok' ? 'cannot tell' : `is ${state}`;
    const effect = node.hasOurValue(id)
      ? 'so the last value stays'
      : 'and someone else has changed the value';
    if (!isInForce) return { decision: 'held', source, detail: `the source ${why}, ${effect}` };
  }
  if (status.leaving.has(id)) return { decision: 'awaiting removal', source, detail: LEAVING };
  return { decision: 'published', source };
}

/** The status does not say which keys a file or a rule could give, so any in trouble is named. */
function whenMissing(id: string, status: Status): Verdict {
  const owner = probeOf(id)?.name;
  const state = owner === undefined ? undefined : status.states.get(owner);
  const mayGiveIt = (name: string) => {
    const nfdKeys = NFD_SOURCE_KEYS.get(name);
    if (nfdKeys) return covers(nfdKeys, id);
    return owner !== undefined && isOwnEntry(id) && state !== 'disabled'
      ? [name, storedParentOf(name)].includes(owner)
      : name === owner || !PROBES.some((probe) => probe.name === name && !probe.files);
  };
  const troubled = [...status.states].filter(
    ([name, its]) => (its === 'failed' || its === 'unavailable') && mayGiveIt(name),
  );
  const [first] = troubled.find(([name]) => name === owner) ?? troubled[0] ?? [];
  if (first !== undefined) {
    const detail = `a source that might give it cannot tell; ${ASK_THE_HOST}`;
    const evidence = troubled.map(([name, its]) => `${name} is ${its}`);
    return { decision: 'unknown', source: first, detail, evidence };
  }
  if (owner === undefined)
    return {
      decision: undefined,
      detail: `the status has no record of it. If a rule or a file should give it, ${ASK_THE_HOST}`,
    };
  if (state === undefined)
    return {
      decision: 'unknown',
      source: owner,
      detail: 'the source has not reported to this Node',
    };
  const detail =
    state === 'ok' ? `the source did not give it; ${ASK_THE_HOST}` : `the source is ${state}`;
  return { decision: 'absent', source: owner, detail };
}

/** The probe that speaks for an entry. */
export function probeOf(id: string): Probe | undefined {
  return PROBE_KEYS.find(([, keys]) => covers(keys, id))?.[0];
}

/** Rules and files that are sound are not listed. */
function stateOf(source: string, { states }: Status) {
  const parent = storedParentOf(source);
  return (
    states.get(source) ?? (parent && parent !== 'config' ? states.get(parent) : undefined) ?? 'ok'
  );
}
