import net from 'node:net';
import { pipeline } from 'node:stream';
import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { footprintOf } from '../helpers/footprint.js';
import { grantObjects, pathOf, ruleObject } from '../helpers/object-cluster.js';
import { listen } from '../helpers/servers.js';
import { eventually, sleep } from '../helpers/wait.js';
import { AGENTS, busiestSecond, OUTAGE_MS } from './fleet.js';
import { median } from './measure.js';
import { prepareNode } from './nodes.js';
import { OBJECTS_ON, vendorObject } from './objects.js';

const OBJECTS = 50;
const EDITS = 10;
const LARGE_CLUSTER = 5000;

/** Passes connections on to the API server, and counts the bytes that it sends, TLS included. */
async function countingRelay(scope, port) {
  const relay = { sent: 0, url: '' };
  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true });
    upstream.on('data', (chunk) => (relay.sent += chunk.length));
    pipeline(client, upstream, client, () => {});
  });
  relay.url = `https://127.0.0.1:${(await listen(scope, server)).port}`;
  return relay;
}

/** What many agents that follow NFD's objects cost the API server, and what a large cluster's would. */
export async function benchObjectFleet(scope, results, cluster) {
  const { api } = cluster;
  await installNfdCrds(cluster);
  await grantObjects(cluster);
  const create = (object) => api.post(collectionOf(object), object);
  for (let index = 0; index < OBJECTS; index++) await create(vendorObject(index));
  const relay = await countingRelay(scope, cluster.port);
  const relayed = {
    ...cluster,
    kubeconfig: (name, user) => cluster.kubeconfig(name, user, { server: relay.url }),
  };
  const nodes = [];
  while (nodes.length < AGENTS)
    nodes.push(await prepareNode(scope, relayed, { config: OBJECTS_ON }));

  const allHave = (selector) =>
    eventually(
      async () => {
        await sleep(500);
        return (await api.get(`/api/v1/nodes?labelSelector=${selector}`)).items.length === AGENTS;
      },
      { timeout: 120_000 },
    );
  const allWatch = (made) =>
    eventually(
      async () => {
        await sleep(500);
        const watches = made().filter(({ verb }) => verb === 'watch');
        const each = watches.map(({ user, objectRef }) => `${user.username} ${objectRef.resource}`);
        return new Set(each).size === 3 * AGENTS;
      },
      { timeout: 120_000 },
    );
  /** Reports what the action costs, for each of the `times` that it does its work. */
  const phase = async (name, { times = 1, limits = {} as any }, action) => {
    const [seen, sent] = [cluster.audit().length, relay.sent];
    const made = () => cluster.audit().slice(seen);
    await action(made);
    await sleep(3000);
    const count = (...verbs) => made().filter(({ verb }) => verbs.includes(verb)).length;
    const add = (what, total, limit?) => {
      const each = total / times / AGENTS;
      const detail = `${Math.round(each * LARGE_CLUSTER)} for ${LARGE_CLUSTER} nodes`;
      results.add(`${name}: ${what} each`, each, { limit, detail });
    };
    add('writes', count('patch', 'create'), limits.writes);
    add('lists', count('list'), limits.lists);
    add('watches', count('watch'));
    add('kB sent', (relay.sent - sent) / 1000);
    return made();
  };
  const silent = { writes: 0, lists: 0 };

  console.log(
    `${AGENTS} agents and ${OBJECTS} rule objects of ${JSON.stringify(vendorObject(0)).length} bytes:`,
  );
  const agents = [];
  await phase('Start', {}, async (made) => {
    for (const { start } of nodes) {
      agents.push(start());
      await sleep(200);
    }
    await allHave(`vendor-${OBJECTS - 1}.example.com/linux`);
    await allWatch(made);
  });
  await phase('15 s of rest', { limits: silent }, () => sleep(12_000));

  const cpuOfAgents = () => agents.reduce((sum, agent) => sum + footprintOf(agent).cpu, 0);
  const before = cpuOfAgents();
  await phase('Edit that changes no result', { times: EDITS, limits: silent }, async () => {
    for (let edit = 0; edit < EDITS; edit++) {
      await api.merge(pathOf(vendorObject(edit)), vendorObject(edit, 100));
      await sleep(1000);
    }
  });
  results.add('Edit that changes no result: CPU each', (cpuOfAgents() - before) / EDITS / AGENTS, {
    unit: ' ms',
  });
  await phase('Rule that labels every Node', { limits: { writes: 1, lists: 0 } }, async () => {
    await create(ruleObject('everywhere', { labels: { 'example.com/everywhere': 'true' } }));
    await allHave('example.com/everywhere');
  });
  const memory = median(agents.map((agent) => footprintOf(agent).memory));
  results.add('Private memory of an agent', memory, { unit: ' MiB' });

  await cluster.server.stop();
  await sleep(OUTAGE_MS);
  const back = await phase('Server restart', { limits: { writes: 0 } }, async (made) => {
    await cluster.startServer();
    await allWatch(made);
  });
  const lists = busiestSecond(
    back.filter(
      ({ verb, objectRef }) => verb === 'list' && objectRef.resource === 'nodefeaturerules',
    ),
  );
  results.add('Server restart: lists of rules in the busiest second', lists, {
    limit: Math.max(AGENTS / 4, 5),
    detail: `at most ${Math.round((lists / AGENTS) * LARGE_CLUSTER)} for ${LARGE_CLUSTER} nodes`,
  });
}
