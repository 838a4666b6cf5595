import type { V1Pod } from '@kubernetes/client-node';
import type { Fleet } from './fleet.js';
import { livePods } from './workloads.js';

const AGENT_PODS = 'app.kubernetes.io/name=hostcaps';

/** `stopping` is a pod that is being deleted. */
export type PodState = 'running' | 'not-ready' | 'stopping';

/** The state of the agent's pod on each Node that has one. During a rollout, that of the best. */
export async function agentPods(fleet: Fleet): Promise<Map<string, PodState>> {
  const states = new Map<string, PodState>();
  for await (const pod of livePods(fleet, AGENT_PODS)) {
    const [node, state] = [pod.spec?.nodeName, stateOf(pod)];
    if (node && (state === 'running' || (states.get(node) ?? 'stopping') === 'stopping'))
      states.set(node, state);
  }
  return states;
}

/**
 * The Nodes on which an agent's container runs, or only that one Node if it does. The pod of a Node
 * that is down keeps its last state, so such a Node counts.
 */
export async function nodesWithRunningAgent(fleet: Fleet, node?: string): Promise<Set<string>> {
  const query = {
    labelSelector: AGENT_PODS,
    ...(node && { fieldSelector: `spec.nodeName=${node}` }),
  };
  const nodes = new Set<string>();
  for await (const row of fleet.eachRow('pods', { path: '/api/v1/pods', query }))
    if (row.cell('Status') === 'Running') nodes.add(row.cell('Node') ?? '');
  return nodes;
}

function stateOf({ metadata, status }: V1Pod): PodState {
  if (metadata?.deletionTimestamp) return 'stopping';
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return ready && ready.status !== 'True' ? 'not-ready' : 'running';
}
