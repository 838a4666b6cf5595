import { messageOf } from '../model/errors.js';
import { ApiError } from '../kube/api-error.js';
import { sleep } from '../host/clock.js';
import type { Log } from '../model/log.js';

const MAX_RETRY_AFTER_MS = 120_000;

/** In milliseconds. The wait doubles from `first` to `longest`. */
export interface Pace {
  first: number;
  longest: number;
  /** Up to this much is added when something that worked fails, as it then does for a whole fleet. */
  spread: number;
}

const QUICK: Pace = { first: 250, longest: 15_000, spread: 0 };

/** Waits out the failures of one job, and logs each cause once rather than each try. */
export class Retry {
  readonly #job: string;
  readonly #log: Log;
  readonly #pace: Pace;
  #failures = 0;
  #hasWorked = false;
  #lastError: string | undefined;

  constructor(job: string, log: Log, pace = QUICK) {
    this.#job = job;
    this.#log = log;
    this.#pace = pace;
  }

  async afterFailure(cause: unknown): Promise<void> {
    const error = messageOf(cause);
    this.#log(error === this.#lastError ? 'debug' : 'warn', `cannot ${this.#job}; will retry`, {
      error,
    });
    this.#lastError = error;
    const { first, longest, spread } = this.#pace;
    const extra = this.#hasWorked && this.#failures === 0 ? spread : 0;
    const ceiling = Math.min(first * 2 ** this.#failures++, longest) + extra;
    const asked = cause instanceof ApiError ? Math.min(cause.retryAfter, MAX_RETRY_AFTER_MS) : 0;
    // With jitter, so that a fleet does not come back all at once.
    await sleep(asked + ceiling * (0.25 + 0.75 * Math.random()));
  }

  succeeded(): void {
    if (this.#lastError !== undefined) this.#log('info', `can ${this.#job} again`);
    this.#lastError = undefined;
    this.#failures = 0;
    this.#hasWorked = true;
  }
}
