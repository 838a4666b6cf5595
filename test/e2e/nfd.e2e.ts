// NFD is replaced on a real kubelet, with the real Helm and under the chart's policy.
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { collectionOf, installNfdCrds } from '../helpers/chart-crds.js';
import { CHART, CHART_DIRECTORY } from '../helpers/chart.js';
import { featureObject, pathOf, ruleObject } from '../helpers/object-cluster.js';
import { PROGRAM, PROJECT, temporaryFile } from '../helpers/paths.js';
import { Scope } from '../helpers/scope.js';
import { sleep } from '../helpers/wait.js';
import { sh } from './tools.js';
import { startWholeNode } from './whole-node.js';

const scope = new Scope();
let machine;
test.before(async () => (machine = await startWholeNode(scope)));
test.after.always(() => scope.close());

const NFD = 'feature.node.kubernetes.io';
const CONFIG = {
  interval: '1s',
  removalGrace: '1s',
  nfd: { labels: true, objects: true, taints: true },
};
const ON_LINUX = [
  { feature: 'kernel.version', matchExpressions: { major: { op: 'Gt', value: ['2'] } } },
];

async function install(config) {
  const release = ['hostcaps', CHART_DIRECTORY, '--namespace', 'kube-system', '--values=-'];
  const flags = ['--kubeconfig', machine.cluster.adminKubeconfig, '--wait', '--timeout=90s'];
  await sh(CHART.available.helm, ['upgrade', '--install', ...release, ...flags], {
    input: JSON.stringify({ cloud: 'none', config, nfdCrds: { enabled: true } }),
  });
  await refreshConfig();
}

/** Any change to a pod makes the kubelet refresh its ConfigMap now, not within a minute. */
const refreshConfig = () =>
  machine.kubectl(
    'annotate',
    'pods',
    '--all',
    '-n',
    'kube-system',
    '--overwrite',
    `at=${Date.now()}`,
  );

const create = (object) => machine.cluster.api.post(collectionOf(object), object);
const hasTaint = async (key) => (await machine.node.taints()).some((taint) => taint.key === key);
const operate = (...args) =>
  sh(process.execPath, [PROGRAM, ...args, '--kubeconfig', machine.cluster.adminKubeconfig]).catch(
    (error) => Promise.reject(Object.assign(error, { message: error.message + error.stdout })),
  );
const refusals = async () =>
  (await machine.node.status()).skipped.filter(({ reason }) => reason !== 'missing-binary');

/** Creates a pod, and waits until the scheduler has found a taint in its way. */
async function createRepelledPod(name, container?) {
  const status = await machine.createPod(name, {}, container);
  await machine.until(async () => (await status()).conditions?.[0].message.includes('taint'));
  return status;
}

// Each kind has a key in NFD's domain and one in a vendor's. The amounts have a suffix, as the server stores them.
const OF_NFD = {
  labels: { [`${NFD}/accelerator`]: 'true', 'vendor.example/accelerator': 'true' },
  annotations: { [`${NFD}/firmware`]: '1.2', 'vendor.example/firmware': '1.2' },
  extendedResources: { [`${NFD}/memory`]: '1Gi', 'vendor.example/keys': '2k' },
  taints: [{ key: `${NFD}/accelerator`, value: 'true', effect: 'PreferNoSchedule' }],
};
const RECORDS = {
  labels: 'nfd.node.kubernetes.io/feature-labels',
  annotations: 'nfd.node.kubernetes.io/feature-annotations',
  extendedResources: 'nfd.node.kubernetes.io/extended-resources',
  taints: 'nfd.node.kubernetes.io/taints',
};
const inKubectlNotation = ({ key, value, effect }) => `${key}=${value}:${effect}`;

function patchAsNfd(subresource, body) {
  const { cluster, node } = machine;
  return cluster.api.merge(`${node.path}${subresource}?fieldManager=nfd-master`, body);
}

async function publishAsNfd({ labels, annotations, extendedResources, taints }) {
  const list = (map) =>
    Object.keys(map)
      .map((key) => key.replace(`${NFD}/`, ''))
      .join();
  await patchAsNfd('/status', { status: { capacity: extendedResources } });
  await patchAsNfd('', {
    metadata: {
      labels,
      annotations: {
        ...annotations,
        [RECORDS.labels]: list(labels),
        [RECORDS.annotations]: list(annotations),
        [RECORDS.extendedResources]: list(extendedResources),
        [RECORDS.taints]: taints.map(inKubectlNotation).join(),
      },
    },
    spec: { taints: [...(await machine.node.taints()), ...taints] },
  });
}

/** NFD's prune removes what its records list, and then the records. */
async function pruneAsNfd() {
  const { metadata, spec } = await machine.node.get();
  const listed = (kind) => metadata.annotations[RECORDS[kind]]?.split(',') ?? [];
  const removal = (keys) =>
    Object.fromEntries(keys.map((key) => [key.includes('/') ? key : `${NFD}/${key}`, null]));
  await patchAsNfd('/status', { status: { capacity: removal(listed('extendedResources')) } });
  await patchAsNfd('', {
    metadata: {
      labels: removal(listed('labels')),
      annotations: removal([...listed('annotations'), ...Object.values(RECORDS)]),
    },
    spec: {
      taints: spec.taints.filter((each) => !listed('taints').includes(inKubectlNotation(each))),
    },
  });
}

