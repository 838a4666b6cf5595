import { dump } from 'js-yaml';
import { chartTests } from '../helpers/chart-cluster.js';
import { installNfdCrds } from '../helpers/chart-crds.js';
import { renderChart } from '../helpers/chart.js';
import { SERVER_DEVICES } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { kubeletKubeconfig } from '../helpers/identities.js';
import { createObject, featureObject, ruleObject } from '../helpers/object-cluster.js';
import { changesOn, chartFleet, fileOf, planAsJson, runPlan } from '../helpers/plan-fleet.js';
import { reportOf } from '../helpers/reports.js';
import { TestNode } from '../helpers/test-node.js';
import { createPod, createRuntimeClass, createWorkload } from '../helpers/workloads.js';

const chart = chartTests();
const { test } = chart;

const TIER = 'example.com/tier';
const tierRule = (when) => ({ name: 'tier', when, labels: { [TIER]: 'fast' } });
const HAS_GPU = 'gpu.devices.size() > 0';
const IN_FORCE = { config: { rules: [tierRule(HAS_GPU)] } };
const TOLERANT = { tolerations: [{ operator: 'Exists' }] };

/** A server with GPUs and a plain host, on which the agents have run. */
async function setUp(t, values: any = IN_FORCE) {
  const cluster = chart.cluster();
  const fleet = await chartFleet(t, chart, [createHostTree(t, SERVER_DEVICES), createHostTree(t)]);
  await fleet.upgrade(values);
  await fleet.runAgents(await fleet.configInForce());
  const [gpu, plain] = fleet.agents.map(({ node }) => node);
  return {
    cluster,
    fleet,
    gpu,
    plain,
    plan: (contents, ...args) => planAsJson(t, cluster.adminKubeconfig, contents, ...args),
    text: (contents, ...args) => runPlan(t, cluster.adminKubeconfig, contents, ...args),
  };
}

