import { footprintOf } from '../helpers/footprint.js';
import { startProcess } from '../helpers/processes.js';
import { freePorts } from '../helpers/servers.js';
import { sleep } from '../helpers/wait.js';
import { allowReports, prepareNode, watched } from './nodes.js';

const SETTLE_MINUTES = 2;
const MINUTES = 3;

/** The unit starts the agent with no flags. The chart adds a report, health checks and scrapes. */
export async function benchIdle(scope, results, cluster) {
  await allowReports(cluster);
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const asChart = { config: { report: true }, args: ['--listen', address] };
  const ways = [
    { name: 'unit', limits: { cpu: 9, memory: 14 }, ...(await prepareNode(scope, cluster)) },
    { name: 'chart', limits: {}, ...(await prepareNode(scope, cluster, asChart)) },
  ].map((way) => ({ ...way, agent: way.start() }));
  for (const { node } of ways) await watched(node);

  const bare = startProcess(scope, process.execPath, ['-e', 'setInterval(() => {}, 60_000)']);

  const get = async (path) =>
    (await fetch(`http://${address}${path}`, { headers: { connection: 'close' } })).text();
  const pass = async (minutes) => {
    for (let minute = 0; minute < minutes; minute++) {
      for (const path of ['/healthz', '/readyz', '/metrics', '/readyz']) {
        await get(path);
        await sleep(15_000);
      }
    }
  };
  const sample = ({ agent, node }) => ({
    ...footprintOf(agent),
    requests: node.requests().filter(({ verb }) => verb !== 'watch').length,
  });
  await pass(SETTLE_MINUTES);
  const before = ways.map(sample);
  await pass(MINUTES);

  results.add('Private memory of bare Node.js', footprintOf(bare).memory, { unit: ' MiB' });
  for (const [index, { name, limits, ...way }] of ways.entries()) {
    const { cpu, memory, requests } = sample(way);
    const add = (what, value, limit, unit?) =>
      results.add(`${what}, as the ${name} starts it`, value, { limit, unit });
    add('Idle CPU a minute', (cpu - before[index].cpu) / MINUTES, limits.cpu, ' ms');
    add('Private memory, settled', memory, limits.memory, ' MiB');
    add('Idle requests', requests - before[index].requests, 0);
  }
}
