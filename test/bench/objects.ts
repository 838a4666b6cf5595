import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { createHostTree } from '../helpers/host-tree.js';
import { SERVER_DEVICES } from '../helpers/hardware.js';
import { grantObjects, objectRequests, pathOf, ruleObject } from '../helpers/object-cluster.js';
import { eventually, sleep } from '../helpers/wait.js';
import { timed } from './measure.js';
import { isLabelled, prepareNode } from './nodes.js';

export const OBJECTS_ON = { nfd: { objects: true }, removalGrace: '0' };

const KEY = 'example.com/bench';
const REST_SECONDS = 30;
/** By then the agent has closed its idle connection, so a write needs a handshake. */
const QUIET_MS = 6000;

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('');
const HOST = {
  ...SERVER_DEVICES,
  'proc/modules': lines(150, (index) => `module_${index} 16384 0 - Live 0x0000000000000000\n`),
  'boot/config-6.12.38+deb13-amd64': lines(10_000, (index) => `CONFIG_OPTION_${index}=y\n`),
};

const term = (feature, element, op, value?) => ({
  feature,
  matchExpressions: { [element]: { op, value } },
});
const ON_OS = [term('system.osrelease', 'ID', 'In', ['ubuntu'])];
const ON_NEW_PROBES = [
  term('kernel.loadedmodule', 'module_7', 'Exists'),
  term('kernel.config', 'OPTION_7', 'In', ['y']),
];
const rule = (value, matchFeatures = ON_OS) =>
  ruleObject('bench', { labels: { [KEY]: value }, matchFeatures });

/** One of many objects as a vendor would ship them: five rules on PCI ids, of which one matches here. */
export function vendorObject(index, firstId = 0) {
  const ids = Array.from({ length: 12 }, (_, id) => (0x1000 + firstId + id).toString(16));
  const onDevices = [1, 2, 3, 4].map((model) => ({
    labels: { [`vendor-${index}.example.com/model-${model}`]: 'true' },
    matchFeatures: [
      {
        feature: 'pci.device',
        matchExpressions: {
          vendor: { op: 'In', value: ['fffe'] },
          device: { op: 'In', value: ids },
        },
      },
    ],
  }));
  const everywhere = {
    labels: { [`vendor-${index}.example.com/linux`]: 'true' },
    matchFeatures: [term('kernel.version', 'major', 'Exists')],
  };
  return ruleObject(`vendor-${index}`, ...onDevices, everywhere);
}

/** How soon one agent acts on a NodeFeatureRule. Each time includes the request that makes the change. */
export async function benchObjects(scope, results, cluster) {
  const { api } = cluster;
  await installNfdCrds(cluster);
  await grantObjects(cluster);
  const host = createHostTree(scope, HOST);
  const startAgent = async () => {
    const { node, start } = await prepareNode(scope, cluster, { host, config: OBJECTS_ON });
    const watch = await node.watch(scope);
    const agent = start();
    const first = await watch.next(isLabelled);
    await eventually(() => objectRequests(node, 'watch').length === 2);
    await sleep(300);
    const reach = (value, request) =>
      timed(() => Promise.all([watch.next((labels) => labels[KEY] === value), request()]));
    const create = (value, terms?) =>
      reach(value, () => api.post(collectionOf(rule(value)), rule(value, terms)));
    const change = (value) => reach(value, () => api.merge(pathOf(rule(value)), rule(value)));
    const remove = () => reach(undefined, () => api.delete(pathOf(rule(''))));
    return { node, agent, first, create, change, remove };
  };
  const firstRule = (terms) => async () => {
    const { agent, create, remove } = await startAgent();
    const time = await create('1', terms);
    await remove();
    await agent.stop();
    return time;
  };
  await results.time("An agent's first rule to label", { limit: 2, runs: 9 }, firstRule(ON_OS));
  await results.time(
    'A first rule that starts two probes',
    { limit: 2, runs: 9 },
    firstRule(ON_NEW_PROBES),
  );

  for (let index = 0; index < 50; index++)
    await api.post(collectionOf(rule('')), vendorObject(index));
  const { node, first, create, change, remove } = await startAgent();
  const isIncluded = 'vendor-0.example.com/linux' in first.metadata.labels;
  results.add('Among 50 objects: writes to label a new Node', node.writes(), {
    limit: 1,
    detail: isIncluded ? '' : "the first write lacked the objects' labels",
  });
  await results.time('Among 50 objects: rule created to label', { limit: 2, runs: 9 }, async () => {
    const time = await create('1');
    await remove();
    return time;
  });
  await create('1');
  await results.time('Among 50 objects: rule changed to label', { limit: 2, runs: 11 }, (run) =>
    change(`busy-${run}`),
  );
  await results.time('The same, with a new connection', { limit: 2, runs: 5 }, async (run) => {
    await sleep(QUIET_MS);
    return change(`quiet-${run}`);
  });

  const before = cluster.audit().length;
  await sleep(REST_SECONDS * 1000);
  const atRest = cluster
    .audit()
    .slice(before)
    .filter(({ verb }) => verb !== 'watch');
  results.add(`Among 50 objects: requests in ${REST_SECONDS} s of rest`, atRest.length, {
    limit: 0,
  });
}
