import fs from 'node:fs';
import { footprintOf } from '../helpers/footprint.js';
import { temporaryFile } from '../helpers/paths.js';
import { sleep } from '../helpers/wait.js';
import { heartbeat, prepareNode, watched } from './nodes.js';

const ROUNDS = 10;
const EVENTS = 1000;
const RELOADS = 100;

/** 10,000 Node events and 1,000 config reloads. The first half warms the heap; the second must be flat. */
export async function benchSoak(scope, results, cluster) {
  const config = temporaryFile(scope, '{}', 'config.yaml');
  const { node, start } = await prepareNode(scope, cluster, { args: ['--config', config] });
  const agent = start();
  await watched(node);

  const samples = [];
  let eventCpu = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const { cpu } = footprintOf(agent);
    for (let event = 0; event < EVENTS; event++) await heartbeat(node, round * EVENTS + event);
    eventCpu += footprintOf(agent).cpu - cpu;
    for (let reload = 0; reload < RELOADS; reload++) {
      fs.writeFileSync(config, `interval: ${100 + reload}s`);
      agent.signal('SIGHUP');
      await sleep(25);
    }
    await sleep(300);
    samples.push(footprintOf(agent));
  }

  const peak = (field, from) =>
    Math.max(...samples.slice(from, from + ROUNDS / 2).map((each) => each[field]));
  const growth = (field) => peak(field, ROUNDS / 2) - peak(field, 0);
  const detail = samples.map(({ memory }) => memory.toFixed(0)).join(' ');
  results.add("CPU for a kubelet's status update", eventCpu / (ROUNDS * EVENTS), { unit: ' ms' });
  results.add('Soak: growth of private memory', growth('memory'), {
    limit: 4,
    unit: ' MiB',
    detail,
  });
  results.add('Soak: growth of open files', growth('files'), { limit: 0 });
  results.add('Soak: writes', node.writes(), { limit: 1 });
}