test('a migration from NFD never misses a label, an annotation, a resource or a taint', async (t) => {
  const { cluster, node, until } = machine;
  await installNfdCrds(cluster);
  const rule = ruleObject('accelerator', { matchFeatures: ON_LINUX, ...OF_NFD });
  await create(rule);
  const gfd = { 'nvidia.com/gpu.count': '8' };
  await create(featureObject('gfd', node.name, { labels: gfd }));
  const labels = { ...OF_NFD.labels, ...gfd };
  await publishAsNfd({ ...OF_NFD, labels });
  const { versions } = await node.watch(t);

  await install(CONFIG);
  await until(async () => JSON.stringify(await node.status()).includes('vendor.example/keys'));
  t.deepEqual(await refusals(), []);
  t.log(await operate('nfd', 'diff'));
  t.log(await operate('nfd', 'adopt', '--all-nodes'));
  await pruneAsNfd();
  // Longer than the grace, so that a key which the agent had let go would be gone.
  await sleep(4000);
  t.deepEqual(await refusals(), []);
  t.true(versions.length >= 3);
  for (const { metadata, spec, status } of versions) {
    t.like(metadata, { labels, annotations: OF_NFD.annotations });
    t.like(status.capacity, OF_NFD.extendedResources);
    t.deepEqual(
      spec.taints.filter(({ key }) => key.startsWith(NFD)),
      OF_NFD.taints,
    );
  }

  // They are now the agent's, and go with their rule.
  await cluster.api.delete(pathOf(rule));
  await until(async () => {
    const { metadata, spec, status } = await node.get();
    const parts = [
      metadata.labels,
      metadata.annotations,
      spec,
      status.capacity,
      status.allocatable,
    ];
    return !/\/(accelerator|firmware|memory|keys)"/.test(JSON.stringify(parts));
  });
  t.like(await node.labels(), gfd);
});

test("a vendor's rule labels the Node, its taint keeps a pod off, and the pod then uses its resource", async (t) => {
  const { cluster, node, until } = machine;
  const taint = { key: `vendor.${NFD}/not-ready`, effect: 'NoSchedule' };
  const rules = [
    {
      matchFeatures: ON_LINUX,
      labels: { 'vendor.example/ready': 'true' },
      labelsTemplate: '{{ range .kernel.version }}vendor.example/{{ .Name }}=seen{{ end }}',
    },
    {
      matchFeatures: [
        { feature: 'rule.matched', matchExpressions: { 'vendor.example/ready': { op: 'IsTrue' } } },
      ],
      extendedResources: { 'vendor.example/slots': '@kernel.version.major' },
    },
  ];
  const object = ruleObject('vendor', ...rules, { taints: [taint] });
  await create(object);
  await until(() => hasTaint(taint.key));
  t.like(await node.labels(), { 'vendor.example/ready': 'true', 'vendor.example/major': 'seen' });

  const status = await createRepelledPod('user', {
    resources: { limits: { 'vendor.example/slots': 2 } },
  });
  await cluster.api.merge(pathOf(object), ruleObject('vendor', ...rules));
  await until(async () => (await status()).phase === 'Running');
  t.true(await hasTaint('nvidia.com/gpu'));
  t.deepEqual(await refusals(), []);
});

test("a pool's rule gives a taint and a condition, which go when it leaves the config", async (t) => {
  const { node, until } = machine;
  const taint = { key: 'example.com/no-disks', effect: 'NoSchedule' };
  const rules = [
    { name: 'bare', when: '!("disks" in features.values)', taints: [taint] },
    { name: 'disks', when: '"disks" in features.values', conditions: [{ type: 'DisksPresent' }] },
  ];
  const condition = async () =>
    (await node.get()).status.conditions.find(({ type }) => type === 'DisksPresent')?.status;
  const nfd = { ...CONFIG.nfd, taints: false };
  const pools = [
    {
      name: 'linux',
      selector: 'kubernetes.io/os=linux',
      labels: { 'example.com/tier': 'a' },
      rules,
    },
  ];
  await install({ ...CONFIG, nfd, pools });
  await until(async () => (await hasTaint(taint.key)) && (await condition()) === 'False');
  const status = await createRepelledPod('storage');

  const file = '/etc/hostcaps/features.d/disks';
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, 'disks\n');
  await until(async () => (await status()).phase === 'Running');
  t.is(await condition(), 'True');

  fs.rmSync(file);
  await until(() => hasTaint(taint.key));
  await install({ ...CONFIG, nfd });
  await until(async () => !(await hasTaint(taint.key)) && !(await condition()));
  t.true(await hasTaint('nvidia.com/gpu'));
  t.deepEqual(await refusals(), []);
});

test('the Secret of rbac-taints.yaml gets a token, with which an agent on the host taints its Node', async (t) => {
  const { cluster, node, apply, kubectl, until } = machine;
  await kubectl('delete', 'daemonset', '-n', 'kube-system', 'hostcaps', '--cascade=foreground');
  const manifest = fs.readFileSync(path.join(PROJECT, 'systemd/rbac-taints.yaml'), 'utf8');
  await apply(manifest.replaceAll('NODE_NAME', node.name));
  const secret = ['secret', '-n', 'kube-system', `hostcaps-${node.name}`];
  const token = await until(() =>
    kubectl('get', ...secret, '-o', 'go-template={{.data.token | base64decode}}'),
  );
  const taints = [{ key: 'example.com/from-host', effect: 'PreferNoSchedule' }];
  const config = temporaryFile(t, JSON.stringify({ rules: [{ name: 'a', taints }] }));
  await sh(process.execPath, [PROGRAM, '--once', '--cloud', 'none', '--config', config], {
    env: { KUBECONFIG: cluster.kubeconfig('host', { token }), NODE_NAME: node.name },
  });
  t.true(await hasTaint(taints[0].key));
});
