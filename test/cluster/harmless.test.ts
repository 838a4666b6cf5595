// The fleet commands and the upgrade in a cluster with zones, mixed nodes and every kind of workload.
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { clusterTests } from '../helpers/cluster-tests.js';
import { begin, createFaultProxy } from '../helpers/fault-proxy.js';
import { containerdConfig, createHostTree } from '../helpers/host-tree.js';
import { serviceAccountKubeconfig } from '../helpers/identities.js';
import { answer, awsHandler, FIRMWARE, startAws } from '../helpers/metadata-servers.js';
import { ADDED, locationIn, locationRules, oldHost, readOld } from '../helpers/old-release.js';
import { runProgram } from '../helpers/program.js';
import { startHttpServer } from '../helpers/servers.js';
import { VIRTUAL_NODE_LABELS } from '../helpers/virtual-nodes.js';
import { eventually } from '../helpers/wait.js';
import { createPod, createRuntimeClass } from '../helpers/workloads.js';

const { test, setUp } = clusterTests();

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const OLD_CONFIG = load(readOld('config.yaml'));
const WITH_RULE = { ...OLD_CONFIG, rules: [...locationRules(), ...OLD_CONFIG.rules] };
const LOCATION = locationIn(JSON.parse(readOld('node.json')).metadata.labels);
const jsonOf = ({ stdout }) => JSON.parse(stdout);

async function oldNode(t, fixture, config) {
  const host = createHostTree(t, oldHost(), {});
  const context = await setUp(t, {
    identity: serviceAccountKubeconfig,
    host,
    config,
    registered: false,
  });
  const { cluster, node } = context;
  const old = JSON.parse(readOld(fixture));
  const { managedFields, ...metadata } = old.metadata;
  await cluster.api.post('/api/v1/nodes', { ...old, metadata: { ...metadata, name: node.name } });
  await node.patchMetadata({ managedFields });
  return context;
}

for (const fixture of ['node.json', 'node-in-outage.json']) {
  test(`with the changelog's rule, no version of ${fixture} lacks a location label`, async (t) => {
    const { node, once, launch } = await oldNode(t, fixture, WITH_RULE);
    const watch = await node.watch(t);
    const metadata = await startHttpServer(t, (_, response) => answer(response, 404));
    await once({ metadata });
    metadata.handle = awsHandler({ 'placement/availability-zone': 403 });
    await once({ metadata });

    // A repair shows that the agent has planned and written while the service is silent.
    metadata.handle = () => {};
    const agent = await launch({ metadata });
    await node.label({ 'example.com/tier': null });
    await node.hasLabel('example.com/tier', 'a');
    await agent.stop();

    metadata.handle = awsHandler();
    await once({ metadata });
    t.deepEqual(
      (await node.status()).keys['rule:cloud-location'],
      Object.keys(LOCATION).toSorted(),
    );
    await Promise.all([watch.next((labels) => labels.last), node.label({ last: 'true' })]);
    for (const version of watch.versions)
      t.deepEqual(locationIn(version.metadata.labels), LOCATION);
  });
}

test('without the rule, the location labels go and no other does', async (t) => {
  const { node, once } = await oldNode(t, 'node.json', OLD_CONFIG);
  const kept = Object.entries(await node.labels()).filter(([key]) => !(key in LOCATION));
  await once({ metadata: await startAws(t) });
  t.is(Object.keys(LOCATION).length, 3);
  t.deepEqual(await node.labels(), { ...Object.fromEntries(kept), ...ADDED });
});

