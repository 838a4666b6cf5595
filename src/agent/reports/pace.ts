const FIRST_GAP_MS = 1000;
/** The longest gap is then about 17 minutes. */
const MAX_DOUBLINGS = 10;
/** Each quiet spell of this length halves the gap again. */
const CALM_MS = 20 * 60_000;

/**
 * The gap between writes doubles with each one. Each reason for a write has a gap of its own, so
 * what flaps slows down only itself. Times are in milliseconds.
 */
export class WritePace {
  readonly #last = new Map<string, { time: number; doublings: number }>();

  dueAt(reason: string): number {
    const last = this.#last.get(reason);
    return last ? last.time + FIRST_GAP_MS * 2 ** last.doublings : 0;
  }

  noteWrite(reasons: readonly string[], time: number): void {
    for (const reason of reasons) {
      const last = this.#last.get(reason);
      const doublings = last ? last.doublings + 1 - Math.floor((time - last.time) / CALM_MS) : 0;
      this.#last.set(reason, { time, doublings: Math.min(Math.max(doublings, 0), MAX_DOUBLINGS) });
    }
  }
}
