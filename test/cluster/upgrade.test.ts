// Release 0.1.0 wrote the Nodes and the snapshot in fixtures/release-0.1.0, from the host and the
// config beside them. They stand for what users have, so never write them again with a later build.
import fs from 'node:fs';
import path from 'node:path';
import { clusterTests } from '../helpers/cluster-tests.js';
import { createHostTree } from '../helpers/host-tree.js';
import { AGENT_RULES, serviceAccountKubeconfig } from '../helpers/identities.js';
import { startAws } from '../helpers/metadata-servers.js';
import { ADDED, MEMORY, oldHost, parseWithoutLocation } from '../helpers/old-release.js';
import { PROJECT } from '../helpers/paths.js';
import { printJson } from '../helpers/program.js';

const { test, setUp } = clusterTests();

const STATUS = 'hostcaps.dev/status';
const pathOf = (name) => path.join(PROJECT, 'test/fixtures/release-0.1.0', name);
const read = (name) => fs.readFileSync(pathOf(name), 'utf8');
// The location labels need a step before the upgrade, which harmless.test.ts covers.
const readJson = (name) => parseWithoutLocation(read(name));
const config = read('config.yaml');

const adding = (labels, entries) => ({ ...entries, labels: { ...entries.labels, ...labels } });

/** What had happened to the host for node-in-outage.json. The metadata service was down too. */
const OUTAGE = {
  'sys/devices/pci0000:00/0000:01:00.0/class': 'garbage\n',
  'etc/os-release': '',
  'etc/containerd/config.toml': '[',
  'etc/hostcaps/features.d/site': '\0',
  'etc/kubernetes/node-feature-discovery/features.d/vendor': '\0',
};

const identity = (cluster, name) =>
  serviceAccountKubeconfig(cluster, name, [
    ...AGENT_RULES,
    { apiGroups: [''], resources: ['nodes'], verbs: ['patch'] },
  ]);

function entriesOf({ metadata, spec, status }) {
  const { [STATUS]: _, ...annotations } = metadata.annotations ?? {};
  const { capacity, conditions } = status;
  return { labels: metadata.labels, annotations, taints: spec.taints, capacity, conditions };
}

async function restore(t, fixture) {
  const host = createHostTree(t, oldHost(), {});
  const context = await setUp(t, { identity, host, config, registered: false });
  const { cluster, node } = context;
  const old = readJson(fixture);
  const { managedFields, ...metadata } = old.metadata;
  await cluster.api.post('/api/v1/nodes', { ...old, metadata: { ...metadata, name: node.name } });
  // The server taints a new Node, and gives all its fields to whoever created it.
  await cluster.api.merge(node.path, { spec: { taints: null } });
  await cluster.api.merge(node.path, { metadata: { managedFields } });

  const restored = await node.get();
  t.deepEqual(
    [entriesOf(restored), restored.metadata.managedFields],
    [entriesOf(old), managedFields],
  );
  return { ...context, old, restored };
}

test('an upgrade writes nothing on a host with no GPU, under --once or as an agent', async (t) => {
  const { node, host, once, startSettled, restored } = await restore(t, 'node-without-gpu.json');
  host.write({ 'sys/bus/pci/devices/0000:01:00.0': null, 'etc/hostcaps': null });
  const options = { config: { probes: { disable: ['cloud', 'memory'] } } };
  await once(options);
  await startSettled(options);
  t.deepEqual([await node.get(), node.writes()], [restored, 0]);
});

test('an upgrade on a host with a GPU only adds labels, in one write', async (t) => {
  const { node, once, start, restored } = await restore(t, 'node.json');
  const metadata = await startAws(t);
  const upgraded = adding(ADDED, entriesOf(restored));
  await once({ metadata });
  t.deepEqual([entriesOf(await node.get()), node.writes()], [upgraded, 1]);

  // A repair shows that the agent has planned, so any other write would have been made by then.
  await start({ metadata });
  await node.label({ 'example.com/tier': null });
  await node.hasLabel('example.com/tier', 'a');
  t.deepEqual([entriesOf(await node.get()), node.writes()], [upgraded, 2]);
});

