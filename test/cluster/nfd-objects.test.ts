// NFD's objects, on their way from the API server to the Node.
import fs from 'node:fs';
import { installNfdCrds } from '../helpers/chart-crds.js';
import { clusterTests, logs } from '../helpers/cluster-tests.js';
import {
  createObject,
  featureObject,
  grantObjects,
  objectRequests,
  ruleObject,
} from '../helpers/object-cluster.js';
import { temporaryFile } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { TestNode } from '../helpers/test-node.js';
import { eventually, sleep } from '../helpers/wait.js';

const { test, setUp: setUpNode } = clusterTests();

const ON = { nfd: { objects: true }, removalGrace: '0' };
const [A, B] = ['example.com/a', 'example.com/b'];
const onOs = (id) => [
  { feature: 'system.osrelease', matchExpressions: { ID: { op: 'In', value: [id] } } },
];
const rule = (name, labels, id = 'ubuntu') => ruleObject(name, { labels, matchFeatures: onOs(id) });
const watches = (node) => eventually(() => objectRequests(node, 'watch').length >= 2);

async function setUp(t, options = {}) {
  const context = await setUpNode(t, { config: ON, ...options });
  await installNfdCrds(context.cluster);
  await grantObjects(context.cluster);
  return { ...context, create: (object) => createObject(t, context.cluster, object) };
}

test('follows a rule from its creation to its deletion, with one list and one watch', async (t) => {
  const { node, create, start } = await setUp(t);
  await start();
  await watches(node);
  const object = await create(rule('a', { [A]: '1' }));
  await node.hasLabel(A, '1');
  await object.change(rule('a', { [A]: '2' }));
  await node.hasLabel(A, '2');
  await node.label({ [A]: null });
  await node.hasLabel(A, '2');
  await object.remove();
  await node.hasLabel(A, undefined);
  t.deepEqual([objectRequests(node, 'list').length, objectRequests(node).length], [2, 4]);
});

test("a deleted rule's keys go only after the grace", async (t) => {
  const { node, create, start } = await setUp(t, { config: { ...ON, removalGrace: '3s' } });
  const object = await create(rule('a', { [A]: '1' }));
  await start();
  await node.hasLabel(A, '1');
  const deletedAt = Date.now();
  await object.remove();
  await node.hasLabel(A, undefined);
  t.true(Date.now() - deletedAt >= 2900);
});

test('a restart, and edits that change no result, cause no write', async (t) => {
  const { node, create, once, startSettled } = await setUp(t);
  const matching = await create(rule('a', { [A]: '1' }));
  const other = await create(rule('b', { [B]: '1' }, 'rhel'));
  const feature = await create(featureObject('f', node.name, { labels: { 'example.com/f': '1' } }));
  await once();
  t.like(await node.labels(), { [A]: '1', 'example.com/f': '1' });
  const writes = node.writes();

  await startSettled();
  await watches(node);
  await matching.change({ metadata: { annotations: { note: 'edited' } } });
  await feature.change({ metadata: { labels: { more: 'labels' } } });
  await other.change(rule('b', { [B]: '2' }, 'sles'));
  await create(rule('c', { [B]: '3' }, 'rhel'));
  await other.remove();
  await sleep(1000);
  t.is(node.writes(), writes);
  await matching.change(rule('a', { [A]: '2' }));
  await node.hasLabel(A, '2');
  t.is(node.writes(), writes + 1);
});

test("takes its own Node's NodeFeatures from any namespace, but not those of NFD's worker", async (t) => {
  const { cluster, node, create, start } = await setUp(t);
  await cluster.api.post('/api/v1/namespaces', { metadata: { name: 'vendor' } });
  const annotations = { 'nfd.node.kubernetes.io/worker.version': 'v0.19.0' };
  await create(featureObject(node.name, node.name, { labels: { [B]: 'worker' } }, { annotations }));
  await create(featureObject('other', 'another-node', { labels: { [B]: 'other' } }));
  await start();
  const own = await create(
    featureObject('own', node.name, { labels: { [A]: '1' } }, { namespace: 'vendor' }),
  );
  await node.hasLabel(A, '1');
  t.false(B in (await node.labels()));
  await own.change({
    metadata: { labels: { 'nfd.node.kubernetes.io/node-name': 'another-node' } },
  });
  await node.hasLabel(A, undefined);
});

