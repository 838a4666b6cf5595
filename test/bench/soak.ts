import fs from 'node:fs';
import { footprintOf } from '../helpers/footprint.js';
import { UNIT_ENV } from '../helpers/shipped-env.js';
import { temporaryFile } from '../helpers/paths.js';
import { eventually, sleep } from '../helpers/wait.js';
import { heartbeat, prepareNode, watched } from './nodes.js';

const ROUNDS = 10;
const WARM_ROUNDS = 2;
const EVENTS = 1000;
const RELOADS = 100;

// Resident memory swings with garbage, so only what survives a collection shows a leak.
const REPORT_LIVE_HEAP = `process.on('SIGUSR2', () => {
  gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log((heapUsed + external) / 2 ** 20);
});`;

/** 10,000 Node events and 1,000 config reloads. */
export async function benchSoak(scope, results, cluster) {
  const config = temporaryFile(scope, '{}', 'config.yaml');
  const reporter = temporaryFile(scope, REPORT_LIVE_HEAP, 'report.cjs');
  const { node, start } = await prepareNode(scope, cluster, {
    args: ['--config', config],
    env: { NODE_OPTIONS: `${UNIT_ENV.NODE_OPTIONS} --expose-gc --require ${reporter}` },
  });
  const agent = start();
  await watched(node);
  const sample = async () => {
    await sleep(300);
    agent.stdout = '';
    agent.signal('SIGUSR2');
    return { live: Number(await eventually(() => agent.stdout)), ...footprintOf(agent) };
  };

  let [warm, eventCpu, peak] = [undefined, 0, 0];
  for (let round = 0; round < ROUNDS; round++) {
    if (round === WARM_ROUNDS) warm = await sample();
    const { cpu } = footprintOf(agent);
    for (let event = 0; event < EVENTS; event++) await heartbeat(node, round * EVENTS + event);
    eventCpu += footprintOf(agent).cpu - cpu;
    for (let reload = 0; reload < RELOADS; reload++) {
      fs.writeFileSync(config, `interval: ${100 + reload}s`);
      agent.signal('SIGHUP');
      await sleep(25);
    }
    peak = Math.max(peak, footprintOf(agent).memory);
  }
  const end = await sample();

  results.add("CPU for a kubelet's status update", eventCpu / (ROUNDS * EVENTS), { unit: ' ms' });
  results.add('Soak: growth of the live heap', end.live - warm.live, {
    limit: 2,
    unit: ' MiB',
    detail: `to ${end.live.toFixed(1)} MiB`,
  });
  results.add('Soak: peak private memory', peak, { unit: ' MiB' });
  results.add('Soak: growth of open files', end.files - warm.files, { limit: 0 });
  results.add('Soak: writes', node.writes(), { limit: 1 });
}
