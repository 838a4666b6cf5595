import { counted, footer, table } from '../render/terminal.js';
import { labelledHandlers } from './handlers.js';
import { isAgentless } from '../../kube/agentless.js';
import { agentPods, type PodState } from '../../kube/agent-pods.js';
import { eachHost, WHY_NO_REPORT, type FleetHost } from '../../kube/fleet-hosts.js';
import { groupBy } from '../../model/collections.js';
import { isPaused } from '../../model/entries.js';
import { messageOf } from '../../model/errors.js';
import { DOMAIN, GATE_CONDITION } from '../../model/keys.js';
import { idOfSkipped } from '../../model/skipped.js';
import type { SourceState } from '../../model/source.js';
import { OBJECT_READINGS } from '../../nfd/objects/readings.js';
import { OwnedNode } from '../../plan/ownership.js';
import { statusProblem } from '../../plan/status.js';
import { describeChange } from '../../report/differences.js';
import { historyOf } from '../../report/format.js';
import { lossesIn } from '../../report/history.js';
import type { Command } from '../inputs/command.js';
import { openFleet, selectionOf } from '../inputs/open-fleet.js';
import { abridged, show, warn } from '../render/output.js';

const UNREADABLE = {
  missing: ['no-agent', 'it has no status annotation'],
  damaged: ['damaged-status', 'its status annotation cannot be read; a running agent rewrites it'],
  newer: ['newer-status', 'a newer hostcaps wrote its status annotation'],
} as const;

/** Long enough to be seen after a weekend. */
const LOSS_SHOWN_MS = 3 * 24 * 60 * 60 * 1000;

const AGENT_PROBLEMS: Record<string, [problem: string, detail: string]> = {
  gone: [
    'agent-gone',
    'its agent ran in a pod, and there is none now; its labels are not kept true',
  ],
  'not-ready': ['agent-not-ready', "its agent's pod is not ready"],
};

/** Undefined if they cannot be listed. */
type Pods = ReadonlyMap<string, PodState> | undefined;

export const status: Command = async (options) => {
  const [selection, fleet] = [selectionOf(options), openFleet(options)];
  let podError: unknown;
  const pods = agentPods(fleet).catch((error) => void (podError = error));
  const nodes: ReturnType<typeof summarise>[] = [];
  let lacksRight = false;
  for await (const host of eachHost(fleet, selection, {
    metadataOnly: true,
    onlyWithLosses: true,
  })) {
    nodes.push(summarise(host, await pods));
    lacksRight ||= host.whyNoReport === 'no-right';
  }
  if (podError && options.problems)
    warn(`warning: cannot tell where agent pods run: ${messageOf(podError)}`);
  if (lacksRight && options.problems)
    warn(`warning: cannot tell whether hardware was lost: ${WHY_NO_REPORT['no-right']}`);
  const unverified = nodes.filter(({ agent }) => agent === 'unverified').length;
  if (unverified > 0)
    warn(
      `note: cannot tell whether the agent still runs on ${counted(unverified, 'node')}: only a pod would show that.`,
    );
  const troubled = nodes.filter(({ problems }) => problems.length > 0);

  if (options.problems) {
    const rows = troubled.flatMap(({ name, problems }) =>
      problems.map(({ problem, detail }) => [name, problem, detail]),
    );
    await show(
      options,
      { nodes: troubled },
      () =>
        rows.length > 0
          ? table(['NODE', 'PROBLEM', 'DETAIL'], rows, () => [undefined, 'yellow'])
          : footer(`No problems on ${counted(nodes.length, 'node')}.`),
      { names: troubled.map(({ name }) => name) },
    );
    return troubled.length > 0 ? 1 : 0;
  }

  const columnsOf = (node: (typeof nodes)[number]) =>
    [node.agent, node.hardwareClass, node.os, node.kernel, node.zone, node.handlers.join(',')].map(
      (cell) => cell || '-',
    );
  await show(
    options,
    { nodes },
    () => {
      const rows = [...groupBy(nodes, (node) => columnsOf(node).join('\n')).values()]
        .toSorted((a, b) => b.length - a.length)
        .map((group) => [
          String(group.length),
          ...columnsOf(group[0]),
          abridged(group.map(({ name }) => name)),
        ]);
      const hint =
        troubled.length > 0
          ? `, ${troubled.length} with problems: see hostcaps status --problems`
          : '';
      return [
        table(['NODES', 'AGENT', 'CLASS', 'OS', 'KERNEL', 'ZONE', 'HANDLERS', 'NAMES'], rows),
        footer(`${counted(nodes.length, 'node')}${hint}.`),
      ];
    },
    { names: nodes.map(({ name }) => name) },
  );
  return 0;
};

