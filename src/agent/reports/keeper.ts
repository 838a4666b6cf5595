import { now, sleep, waitUntil } from '../../host/clock.js';
import { ApiError, isStale } from '../../kube/api-error.js';
import { listAndWatch } from '../../kube/list-and-watch.js';
import type { Log } from '../../model/log.js';
import { areSameReadings } from '../../probes/reading.js';
import { MAJOR_CHANGE } from '../../report/draft.js';
import { Retry, type Pace } from '../retry.js';
import { WritePace } from './pace.js';
import { reportProblem, type ReportSubject, type ReportWriter } from './writer.js';

/** The CRD may come a moment after the agent, or never. */
const RETRY_PACE: Pace = { first: 8000, longest: 15 * 60_000, spread: 10_000 };
/** Only a report that someone deletes is late if this watch dies unseen. */
const SILENCE_LIMIT_MS = 10 * 60_000;
/** Probes see one change a moment apart. */
const SETTLE_MS = 500;
/** A service that a timer starts is usually gone within this many readings. */
const READINGS_OF_A_SERVICE = 3;

/** Keeps the report true, beside the loop that keeps the Node true and never in its way. */
export class ReportKeeper {
  readonly #writer: ReportWriter;
  readonly #pace = new WritePace();
  readonly #stopping = new AbortController();
  readonly #writeRetry: Retry;
  readonly #noteStale: (isStale: boolean) => void;
  #subject: ReportSubject | undefined;
  /** `refused` stands for a missing CRD or right. Events are raised all the same. */
  #listing: 'awaited' | 'done' | 'refused' = 'awaited';
  #servicesDifferSince: number | undefined;
  #wake: (() => void) | undefined;
  /** A step that has begun. */
  #stepping: Promise<unknown> | undefined;

  constructor(writer: ReportWriter, log: Log, noteStale: (isStale: boolean) => void) {
    this.#writer = writer;
    this.#noteStale = noteStale;
    void this.#follow(new Retry('keep the report', log, RETRY_PACE));
    this.#writeRetry = new Retry('write the report', log, RETRY_PACE);
    void this.#run();
  }

  /** With no subject, nothing is written. */
  take(subject: ReportSubject | undefined): void {
    const isSame = subject && this.#subject && areSame(subject, this.#subject);
    this.#subject = subject;
    if (subject && !isSame) this.#wake?.();
  }

  /** Resolves when no write is on its way. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#wake?.();
    await this.#stepping?.catch(() => {});
  }

  #follow(retry: Retry): Promise<void> {
    const { mirror } = this.#writer;
    mirror.onChange = () => {
      this.#listing = 'done';
      this.#wake?.();
    };
    return listAndWatch(mirror, {
      signal: this.#stopping.signal,
      silenceLimit: SILENCE_LIMIT_MS * (1 + Math.random() / 2),
      onHealthy: () => retry.succeeded(),
      onFailure: (error) => {
        const status = error instanceof ApiError && error.status;
        // Without the right to watch, a list still serves.
        if (status === 404 || (status === 403 && this.#listing === 'awaited')) {
          this.#listing = 'refused';
          this.#noteStale(this.#writer.isLeftStaleBy(error));
          this.#wake?.();
        }
        return retry.afterFailure(status === 404 ? reportProblem(error) : error);
      },
    });
  }

  async #run(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      const woken = new Promise<void>((resolve) => (this.#wake = resolve));
      try {
        const dueAt = await (this.#stepping = this.#step());
        await waitUntil(dueAt, woken);
        await sleep(SETTLE_MS);
      } catch (error) {
        await this.#writeRetry.afterFailure(error);
      }
    }
  }

  /** Resolves to the time at which something that has to wait falls due. */
  async #step(): Promise<number> {
    const [subject, writer] = [this.#subject, this.#writer];
    if (!subject || this.#listing === 'awaited') return Infinity;
    const draft = writer.draft(subject);
    const canWrite = this.#listing === 'done';
    if (canWrite && draft.reasons.length === 0) this.#noteStale(false);
    const reasons = new Set([
      ...(canWrite ? draft.reasons : []),
      ...(writer.hasNews ? [MAJOR_CHANGE] : []),
    ]);
    const dueAt = this.#dueAt([...reasons], subject.config.interval);
    if (dueAt > now()) return dueAt;

    this.#pace.noteWrite([...reasons], now());
    try {
      if (canWrite && draft.reasons.length > 0) await writer.write(draft);
    } catch (error) {
      if (isStale(error)) return writer.mirror.read().then(() => 0);
      if (writer.isLeftStaleBy(error)) this.#noteStale(true);
      await writer.announce(subject.node);
      throw error;
    }
    if (canWrite) this.#noteStale(false);
    this.#writeRetry.succeeded();
    this.#servicesDifferSince = undefined;
    await writer.announce(subject.node);
    return Infinity;
  }

  #dueAt(reasons: string[], interval: number): number {
    const since = reasons.includes('services') ? (this.#servicesDifferSince ?? now()) : undefined;
    this.#servicesDifferSince = since;
    const notBefore = (reason: string) =>
      reason === 'services' ? (since ?? 0) + (READINGS_OF_A_SERVICE - 0.5) * interval : 0;
    return Math.min(
      ...reasons.map((reason) => Math.max(this.#pace.dueAt(reason), notBefore(reason))),
    );
  }
}

/** A reading keeps its identity for as long as its probe finds the same. */
function areSame(a: ReportSubject, b: ReportSubject): boolean {
  return (
    a.config === b.config &&
    a.node.uid === b.node.uid &&
    a.pools.every(({ isIn }, index) => b.pools[index]?.isIn === isIn) &&
    areSameReadings(a.facts, b.facts)
  );
}