test('Nodes in two zones differ in the standard key only, and export pins neither', async (t) => {
  const contexts = [];
  for (const zone of ['a', 'b']) {
    const metadata = await startAws(t, {
      'placement/availability-zone': `us-west-2${zone}`,
      'placement/availability-zone-id': `usw2-${zone}`,
    });
    const context = await setUp(t, { files: FIRMWARE.aws, metadata });
    await context.once();
    contexts.push(context);
  }
  const [a, b] = await Promise.all(contexts.map(({ node }) => node.labels()));
  t.deepEqual(
    Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]),
    ['topology.kubernetes.io/zone'],
  );

  const [{ node, operate }] = contexts;
  const { stdout } = await operate('export', 'karpenter', '--node-name', node.name);
  t.regex(stdout, /cloud.provider: aws/);
  t.notRegex(stdout, /us-west-2|m6i|spot/);
});

const AGENTLESS = [
  { 'kubernetes.io/os': 'windows' },
  ...VIRTUAL_NODE_LABELS.map((labels) => ({ 'kubernetes.io/os': 'linux', ...labels })),
];

async function mixedPool(t, pool) {
  const linux = await setUp(t, {
    labels: { pool },
    files: { 'etc/containerd/config.toml': containerdConfig('runc') },
  });
  await linux.once();
  const others = [];
  for (const labels of AGENTLESS)
    others.push((await setUp(t, { labels: { pool, ...labels } })).node);
  return { ...linux, others, inPool: (...args) => linux.operate(...args, '-l', `pool=${pool}`) };
}

test('Windows and virtual Nodes are no problem, and mislead neither export nor nfd diff', async (t) => {
  const { node, others, inPool } = await mixedPool(t, 'mixed');
  t.like(await inPool('status', '--problems'), { code: 0, stdout: 'No problems on 9 nodes.\n' });
  t.regex((await inPool('status')).stdout, /^8 +unsupported /m);

  const exported = await inPool('export', 'kubelet');
  t.regex(exported.stdout, /hostcaps.dev\/os=linux/);
  t.regex(exported.stderr, /^note: left out Windows and virtual nodes.* \+5\n$/);

  await others[1].patchMetadata({
    labels: { 'feature.node.kubernetes.io/a': 'true' },
    annotations: { 'nfd.node.kubernetes.io/feature-labels': 'a' },
  });
  const diff = await inPool('nfd', 'diff', '-o', 'json');
  t.deepEqual([diff.code, jsonOf(diff).nodes.map(({ name }) => name)], [0, [node.name]]);
  t.regex(diff.stderr, new RegExp(`NFD has labels on ${others[1].name},`));
  t.notRegex(diff.stderr, /no agent with nfd.labels/);

  // EKS Auto Mode runs DaemonSets.
  await setUp(t, { labels: { pool: 'mixed', 'eks.amazonaws.com/compute-type': 'auto' } });
  t.regex((await inPool('status', '--problems')).stdout, /^NODE .*\n\S+ +no-agent .*\n$/);
});

test('the audit leaves out Windows and virtual Nodes, unless a class is for them', async (t) => {
  const { cluster, node, others, inPool } = await mixedPool(t, 'audited');
  const [windows] = others;
  await windows.patchStatus({ runtimeHandlers: [{ name: 'runhcs-wcow-process' }] });
  const audit = async (name, fields) => {
    const { remove } = await createRuntimeClass(t, cluster, name, fields);
    const result = await inPool('runtimeclass', 'audit', '-o', 'json');
    await remove();
    return { code: result.code, ...jsonOf(result).runtimeClasses[0] };
  };
  const none = { with: [], without: [], withoutButTainted: [], unknown: [] };
  const onWindows = { 'kubernetes.io/os': 'windows' };

  t.like(await audit('runc', { handler: 'runc' }), {
    code: 0,
    nodes: { ...none, with: [node.name] },
  });
  t.like(await audit('process', { handler: 'runhcs-wcow-process' }), {
    code: 1,
    nodes: { with: [windows.name], without: [node.name] },
    suggestedSelector: onWindows,
  });
  t.like(await audit('hyperv', { handler: 'hyperv', scheduling: { nodeSelector: onWindows } }), {
    code: 1,
    nodes: { without: [windows.name] },
  });
});

