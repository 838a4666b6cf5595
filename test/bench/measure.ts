import { spawn } from 'node:child_process';
import { once } from 'node:events';

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export function timeToExit(command, args, options, expectedCode = 0) {
  return timed(async () => {
    const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
    child.stdout.resume();
    const [code] = await once(child, 'close');
    if (code !== expectedCode) throw new Error(`${args.join(' ')} exited ${code}`);
  });
}

/** Collects times, each beside a start of bare Node.js, so that a busy moment slows both alike. */
export class Results {
  #rows = [];

  async time(name, { limit = Infinity, runs = 15 }, trial) {
    const [bare, times] = [[], []];
    for (let run = 0; run < runs; run++) {
      bare.push(await timeToExit(process.execPath, ['-e', '0'], { env: {} }));
      times.push(await trial(run));
    }
    const ratio = median(times) / median(bare);
    const detail = `${median(times).toFixed(1)} ms; bare ${median(bare).toFixed(1)} ms`;
    this.add(name, ratio, { limit, unit: 'x', detail });
  }

  add(name, value, { limit = Infinity, unit = '', detail = '' } = {}) {
    const over = value > limit;
    const shown = `${Number.isInteger(value) ? value : value.toFixed(2)}${unit}`;
    const bound = limit === Infinity ? '' : `${over ? 'OVER' : 'limit'} ${limit}${unit}`;
    console.log(`${name.padEnd(52)}${shown.padStart(10)}   ${bound.padEnd(14)}${detail}`.trimEnd());
    this.#rows.push({ name, over });
  }

  get passed() {
    return this.#rows.every(({ over }) => !over);
  }
}