test('a Node whose name no label can hold has no NodeFeatures, and still follows rules', async (t) => {
  const { cluster, host, create } = await setUp(t);
  const node = new TestNode(cluster, `${'long.'.repeat(14)}example.com`);
  await node.create();
  await create(rule('a', { [A]: '1' }));
  const args = ['--once', '--kubeconfig', cluster.adminKubeconfig, '--node-name', node.name];
  t.like(await runProgram(t, { host, config: ON, args }), { code: 0 });
  t.like(await node.labels(), { [A]: '1' });
  t.like((await node.status()).sources, { 'nfd-node-features': { state: 'ok' } });
});

test('a change of the config turns the objects on and off', async (t) => {
  const file = temporaryFile(t, '{"removalGrace": "0"}', 'config.yaml');
  const { cluster, node, create, start } = await setUp(t, { config: undefined });
  const openWatches = async () => {
    const pattern = /^apiserver_longrunning_requests\{.*resource="nodefeaturerules".*\} (\d+)$/m;
    return Number(pattern.exec(await cluster.api.get('/metrics'))?.[1] ?? 0);
  };
  const object = await create(rule('a', { [A]: '1' }));
  await start({ args: ['--config', file] });
  t.deepEqual(objectRequests(node), []);

  fs.writeFileSync(file, JSON.stringify(ON));
  await node.hasLabel(A, '1');
  await eventually(async () => (await openWatches()) === 1);
  fs.writeFileSync(file, '{"removalGrace": "0"}');
  await node.hasLabel(A, undefined);
  await eventually(async () => (await openWatches()) === 0);
  t.false('nfd-rules' in (await node.status()).sources);

  await object.change(rule('a', { [A]: '2' }));
  const { versions } = await node.watch(t);
  fs.writeFileSync(file, JSON.stringify(ON));
  await node.hasLabel(A, '2');
  t.false(versions.some(({ metadata }) => metadata.labels[A] === '1'));
});

test('an oversized or a bad object costs only itself, and shows as a problem', async (t) => {
  const { node, create, start, operate } = await setUp(t);
  const big = await create(rule('big', { [A]: '1' }));
  const agent = await start();
  await node.hasLabel(A, '1');
  await big.change(ruleObject('big', { vars: { filler: 'x'.repeat(600_000) } }));
  await logs(agent, 'its spec is over 512 KiB');
  await create(ruleObject('bad', { labelsTemplate: '{{ range', matchFeatures: onOs('ubuntu') }));
  await create(rule('good', { [B]: '1' }));
  await node.hasLabel(B, '1');
  t.like(await node.labels(), { [A]: '1' });
  const { code, stdout } = await operate('status', '--problems');
  t.is(code, 1);
  for (const name of ['big', 'bad'])
    t.regex(stdout, new RegExp(`${node.name} +failed-source +nfd-rules:${name}`));
});

test('--dry-run, explain and doctor see the same objects', async (t) => {
  const { node, create, run, kubeconfig, host } = await setUp(t);
  await create(rule('vendor', { [A]: '1' }));
  t.regex((await run({ args: ['--dry-run'] })).stdout, /\+ example\.com\/a=1/);
  const explained = await runProgram(t, {
    host,
    config: ON,
    args: ['explain', A, '--kubeconfig', kubeconfig],
    env: { NODE_NAME: node.name },
  });
  t.regex(explained.stdout, /nfd-rules:vendor/);
  const { checks } = JSON.parse((await run({ args: ['doctor', '-o', 'json'] })).stdout);
  t.like(Object.fromEntries(checks.map((check) => [check.name, check])), {
    NodeFeatureRules: { result: 'ok', detail: '1 object' },
    NodeFeatures: { result: 'ok', detail: '0 objects' },
  });
  t.is(node.writes(), 0);
});
