// Each Node with its HostReport.
import { STATUS_ANNOTATION } from '../model/keys.js';
import {
  LOSS_LABEL,
  problemOfReport,
  REPORTS_PATH,
  type HostReport,
  type ReportProblem,
  type ReportSpec,
} from '../report/format.js';
import { nodesWithRunningAgent } from './agent-pods.js';
import { ApiError } from './api-error.js';
import { eachNode, isFewByName, type FleetNode, type NodeSelection } from './fleet-nodes.js';
import type { Fleet } from './fleet.js';

/** The report was true once, and the host may have changed since. */
type Outdated = 'stale' | 'other-kernel' | 'stopped';

export type NoReport = ReportProblem | Outdated | 'none' | 'off' | 'no-crd' | 'no-right';

export const WHY_NO_REPORT: Record<NoReport, string> = {
  none: 'it has no report',
  off: 'its agent no longer keeps its report',
  stale: 'its agent is not allowed to update its report',
  'other-kernel': 'its report is out of date: its kubelet names another kernel',
  stopped: "its report may be out of date: its agent's pod is not running",
  'no-crd': 'the HostReport CRD is not installed',
  'no-right': 'you may not list hostreports.hostcaps.dev',
  damaged: 'its report is damaged',
  newer: 'a newer hostcaps wrote its report',
  'other-node': 'its report is that of an earlier Node of the same name',
};

export type FleetHost = FleetNode & {
  /** Good only for its history. */
  outdatedReport?: HostReport;
} & (
    { report: HostReport; whyNoReport?: undefined } | { report?: undefined; whyNoReport: NoReport }
  );

export async function* eachHost(
  fleet: Fleet,
  selection: NodeSelection,
  { metadataOnly = false, onlyWithLosses = false } = {},
): AsyncGenerator<FleetHost> {
  const reports = new FleetReports(fleet, selection, { onlyWithLosses });
  // A report that is read only for its losses need not be up to date.
  const withKernel = !onlyWithLosses;
  for await (const node of eachNode(fleet, selection, { metadataOnly, withKernel }))
    yield await reports.hostOf(node);
}

/**
 * Finds each Node's report, and decides whether it may be used. The server lists both kinds in the
 * order of their names, so only a page of each is held.
 */
export class FleetReports {
  readonly #fleet: Fleet;
  readonly #filter: Record<string, string>;
  /** Undefined where each Node is asked about by name. */
  readonly #all: ReportCursor | undefined;
  #running: Promise<Set<string>> | undefined;
  #mayListPods = true;

  constructor(fleet: Fleet, selection: NodeSelection, { onlyWithLosses = false } = {}) {
    this.#fleet = fleet;
    this.#filter = onlyWithLosses ? { labelSelector: LOSS_LABEL } : {};
    this.#all = isFewByName(selection) ? undefined : new ReportCursor(fleet, this.#filter);
  }

  /** Nodes must be asked for in the order of their names. */
  async hostOf(node: FleetNode): Promise<FleetHost> {
    const { name, raw } = node;
    const cursor =
      this.#all ??
      new ReportCursor(this.#fleet, { ...this.#filter, fieldSelector: `metadata.name=${name}` });
    const found = await cursor.find(name).catch(whyUnlisted);
    if (typeof found === 'string') return Object.assign(node, { whyNoReport: found });

    const marks = marksOn(node);
    const problem: NoReport | undefined =
      marks.report === 'off' ? 'off' : problemOfReport(found, raw.metadata?.uid ?? '');
    if (problem) return Object.assign(node, { whyNoReport: problem });
    const outdated = await this.#whyOutdated(node, found, marks);
    return Object.assign(
      node,
      outdated ? { whyNoReport: outdated, outdatedReport: found } : { report: found },
    );
  }

  async #whyOutdated(node: FleetNode, report: HostReport, marks: Marks) {
    if (marks.report === 'stale') return 'stale' as const;
    if (hasOtherKernel(node, report)) return 'other-kernel' as const;
    // An agent at rest writes nothing, so only a pod can show that it has stopped.
    if (marks.runsIn === 'pod' && (await this.#lacksPod(node.name))) return 'stopped' as const;
    return undefined;
  }

  async #lacksPod(name: string): Promise<boolean> {
    if (!this.#mayListPods) return false;
    try {
      const running = this.#all
        ? await (this.#running ??= nodesWithRunningAgent(this.#fleet))
        : await nodesWithRunningAgent(this.#fleet, name);
      return !running.has(name);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 403)) throw error;
      this.#mayListPods = false;
      this.#fleet.warn(
        "warning: you may not list pods in all namespaces, so a stopped agent's report is not noticed",
      );
      return false;
    }
  }
}

/** The names of all reports. Undefined if we may not list them. */
export async function reportNames(fleet: Fleet): Promise<Set<string> | undefined> {
  const names = new Set<string>();
  try {
    for await (const row of fleet.eachRow('reports', { path: REPORTS_PATH }))
      names.add(row.cell('Name') ?? '');
  } catch (error) {
    if (whyUnlisted(error) === 'no-right') return undefined;
  }
  return names;
}

class ReportCursor {
  readonly #reports: AsyncGenerator<HostReport>;
  #next: Promise<IteratorResult<HostReport>>;

  constructor(fleet: Fleet, filter: Record<string, string>) {
    this.#reports = fleet.eachRaw('reports', { path: REPORTS_PATH, query: filter });
    // The first page loads beside that of the Nodes. A failure is seen by whoever asks.
    this.#next = this.#reports.next();
    this.#next.catch(() => {});
  }

  /** Names must be asked for in order. */
  async find(name: string): Promise<HostReport | 'none'> {
    for (; ; this.#next = this.#reports.next()) {
      const next = await this.#next;
      if (next.done || next.value.metadata.name > name) return 'none';
      if (next.value.metadata.name === name) return next.value;
    }
  }
}

/** The fields of the status annotation that bear on the report. */
interface Marks {
  report?: unknown;
  runsIn?: unknown;
}

function marksOn({ raw }: FleetNode): Marks {
  const status = raw.metadata?.annotations?.[STATUS_ANNOTATION];
  // An agent writes its status before any report, so the report has outlived a prune.
  if (status === undefined) return { report: 'off' };
  try {
    return Object(JSON.parse(status)) as Marks;
  } catch {
    return {};
  }
}

/** The host has then booted with no agent to report it. */
function hasOtherKernel({ kernel: running }: FleetNode, report: HostReport): boolean {
  const { kernel } = Object(report.spec.summary) as ReportSpec['summary'];
  return Boolean(running && kernel) && kernel !== running;
}

function whyUnlisted(error: unknown): NoReport {
  if (error instanceof ApiError && error.status === 404) return 'no-crd';
  if (error instanceof ApiError && error.status === 403) return 'no-right';
  throw error;
}
