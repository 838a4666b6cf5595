import { covers } from '../model/key-set.js';
import type { KubeletReport, NodeState } from '../model/node.js';
import { keysOf } from '../probes/labels.js';
import type { NodeContext, Probe } from '../probes/probe.js';
import { OwnedNode } from './ownership.js';

/** What the Node can tell a probe: the kubelet's report, and what the probe found before. */
export function nodeContextFor(
  probe: Probe,
  node: NodeState & { kubelet: KubeletReport },
): NodeContext {
  const [{ status, published }, keys] = [new OwnedNode(node), keysOf(probe)];
  return {
    kubelet: node.kubelet,
    lastVia: status.via.get(probe.name),
    lastPublished: [...published.keys()].filter((id) => covers(keys, id)),
    lastSkipped: status.skipped.filter(({ source }) => source === probe.name),
    published: new Map([...node.entries].filter(([id]) => published.has(id))),
  };
}
