// The chart's policy lets the real agent do all of its work.
import { chartTests } from '../helpers/chart-cluster.js';
import { createSharedNode, THEIR_TAINT } from '../helpers/foreign-fields.js';
import { createHostTree } from '../helpers/host-tree.js';
import { runProgram, startProgram } from '../helpers/program.js';
import { eventually, sleep } from '../helpers/wait.js';

const { test, setUp, install } = chartTests();

const ARCH = 'kubernetes.io/arch';
const CONFIG = {
  labels: { 'example.com/rack': 'r1' },
  rules: [
    {
      name: 'all',
      annotations: { 'example.com/owner': 'a' },
      resources: { 'example.com/encoders': 2 },
    },
  ],
  require: ['hostcaps.dev/arch'],
  liftTaint: true,
};

async function setUpAgent(t, firstConfig, files?) {
  const { node, kubeconfig } = await setUp(t, { config: firstConfig });
  await createSharedNode(node);
  const host = createHostTree(t, files);
  const once = async (config = firstConfig, { mayBeRefused = false } = {}) => {
    await install(t, { config });
    const args = ['--once', '--kubeconfig', kubeconfig];
    const { code, stderr } = await runProgram(t, { host, config, args });
    t.is(code, 0, stderr);
    if (!mayBeRefused) t.notRegex(stderr, /refused/);
    return node.get();
  };
  return { node, once, kubeconfig, host };
}

const PUBLISHED = {
  metadata: {
    labels: { 'hostcaps.dev/arch': 'amd64', [ARCH]: 'amd64', 'example.com/rack': 'r1' },
    annotations: { 'example.com/owner': 'a' },
  },
  spec: { taints: [THEIR_TAINT] },
  status: { capacity: { 'example.com/encoders': '2' } },
};
const WITHDRAWN = {
  metadata: {
    labels: { [ARCH]: 'amd64', 'example.com/rack': undefined },
    annotations: { 'example.com/owner': undefined },
  },
  status: { capacity: { 'example.com/encoders': undefined, 'example.com/unmanaged': '8' } },
};

test('it labels, opens the gate, repairs, and removes what leaves the config', async (t) => {
  const { node, once } = await setUpAgent(t, CONFIG);
  t.like(await once(), PUBLISHED);
  t.like(await node.gate(), { status: 'True' });

  await node.label({ 'hostcaps.dev/arch': 'other', [ARCH]: null, 'example.com/rack': null });
  await node.patchStatus({ capacity: { 'example.com/encoders': '0' } });
  t.like(await once(), PUBLISHED);

  t.like(await once({}), WITHDRAWN);
  t.is(await node.gate(), undefined);
});

for (const [when, othersApplyFirst] of [
  ['it', false],
  ['another writer', true],
]) {
  test(`it recovers from cleared managedFields when ${when} applies first`, async (t) => {
    const { node, once } = await setUpAgent(t, CONFIG);
    await once();
    await node.patchMetadata({ managedFields: [{}], labels: { 'hostcaps.dev/arch': 'other' } });
    if (othersApplyFirst) await node.applyAs('gitops', { 'example.com/applied': '' });
    t.like(await once(), PUBLISHED);
    t.like(await once({}), WITHDRAWN);
  });
}

test('it lets go of a resource that a kubelet zeroed before it left the config', async (t) => {
  const { node, once } = await setUpAgent(t, CONFIG);
  await once();
  await node.patchStatus({ capacity: { 'example.com/encoders': '0' } });
  t.like(await once({}, { mayBeRefused: true }), {
    metadata: WITHDRAWN.metadata,
    status: { capacity: { 'example.com/encoders': '0' } },
  });
  t.notRegex(JSON.stringify(await node.status()), /encoders/);

  const writes = node.writes();
  await once({});
  t.is(node.writes(), writes);
});

test('a running agent then reports no problem, and does not ask again', async (t) => {
  const { node, once, kubeconfig, host } = await setUpAgent(t, CONFIG);
  await once();
  await node.patchStatus({ capacity: { 'example.com/encoders': '0' } });
  const config = { interval: '200ms', removalGrace: '200ms' };
  await install(t, { config });
  const args = ['--kubeconfig', kubeconfig];
  await startProgram(t, { host, config, args });
  await eventually(async () => !JSON.stringify(await node.status()).includes('example.com'));
  await sleep(500);
  const patches = () => node.requests().filter(({ verb }) => verb === 'patch').length;
  const before = patches();
  // Refusals are tried again within ten intervals.
  await sleep(2500);
  t.is(patches(), before);
  t.deepEqual(await node.skipped(), {});
});