function sourceProblems(source: string, state: SourceState): [problem: string, detail: string][] {
  if (state === 'failed') return [['failed-source', source]];
  // For a probe this is no alarm, but these objects were asked for, and keys are held without them.
  if (state === 'unavailable' && OBJECT_READINGS.some((name) => name === source))
    return [['missing-crd', `${source}: install NFD's CRDs, or turn nfd.objects off`]];
  return [];
}

/** An agent at rest writes nothing, so only its pod shows that it is there. */
function presenceOf({ name, status: { runsIn } }: OwnedNode, pods: Pods) {
  const pod = pods?.get(name ?? '');
  if (pod === 'running') return 'ok';
  if (pod === 'not-ready') return pod;
  return pod === 'stopping' || (pods && runsIn === 'pod') ? 'gone' : 'unverified';
}

function lossProblems(host: FleetHost): [problem: string, detail: string][] {
  const report = host.report ?? host.outdatedReport;
  const losses = report ? lossesIn(historyOf(report), Date.now() - LOSS_SHOWN_MS) : [];
  if (losses.length === 0) return [];
  return [['lost-hardware', `${losses.map(describeChange).join('; ')} (since ${losses[0]?.time})`]];
}

function summarise(host: FleetHost, pods: Pods) {
  const { view } = host;
  const owned = new OwnedNode(view);
  const label = (name: string) => view.entries.get(`${DOMAIN}/${name}`);
  const isUnsupported = view.status === undefined && isAgentless(view.entries);
  const unreadable = isUnsupported ? undefined : statusProblem(view.status);
  const { states, skipped, gate, report } = owned.status;
  const presence = presenceOf(owned, pods);
  const agentProblem = AGENT_PROBLEMS[presence];
  const problems = unreadable
    ? [UNREADABLE[unreadable]]
    : [
        ...(agentProblem ? [agentProblem] : []),
        ...lossProblems(host),
        ...(report === 'stale' ? [['stale-report', WHY_NO_REPORT.stale]] : []),
        ...[...states].flatMap(([source, state]) => sourceProblems(source, state)),
        ...skipped
          .filter(({ reason }) =>
            ['conflict', 'refused', 'too-large', 'unconfirmed'].includes(reason),
          )
          .map((each) => [each.reason, `${idOfSkipped(each)}: ${each.message}`]),
        ...(gate && gate !== 'True' ? [['gate-shut', `${GATE_CONDITION} is ${gate}`]] : []),
      ];
  return {
    name: view.name,
    agent: isUnsupported
      ? 'unsupported'
      : (unreadable ?? (isPaused(view.entries) && !agentProblem ? 'paused' : presence)),
    hardwareClass: label('hardware-class'),
    os: [label('os.id'), label('os.version')].filter(Boolean).join(' ') || undefined,
    kernel: label('kernel.version'),
    // Release 0.1.0 gave a zone of its own, even on clouds that have no standard one.
    zone: view.entries.get('topology.kubernetes.io/zone') ?? label('cloud.zone'),
    handlers: labelledHandlers(owned),
    problems: problems.map(([problem = '', detail = '']) => ({ problem, detail })),
  };
}