async function createPodOf(t, cluster, workload, name, spec) {
  const { apiVersion, kind, metadata } = await cluster.api.get(workload.path);
  const owner = { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
  await createPod(t, cluster, { name, ownerReferences: [owner] }, spec);
}

test('the values in force change nothing, and nothing is written', async (t) => {
  const { cluster, text } = await setUp(t);
  const writes = () =>
    cluster
      .audit()
      .filter(
        ({ verb, objectRef }) =>
          !['get', 'list', 'watch'].includes(verb) && objectRef?.resource !== 'leases',
      ).length;
  const before = writes();
  const { code, stdout } = await text([IN_FORCE], '--fail-on', 'unknown');
  t.is(stdout, 'Of 2 Nodes, 0 would change, 2 would not. No workload would lose a Node.\n');
  t.is(code, 0);
  t.is(writes(), before);
});

test('it shows the changes, the workloads that they hit and the pods that would be evicted', async (t) => {
  const { cluster, gpu, plain, text } = await setUp(t);
  const nodeSelector = { [TIER]: 'fast' };
  const daemon = await createWorkload(t, cluster, 'daemonsets', 'driver', {
    nodeSelector,
    ...TOLERANT,
  });
  await createPodOf(t, cluster, daemon, 'driver-a', {
    nodeName: gpu.name,
    nodeSelector,
    ...TOLERANT,
  });
  await createWorkload(t, cluster, 'deployments', 'web');
  await createWorkload(t, cluster, 'deployments', 'slots', TOLERANT, {
    resources: { limits: { 'example.com/slots': '2' } },
  });
  await createPod(t, cluster, { name: 'shell' }, { nodeName: plain.name });
  const rules = [
    {
      name: 'gpu',
      when: HAS_GPU,
      labelsFrom: '{"vendor.io/" + os.id: "yes"}',
      resources: { 'example.com/slots': 'gpu.devices.size()' },
    },
    {
      name: 'drain',
      when: `!(${HAS_GPU})`,
      taints: [{ key: 'example.com/old', effect: 'NoExecute' }],
    },
  ];
  const { code, stdout } = await text([{ config: { rules, labels: { 'karpenter.sh/x': 'a' } } }]);
  t.is(
    stdout.replaceAll(gpu.name, 'GPU').replaceAll(plain.name, 'PLAIN').replaceAll(/ {2,}/g, '  '),
    `1 Node would change: GPU
  - label  example.com/tier=fast  (rule:tier)
  + resource  example.com/slots=2  (rule:gpu)

1 Node would change: PLAIN
  + taint  example.com/old:NoExecute  (rule:drain)

NOT WRITTEN  NODES  WHY
karpenter.sh/x  GPU,PLAIN  restricted: reserved for Karpenter; list the key in allowRestricted to write it
vendor.io/ubuntu  GPU  refused: the admission policy does not allow it

WORKLOAD  NODES  EFFECT
DaemonSet default/driver  1 -> 0  loses GPU: needs example.com/tier=fast
Pod default/shell  1 -> 0  loses PLAIN: needs a toleration of example.com/old:NoExecute
Deployment default/web  2 -> 1  loses PLAIN: needs a toleration of example.com/old:NoExecute
Deployment default/slots  0 -> 1  gains GPU

EVICTED POD  NODE  WHY
default/driver-a  GPU  its DaemonSet needs example.com/tier=fast
default/shell  PLAIN  it does not tolerate example.com/old:NoExecute

Of 2 Nodes, 2 would change, 0 would not. 3 workloads would lose Nodes. 2 pods would be evicted.
`,
  );
  t.is(code, 1);
});

test('a workload loses a cordoned Node too, and one that it selects through a RuntimeClass', async (t) => {
  const { cluster, gpu, plan } = await setUp(t);
  await cluster.api.merge(gpu.path, { spec: { unschedulable: true } });
  await createRuntimeClass(t, cluster, 'fast', {
    handler: 'a',
    scheduling: { nodeSelector: { [TIER]: 'fast' } },
  });
  await createWorkload(t, cluster, 'deployments', 'web', { runtimeClassName: 'fast' });
  t.like(await plan([{ config: {} }]), {
    code: 1,
    workloads: [{ name: 'default/web', loses: [gpu.name] }],
    evictions: [],
  });
});

test('a volume loses a Node with its label, and so does a workload that must spread by it', async (t) => {
  const { cluster, gpu, plan } = await setUp(t);
  const nodeSelectorTerms = [{ matchExpressions: [{ key: TIER, operator: 'Exists' }] }];
  await cluster.api.post('/api/v1/persistentvolumes', {
    metadata: { name: 'scratch' },
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      local: { path: '/scratch' },
      nodeAffinity: { required: { nodeSelectorTerms } },
    },
  });
  t.teardown(async () => {
    // No controller is running to take this off.
    await cluster.api.merge('/api/v1/persistentvolumes/scratch', {
      metadata: { finalizers: null },
    });
    await cluster.api.delete('/api/v1/persistentvolumes/scratch');
  });
  for (const [name, whenUnsatisfiable] of [
    ['must', 'DoNotSchedule'],
    ['may', 'ScheduleAnyway'],
  ])
    await createWorkload(t, cluster, 'deployments', name, {
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: TIER, whenUnsatisfiable }],
    });
  const { code, workloads } = await plan([{ config: {} }]);
  t.is(code, 1);
  t.deepEqual(
    workloads.map(({ kind, name, loses }) => [kind, name, loses]),
    [
      ['Deployment', 'default/must', [gpu.name]],
      ['PersistentVolume', 'scratch', [gpu.name]],
    ],
  );
});

test('what another socket or mount would show is unknown', async (t) => {
  const { plan } = await setUp(t);
  for (const [setting, value] of Object.entries({
    criSocket: '/run/other/cri.sock',
    extraHostPaths: ['/opt'],
  })) {
    const { unknown, unchanged } = await plan([{ ...IN_FORCE, [setting]: value }]);
    t.deepEqual(unchanged, []);
    t.like(
      unknown.find(({ source }) => source === 'runtime'),
      { why: `the value ${setting} changes what it finds` },
    );
  }
});

