// Turns a plan into the requests that carry it out.
import type { NodeClient } from '../kube/node-client.js';
import type { NodeView } from '../kube/node-view.js';
import { isInSpec, type Change } from '../model/entries.js';
import type { NodeState } from '../model/node.js';
import { nfdTrackingWithout } from '../nfd/tracking.js';
import type { Plan } from '../plan/evaluate.js';
import { isAppliedIn } from '../plan/ownership.js';
import { editId, type Edit } from './refusals.js';

const STATUS_EDIT: Edit = { id: 'status annotation' };
const UNLIST_EDIT: Edit = { id: "NFD's lists of its entries" };

/** The annotations in which the agent records what is its own. They change as one edit. */
type Records = Pick<NodeState, 'status' | 'taintRecord'>;

export interface WriteRequest {
  changes: Change[];
  /** The changes, and the status annotation if that changes. */
  edits: Edit[];
  /** Writes the edits, by default all of them. */
  send: (node: NodeView, edits?: readonly Edit[]) => Promise<NodeView>;
  /** Asks whether the server would take only these edits. */
  dryRun: (edits: readonly Edit[]) => Promise<unknown>;
}

/** The spec changes last, so that pods arrive at a Node that has its labels. */
export function requestsFor(
  client: NodeClient,
  node: NodeView,
  plan: Plan,
  refusals: ReadonlyMap<string, string> = new Map(),
): WriteRequest[] {
  const [apply, patch] = [
    applyRequest(client, node, plan, refusals.has(STATUS_EDIT.id) ? node : plan),
    specRequest(client, node, plan),
  ];
  return [
    ...(apply.edits.length > 0 || plan.changesOwnership ? [apply] : []),
    ...(plan.relistedByNfd.length > 0 && !refusals.has(UNLIST_EDIT.id)
      ? [unlistRequest(client, node, plan)]
      : []),
    ...(patch.edits.length > 0 ? [patch] : []),
  ];
}

export function applyRequest(
  client: NodeClient,
  node: NodeView,
  plan: Plan,
  records: Records = plan,
): WriteRequest {
  const { entries, evictions } = plan;
  const changes = plan.changes.filter(({ id }) => !isInSpec(id));
  // Becoming the manager of an entry that keeps its value can be refused too.
  const claims = [...entries]
    .filter(
      ([id, to]) => node.entries.get(id) === to && !isInSpec(id) && !isAppliedIn(node.managers, id),
    )
    .map(([id, to]) => ({ id, to }));
  const edits = editsOf([...changes, ...claims]);
  if (records.status !== node.status || records.taintRecord !== node.taintRecord)
    edits.unshift(STATUS_EDIT);

  const writeOf = (chosen: readonly Edit[]) => {
    const ids = new Set(chosen.map(({ id }) => id));
    const made = new Set(changes.filter((change) => ids.has(editId(change))).map(({ id }) => id));
    const leftOut = changes.filter(({ id }) => !made.has(id));
    const sent = new Map(entries);
    for (const claim of claims) if (!ids.has(editId(claim))) sent.delete(claim.id);
    for (const { id, from } of leftOut) {
      if (from !== undefined && isAppliedIn(node.managers, id)) sent.set(id, from);
      else sent.delete(id);
    }
    const { status, taintRecord } = ids.has(STATUS_EDIT.id) ? records : node;
    return {
      entries: sent,
      evictions: evictions.filter((id) => made.has(id)),
      status,
      taintRecord,
    };
  };
  return {
    changes,
    edits,
    send: (current, chosen = edits) => client.write(current, writeOf(chosen)),
    dryRun: (chosen) => client.write(node, writeOf(chosen), { dryRun: true }),
  };
}

function unlistRequest(client: NodeClient, node: NodeView, plan: Plan): WriteRequest {
  const lists = nfdTrackingWithout(node.entries, new Set(plan.relistedByNfd));
  return {
    changes: [],
    edits: [UNLIST_EDIT],
    send: (current) => client.editAnnotations(current, lists),
    dryRun: async (chosen) =>
      chosen.length > 0 && client.editAnnotations(node, lists, { dryRun: true }),
  };
}

function specRequest(client: NodeClient, node: NodeView, plan: Plan): WriteRequest {
  const changes = plan.changes.filter(({ id }) => isInSpec(id));
  const among = (chosen: readonly Edit[]) =>
    changes.filter(({ id }) => chosen.some(({ entry }) => entry === id));
  const edits = editsOf(changes);
  return {
    changes,
    edits,
    send: (current, chosen = edits) => client.editSpec(current, among(chosen)),
    // Lacking the right to patch the spec costs only these edits, so no edits means no request.
    dryRun: async (chosen) =>
      chosen.length > 0 && client.editSpec(node, among(chosen), { dryRun: true }),
  };
}

export function editsOf(changes: readonly Pick<Change, 'id' | 'to'>[]): Edit[] {
  return changes.map((change) => ({ id: editId(change), entry: change.id }));
}