const KEY = 'example.com/ours';
const RESOURCE = 'example.com/dongles';
const container = { name: 'main', image: 'example.com/a' };
const selecting = { nodeSelector: { [KEY]: 'x' } };
const term = { matchExpressions: [{ key: KEY, operator: 'Exists' }] };
const ownedBy = (kind, name) => ({
  ownerReferences: [{ apiVersion: 'v1', kind, name, uid: name }],
});

/** Each function makes one object, which goes when the test ends. */
function makers(t, { api }) {
  const create = async (collection, name, fields, metadata = {}) => {
    await api.post(collection, { metadata: { name, ...metadata }, ...fields });
    // No controller is running to clear finalizers.
    t.teardown(async () => {
      await api.merge(`${collection}/${name}`, { metadata: { finalizers: null } });
      await api.delete(`${collection}/${name}?propagationPolicy=Background`);
    });
  };
  const labels = { app: 'a' };
  const template = (spec) => ({ metadata: { labels }, spec: { containers: [container], ...spec } });
  const job = { template: template({ ...selecting, restartPolicy: 'Never' }) };
  const inDefault = (group, resource) => `${group}/namespaces/default/${resource}`;
  return {
    app: (resource, name, spec = selecting, metadata = {}, replicas = 0) =>
      create(
        inDefault('/apis/apps/v1', resource),
        name,
        { spec: { replicas, selector: { matchLabels: labels }, template: template(spec) } },
        metadata,
      ),
    controller: (name) =>
      create(inDefault('/api/v1', 'replicationcontrollers'), name, {
        spec: { replicas: 0, template: template(selecting) },
      }),
    podTemplate: (name) =>
      create(inDefault('/api/v1', 'podtemplates'), name, { template: template(selecting) }),
    cronJob: (name) =>
      create(inDefault('/apis/batch/v1', 'cronjobs'), name, {
        spec: { schedule: '@daily', jobTemplate: { spec: job } },
      }),
    job: (name, metadata?) =>
      create(inDefault('/apis/batch/v1', 'jobs'), name, { spec: job }, metadata),
    volume: (name, spec, metadata?) =>
      create(
        '/api/v1/persistentvolumes',
        name,
        {
          spec: {
            capacity: { storage: '1Gi' },
            accessModes: ['ReadWriteOnce'],
            hostPath: { path: '/data' },
            ...spec,
          },
        },
        metadata,
      ),
    storageClass: (name) =>
      create('/apis/storage.k8s.io/v1/storageclasses', name, {
        provisioner: 'example.com/disks',
        allowedTopologies: [{ matchLabelExpressions: [{ key: KEY, values: ['x'] }] }],
      }),
  };
}

/** A Node with a label that prune would remove, and one that NFD has and the agent does not supply. */
async function dependedOn(t) {
  const config = {
    labels: { [KEY]: 'x', 'topology.kubernetes.io/zone': 'a' },
    rules: [{ name: 'dongles', resources: { [RESOURCE]: 2 } }],
  };
  const ours = await setUp(t, { config });
  await ours.once();
  const { node } = await setUp(t, { labels: { [KEY]: 'x' } });
  await node.patchMetadata({ annotations: { 'nfd.node.kubernetes.io/feature-labels': KEY } });
  return {
    ...ours,
    make: makers(t, ours.cluster),
    prune: ['prune', '--dry-run', '--node-name', ours.node.name, '-o', 'json'],
    diff: ['nfd', 'diff', '--node-name', node.name, '-o', 'json'],
  };
}

const namesIn = (result) =>
  jsonOf(result).dependents.map(({ kind, name }) => `${kind} ${name.replace('default/', '')}`);

