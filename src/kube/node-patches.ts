import { ofKind, STATUS_ID, TAINT_RECORD_ID, type Change, type Entries } from '../model/entries.js';
import { ENTRY_KINDS, KINDS } from '../model/entry-kinds.js';
import { TAINTS_ANNOTATION } from '../model/keys.js';
import { formatTaintRecord, parseTaintRecord } from '../model/taint-record.js';
import type { NodeView } from './node-view.js';

export interface NodeWrite {
  entries: Entries;
  evictions: readonly string[];
  status: string | undefined;
  taintRecord: string | undefined;
}

export type SpecChange = Pick<Change, 'id' | 'to'>;

/** Each section's fields. */
export type NodePatch = Partial<Record<'metadata' | 'status', Record<string, object>>>;

type Row = Extract<(typeof ENTRY_KINDS)['label'], { write: unknown }>;

/** All that we own, for a server-side apply. */
export function applicationOf(
  { entries, status, taintRecord }: NodeWrite,
  node: NodeView,
): NodePatch {
  const all = new Map(entries);
  if (status !== undefined) all.set(STATUS_ID, status);
  if (taintRecord !== undefined) all.set(TAINT_RECORD_ID, taintRecord);
  return patchOf(all, (row, pairs) => row.write(pairs, node, new Date()));
}

/** A strategic merge patch that removes entries, whoever manages them. */
export function removalOf(ids: readonly string[]): NodePatch {
  const entries = new Map(ids.map((id) => [id, '']));
  const patch = patchOf(entries, (row, pairs) => row.remove(pairs.map(([key]) => key)));
  // The kubelet takes a resource out of allocatable too, but not one under kubernetes.io, as NFD's are.
  const lingering = ofKind(entries, 'resource').filter(([key]) => key.includes('kubernetes.io/'));
  if (lingering.length === 0) return patch;
  const allocatable = Object.fromEntries(lingering.map(([key]) => [key, null]));
  return { ...patch, status: { ...patch.status, allocatable } };
}

/** A merge patch that changes taints, and their record with them, so that the two cannot disagree. */
export function specPatchOf(changes: readonly SpecChange[], node: NodeView): object {
  const lists = KINDS.flatMap((kind) => {
    const row = ENTRY_KINDS[kind];
    if (row.section !== 'spec') return [];
    const values = new Map(
      ofKind(
        changes.map(({ id, to }) => [id, to]),
        kind,
      ),
    );
    return [[row.field, row.edit(values, node)]];
  });
  const recorded = parseTaintRecord(node.taintRecord);
  for (const { id, to } of changes) {
    if (to === undefined) recorded.delete(id);
    else recorded.set(id, to);
  }
  return {
    metadata: {
      // The server takes a version in a patch as a precondition, so nobody else's edit can be lost.
      resourceVersion: node.resourceVersion,
      annotations: { [TAINTS_ANNOTATION]: formatTaintRecord(recorded) ?? null },
    },
    spec: Object.fromEntries(lists),
  };
}

/** An empty field is left out, or the server would make us its owner. */
function patchOf(
  entries: Entries,
  valueOf: (row: Row, pairs: [string, string][]) => object,
): NodePatch {
  const patch: NodePatch = {};
  for (const kind of KINDS) {
    const [row, pairs] = [ENTRY_KINDS[kind], ofKind(entries, kind)];
    if (row.section !== 'spec' && pairs.length > 0)
      patch[row.section] = { ...patch[row.section], [row.field]: valueOf(row, pairs) };
  }
  return patch;
}
