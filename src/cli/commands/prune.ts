import { diffLines } from '../render/diff.js';
import { counted, paint } from '../render/terminal.js';
import { messageOf } from '../../model/errors.js';
import type { Fleet } from '../../kube/fleet.js';
import {
  changeNodes,
  eachNode,
  isFewByName,
  mapNodes,
  NoNodesError,
  type FleetNode,
  type NodeSelection,
} from '../../kube/fleet-nodes.js';
import { reportNames } from '../../kube/fleet-hosts.js';
import { findDependents } from '../../kube/dependents.js';
import { agentPods } from '../../kube/agent-pods.js';
import { ApiError } from '../../kube/api-error.js';
import { ReportMirror } from '../../kube/report-mirror.js';
import { NodeClient } from '../../kube/node-client.js';
import { ADOPTED_ID, isInSpec, isPaused, STATUS_ID } from '../../model/entries.js';
import { compareText } from '../../model/collections.js';
import { sleep } from '../../host/clock.js';
import { OwnedNode } from '../../plan/ownership.js';
import type { Command } from '../inputs/command.js';
import {
  dependentsTable,
  explicitSelectionOf,
  openFleet,
  reportFailures,
  warnOfUnlisted,
} from '../inputs/open-fleet.js';
import { abridged, show, warn } from '../render/output.js';

/** Far longer than an agent takes to repair a Node. */
const REPAIR_TIME_MS = 500;

export const prune: Command = async (options) => {
  const [selection, fleet] = [explicitSelectionOf(options), openFleet(options)];
  const reported = isFewByName(selection) ? undefined : await reportNames(fleet);
  const { results, failures } = await changeNodes(fleet, selection, (node) =>
    pruneNode(fleet, node, { dryRun: options.dryRun, hasReport: reported?.has(node.name) }),
  );
  const nodes = results
    .filter(({ removed, report }) => removed.length > 0 || report)
    .toSorted((a, b) => compareText(a.name, b.name));

  const going = new Map(nodes.map(({ name, removed }) => [name, removed.map(({ id }) => id)]));
  const dependents = options.dryRun
    ? await findDependents(fleet, going, warnOfUnlisted).catch(cannotCheck('what depends on these'))
    : [];
  await show(
    options,
    { dryRun: Boolean(options.dryRun), nodes, dependents },
    () => {
      const lines = nodes.flatMap(({ name, removed, report }) => [
        paint(
          'bold',
          `Node ${name}: ${counted(removed.length, 'key')}${report ? ' and its report' : ''} ${options.dryRun ? 'would be removed' : 'removed'}.`,
        ),
        ...(options.dryRun
          ? removed.flatMap(({ id, value }) => diffLines({ id, from: value, to: undefined }))
          : []),
      ]);
      const hasOnlyFailures = results.length === 0 && failures.length > 0;
      if (lines.length === 0 && !hasOnlyFailures)
        lines.push(`Nothing to prune on ${counted(results.length, 'node')}.`);
      return [lines.map((line) => `${line}\n`).join(''), dependentsTable(dependents)];
    },
    { names: nodes.map(({ name }) => name) },
  );

  const active = new Set(nodes.filter(({ paused }) => !paused).map(({ name }) => name));
  if (active.size > 0) await warnOfAgents(fleet, selection, active, options.dryRun);
  return reportFailures(failures);
};

interface Pruning {
  dryRun: boolean | undefined;
  /** Undefined where the reports were not listed. */
  hasReport: boolean | undefined;
}

async function pruneNode(fleet: Fleet, { view }: FleetNode, pruning: Pruning) {
  const owned = new OwnedNode(view);
  // What another writer shares is theirs to keep; the write below only gives up our share.
  const ids = [...owned.published.keys()].filter((id) => owned.mayWrite(id));
  const removed = ids.map((id) => ({ id, value: view.entries.get(id) }));
  if (view.entries.has(ADOPTED_ID))
    removed.push({ id: ADOPTED_ID, value: view.entries.get(ADOPTED_ID) });
  if (view.status !== undefined) removed.push({ id: STATUS_ID, value: '...' });
  // First, so that a failure leaves the status, which may say that the report is out of date.
  const report = await removeReport(fleet, view.name, owned, pruning);
  if (!pruning.dryRun && removed.length > 0) {
    const client = new NodeClient(fleet.connection, view.name);
    // First, because the write below removes the annotations that show them as ours.
    const taints = ids.filter(isInSpec).map((id) => ({ id, to: undefined }));
    const current = taints.length > 0 ? await client.editSpec(view, taints) : view;
    // Letting go of an ignored key, or of one that NFD lists but does not manage, would remove it.
    const kept = [...view.entries].filter(([id]) => !owned.mayWrite(id) && owned.isPrunable(id));
    const write = {
      entries: new Map(kept),
      evictions: removed.map(({ id }) => id),
      status: undefined,
      taintRecord: undefined,
    };
    await client.write(current, write);
  }
  return { name: view.name, paused: isPaused(view.entries), removed, ...(report && { report }) };
}

/** Resolves to whether there was one. */
async function removeReport(
  fleet: Fleet,
  name: string,
  owned: OwnedNode,
  { dryRun, hasReport }: Pruning,
) {
  if (hasReport === false || (hasReport && dryRun)) return hasReport;
  try {
    return await new ReportMirror(fleet.connection, name).remove({ dryRun });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 403)) throw error;
    if (owned.status.report)
      warn(`warning: ${name}: cannot remove its HostReport, if it has one: ${error.message}`);
    return false;
  }
}

async function warnOfAgents(
  fleet: Fleet,
  selection: NodeSelection,
  names: ReadonlySet<string>,
  dryRun: boolean | undefined,
) {
  const running = new Set<string>();
  const findPods = async () => {
    for (const [node] of await agentPods(fleet)) running.add(node);
    return [];
  };
  await findPods().catch(cannotCheck('where agent pods run'));
  if (!dryRun) {
    // A systemd unit shows itself only by what it does.
    await sleep(REPAIR_TIME_MS);
    const nodes = eachNode(fleet, selection, { metadataOnly: true });
    await mapNodes(nodes, ({ view }) => view.status !== undefined && running.add(view.name)).catch(
      (error) => {
        // The selector may have been for a label that has just gone.
        if (!(error instanceof NoNodesError)) throw error;
      },
    );
  }
  const affected = [...names].filter((name) => running.has(name));
  if (affected.length > 0)
    warn(
      `warning: an agent is running on ${abridged(affected)}, and puts everything back. Stop it, then prune again.`,
    );
  else if (dryRun)
    warn('note: stop any hostcaps systemd unit first, or it will put everything back.');
}

function cannotCheck(what: string) {
  return (error: unknown) => {
    warn(`warning: cannot tell ${what}: ${messageOf(error)}`);
    return [];
  };
}