test('an upgrade during an outage removes nothing, and recovers as before', async (t) => {
  const { node, host, once, restored } = await restore(t, 'node-in-outage.json');
  host.write(OUTAGE);
  await once();
  t.deepEqual(
    [entriesOf(await node.get()), node.writes()],
    [adding(MEMORY, entriesOf(restored)), 1],
  );

  host.write(oldHost());
  await once({ metadata: await startAws(t) });
  const [now, healthy] = [await node.get(), readJson('node.json')];
  t.deepEqual(entriesOf(now), adding(ADDED, entriesOf(healthy)));
  const { sources, values } = JSON.parse(healthy.metadata.annotations[STATUS]);
  t.like(await node.status(), {
    sources: { ...sources, memory: { state: 'ok' }, 'nfd:memory': undefined },
    values,
  });
});

for (const [outage, changes] of Object.entries({
  'several sources fail': { ...OUTAGE, 'proc/meminfo': null },
  'nothing of the host is mounted': { etc: null, sys: null, proc: null, boot: null },
})) {
  test(`only the status changes if ${outage} as the new release starts`, async (t) => {
    const { node, host, once, old } = await restore(t, 'node.json');
    host.write(changes);
    await once();
    await once();
    t.deepEqual([entriesOf(await node.get()), node.writes()], [entriesOf(old), 1]);
    const status = await node.status();
    t.like(status.sources, { pci: { state: 'failed' }, 'rule:nvidia': { state: 'unavailable' } });
    const { keys, values, nodeClass } = JSON.parse(old.metadata.annotations[STATUS]);
    t.deepEqual([status.keys, status.nodeClass], [keys, nodeClass]);
    t.like(status.values, values);
  });
}

for (const record of ['both records', 'managedFields alone', 'the status alone']) {
  test(`what the old release published goes with its source, by ${record}`, async (t) => {
    const { node, host, once } = await restore(t, 'node.json');
    if (record === 'managedFields alone')
      await node.patchMetadata({ annotations: { [STATUS]: null } });
    if (record === 'the status alone') await node.patchMetadata({ managedFields: [{}] });
    host.write({ 'etc/hostcaps': null, 'sys/bus/pci/devices/0000:01:00.0': null });
    const metadata = await startAws(t);
    await once({ metadata, config: {} });

    const { labels, annotations, capacity, conditions } = entriesOf(await node.get());
    t.deepEqual(labels, {
      ...(await printJson(t, { host, metadata })).labels,
      'example.com/owner': 'research',
      'failure-domain.beta.kubernetes.io/region': 'west',
      'kubernetes.io/hostname': 'gpu-1',
      'topology.kubernetes.io/region': 'west',
    });
    t.deepEqual(
      [annotations, capacity, conditions.map(({ type }) => type)],
      [{}, { cpu: '2', 'ephemeral-storage': '40Gi' }, ['Ready']],
    );
  });
}

test('prune removes all that the old release published, and nothing else', async (t) => {
  const { node, operate } = await restore(t, 'node.json');
  t.like(await operate('prune', '--node-name', node.name), { code: 0 });
  const { metadata, status } = await node.get();
  t.deepEqual(metadata.labels, {
    'example.com/owner': 'research',
    'failure-domain.beta.kubernetes.io/region': 'west',
    'kubernetes.io/hostname': 'gpu-1',
    'kubernetes.io/os': 'linux',
  });
  t.deepEqual(
    [metadata.annotations, status.capacity, status.conditions.map(({ type }) => type)],
    [undefined, { cpu: '2', 'ephemeral-storage': '40Gi' }, ['Ready']],
  );
});

const resultsOf = ({ labels, annotations, resources, nodeClass, gate, skipped }) => ({
  labels,
  annotations,
  resources,
  nodeClass,
  gate,
  // The source that reserves GPU labels had another name.
  skipped: skipped.map((entry) => ({
    ...entry,
    message: entry.message.replace('source pci', 'source gpu'),
  })),
});

test("the old release's snapshot replays to the same results", async (t) => {
  const args = ['--from', pathOf('snapshot.json')];
  const replay = await printJson(t, { host: createHostTree(t, {}, {}), config, args });
  t.deepEqual(resultsOf(replay), resultsOf(readJson('snapshot.json')));
});

test("the same host and config print the old release's results, and the new labels", async (t) => {
  const host = createHostTree(t, oldHost(), {});
  const printed = await printJson(t, { host, config, metadata: await startAws(t) });
  t.deepEqual(resultsOf(printed), adding(ADDED, resultsOf(readJson('snapshot.json'))));
});
