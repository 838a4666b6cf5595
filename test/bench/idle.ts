// What an agent costs at rest and after a burst, against a floor that runs beside it.
import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { footprintOf } from '../helpers/footprint.js';
import { sleep } from '../helpers/wait.js';
import { median } from './measure.js';
import { allowReports, heartbeat, prepareNode, watched } from './nodes.js';
import { vendorObject } from './objects.js';
import { HEALTH_CHECKS, installChart, keepChecking, prepareFloor, preparePod } from './pod.js';

const MINUTE = 60_000;
const SETTLE_MINUTES = 2;
const MINUTES = 5;
const BURST_EVENTS = 10_000;
const OBJECTS = 10;

const CONDITIONS = [
  (n) => `memory.gib >= ${n} && cpu.threads >= 1`,
  (n) => `pci.devices.exists(d, d.vendor == "10de" && d.device == "${2300 + n}")`,
  (n) => `os.id.matches("^(debian|ubuntu)$") && kernel.major >= ${n % 7}`,
  (n) => `storage.disks.filter(d, d.sizeBytes > ${n} * 1000000000).size() > 0`,
];
export const WITH_RULES = {
  nfd: { labels: true, objects: true },
  rules: Array.from({ length: 20 }, (_, n) => ({
    name: `rule-${n}`,
    when: CONDITIONS[n % CONDITIONS.length](n),
    labels: { [`example.com/rule-${n}`]: 'true' },
  })),
};

export async function addObjects(cluster) {
  await installNfdCrds(cluster);
  for (let index = 0; index < OBJECTS; index++)
    await cluster.api.post(collectionOf(vendorObject(index)), vendorObject(index));
}

export async function benchIdle(scope, results, cluster) {
  await installChart(cluster);
  await allowReports(cluster);
  await addObjects(cluster);
  const launch = async (prepared, checks = HEALTH_CHECKS) => {
    const { node, address, start } = await prepared;
    const agent = start();
    await watched(node);
    keepChecking(scope, address, checks);
    const sample = () => ({
      ...footprintOf(agent),
      requests: node.requests().filter(({ verb }) => verb !== 'watch').length,
    });
    return { node, sample };
  };
  const scraped = [...HEALTH_CHECKS, { path: '/metrics', period: MINUTE }];
  const running = {
    floor: await launch(prepareFloor(scope, cluster)),
    'as the chart starts it': await launch(preparePod(scope, cluster)),
    'with 20 rules and NFD': await launch(preparePod(scope, cluster, { config: WITH_RULES })),
    'with a scrape a minute': await launch(preparePod(scope, cluster), scraped),
    'as the unit starts it': await launch(prepareNode(scope, cluster), []),
  };
  const limits = {
    'as the chart starts it': { cpu: 2.5, memory: 1.45 },
    'with 20 rules and NFD': { memory: 1.9 },
  };

  await sleep(SETTLE_MINUTES * MINUTE);
  const sampleAll = () => Object.values(running).map(({ sample }) => sample());
  const minutes = [sampleAll()];
  while (minutes.length <= MINUTES) minutes.push(await sleep(MINUTE).then(sampleAll));
  const [floor, ...agents] = Object.keys(running).map((name, index) => {
    const samples = minutes.map((all) => all[index]);
    const [first, last] = [samples[0], samples.at(-1)];
    return {
      name,
      memory: last.memory,
      // One costly minute would double the floor's mean, and halve every ratio.
      cpu: median(samples.slice(1).map(({ cpu }, minute) => cpu - samples[minute].cpu)),
      requests: last.requests - first.requests,
    };
  });
  for (const agent of agents) {
    const add = (what, measure, unit) =>
      results.add(`${what}, ${agent.name}`, agent[measure] / floor[measure], {
        limit: limits[agent.name]?.[measure],
        unit: 'x',
        detail: `${agent[measure].toFixed(1)} ${unit}; floor ${floor[measure].toFixed(1)} ${unit}`,
      });
    add('Idle CPU a minute', 'cpu', 'ms');
    add('Private memory, settled', 'memory', 'MiB');
    results.add(`Idle requests, ${agent.name}`, agent.requests, { limit: 0 });
  }

  const { node, sample } = running['as the chart starts it'];
  for (let event = 0; event < BURST_EVENTS; event++) await heartbeat(node, event);
  const atEnd = sample().memory;
  await sleep(2 * MINUTE);
  results.add(
    'Private memory 2 minutes after a burst, to settled',
    sample().memory / agents[0].memory,
    {
      limit: 1.25,
      unit: 'x',
      detail: `${sample().memory.toFixed(1)} MiB; ${atEnd.toFixed(1)} MiB as it ended`,
    },
  );
}