test('a kernel option is unknown if the values mount /boot', async (t) => {
  const config = { rules: [tierRule('kconfig.options["NO_HZ"] == "y"')] };
  const { plan } = await setUp(t, { config });
  const { unknown } = await plan([{ config, extraHostPaths: ['/boot'] }]);
  t.regex(unknown.find(({ source }) => source === 'rule:tier').why, /extraHostPaths/);
});

test('a report is not used once the kubelet names another kernel', async (t) => {
  const { cluster, gpu, plain, plan } = await setUp(t);
  const { kernel } = (await reportOf(gpu).get()).spec.summary;
  for (const [node, kernelVersion] of [
    [gpu, kernel],
    [plain, '7.0.0'],
  ])
    await cluster.api.merge(`${node.path}/status`, { status: { nodeInfo: { kernelVersion } } });
  const { unknown, unchanged } = await plan([IN_FORCE]);
  t.deepEqual(unchanged, [gpu.name]);
  t.like(unknown, [{ nodes: [plain.name] }]);
  t.regex(unknown[0].why, /another kernel/);
});

test('values files merge as in Helm, and each form of a config gives the same plan', async (t) => {
  const { plain, plan } = await setUp(t);
  const base = 'config:\n  labels: {example.com/a: "1", example.com/b: "1"}\n  rules: []';
  const overlay = { config: { labels: { 'example.com/b': true }, ...IN_FORCE.config } };
  const merged = await plan([base, '', overlay]);
  t.deepEqual(changesOn(plain.name, merged.groups), {
    'example.com/a': '1',
    'example.com/b': 'true',
  });
  t.is(merged.groups.length, 1);
  const config = { ...overlay.config, labels: { 'example.com/a': '1', 'example.com/b': 'true' } };
  for (const flags of [['--no-hooks'], []])
    t.deepEqual(await plan([renderChart({ config }, undefined, flags)]), merged);

  // Neither of these brings a policy of its own, so the installed one judges them.
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', data: { 'config.yaml': dump(config) } };
  for (const content of [config, configMap]) {
    const { groups, skipped } = await plan([content]);
    t.deepEqual(groups, []);
    t.like(skipped, [
      { key: 'example.com/a', reason: 'refused' },
      { key: 'example.com/b', reason: 'refused' },
    ]);
  }
});

test('what a report lacks is unknown, and fails the plan if a workload depends on it', async (t) => {
  const { cluster, gpu, plain, plan } = await setUp(t);
  const values = { config: { rules: [tierRule('sysctl["vm.swappiness"] == "0"')] } };
  const result = await plan([values]);
  t.like(result, { code: 0, groups: [], unchanged: [], summary: { unknown: 2, unchanged: 0 } });
  t.like(result.unknown, [
    { source: 'rule:tier', keys: [{ key: TIER }], nodes: [gpu.name, plain.name].toSorted() },
  ]);
  t.is((await plan([values], '--fail-on', 'unknown')).code, 1);

  await createWorkload(t, cluster, 'deployments', 'web', { nodeSelector: { [TIER]: 'fast' } });
  t.like(await plan([values]), { code: 1, workloads: [{ loses: [], mayLose: [gpu.name] }] });
  t.is((await plan([values], '--fail-on', 'loss')).code, 0);
});

test('a rule that the agent could not judge either holds its label, which is no risk', async (t) => {
  const { cluster, plan } = await setUp(t);
  await createWorkload(t, cluster, 'deployments', 'web', { nodeSelector: { [TIER]: 'fast' } });
  const result = await plan([{ config: { rules: [tierRule('runtime.name == "containerd"')] } }]);
  t.like(result, { code: 0, groups: [], workloads: [], unknown: [{ source: 'rule:tier' }] });
});

