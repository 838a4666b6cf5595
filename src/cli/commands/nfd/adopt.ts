import { changeNodes } from '../../../kube/fleet-nodes.js';
import { compareText, groupBy } from '../../../model/collections.js';
import { splitId } from '../../../model/entries.js';
import { KINDS } from '../../../model/entry-kinds.js';
import { handOver } from '../../../nfd/handover.js';
import { findNfdMasters, type NfdMasters } from '../../../nfd/master.js';
import type { Command } from '../../inputs/command.js';
import { explicitSelectionOf, openFleet, reportFailures } from '../../inputs/open-fleet.js';
import { abridged, show, warn } from '../../render/output.js';
import { counted, table } from '../../render/terminal.js';
import { survey, warnOfNodes } from './survey.js';
import { findUnfollowed, warnOfUnfollowed } from './unfollowed.js';

function refuseIfRunning({ running }: NfdMasters): void {
  if (running.length > 0)
    throw new Error(
      `NFD's master would take the labels back: ${abridged(running)}. Scale it to zero, leave NFD's DaemonSet in place until then, and adopt again`,
    );
}

/** As in "3 labels, 1 taint". */
function countedByKind(ids: readonly string[]): string {
  const byKind = groupBy(ids, (id) => splitId(id).kind);
  return KINDS.filter((kind) => kind === 'label' || byKind.has(kind))
    .map((kind) => counted(byKind.get(kind)?.length ?? 0, kind))
    .join(', ');
}

export const adopt: Command = async (options) => {
  const [selection, fleet] = [explicitSelectionOf(options), openFleet(options)];
  const dryRun = Boolean(options.dryRun);
  if (!dryRun) refuseIfRunning(await findNfdMasters(fleet));

  const { results, failures } = await changeNodes(fleet, selection, async (node) => {
    const surveyed = survey(node);
    const { matched } = surveyed.comparison;
    if (matched.length > 0 && surveyed.canHaveAgent && !dryRun)
      await handOver(fleet, node, matched);
    return surveyed;
  });
  const withAgents = results.filter(({ canHaveAgent }) => canHaveAgent);
  const nodes = withAgents
    .map(({ comparison: { name, matched, different, notSupplied } }) => ({
      name,
      adopted: matched,
      left: [...different.map(({ key }) => key), ...notSupplied],
    }))
    .toSorted((a, b) => compareText(a.name, b.name));
  const names = nodes.filter(({ adopted }) => adopted.length > 0).map(({ name }) => name);
  await show(
    options,
    { dryRun, nodes },
    () => [
      table(
        ['NODE', 'ADOPTED', 'LEFT TO NFD'],
        nodes.map(({ name, adopted, left }) => [name, String(adopted.length), abridged(left)]),
      ),
      `${countedByKind(nodes.flatMap(({ adopted }) => adopted))} ${dryRun ? 'would be adopted' : 'adopted'}.\n`,
    ],
    { names },
  );
  warnOfNodes(results);
  const code = reportFailures(failures);
  warnOfUnfollowed(await findUnfollowed(fleet, withAgents));

  // The master may have come back meanwhile.
  const masters = await findNfdMasters(fleet);
  for (const { master, keeper } of masters.keptBy)
    warn(
      `warning: ${keeper} may scale ${master} up again. Where an agent is stopped or paused, that would undo this. Set its replicas to 0 there, or suspend it, until NFD is uninstalled`,
    );
  refuseIfRunning(masters);
  return code;
};
