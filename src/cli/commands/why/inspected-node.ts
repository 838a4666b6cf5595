import { isAgentless } from '../../../kube/agentless.js';
import type { FleetNode } from '../../../kube/fleet-nodes.js';
import type { NodeView } from '../../../kube/node-view.js';
import { isPaused } from '../../../model/entries.js';
import { OwnedNode } from '../../../plan/ownership.js';
import { statusProblem } from '../../../plan/status.js';
import type { HostFacts } from '../../../probes/reading.js';
import { candidateOf, type Candidate } from '../../../schedule/candidate.js';
import { hasHandler } from '../handlers.js';

const NO_STATUS = {
  missing: 'unknown: no agent has reported on this Node',
  damaged: 'unknown: its status annotation is damaged',
  newer: 'unknown: a newer hostcaps wrote its status annotation',
};

/** A Node, and what its agent has said of it. The latter is parsed only if a reason needs it. */
export class InspectedNode {
  readonly view: NodeView;
  readonly candidate: Candidate;
  /** The facts in its HostReport, if that was read. */
  readonly reportedFacts: () => HostFacts | undefined;
  #owned: OwnedNode | undefined;
  #whySilent: string | false | undefined;

  constructor({ raw, view }: FleetNode, reportedFacts: InspectedNode['reportedFacts']) {
    this.view = view;
    this.candidate = {
      ...candidateOf(raw),
      hasHandler: (name) => hasHandler(view, this.owned, name),
    };
    this.reportedFacts = reportedFacts;
  }

  get owned(): OwnedNode {
    return (this.#owned ??= new OwnedNode(this.view));
  }

  /** Why its status says nothing of today, or else false. */
  get whySilent(): string | false {
    return (this.#whySilent ??= whySilent(this.view));
  }
}

function whySilent({ status, entries }: NodeView): string | false {
  if (status === undefined && isAgentless(entries)) return 'no agent can run on this Node';
  const unreadable = statusProblem(status);
  if (unreadable) return NO_STATUS[unreadable];
  return isPaused(entries) && 'unknown: its agent is paused';
}
