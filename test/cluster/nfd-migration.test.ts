import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { clusterTests, QUICK } from '../helpers/cluster-tests.js';
import { pciDevice } from '../helpers/hardware.js';
import { NfdMaster } from '../helpers/nfd-master.js';
import { eventually } from '../helpers/wait.js';
import { createWorkload } from '../helpers/workloads.js';

const { test, setUp } = clusterTests();

const NFD = 'feature.node.kubernetes.io';
const GPU_TAINT = { key: `${NFD}/gpu`, value: 'true', effect: 'NoSchedule' };
const FOREIGN_TAINT = { key: 'example.com/other', effect: 'NoExecute' };
const OUTPUT = {
  labels: { [`${NFD}/gpu`]: 'true' },
  annotations: { [`${NFD}/note`]: 'a, b', 'example.com/note': 'c' },
  extendedResources: { [`${NFD}/slots`]: '2000', 'example.com/memory': '1Gi' },
  taints: [GPU_TAINT, { key: 'example.com/bare', effect: 'PreferNoSchedule' }],
};
const NONE = { labels: {}, annotations: {}, extendedResources: {}, taints: [] };
const HAS_GPU = [
  { feature: 'pci.device', matchExpressions: { vendor: { op: 'In', value: ['10de'] } } },
];
const ruleObject = (output) => ({
  kind: 'NodeFeatureRule',
  metadata: { name: 'vendor' },
  spec: { rules: [{ name: 'gpu', matchFeatures: HAS_GPU, ...output }] },
});
const FOLLOWING = { ...QUICK, nfd: { labels: true, objects: true, taints: true } };
const NOT_FOLLOWING = { ...QUICK, nfd: { labels: true } };

async function setUpWithNfd(t, objects) {
  const world = await setUp(t, {
    files: pciDevice('0000:01:00.0', '0302 10de:2330'),
    status: { capacity: { cpu: '1' } },
    identity: (cluster) => cluster.adminKubeconfig,
    config: FOLLOWING,
  });
  const { cluster, node, operate } = world;
  await installNfdCrds(cluster);
  const create = async (object) => {
    const apiVersion = 'nfd.k8s-sigs.io/v1alpha1';
    await cluster.api.post(collectionOf(object), { apiVersion, ...object });
    t.teardown(() => cluster.api.delete(`${collectionOf(object)}/${object.metadata.name}`));
  };
  for (const object of objects) await create(object);
  await node.setTaints([FOREIGN_TAINT]);
  const nfd = (...args) => operate('nfd', ...args, '--node-name', node.name);
  return { ...world, create, nfd };
}

const outputOn = ({ metadata, spec, status }) => ({
  label: metadata.labels?.[`${NFD}/gpu`],
  annotations: Object.keys(OUTPUT.annotations).map((key) => metadata.annotations?.[key]),
  resources: Object.keys(OUTPUT.extendedResources).map((key) => status.capacity[key]),
  taints: spec.taints,
});

const nfdLists = async (node) =>
  Object.keys((await node.get()).metadata.annotations).filter((key) => key.includes('nfd.'));

