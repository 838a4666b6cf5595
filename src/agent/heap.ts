// Keeps the agent's memory small. V8 is tuned for a busy browser: it keeps what start-up or a burst
// took, and lets garbage grow to several times the live data.
import { now } from '../host/clock.js';

const MIB = 2 ** 20;

/** An agent with ordinary inputs stays below this. */
const LARGE_HEAP_BYTES = 20 * MIB;
/** By then the first write and the report are done, and each probe has left its trail. */
const FIRST_TRIM_MS = 6000;
const TRIM_CHECK_MS = 60_000;
/** An idle agent grows by less than this after a trim, as V8 fills its young generation again. */
const GROWTH_BYTES = 4 * MIB;

type Collect = (options: { type: 'major'; execution: 'sync'; flavor: 'last-resort' }) => void;

let isTight = false;

/**
 * With large inputs the pod would be killed before V8 saw any need to collect. This is not done at
 * every start, because V8 refuses all stored bytecode while a flag is changed.
 */
export async function collectSoonerIfLarge(): Promise<void> {
  if (isTight || process.memoryUsage().heapUsed < LARGE_HEAP_BYTES) return;
  isTight = true;
  (await import('node:v8')).setFlagsFromString('--optimize-for-size --heap-growing-percent=10');
}

/** Gives memory back to the system soon after the start, and whenever it has grown since. */
export function keepMemoryTrimmed(): void {
  let allowed = 0;
  const check = async () => {
    if (process.memoryUsage.rss() > allowed) {
      await trim();
      const { rss, heapUsed } = process.memoryUsage();
      allowed = rss + Math.max(GROWTH_BYTES, heapUsed / 3);
    }
    // On the probes' default grid, so that an idle agent wakes once for both.
    setTimeout(() => void check(), TRIM_CHECK_MS - (now() % TRIM_CHECK_MS)).unref();
  };
  setTimeout(() => void check(), FIRST_TRIM_MS).unref();
}

/** Most compiled code served only the start, so it goes too. V8 compiles again what is still used. */
async function trim(): Promise<void> {
  const [{ setFlagsFromString }, vm] = await Promise.all([import('node:v8'), import('node:vm')]);
  setFlagsFromString('--expose-gc --stress-flush-code --flush-baseline-code');
  const collect = vm.runInNewContext('gc') as Collect;
  collect({ type: 'major', execution: 'sync', flavor: 'last-resort' });
  setFlagsFromString('--no-expose-gc --no-stress-flush-code --no-flush-baseline-code');
}
