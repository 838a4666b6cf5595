import type { Config } from '../../config/config.js';
import { ApiError, isRefusal } from '../../kube/api-error.js';
import type { Connection } from '../../kube/connection.js';
import type { NodeClient } from '../../kube/node-client.js';
import type { NodeView } from '../../kube/node-view.js';
import { ReportMirror } from '../../kube/report-mirror.js';
import { messageOf } from '../../model/errors.js';
import type { Log } from '../../model/log.js';
import type { Membership } from '../../plan/pools.js';
import { configInPools, pathsRead } from '../../plan/probing.js';
import type { ProbeOptions } from '../../probes/probe.js';
import { DISABLED, type HostFacts } from '../../probes/reading.js';
import { describeChange } from '../../report/differences.js';
import { Drafter, type Draft, type HostNow } from '../../report/draft.js';
import { lossesIn } from '../../report/history.js';

/** What a report is made from. */
export interface ReportSubject {
  node: NodeView;
  facts: HostFacts;
  config: Config;
  pools: readonly Membership[];
  options: ProbeOptions;
}

/** Writes one Node's report and its Events. When to do so is for the caller to say. */
export class ReportWriter {
  readonly mirror: ReportMirror;
  readonly #drafter = new Drafter();
  readonly #client: NodeClient;
  readonly #log: Log;
  readonly #mayExist: boolean;

  /** `mayExist` says that an earlier run kept a report. */
  constructor(connection: Connection, client: NodeClient, log: Log, mayExist: boolean) {
    this.#mayExist = mayExist;
    this.mirror = new ReportMirror(connection, client.name);
    this.#client = client;
    this.#log = log;
  }

  get hasNews(): boolean {
    return this.#drafter.hasNews;
  }

  draft(subject: ReportSubject): Draft {
    return this.#drafter.draft(hostNow(subject), this.mirror.report, Date.now());
  }

  async write(draft: Draft): Promise<void> {
    await this.mirror.write(draft.report);
    this.#drafter.noteWritten(draft);
    this.#log('info', 'updated the report', { node: this.#client.name, because: draft.reasons });
  }

  /** Whether this failure to read or write leaves a report that goes out of date. */
  isLeftStaleBy(error: unknown): boolean {
    return isRefusal(error) && (this.#mayExist || this.mirror.report !== undefined);
  }

  /** One Event for all that has changed. Call it after the write, so that a restart repeats none. */
  async announce(node: NodeView): Promise<void> {
    const news = this.#drafter.takeNews();
    if (news.length === 0) return;
    const type = lossesIn(news, 0).length > 0 ? 'Warning' : 'Normal';
    await this.#client
      .createEvent(node, 'HostChanged', news.map(describeChange).join('; '), type)
      .catch((error) =>
        this.#log('warn', 'cannot create an Event', {
          reason: 'HostChanged',
          error: messageOf(error),
        }),
      );
  }

  /** A failure is only logged: the Node's status already tells readers that reports are off. */
  async remove(): Promise<void> {
    const fields = { node: this.#client.name };
    try {
      if (await this.mirror.remove()) this.#log('info', 'removed the report', fields);
    } catch (error) {
      this.#log('warn', 'cannot remove the report', { ...fields, error: messageOf(error) });
    }
  }
}

/** Says what a bare 404 means. */
export function reportProblem(error: unknown): string {
  return error instanceof ApiError && error.status === 404
    ? 'the HostReport CRD is not installed'
    : messageOf(error);
}

function hostNow({ node, facts, config, pools, options }: ReportSubject): HostNow {
  const own = configInPools(config, facts, pools);
  return {
    node,
    facts: new Map([...facts, ...own.disabledProbes.map((name) => [name, DISABLED] as const)]),
    reads: pathsRead(own, facts),
    offByFlag: options.cloud === 'none' ? ['cloud'] : [],
  };
}