test('a Node with no report is unknown, and a paused one waits', async (t) => {
  const { cluster, plain, gpu, plan } = await setUp(t);
  const [bare, windows] = ['bare', 'windows'].map((name) => new TestNode(cluster, name));
  await bare.create();
  await windows.create({ 'kubernetes.io/os': 'windows' });
  t.teardown(() => Promise.all([bare.delete(), windows.delete()]));
  await gpu.patchMetadata({ annotations: { 'hostcaps.dev/paused': 'true' } });
  await createWorkload(t, cluster, 'deployments', 'web', { nodeSelector: { [TIER]: 'fast' } });
  const result = await plan([{ config: {} }]);
  t.like(result, { code: 0, summary: { nodes: 3, changed: 0, unchanged: 1, unknown: 1 } });
  t.deepEqual(result.unchanged, [plain.name]);
  t.like(result.unknown, [{ why: 'it has no report', nodes: ['bare'] }]);
  t.like(result.deferred, [
    { reason: 'paused', nodes: [gpu.name], changes: [{ key: TIER, to: null }] },
  ]);
});

test('a probe or a cloud that the values turn on is unknown', async (t) => {
  const { plan } = await setUp(t, { config: { probes: { disable: ['pci'] } } });
  const sources = async (values) =>
    (await plan([values])).unknown.map(({ source }) => source).toSorted();
  t.deepEqual(await sources({ config: {} }), ['gpu', 'hardware', 'pci']);
  t.deepEqual(await sources({ config: { probes: { disable: ['pci'] } }, cloud: 'aws' }), ['cloud']);
});

test("NFD's objects are planned beside the cluster's, under the config in force", async (t) => {
  await installNfdCrds(chart.cluster());
  const giving = (name, labels, more = {}) => ruleObject(name, { labels, ...more });
  await createObject(t, chart.cluster(), giving('kept', { 'vendor.io/kept': '1' }));
  await createObject(t, chart.cluster(), giving('edited', { 'vendor.io/old': '1' }));
  const config = { ...IN_FORCE.config, nfd: { objects: true } };
  const { cluster, gpu, plain, plan } = await setUp(t, { config });
  const taints = [{ key: 'feature.node.kubernetes.io/t', effect: 'NoSchedule' }];
  const files = [
    giving('edited', { 'vendor.io/new': '1', [TIER]: 'slow' }, { taints }),
    featureObject('card', plain.name, { labels: { 'vendor.io/card': '1' } }),
  ];
  const common = { 'vendor.io/old': null, 'vendor.io/new': '1' };
  const check = ({ groups }) => {
    t.deepEqual(changesOn(gpu.name, groups), common);
    t.deepEqual(changesOn(plain.name, groups), {
      ...common,
      [TIER]: 'slow',
      'vendor.io/card': '1',
    });
  };
  const known = await plan(files);
  check(known);
  t.deepEqual(known.unknown, []);
  t.regex(known.notes[0], /nfd.taints is off/);

  await cluster.api.delete('/api/v1/namespaces/kube-system/configmaps/hostcaps');
  const guessed = await plan([files[0], files[1]], '--release', 'none');
  check(guessed);
  t.like(guessed.unknown, [{ source: 'config', keys: [{ kind: 'taint' }] }]);
  t.regex(guessed.notes[0], /config in force is not known/);
  t.deepEqual(await plan(files, '--config', fileOf(t, config)), known);
});

test('objects that the agents do not follow change nothing yet', async (t) => {
  const { plan } = await setUp(t);
  t.like(await plan([ruleObject('a', { labels: { 'vendor.io/a': '1' } })]), {
    summary: { changed: 0 },
    deferred: [{ reason: 'nfd-objects-off', changes: [{ key: 'vendor.io/a', to: '1' }] }],
  });
});

test('a user who may read little is told so, and gets no all-clear', async (t) => {
  const { cluster, gpu } = await setUp(t);
  const kubeconfig = await kubeletKubeconfig(cluster, gpu.name);
  const { code, stdout } = await runPlan(
    t,
    kubeconfig,
    [{ labels: { 'hostcaps.dev/a': '1' } }],
    gpu.name,
  );
  t.regex(stdout, /you may not list hostreports/);
  t.regex(stdout, /unknown which keys the admission policy would refuse/);
  t.regex(stdout, /unknown whether a Deployment would lose a Node/);
  t.is(code, 1);
});
