// Kubernetes keeps no owner for a taint, so a running agent backs up the status annotation's record.
import { isInSpec, isPaused, type Entries } from '../model/entries.js';
import type { Answers, LastKnown } from './answers.js';
import type { Changes } from './changes.js';
import type { OwnedNode, TaintMemory } from './ownership.js';

/** What the next plan may rely on, once this one has been written or, on a paused Node, has not. */
export function remember(
  node: OwnedNode,
  answers: Answers,
  planned: Changes,
): { lastKnown: LastKnown; taints: TaintMemory } {
  const isWritten = !isPaused(node.entries);
  const ours = isWritten
    ? where(planned.entries, isInSpec)
    : where(node.entries, (id) => isInSpec(id) && node.published.has(id));
  const unclaimed = where(
    node.unclaimedTaints,
    (id) => !isWritten || answers.answer(id).state === 'unknown',
  );
  // Holding a taint that was never ours on the Node would add it while its rule cannot tell.
  const lastKnown = new Map(planned.lastKnown);
  for (const [id, { value }] of planned.lastKnown)
    if (isInSpec(id) && !planned.held.has(id) && ours.get(id) !== value) lastKnown.delete(id);
  return { lastKnown, taints: { uid: node.uid, ours, unclaimed } };
}

function where(entries: Entries, isWanted: (id: string) => boolean): Entries {
  const found = new Map<string, string>();
  for (const [id, value] of entries) if (isWanted(id)) found.set(id, value);
  return found;
}