for (const instance of ['', 'second']) {
  test(`a migration from ${instance ? 'a named instance' : 'NFD'} never misses an entry of any kind`, async (t) => {
    const { cluster, node, host, start, nfd } = await setUpWithNfd(t, [ruleObject(OUTPUT)]);
    const master = new NfdMaster(node, instance);
    await master.write(OUTPUT);
    const before = outputOn(await node.get());
    t.deepEqual(before.resources, ['2k', '1Gi']);
    const { versions } = await node.watch(t);

    await start();
    await eventually(async () => /\(total\) +7 +0 +0\n/.test((await nfd('diff')).stdout), {
      explain: async () => JSON.stringify([await nfd('diff'), await node.status()]),
    });
    t.regex((await nfd('diff')).stdout, /NFD still lists .* adopt/);
    t.regex((await nfd('adopt')).stdout, /1 label, 2 annotations, 2 resources, 2 taints adopted/);
    t.notRegex((await nfd('diff')).stdout, /NFD still lists/);

    // The master comes back for a while and lists everything again, which the agent undoes.
    await master.write(OUTPUT);
    await eventually(async () => (await nfdLists(node)).length === 0);
    t.notRegex((await nfd('diff')).stdout, /NFD still lists/);

    await master.write(NONE);
    await node.label({ 'example.com/done': 'true' });
    await eventually(() => versions.at(-1).metadata.labels['example.com/done']);
    for (const version of versions) t.deepEqual(outputOn(version), before);
    t.like(await nfd('diff'), { code: 0, stderr: '' });

    // They are ours now, to change and to remove.
    const changed = {
      ...OUTPUT,
      annotations: { ...OUTPUT.annotations, 'example.com/note': 'd' },
      extendedResources: { ...OUTPUT.extendedResources, [`${NFD}/slots`]: '3' },
      taints: [{ ...GPU_TAINT, value: 'yes' }],
    };
    const { spec, ...rule } = ruleObject(changed);
    await cluster.api.merge(`${collectionOf(rule)}/vendor`, { spec });
    const reaches = (wanted) =>
      eventually(
        async () => JSON.stringify(outputOn(await node.get())) === JSON.stringify(wanted),
        {
          explain: async () => JSON.stringify([outputOn(await node.get()), await node.status()]),
        },
      );
    await reaches({
      label: 'true',
      annotations: ['a, b', 'd'],
      resources: ['3', '1Gi'],
      taints: [FOREIGN_TAINT, ...changed.taints],
    });
    host.write({ 'sys/bus/pci': null });
    await reaches({ annotations: [null, null], resources: [null, null], taints: [FOREIGN_TAINT] });
  });
}

test('what NFD lists is neither changed nor removed, and each difference is named', async (t) => {
  const ours = {
    labels: { gpu: 'ours' },
    annotations: { note: 'ours', 'example.com/note': 'c' },
    extendedResources: { slots: '1', 'example.com/memory': '1Gi' },
    taints: [{ ...GPU_TAINT, value: 'ours' }, OUTPUT.taints[1]],
  };
  const { node, host, once, nfd } = await setUpWithNfd(t, [ruleObject(ours)]);
  await new NfdMaster(node).write(OUTPUT);
  const before = outputOn(await node.get());
  await once();
  const diff = await nfd('diff', '-o', 'json');
  const [{ matched, different }] = JSON.parse(diff.stdout).nodes;
  t.is(diff.code, 1);
  t.is(matched.length, 3);
  t.deepEqual(
    different.map(({ key }) => key),
    [
      `annotation:${NFD}/note`,
      `${NFD}/gpu`,
      `resource:${NFD}/slots`,
      `taint:${NFD}/gpu:NoSchedule`,
    ],
  );
  host.write({ 'sys/bus/pci': null });
  await once();
  t.deepEqual(outputOn(await node.get()), before);
  t.regex((await nfd('adopt')).stdout, /0 labels adopted/);
});

test('diff names what would go, and what selects on it, asks for it or tolerates it', async (t) => {
  const { cluster, node, once, nfd } = await setUpWithNfd(t, []);
  await new NfdMaster(node).write(OUTPUT);
  await once({ config: NOT_FOLLOWING });
  const create = (name, ...parts) => createWorkload(t, cluster, 'deployments', name, ...parts);
  await create('asks', {}, { resources: { limits: { [`${NFD}/slots`]: '1' } } });
  await create('tolerates', { tolerations: [{ key: GPU_TAINT.key, operator: 'Exists' }] });
  await create('tolerates-all', { tolerations: [{ operator: 'Exists' }] });
  const diff = await nfd('diff', '-o', 'json');
  t.like(JSON.parse(diff.stdout), {
    totals: { matched: 0, notSupplied: 7 },
    dependents: [
      { name: 'default/asks', keys: [`resource:${NFD}/slots`] },
      { name: 'default/tolerates', keys: [`taint:${NFD}/gpu:NoSchedule`] },
      undefined,
    ],
  });
  t.is(diff.code, 1);
});

