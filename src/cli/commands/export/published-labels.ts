import { isAgentless } from '../../../kube/agentless.js';
import { eachNode, mapNodes } from '../../../kube/fleet-nodes.js';
import { isLabelId, ofKind } from '../../../model/entries.js';
import { OwnedNode } from '../../../plan/ownership.js';
import type { CommandOptions } from '../../inputs/command.js';
import { noteAgentless, openFleet, selectionOf } from '../../inputs/open-fleet.js';
import { abridged, warn } from '../../render/output.js';

/** What the agent has published on each selected Node that has one. */
export async function publishedLabels(options: CommandOptions) {
  const selected = await mapNodes(
    eachNode(openFleet(options), selectionOf(options), { metadataOnly: true }),
    ({ view }) => {
      const node = new OwnedNode(view);
      const all = ofKind(view.entries, 'label');
      // A list of metadata has no taints or conditions, but the status records ours.
      const recorded = [...node.status.published].flatMap(([id, { value = '' }]) =>
        isLabelId(id) ? [] : [[id, value] as const],
      );
      const ours = [...all.filter(([key]) => node.published.has(key)), ...recorded];
      return {
        name: view.name,
        entries: new Map(ours.filter(([id]) => !node.isIgnored(id))),
        allLabels: new Map(all),
        canHaveAgent: !isAgentless(view.entries),
      };
    },
  );
  noteAgentless(selected.filter(({ canHaveAgent }) => !canHaveAgent).map(({ name }) => name));
  const nodes = selected.filter(({ canHaveAgent }) => canHaveAgent);
  const [labelled, bare] = [
    nodes.filter(({ entries }) => entries.size > 0),
    nodes.filter(({ entries }) => entries.size === 0),
  ];
  if (labelled.length === 0) throw new Error('no selected Node has labels from the agent');
  if (bare.length > 0)
    warn(
      `warning: no agent has labelled ${abridged(bare.map(({ name }) => name))}; the result may not hold there`,
    );
  return labelled;
}
