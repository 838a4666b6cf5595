// Holds each pod against each Node.
import { eachHost, type FleetHost } from '../../../kube/fleet-hosts.js';
import { eachNode, type FleetNode, type NodeSelection } from '../../../kube/fleet-nodes.js';
import type { Fleet } from '../../../kube/fleet.js';
import { factsOfReport } from '../../../report/format.js';
import type { Needs } from '../../../schedule/needs.js';
import { readHoldings } from './from-cluster.js';
import { InspectedNode } from './inspected-node.js';
import type { Subject } from './subject.js';
import { Tally } from './tally.js';

/** Reports take longer to list than Nodes do, and they change only the reasons. */
const MAX_NODES_FOR_REPORTS = 200;

export interface Survey {
  tallies: Tally[];
  /** Every entry that some Node has. */
  fleetIds: ReadonlySet<string>;
  mayListPods: boolean;
  /** A reason could have been more exact with reports that were not read. */
  missedReports: boolean;
}

export async function survey(
  fleet: Fleet,
  selection: NodeSelection,
  asked: ReadonlyMap<Subject, Needs>,
  reports: 'always' | 'if few' | 'never',
): Promise<Survey> {
  const asksForResources = [...asked.values()].some(({ resources }) => resources.size > 0);
  const holdings = asksForResources ? await readHoldings(fleet, [...asked.keys()]) : undefined;

  async function judge(withReports: boolean) {
    const tallies = [...asked].map(([subject, needs]) => new Tally(subject, needs));
    const fleetIds = new Set<string>();
    let [count, missedReports] = [0, false];
    for await (const host of (withReports ? eachHost : eachNode)(fleet, selection)) {
      const { report }: FleetNode & Partial<FleetHost> = host;
      const node = new InspectedNode(host, () => {
        missedReports = !withReports;
        return report && factsOfReport(report);
      });
      count++;
      for (const id of host.view.entries.keys()) fleetIds.add(id);
      for (const tally of tallies) tally.add(node, holdings?.get(host.view.name) ?? []);
    }
    return { tallies, fleetIds, mayListPods: holdings !== null, missedReports, count };
  }

  const first = await judge(reports === 'always');
  const isWorthIt = first.missedReports && first.count <= MAX_NODES_FOR_REPORTS;
  return reports === 'if few' && isWorthIt ? judge(true) : first;
}