for (const [how, rack, owner] of [
  ['taken', 'theirs', 'theirs'],
  ['shared', 'r1', 'a'],
]) {
  test(`what another writer has ${how} leaves the config with no refusal`, async (t) => {
    const { node, once } = await setUpAgent(t, CONFIG);
    await once();
    const { status, reason, message, type } = await node.gate();
    const metadata = {
      labels: { 'example.com/rack': rack },
      annotations: { 'example.com/owner': owner },
    };
    const capacity = { 'example.com/encoders': how === 'taken' ? '5' : '2' };
    const conditions = [{ type, status, message, reason: how === 'taken' ? 'Theirs' : reason }];
    await node.cluster.api.apply(`${node.path}/status?fieldManager=gitops&force=true`, {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: node.name, ...metadata },
      status: { capacity, conditions },
    });
    t.like(await once({}), { metadata, status: { capacity } });
    t.is(await node.gate(), undefined);
    t.notRegex(JSON.stringify(await node.status()), /example\.com/);
  });
}

test('prune prints only the error when its one Node refuses', async (t) => {
  const { node, once, kubeconfig, host } = await setUpAgent(t, CONFIG);
  await once();
  await node.patchStatus({ capacity: { 'example.com/encoders': '0' } });
  await install(t, { config: {} });
  const args = ['prune', '--node-name', node.name, '--kubeconfig', kubeconfig];
  const { code, stdout, stderr } = await runProgram(t, { host, args });
  t.deepEqual([code, stdout], [1, '']);
  t.regex(stderr, /hostcaps may/);
});

test('a claim that the policy refuses costs only that key', async (t) => {
  const { node, kubeconfig } = await setUp(t, { config: CONFIG });
  await createSharedNode(node);
  const host = createHostTree(t);
  const args = ['--once', '--kubeconfig', kubeconfig];
  await runProgram(t, { host, config: CONFIG, args });
  const { managedFields } = (await node.get()).metadata;
  await node.patchMetadata({
    managedFields: managedFields.filter(({ manager }) => manager !== 'hostcaps'),
  });
  for (const config of [CONFIG, {}]) {
    await install(t, { config });
    await node.label({ 'hostcaps.dev/arch': null });
    const { code, stderr } = await runProgram(t, { host, config, args });
    t.is(code, 0, stderr);
    t.like(await node.labels(), { 'hostcaps.dev/arch': 'amd64', [ARCH]: 'amd64' });
    if (config === CONFIG) await node.patchMetadata({ managedFields: [{}] });
  }
});

test("in NFD mode it shares NFD's labels, in any domain", async (t) => {
  const labels = {
    'feature.node.kubernetes.io/kernel-version.major': '6',
    'nvidia.com/gpu.count': '1',
  };
  const files = {
    'etc/kubernetes/node-feature-discovery/features.d/gfd': 'nvidia.com/gpu.count=1',
  };
  const { node, once } = await setUpAgent(t, { nfd: { labels: true } }, files);
  const annotations = {
    'nfd.node.kubernetes.io/feature-labels': 'kernel-version.major,nvidia.com/gpu.count',
  };
  await node.cluster.api.merge(`${node.path}?fieldManager=nfd-master`, {
    metadata: { labels, annotations },
  });
  const { managedFields } = (await once()).metadata;
  for (const key of Object.keys(labels)) {
    const holders = managedFields.filter(
      ({ fieldsV1 }) => fieldsV1['f:metadata']?.['f:labels']?.[`f:${key}`],
    );
    t.deepEqual(
      holders.map(({ manager }) => manager),
      ['hostcaps', 'nfd-master'],
    );
  }
});

const POOL = {
  name: 'all',
  selector: 'kubernetes.io/hostname',
  labels: CONFIG.labels,
  rules: [
    {
      ...CONFIG.rules[0],
      taints: [{ key: 'example.com/gpu', effect: 'NoSchedule' }],
      conditions: [{ type: 'GpusPresent' }],
    },
  ],
};
const poolsPart = ({ metadata, spec, status }) => [
  metadata.labels['example.com/rack'],
  metadata.annotations['example.com/owner'],
  status.capacity['example.com/encoders'],
  spec.taints.find(({ key }) => key === 'example.com/gpu')?.effect,
  status.conditions.find(({ type }) => type === 'GpusPresent')?.status,
];

test("the keys that a pool names are allowed, and stay an administrator's once they are ignored", async (t) => {
  const { node, once } = await setUpAgent(t, { pools: [POOL] });
  t.deepEqual(poolsPart(await once()), ['r1', 'a', '2', 'NoSchedule', 'True']);
  const keys = ['rack', 'owner', 'encoders', 'gpu'].map((name) => `example.com/${name}`);
  await node.patchMetadata({
    labels: { 'example.com/rack': 'theirs' },
    annotations: { 'hostcaps.dev/ignore': [...keys, 'GpusPresent'].join() },
  });
  for (const config of [undefined, {}, {}])
    t.deepEqual(poolsPart(await once(config)), ['theirs', 'a', '2', 'NoSchedule', 'True']);
});
