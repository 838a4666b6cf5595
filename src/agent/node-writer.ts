import { isRefusal } from '../kube/api-error.js';
import type { NodeClient, NodeWrite } from '../kube/node-client.js';
import type { NodeView } from '../kube/node-view.js';
import { planLabels, type Plan, type PlanInput } from '../labels/plan.js';
import type { Change } from '../labels/types.js';
import { blame, type Edit } from './refusals.js';
import { now } from './time.js';

const STATUS_EDIT = 'status annotation';

export type NodePlanInput = Omit<PlanInput, 'isRefused'> & { node: NodeView };

export interface NodePlan extends Plan {
  /** Undefined when the Node is already right. */
  write: NodeWrite | undefined;
}

/** Plans and writes around what the API server refuses, so that one bad key costs one key. */
export class NodeWriter {
  /** The server's reason for each refused edit. */
  readonly refusals = new Map<string, string>();
  readonly #client: NodeClient;
  #refusedAt = 0;

  constructor(client: NodeClient) {
    this.#client = client;
  }

  /** Refused edits get another try, in case a policy has changed. */
  forgetRefusalsOlderThan(milliseconds: number): void {
    if (now() - this.#refusedAt >= milliseconds) this.refusals.clear();
  }

  plan(input: NodePlanInput): NodePlan {
    return planWithout(input, (id) => this.refusals.has(id));
  }

  /** Returns the plan that the server took, which lacks what it refused, and the Node after it. */
  async write(input: NodePlanInput, plan: NodePlan): Promise<[NodePlan, NodeView]> {
    if (!plan.write) return [plan, input.node];
    try {
      return [plan, await this.#client.write(input.node, plan.write)];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const edits: Edit[] = plan.changes.map((change) => ({
        id: editId(change),
        label: change.key,
      }));
      if (plan.write.status !== input.node.status) edits.unshift({ id: STATUS_EDIT });
      const blamed = await blame(error, edits, (subset) => this.#dryRun(input, subset));
      if (blamed.length === 0) throw error;
      for (const [id, reason] of blamed) this.refusals.set(id, reason);
      this.#refusedAt = now();
      return this.write(input, this.plan(input));
    }
  }

  #dryRun(input: NodePlanInput, edits: readonly Edit[]) {
    const ids = new Set(edits.map(({ id }) => id));
    const { labels, evictions } = planWithout(input, (id) => !ids.has(id));
    const status = ids.has(STATUS_EDIT) ? planLabels(input).status : input.node.status;
    return this.#client.write(input.node, { labels, evictions, status }, { dryRun: true });
  }
}

function planWithout(input: NodePlanInput, isLeftOut: (editId: string) => boolean): NodePlan {
  const plan = planLabels({ ...input, isRefused: (change) => isLeftOut(editId(change)) });
  const status = isLeftOut(STATUS_EDIT) ? input.node.status : plan.status;
  const needed = plan.touchesLabels || status !== input.node.status;
  return {
    ...plan,
    write: needed ? { labels: plan.labels, evictions: plan.evictions, status } : undefined,
  };
}

/** In kubectl's notation. Another value for a refused key gets its own try. */
function editId({ key, to }: Change): string {
  return to === undefined ? `${key}-` : `${key}=${to}`;
}
