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
import { ApiError } from './api-error.js';
import { eachNode, type FleetNode, type NodeSelection } from './fleet-nodes.js';
import type { Fleet } from './fleet.js';

const MAX_ASKED_BY_NAME = 20;

export type NoReport =
  ReportProblem | 'none' | 'off' | 'stale' | 'other-kernel' | 'no-crd' | 'no-right';

export const WHY_NO_REPORT: Record<NoReport, string> = {
  none: 'it has no report',
  off: 'its agent no longer keeps its report',
  stale: 'its agent is not allowed to update its report',
  'other-kernel': 'its report is out of date: its kubelet names another kernel',
  'no-crd': 'the HostReport CRD is not installed',
  'no-right': 'you may not list hostreports.hostcaps.dev',
  damaged: 'its report is damaged',
  newer: 'a newer hostcaps wrote its report',
  'other-node': 'its report is that of an earlier Node of the same name',
};

export type FleetHost = FleetNode &
  ({ report: HostReport; whyNoReport?: undefined } | { report?: undefined; whyNoReport: NoReport });

/** The server lists both kinds in the order of their names, so only a page of each is held. */
export async function* eachHost(
  fleet: Fleet,
  selection: NodeSelection,
  { metadataOnly = false, onlyWithLosses = false } = {},
): AsyncGenerator<FleetHost> {
  const filter: Record<string, string> = onlyWithLosses ? { labelSelector: LOSS_LABEL } : {};
  const count = selection.names?.length ?? 0;
  const all = count > 0 && count <= MAX_ASKED_BY_NAME ? undefined : new ReportCursor(fleet, filter);
  for await (const node of eachNode(fleet, selection, { metadataOnly })) {
    const { name, raw } = node;
    const found = await (
      all ?? new ReportCursor(fleet, { ...filter, fieldSelector: `metadata.name=${name}` })
    )
      .find(name)
      .catch(whyUnlisted);
    if (typeof found === 'string') yield Object.assign(node, { whyNoReport: found });
    else {
      const problem =
        markAgainst(node) ??
        problemOfReport(found, raw.metadata?.uid ?? '') ??
        (hasOtherKernel(node, found) ? 'other-kernel' : undefined);
      yield Object.assign(node, problem ? { whyNoReport: problem } : { report: found });
    }
  }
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

/** What the agent has noted on its Node against the report. */
function markAgainst({ raw }: FleetNode): NoReport | undefined {
  const status = raw.metadata?.annotations?.[STATUS_ANNOTATION];
  // An agent writes its status before any report, so the report has outlived a prune.
  if (status === undefined) return 'off';
  // Few Nodes are worth a parse.
  if (!/"(off|stale)"/.test(status)) return undefined;
  try {
    const { report } = JSON.parse(status) as { report?: unknown };
    return report === 'off' || report === 'stale' ? report : undefined;
  } catch {
    return undefined;
  }
}

/** The host has then booted with no agent to report it. A list of metadata alone cannot show that. */
function hasOtherKernel({ raw }: FleetNode, report: HostReport): boolean {
  const running = raw.status?.nodeInfo?.kernelVersion;
  const { kernel } = Object(report.spec.summary) as ReportSpec['summary'];
  return Boolean(running && kernel) && kernel !== running;
}

function whyUnlisted(error: unknown): NoReport {
  if (error instanceof ApiError && error.status === 404) return 'no-crd';
  if (error instanceof ApiError && error.status === 403) return 'no-right';
  throw error;
}