test('prune --dry-run and nfd diff name every kind that depends on a label', async (t) => {
  const { cluster, make, operate, prune, diff } = await dependedOn(t);
  for (const resource of ['daemonsets', 'deployments', 'statefulsets', 'replicasets'])
    await make.app(resource, 'a');
  for (const kind of ['controller', 'podTemplate', 'cronJob', 'job', 'storageClass'])
    await make[kind]('a');
  await make.volume('a', { nodeAffinity: { required: { nodeSelectorTerms: [term] } } });
  await make.job('of-an-operator', ownedBy('Backup', 'a'));

  await make.app('statefulsets', 'unrelated', { nodeSelector: { other: 'x' } });
  await make.app('replicasets', 'current', selecting, ownedBy('Deployment', 'a'), 1);
  await make.app('replicasets', 'history', selecting, ownedBy('Deployment', 'moved-on'));
  await make.job('scheduled', ownedBy('CronJob', 'a'));
  await createPod(t, cluster, { name: 'daemon', ...ownedBy('DaemonSet', 'a') }, selecting);
  await make.job('done');
  const now = new Date().toISOString();
  await cluster.api.merge('/apis/batch/v1/namespaces/default/jobs/done/status', {
    status: {
      startTime: now,
      conditions: ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' })),
    },
  });

  const expected = [
    'DaemonSet a',
    'Deployment a',
    'StatefulSet a',
    'ReplicaSet a',
    'ReplicationController a',
    'CronJob a',
    'Job a',
    'Job of-an-operator',
    'PodTemplate a',
    'PersistentVolume a',
    'StorageClass a',
  ];
  t.deepEqual(namesIn(await operate(...prune)), expected);
  t.deepEqual(namesIn(await operate(...diff)), expected);
});

test('prune --dry-run sees every way to depend on a label or a resource', async (t) => {
  const { cluster, make, operate, prune } = await dependedOn(t);
  const near = { topologyKey: KEY, labelSelector: {} };
  const amounts = { [RESOURCE]: 1 };
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';
  const byLabel = {
    'node-required': { affinity: { nodeAffinity: { [required]: { nodeSelectorTerms: [term] } } } },
    'node-preferred': {
      affinity: { nodeAffinity: { [preferred]: [{ weight: 1, preference: term }] } },
    },
    together: { affinity: { podAffinity: { [required]: [near] } } },
    apart: {
      affinity: { podAntiAffinity: { [preferred]: [{ weight: 1, podAffinityTerm: near }] } },
    },
    spread: {
      topologySpreadConstraints: [{ ...near, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
    },
    sandboxed: { runtimeClassName: 'selects' },
  };
  const byResource = {
    init: { initContainers: [{ ...container, name: 'init', resources: { limits: amounts } }] },
    requests: { containers: [{ ...container, resources: { requests: amounts, limits: amounts } }] },
    heavy: { runtimeClassName: 'costs' },
  };
  await createRuntimeClass(t, cluster, 'selects', { handler: 'a', scheduling: selecting });
  await createRuntimeClass(t, cluster, 'costs', { handler: 'a', overhead: { podFixed: amounts } });
  for (const [name, spec] of Object.entries({ ...byLabel, ...byResource }))
    await make.app('statefulsets', name, spec);
  await make.volume('zonal', {}, { labels: { 'failure-domain.beta.kubernetes.io/zone': 'a' } });

  const { dependents } = jsonOf(await operate(...prune));
  t.deepEqual(
    Object.fromEntries(dependents.map(({ name, keys }) => [name.replace('default/', ''), keys])),
    Object.fromEntries([
      ...[...Object.keys(byLabel), 'selects'].map((name) => [name, [KEY]]),
      ...[...Object.keys(byResource), 'costs'].map((name) => [name, [`resource:${RESOURCE}`]]),
      ['zonal', ['topology.kubernetes.io/zone']],
    ]),
  );
});

test('a kind that the user may not list costs only itself', async (t) => {
  const { cluster, host, make, prune, diff } = await dependedOn(t);
  await make.app('daemonsets', 'hidden');
  await createPod(t, cluster, { name: 'daemon', ...ownedBy('DaemonSet', 'hidden') }, selecting);
  await make.cronJob('seen');
  const kubeconfig = await serviceAccountKubeconfig(cluster, 'partly-sighted', [
    { apiGroups: ['', 'batch'], resources: ['*'], verbs: ['list'] },
  ]);
  for (const args of [prune, diff]) {
    const result = await runProgram(t, { host, args: [...args, '--kubeconfig', kubeconfig] });
    t.deepEqual(namesIn(result), ['CronJob seen', 'Pod daemon']);
    t.regex(result.stderr, /warning: cannot tell whether a DaemonSet depends on these: .* 403/);
  }
});

/** Runs commands through a proxy, which may change each JSON reply to a list. */
async function throughProxy(t, change) {
  const proxy = createFaultProxy(t);
  const { cluster, node, host, kubeconfig } = await setUp(t, { identity: proxy.identity });
  await cluster.api.post(`${RBAC}/clusterrolebindings`, {
    metadata: { name: node.name },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: `system:node:${node.name}` }],
  });
  proxy.fault = ({ response, forward }) =>
    forward(async (reply) => {
      if (reply.statusCode === 404) return reply.pipe(begin(response, reply));
      const body = await json(reply);
      change(body);
      begin(response, reply).end(JSON.stringify(body));
    });
  const operate = (...args) => runProgram(t, { host, args: [...args, '--kubeconfig', kubeconfig] });
  await eventually(async () => (await operate('status')).code === 0);
  return { cluster, operate };
}

