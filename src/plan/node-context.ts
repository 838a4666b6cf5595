import { covers } from '../model/key-set.js';
import type { KubeletReport, NodeState } from '../model/node.js';
import { keysOf } from '../probes/labels.js';
import type { NodeContext, Probe } from '../probes/probe.js';
import { OwnedNode } from './ownership.js';

/** Several probes ask at each interval, and an idle Node stays the same object. */
const contexts = new WeakMap<NodeState, Map<Probe, NodeContext>>();

type ReportedNode = NodeState & { kubelet: KubeletReport };

/** What the Node can tell a probe: the kubelet's report, and what the probe found before. */
export function nodeContextFor(probe: Probe, node: ReportedNode): NodeContext {
  const known = contexts.get(node) ?? new Map<Probe, NodeContext>();
  const context = known.get(probe) ?? makeContext(probe, node);
  contexts.set(node, known.set(probe, context));
  return context;
}

function makeContext(probe: Probe, node: ReportedNode): NodeContext {
  const [{ status, published }, keys] = [new OwnedNode(node), keysOf(probe)];
  return {
    kubelet: node.kubelet,
    lastVia: status.via.get(probe.name),
    lastPublished: [...published.keys()].filter((id) => covers(keys, id)),
    lastSkipped: status.skipped.filter(({ source }) => source === probe.name),
    published: new Map([...node.entries].filter(([id]) => published.has(id))),
  };
}
