import { splitId } from '../model/entries.js';
import type { LastKnown } from './answers.js';
import { generalObjection } from './objections.js';
import type { OwnedNode } from './ownership.js';

/** Stands for the source of an entry that managedFields shows to be ours, and no record names. */
export const UNRECORDED = '';

/**
 * The value that each entry had when it was last known, which is what an unknown entry is held at.
 * The agent's own memory comes first, then the Node, then the status annotation.
 */
export function lastKnownValues(
  node: OwnedNode,
  remembered: LastKnown,
  allowRestricted: readonly string[],
): LastKnown {
  const values = new Map(node.status.published);
  for (const [id, { source, value }] of values) {
    if (node.hasOurValue(id)) continue;
    // Anyone who can edit the Node can write the annotation.
    const isBarred = generalObjection({ ...splitId(id), value: value ?? '1' }, allowRestricted);
    // Its fact had gone, so there is nothing to put back.
    const hasLeft = node.status.leaving.has(id) && !node.entries.has(id);
    if (isBarred || hasLeft || !node.mayWrite(id)) values.delete(id);
    else if (splitId(id).kind === 'condition') values.set(id, { source, value: undefined });
  }
  for (const [id, source = UNRECORDED] of node.published) {
    if (node.hasOurValue(id)) values.set(id, { source, value: node.entries.get(id) ?? '' });
  }
  for (const [id, given] of remembered) values.set(id, given);
  return values;
}
