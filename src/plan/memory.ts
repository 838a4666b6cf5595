// What a running agent carries from one plan to the next: the values to hold, and its own taints.
import { isInSpec, isPaused, type Entries } from '../model/entries.js';
import type { LastKnown } from './answers.js';
import type { Changes } from './changes.js';
import type { OwnedNode, TaintMemory } from './ownership.js';

/** What the next plan may rely on, once this one has been written or, on a paused Node, has not. */
export function remember(
  node: OwnedNode,
  planned: Changes,
): { lastKnown: LastKnown; taints: TaintMemory } {
  const isWritten = !isPaused(node.entries);
  const ours = isWritten
    ? where(planned.entries, isInSpec)
    : where(node.entries, (id) => isInSpec(id) && node.published.has(id));
  // A value that we never wrote is forgotten. Otherwise it would be added once it became unknown.
  const hasNotArrived = (id: string, value: string | undefined) =>
    isInSpec(id) ? ours.get(id) !== value : !isWritten && node.entries.get(id) !== value;
  const lastKnown = new Map(planned.lastKnown);
  for (const [id, { value }] of planned.lastKnown)
    if (hasNotArrived(id, value) && !planned.held.has(id)) lastKnown.delete(id);
  return { lastKnown, taints: { uid: node.uid, ours } };
}

function where(entries: Entries, isWanted: (id: string) => boolean): Entries {
  const found = new Map<string, string>();
  for (const [id, value] of entries) if (isWanted(id)) found.set(id, value);
  return found;
}
