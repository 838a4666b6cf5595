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

function stateOf({ metadata, status }: V1Pod): PodState {
  if (metadata?.deletionTimestamp) return 'stopping';
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return ready && ready.status !== 'True' ? 'not-ready' : 'running';
}