test('the audit compares Gt as numbers', async (t) => {
  let bound;
  // This API server is too old to store the operator.
  const { cluster, operate } = await throughProxy(t, ({ kind, items }) => {
    if (kind === 'RuntimeClassList')
      items[0].scheduling = { tolerations: [{ key: 'sla', operator: 'Gt', value: bound }] };
  });
  const { node } = await setUp(t, { status: { runtimeHandlers: [{ name: 'runc' }] } });
  await cluster.api.merge(node.path, {
    spec: { taints: [{ key: 'sla', value: '1000', effect: 'NoSchedule' }] },
  });
  await createRuntimeClass(t, cluster, 'wasm', { handler: 'spin' });
  for (const [value, group] of [
    ['950', 'without'],
    ['1000', 'withoutButTainted'],
  ]) {
    bound = value;
    const result = await operate('runtimeclass', 'audit', '--node-name', node.name, '-o', 'json');
    t.deepEqual(jsonOf(result).runtimeClasses[0].nodes[group], [node.name]);
  }
});

test('a list goes on after its continue token has expired', async (t) => {
  let expiries = 0;
  // Each token is moved back to a revision that etcd has compacted, as if much time had passed.
  const { cluster, operate } = await throughProxy(t, ({ code, metadata }) => {
    if (code === 410) expiries++;
    else if (metadata?.continue) {
      const token = {
        ...JSON.parse(Buffer.from(metadata.continue, 'base64url').toString()),
        rv: 1,
      };
      metadata.continue = Buffer.from(JSON.stringify(token)).toString('base64url');
    }
  });
  const names = Array.from({ length: 1050 }, (_, n) => `many-${n}`);
  const create = (name) =>
    cluster.api.post('/api/v1/nodes', { metadata: { name, labels: { pool: 'many' } } });
  for (let start = 0; start < names.length; start += 50)
    await Promise.all(names.slice(start, start + 50).map(create));
  const compaction = await fetch(`${cluster.etcdUrl}/v3/kv/compaction`, {
    method: 'POST',
    body: '{"revision":2}',
  });
  t.true(compaction.ok);

  const { nodes } = jsonOf(await operate('status', '-l', 'pool=many', '-o', 'json'));
  t.deepEqual([nodes.map(({ name }) => name), expiries], [names.toSorted(), 4]);
});
