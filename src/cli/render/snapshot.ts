import { sortedObject } from '../../model/collections.js';
import { conditionsIn, ofKind, taintsIn } from '../../model/entries.js';
import type { Plan } from '../../plan/evaluate.js';

export const SNAPSHOT_VERSION = 1;

/** The format is described in docs/rules.md. Every later release must read it. */
export function toSnapshot({ entries, nodeClass, gate, skipped, sources }: Plan) {
  return {
    version: SNAPSHOT_VERSION,
    labels: sortedObject(ofKind(entries, 'label')),
    annotations: sortedObject(ofKind(entries, 'annotation')),
    resources: sortedObject(ofKind(entries, 'resource')),
    taints: taintsIn(entries),
    conditions: conditionsIn(entries),
    nodeClass,
    gate,
    skipped,
    sources: Object.fromEntries(sources.map(({ name, state, error }) => [name, { state, error }])),
    facts: Object.fromEntries(sources.map(({ name, facts }) => [name, facts])),
  };
}
