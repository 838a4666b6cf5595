import { now } from '../../host/clock.js';
import type { Skipped } from '../../model/skipped.js';
import type { Source } from '../../model/source.js';
import type { Plan } from '../../plan/evaluate.js';

/** Longer than any reconcile or retry takes, even against a frozen API server. */
const STALL_MS = 10 * 60_000;

/** How the loop is doing, for health checks, metrics and systemd. */
export class Vitals {
  readonly reconciles = { success: 0, failure: 0 };
  writes = 0;
  skipped: readonly Skipped[] = [];
  sources: readonly Source[] = [];
  /** In seconds since 1970; 0 before the first. */
  lastSuccess = 0;
  /** Called when `trouble` changes. */
  onChange: (() => void) | undefined;
  readonly #troubles: { reconcile?: string; watch?: string } = { reconcile: 'starting' };
  #lastTurn = now();

  /** Why the Node may not be right; undefined when it is. */
  get trouble(): string | undefined {
    return this.#troubles.reconcile ?? this.#troubles.watch;
  }

  /** Whether the Node's watch is sound, as far as is known. */
  get isWatching(): boolean {
    return this.#troubles.watch === undefined;
  }

  succeeded({ skipped, sources }: Plan, hasWritten: boolean): void {
    if (hasWritten) this.writes++;
    this.skipped = skipped;
    this.sources = sources;
    this.#turn(undefined);
  }

  failed(trouble: string): void {
    this.#turn(trouble);
  }

  /** Without the watch, a reconcile that finds nothing to do proves nothing. */
  watchStatus(trouble: string | undefined): void {
    this.#note('watch', trouble);
  }

  /** The loop turns at least once an interval, whether or not it gets anywhere. */
  isAlive(interval: number, time = now()): boolean {
    return time - this.#lastTurn < interval + STALL_MS;
  }

  #turn(trouble: string | undefined): void {
    this.#lastTurn = now();
    this.#note('reconcile', trouble);
    this.reconciles[this.trouble ? 'failure' : 'success']++;
    if (!this.trouble) this.lastSuccess = Date.now() / 1000;
  }

  #note(job: 'reconcile' | 'watch', trouble: string | undefined): void {
    const before = this.trouble;
    this.#troubles[job] = trouble;
    if (this.trouble !== before) this.onChange?.();
  }
}
