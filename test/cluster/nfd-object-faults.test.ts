// Objects that cannot be read are unknown: their keys are held, and all else goes on.
import { CRDS, installNfdCrds, NFD_API } from '../helpers/chart-crds.js';
import { clusterTests, logs } from '../helpers/cluster-tests.js';
import { begin, createFaultProxy } from '../helpers/fault-proxy.js';
import {
  createObject,
  grantObjects,
  objectRequests,
  ruleObject,
} from '../helpers/object-cluster.js';
import { eventually, sleep } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const config = { nfd: { objects: true }, removalGrace: '0' };
const KEY = 'example.com/a';
const rule = (value) => ruleObject('a', { labels: { [KEY]: value } });
/** Longer than the longest wait between two tries. */
const PATIENT = { timeout: 60_000 };

const reaches = (node, value) =>
  eventually(async () => (await node.labels())[KEY] === value, PATIENT);
const rulesAre = (node, state) =>
  eventually(async () => (await node.status()).sources['nfd-rules'].state === state, PATIENT);
const neverLost = (versions) => versions.every(({ metadata }) => KEY in metadata.labels);
const onObjects = (fault) => (call) =>
  call.response.req.url.startsWith(NFD_API) ? fault(call) : call.forward();

async function findings({ run }) {
  const { checks } = JSON.parse((await run({ args: ['doctor', '-o', 'json'] })).stdout);
  return checks
    .filter(({ name }) => name === 'NodeFeatureRules')
    .map(({ result, detail }) => `${result}: ${detail}`)
    .join();
}

/** A Node that has the rule's label, and whose agent's requests pass through a proxy. */
async function labelled(t, settings = {}) {
  const proxy = createFaultProxy(t);
  const context = await setUp(t, { identity: proxy.identity, config: { ...config, ...settings } });
  const { cluster, node, once } = context;
  await installNfdCrds(cluster);
  await grantObjects(cluster, node.name);
  const object = await createObject(t, cluster, rule('1'));
  await once();
  const { versions } = await node.watch(t);
  const startWatching = async () => {
    const agent = await context.startSettled();
    await eventually(() => objectRequests(node, 'watch').length >= 2);
    return agent;
  };
  return { ...context, proxy, object, versions, startWatching };
}

test('says what to grant and what to install, and picks up each when it comes', async (t) => {
  const context = await setUp(t, { config });
  const { cluster, node, start, operate } = context;
  const agent = await start();
  await node.hasLabel('hostcaps.dev/os.id', 'ubuntu');
  await logs(agent, 'grant this identity list and watch on nodefeaturerules.nfd.k8s-sigs.io');
  t.regex((await operate('status', '--problems')).stdout, /failed-source +nfd-rules/);
  t.regex(await findings(context), /^warn: .*grant this identity/);

  await grantObjects(cluster, node.name);
  await rulesAre(node, 'unavailable');
  await logs(agent, 'install the CRD nodefeaturerules.nfd.k8s-sigs.io');
  t.regex((await operate('status', '--problems')).stdout, /missing-crd +nfd-rules/);
  t.regex(await findings(context), /^warn: .*install the CRD/);

  await installNfdCrds(cluster);
  await createObject(t, cluster, rule('1'));
  await reaches(node, '1');
  t.true(objectRequests(node).length < 40);
});

test('holds and repairs keys across a restart while the right is gone', async (t) => {
  const { cluster, node, object, once, start } = await labelled(t);
  await grantObjects(cluster, node.name, []);
  await object.remove();
  await once();
  await start();
  await rulesAre(node, 'failed');
  t.like(await node.labels(), { [KEY]: '1' });
  await node.label({ [KEY]: null });
  await node.hasLabel(KEY, '1');

  await grantObjects(cluster, node.name);
  await reaches(node, undefined);
});

test('with the right to list but not to watch, a change arrives late', async (t) => {
  const context = await labelled(t);
  const { cluster, node, object, startWatching } = context;
  await grantObjects(cluster, node.name, ['list']);
  const writes = node.writes();
  await startWatching();
  await object.change(rule('2'));
  await reaches(node, '2');
  t.is(node.writes(), writes + 1);
  t.regex(await findings(context), /^warn: cannot watch/);
});

test('a list that hangs causes no write, and holds back no other label', async (t) => {
  const { node, host, proxy, versions, start, startSettled } = await labelled(t);
  proxy.fault = onObjects(() => {});
  const writes = node.writes();
  await (await startSettled()).stop();
  t.is(node.writes(), writes);

  host.write({ 'etc/os-release': 'ID=debian' });
  const agent = await start();
  await node.hasLabel('hostcaps.dev/os.id', 'debian');
  t.notRegex(agent.stderr, /no answer/);
  t.true(neverLost(versions));
});

const cutShort = ({ response, forward }) =>
  forward((reply) =>
    reply.once('data', (chunk) => begin(response, reply).end(chunk.subarray(0, 60))),
  );
const FAULTS = {
  500: ({ response }) => response.writeHead(500).end(),
  'JSON that is no list': ({ response }) => response.end('{}'),
  'a list that is cut short': cutShort,
};

for (const [name, fault] of Object.entries(FAULTS)) {
  test(`holds keys through ${name}, reports it, and catches up`, async (t) => {
    const { node, proxy, object, versions, startWatching } = await labelled(t);
    await startWatching();
    proxy.fault = onObjects(fault);
    proxy.dropConnections();
    await object.change(rule('2'));
    await rulesAre(node, 'failed');
    t.like(await node.labels(), { [KEY]: '1' });
    proxy.fault = undefined;
    await reaches(node, '2');
    t.true(neverLost(versions));
  });
}

test('a restart of the server causes no write', async (t) => {
  const { cluster, node, object, startWatching } = await labelled(t);
  const agent = await startWatching();
  const writes = node.writes();
  await cluster.server.stop();
  await sleep(5000);
  await cluster.startServer();
  await eventually(() => agent.stderr.includes('can follow NodeFeatureRules again'), PATIENT);
  t.is(node.writes(), writes);
  await object.change(rule('2'));
  await reaches(node, '2');
});

test('keys that are in their grace when the CRD goes are held until it is back', async (t) => {
  const { cluster, node, versions, startWatching } = await labelled(t, { removalGrace: '20s' });
  await startWatching();
  const deletedAt = Date.now();
  await cluster.api.delete(`${CRDS}/nodefeaturerules.nfd.k8s-sigs.io`);
  await rulesAre(node, 'unavailable');
  await sleep(deletedAt + 22_000 - Date.now());
  t.true(neverLost(versions));
  await installNfdCrds(cluster);
  await createObject(t, cluster, rule('2'));
  await reaches(node, '2');
});
