// Holds each pod against each Node.
import { FleetReports } from '../../../kube/fleet-hosts.js';
import { eachNode, type NodeSelection } from '../../../kube/fleet-nodes.js';
import type { Fleet } from '../../../kube/fleet.js';
import { factsOfReport } from '../../../report/format.js';
import type { Needs } from '../../../schedule/needs.js';
import { readHoldings } from './from-cluster.js';
import { InspectedNode } from './inspected-node.js';
import type { Subject } from './subject.js';
import { Tally } from './tally.js';

export interface Survey {
  tallies: Tally[];
  /** Every entry that some Node has. */
  fleetIds: ReadonlySet<string>;
  mayListPods: boolean;
}

export async function survey(
  fleet: Fleet,
  selection: NodeSelection,
  asked: ReadonlyMap<Subject, Needs>,
  { withReasons }: { withReasons: boolean },
): Promise<Survey> {
  const asksForResources = [...asked.values()].some(({ resources }) => resources.size > 0);
  const holdings = asksForResources ? await readHoldings(fleet, [...asked.keys()]) : undefined;

  const tallies = [...asked].map(([subject, needs]) => new Tally(subject, needs));
  const fleetIds = new Set<string>();
  // Reports change only the reasons, so they are not listed until a reason asks for one.
  let reports: FleetReports | undefined;
  for await (const node of eachNode(fleet, selection)) {
    const judge = async () => {
      const report = (await reports?.hostOf(node))?.report;
      let wantsReport = false;
      const inspected = new InspectedNode(node, () => {
        wantsReport = true;
        return report && factsOfReport(report);
      });
      const held = holdings?.get(node.name) ?? [];
      const verdicts = tallies.map((tally) => [tally, tally.judge(inspected, held)] as const);
      return { verdicts, wantsReport };
    };
    let judged = await judge();
    if (judged.wantsReport && withReasons && !reports) {
      reports = new FleetReports(fleet, selection);
      judged = await judge();
    }
    for (const [tally, verdict] of judged.verdicts) tally.add(node.name, verdict);
    for (const id of node.view.entries.keys()) fleetIds.add(id);
  }
  return { tallies, fleetIds, mayListPods: holdings !== null };
}