test('objects that the agent does not follow are no all-clear, even if they give nothing', async (t) => {
  const { node, once, create, nfd } = await setUpWithNfd(t, []);
  const feature = (name, nodeName, annotations = {}) => ({
    kind: 'NodeFeature',
    metadata: { name, labels: { 'nfd.node.kubernetes.io/node-name': nodeName }, annotations },
    spec: {},
  });
  await once({ config: NOT_FOLLOWING });
  await create(feature(node.name, node.name, { 'nfd.node.kubernetes.io/worker.version': 'v0.19' }));
  await create(feature('elsewhere', 'another-node'));
  t.like(await nfd('diff'), { code: 0, stderr: '' });

  await create(feature('gfd', node.name));
  await create(ruleObject({}));
  const { code, stderr } = await nfd('diff');
  t.is(code, 1);
  t.regex(stderr, /NodeFeatureRules vendor would not be followed on node-\d+: .* nfd.objects/);
  t.regex(stderr, /NodeFeatures default\/gfd would not be followed/);
  await once();
  t.like(await nfd('diff'), { code: 0, stderr: '' });

  await create({ ...ruleObject({ labelsTemplate: 'a={{ now }}' }), metadata: { name: 'clock' } });
  await once();
  t.regex((await nfd('diff')).stderr, /NodeFeatureRules clock would not .* cannot evaluate/);
});

test('adopt warns of what may bring the master back', async (t) => {
  const { cluster, node, once, nfd } = await setUpWithNfd(t, [ruleObject(OUTPUT)]);
  const master = new NfdMaster(node);
  await master.write(OUTPUT);
  const { path } = await createWorkload(t, cluster, 'deployments', 'nfd-master');
  await cluster.api.merge(path, {
    metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'nfd' } },
    spec: { replicas: 0 },
  });
  await once();
  t.regex((await nfd('adopt')).stderr, /Argo CD may scale Deployment default\/nfd-master up again/);
});

test('a master that returns keeps only what the agent does not supply, until prune', async (t) => {
  const { node, once, nfd, operate } = await setUpWithNfd(t, [ruleObject(OUTPUT)]);
  const master = new NfdMaster(node);
  const more = { ...OUTPUT, labels: { ...OUTPUT.labels, [`${NFD}/theirs`]: 'true' } };
  await master.write(more);
  await once();
  t.is((await nfdLists(node)).length, 4);
  await nfd('adopt');
  await master.write(more);
  await once();
  const writes = node.writes();
  await once();
  t.is(node.writes(), writes);
  t.deepEqual(await nfdLists(node), ['nfd.node.kubernetes.io/feature-labels']);
  t.is((await node.get()).metadata.annotations['nfd.node.kubernetes.io/feature-labels'], 'theirs');

  await operate('prune', node.name);
  t.notRegex(JSON.stringify((await node.get()).metadata.annotations), /hostcaps/);
});

test('the agent repairs a prune that came before the adoption', async (t) => {
  const { node, startSettled } = await setUpWithNfd(t, [ruleObject(OUTPUT)]);
  const master = new NfdMaster(node);
  await master.write(OUTPUT);
  const before = outputOn(await node.get());
  await startSettled();
  await master.write(NONE);
  await eventually(async () => (await node.taints()).length === before.taints.length);
  t.like(outputOn(await node.get()), {
    label: before.label,
    annotations: before.annotations,
    resources: ['2k', String(2 ** 30)],
  });
});

test('a paused Node gets no all-clear, since its status may be out of date', async (t) => {
  const { node, once, nfd } = await setUpWithNfd(t, [ruleObject(OUTPUT)]);
  await new NfdMaster(node).write(OUTPUT);
  await once();
  t.is((await nfd('diff')).code, 0);
  await node.patchMetadata({ annotations: { 'hostcaps.dev/paused': 'true' } });
  const { code, stdout, stderr } = await nfd('diff', '-o', 'json');
  t.deepEqual([code, JSON.parse(stdout).paused], [1, [node.name]]);
  t.regex(stderr, /it is paused/);
  t.regex((await nfd('adopt')).stderr, /it is paused/);
});
