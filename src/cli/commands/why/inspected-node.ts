import type { FleetNode } from '../../../kube/fleet-nodes.js';
import type { NodeView } from '../../../kube/node-view.js';
import { OwnedNode } from '../../../plan/ownership.js';
import type { HostFacts } from '../../../probes/reading.js';
import { candidateOf, type Candidate } from '../../../schedule/candidate.js';
import { hasHandler } from '../handlers.js';

/** A Node, and what its agent has said of it. The latter is parsed only if a reason needs it. */
export class InspectedNode {
  readonly view: NodeView;
  readonly candidate: Candidate;
  /** From its HostReport, if it has one. */
  readonly facts: HostFacts | undefined;
  #owned: OwnedNode | undefined;

  constructor({ raw, view }: FleetNode, facts: HostFacts | undefined) {
    this.view = view;
    this.candidate = {
      ...candidateOf(raw),
      hasHandler: (name) => hasHandler(view, this.owned, name),
    };
    this.facts = facts;
  }

  get owned(): OwnedNode {
    return (this.#owned ??= new OwnedNode(this.view));
  }
}
