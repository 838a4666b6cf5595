import { FIELD_MANAGER } from '../model/keys.js';
import { LOSS_LABEL, REPORTS_PATH, type HostReport } from '../report/format.js';
import { ApiError } from './api-error.js';
import { Collection } from './collection.js';
import type { Connection } from './connection.js';
import type { Mirror } from './list-and-watch.js';
import type { ObjectChange } from './watch-stream.js';

/** The newest that we know of one Node's report, and the requests about it. */
export class ReportMirror implements Mirror<HostReport> {
  readonly collection: Collection<HostReport>;
  report: HostReport | undefined;
  /** Called after each list, and when someone else changes the report. */
  onChange: (() => void) | undefined;
  readonly #connection: Connection;
  readonly #path: string;
  #version = 0;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.#path = `${REPORTS_PATH}/${encodeURIComponent(name)}`;
    this.collection = new Collection(connection, REPORTS_PATH, {
      fieldSelector: `metadata.name=${name}`,
    });
  }

  async read(): Promise<string> {
    const { collected, resourceVersion } = await this.collection.list(() => new Set<HostReport>());
    [this.report] = collected;
    this.#version = Number(resourceVersion);
    this.onChange?.();
    return resourceVersion;
  }

  apply({ object, isDeleted, resourceVersion }: ObjectChange<HostReport>): void {
    if (this.#update(isDeleted ? undefined : object, resourceVersion)) this.onChange?.();
  }

  /** Fails with 404 or 409 if the stored report is not the one that we know. Others' labels stay. */
  async write(report: HostReport, { dryRun = false } = {}): Promise<void> {
    const stored = this.report;
    const labels = {
      ...stored?.metadata.labels,
      [LOSS_LABEL]: report.metadata.labels?.[LOSS_LABEL],
    };
    const written = await this.#connection.request<HostReport>({
      method: stored ? 'PUT' : 'POST',
      path: stored ? this.#path : REPORTS_PATH,
      query: { fieldManager: FIELD_MANAGER, ...(dryRun && { dryRun: 'All' }) },
      body: { ...report, metadata: { ...stored?.metadata, ...report.metadata, labels } },
    });
    if (!dryRun) this.#update(written, written.metadata.resourceVersion);
  }

  /** Resolves to whether there was one. */
  async remove({ dryRun = false } = {}): Promise<boolean> {
    try {
      await this.#connection.request({ method: dryRun ? 'GET' : 'DELETE', path: this.#path });
      return true;
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return false;
      throw error;
    }
  }

  /** The watch can trail a read or a write, so an older sighting is dropped. */
  #update(report: HostReport | undefined, version: string | undefined): boolean {
    if (Number(version) <= this.#version) return false;
    [this.report, this.#version] = [report, Number(version)];
    return true;
  }
}
