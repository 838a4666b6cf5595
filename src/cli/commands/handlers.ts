import type { NodeView } from '../../kube/node-view.js';
import { HANDLER_PREFIX } from '../../model/keys.js';
import type { OwnedNode } from '../../plan/ownership.js';
import { SOMEONE_ELSES } from './explain/explanation.js';
import { verdictOf } from './explain/on-node.js';

/** The handlers that the agent has labelled. A label that someone else stamped is none. */
export function labelledHandlers(owned: OwnedNode): string[] {
  return [...owned.published.keys()]
    .filter((id) => id.startsWith(HANDLER_PREFIX))
    .map((id) => id.slice(HANDLER_PREFIX.length))
    .toSorted();
}

/** By the agent, or else by the kubelet. Undefined where neither can tell. */
export function hasHandler(view: NodeView, owned: OwnedNode, handler: string): boolean | undefined {
  const labelled = labelledHandlers(owned);
  if (labelled.includes(handler)) return true;
  const { decision } = verdictOf(HANDLER_PREFIX + handler, owned);
  // The runtime lists a handler even if its program is not there.
  if (decision === 'skipped (missing-binary)') return false;
  if (decision === 'skipped (ambiguous)') return undefined;
  const reported = view.kubelet.runtimeHandlers.filter(({ name }) => name);
  if (reported.length > 0) return reported.some(({ name }) => name === handler);
  const isAnswered = decision === 'absent' || decision === SOMEONE_ELSES.decision;
  return labelled.length > 0 && isAnswered ? false : undefined;
}
