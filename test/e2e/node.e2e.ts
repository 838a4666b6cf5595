import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import test from 'ava';
import { wholeQuantity } from '../../src/model/quantity.js';
import {
  CHART,
  CHART_DIRECTORY,
  findObject,
  renderChart,
  shippedManifest,
} from '../helpers/chart.js';
import { PROGRAM } from '../helpers/paths.js';
import { Scope } from '../helpers/scope.js';
import { findTools } from '../helpers/tools.js';
import { VIRTUAL_NODE_LABELS } from '../helpers/virtual-nodes.js';
import { sleep } from '../helpers/wait.js';
import { NODE_TOOLS, sh } from './tools.js';
import { startWholeNode } from './whole-node.js';

const scope = new Scope();
let machine;
test.before(async () => (machine = await startWholeNode(scope)));
test.after.always(() => scope.close());

const ours = (labels) =>
  Object.fromEntries(Object.entries(labels).filter(([key]) => key.includes('hostcaps.dev/')));

test("the shipped manifest gives a tainted node with no network plugin its host's labels", async (t) => {
  const { node, apply, rolledOut, kubeconfig } = machine;
  await apply(shippedManifest());
  await rolledOut();

  // The sandbox has a network and a /run of its own, so the defaults reach only what it started.
  const onHost = JSON.parse(await sh(process.execPath, [PROGRAM, '--print', '-o', 'json']));
  const labels = await node.labels();
  t.deepEqual(ours(labels), ours(onHost.labels));
  t.is(onHost.facts.runtime.via, 'cri');
  t.is(labels['hostcaps.dev/os.id'], await sh('sh', ['-c', '. /usr/lib/os-release; printf $ID']));
  t.deepEqual(await node.skipped(), { 'runtime.hostcaps.dev/runsc': 'missing-binary' });
  t.regex(
    await sh(process.execPath, [PROGRAM, '--dry-run', '--kubeconfig', kubeconfig]),
    /: (0 keys would|no) change/,
  );
  t.is(node.writes('system:serviceaccount:kube-system:hostcaps'), 1);
});

test('doctor runs in the pod by its name, with no flags and no warning', async (t) => {
  const { stdout, stderr } = await promisify(execFile)(findTools(NODE_TOOLS).kubectl, [
    `--kubeconfig=${machine.cluster.adminKubeconfig}`,
    ...'exec -n kube-system ds/hostcaps -- hostcaps doctor'.split(' '),
  ]);
  t.log(stdout);
  t.regex(stdout, /^ok .*\/host\b/m);
  t.regex(stdout, /ok +admission policy/);
  t.is(stderr, '');
});

test('a RuntimeClass lands on its handler, and waits for an absent one', async (t) => {
  const { apply, createPod, until } = machine;
  const podOn = async (handler) => {
    const scheduling = { nodeSelector: { [`runtime.hostcaps.dev/${handler}`]: 'true' } };
    await apply({
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: handler },
      handler,
      scheduling,
    });
    return createPod(handler, { runtimeClassName: handler });
  };
  const [absent, present] = [await podOn('runsc'), await podOn('crun')];
  await until(async () => (await present()).phase === 'Running');
  const { phase, conditions } = await absent();
  t.is(phase, 'Pending');
  t.regex(conditions[0].message, /node affinity\/selector/);
});

test('a rolling update and a containerd restart remove no label', async (t) => {
  const { node, apply, rolledOut, until } = machine;
  const labels = await node.labels();
  const { versions } = await node.watch(t);

  // The harshest settings: the agent depends on the socket, and has no grace.
  await apply(
    renderChart({
      criSocket: '/run/containerd/containerd.sock',
      // Two of the default mounts lie inside it.
      extraHostPaths: ['/run'],
      config: { interval: '200ms', removalGrace: 0 },
    }),
  );
  await rolledOut();
  await until(async () => (await node.status()).via.runtime === 'cri');

  await machine.containerd.stop('SIGTERM');
  await node.hasSourceState('runtime', 'failed');
  await sleep(1000);
  await machine.startContainerd();
  await node.hasSourceState('runtime', 'ok');

  await apply(shippedManifest());
  await rolledOut();
  await until(async () => (await node.status()).via.runtime === 'files');
  t.true(versions.length >= 4);
  for (const { metadata } of versions) t.deepEqual(metadata.labels, labels);
});

test("a gated node opens on a feature file, and a pod consumes a rule's resource", async (t) => {
  const { cluster, node, apply, createPod, until, kubectl } = machine;
  const config = {
    rules: [
      {
        name: 'encoders',
        when: '"encoder" in features.values',
        resources: { 'example.com/encoders': 'cpu.threads + 1' },
      },
    ],
    require: ['local.hostcaps.dev/encoder'],
    liftTaint: true,
  };
  const agentId = () =>
    kubectl('get', 'pods', '-n', 'kube-system', '-o', 'jsonpath={.items[*].metadata.uid}');
  const before = await agentId();
  await kubectl('taint', 'node', node.name, 'hostcaps.dev/not-ready:NoSchedule');
  await apply(renderChart({ config }));
  // Any change to a pod makes the kubelet refresh its ConfigMap now, not within a minute.
  await kubectl('annotate', 'pods', '--all', '-n', 'kube-system', 'example.com/refresh=1');
  await until(async () => (await node.gate())?.status === 'False');
  const status = await createPod(
    'encoder',
    {},
    { resources: { limits: { 'example.com/encoders': 2 } } },
  );
  await until(async () => (await status()).conditions?.[0].message.includes('taint'));

  fs.mkdirSync('/etc/hostcaps/features.d', { recursive: true });
  fs.writeFileSync('/etc/hostcaps/features.d/encoder', 'encoder\n');
  await until(async () => (await status()).phase === 'Running');
  const keys = (await cluster.api.get(node.path)).spec.taints.map(({ key }) => key);
  t.deepEqual(
    [keys.includes('nvidia.com/gpu'), keys.includes('hostcaps.dev/not-ready')],
    [true, false],
  );
  t.is(await agentId(), before, 'the config applied with no restart');
});

test('the pod serves metrics on loopback only, and stays within its memory request', async (t) => {
  const { cluster, node } = machine;
  t.regex(
    await (await fetch('http://127.0.0.1:9753/metrics')).text(),
    /^hostcaps_source_state{source="os",state="ok"} 1$/m,
  );
  await t.throwsAsync(fetch('http://192.0.2.1:9753/metrics'));

  const agentOf = ({ pods }) =>
    pods.find(({ podRef }) => podRef.name.startsWith('hostcaps-'))?.containers[0]?.memory;
  const memory = await machine.until(async () =>
    agentOf(await cluster.api.get(`${node.path}/proxy/stats/summary`)),
  );
  t.log(`working set ${(memory.workingSetBytes / 2 ** 20).toFixed(1)} MiB`);
  const { resources } = findObject(shippedManifest(), 'DaemonSet').spec.template.spec.containers[0];
  t.true(memory.workingSetBytes < wholeQuantity(resources.requests.memory));
});

test('a generated RuntimeClass schedules, and a kubelet starts with the exported labels', async (t) => {
  const { cluster, node, apply, createPod, until, kubectl } = machine;
  const operate = (...args) =>
    sh(process.execPath, [PROGRAM, ...args, '--kubeconfig', cluster.adminKubeconfig]);
  await apply(await operate('runtimeclass', 'generate'));
  await operate('runtimeclass', 'audit');
  const status = await createPod('generated', { runtimeClassName: 'runc' });
  await until(async () => (await status()).phase === 'Running');
  t.regex(await operate('doctor', '--node-name', node.name), /ok +admission policy/);

  const flag = (await operate('export', 'kubelet', '--all-nodes')).trim();
  const labels = ours(await node.labels());
  await kubectl('delete', 'daemonset', '-n', 'kube-system', 'hostcaps', '--cascade=foreground');
  await machine.kubelet.stop();
  await node.delete();
  machine.startKubelet(flag);
  t.deepEqual(ours(await until(() => node.labels())), labels);
});

test('Helm refuses a bad config before any agent sees it, and skips virtual nodes', async (t) => {
  const { cluster, node, kubectl, until } = machine;
  const namespace = ['--namespace', 'agents'];
  const install = (when, ...flags) => {
    const rules = [{ name: 'a', when, labels: { 'example.com/checked': 'yes' } }];
    const linux = { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] };
    const nodeAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [linux] }],
      },
    };
    const args = ['upgrade', '--install', 'hostcaps', CHART_DIRECTORY, ...namespace, ...flags];
    return sh(
      CHART.available.helm,
      [...args, '--kubeconfig', cluster.adminKubeconfig, '--timeout=90s', '--values=-'],
      { input: JSON.stringify({ config: { rules }, affinity: { nodeAffinity } }) },
    );
  };
  const get = (what, path) => kubectl('get', what, ...namespace, '-o', `jsonpath=${path}`);
  // These have no kubelet, and more room than the real node, so the scheduler would prefer them.
  const addNode = (name, labels, taints = []) =>
    cluster.api.post('/api/v1/nodes', {
      metadata: { name, labels: { 'kubernetes.io/os': 'linux', ...labels } },
      spec: { taints },
      status: {
        capacity: { cpu: '1000', memory: '1000Gi', pods: '100' },
        conditions: [{ type: 'Ready', status: 'Unknown' }],
      },
    });

  await sh(
    findTools(NODE_TOOLS).kubectl,
    ['--kubeconfig', cluster.adminKubeconfig, 'delete', '--ignore-not-found', '-f', '-'],
    { input: shippedManifest() },
  );
  await kubectl('create', 'namespace', 'agents');
  await kubectl('taint', 'node', node.name, 'hostcaps.dev/not-ready:NoSchedule', 'a=b:NoExecute');
  for (const [index, labels] of VIRTUAL_NODE_LABELS.entries())
    await addNode(`virtual-${index}`, labels);

  const cause = /rules\[0\] \(a\): when: .*unknown fact \\?"lables\\?"; did you mean labels\?/;
  await t.throwsAsync(install('"a" in node.lables'), { message: cause });
  t.is(await get('daemonsets', '{.items}'), '[]');

  await install('!("a" in node.labels)', '--wait');
  await until(async () => (await node.labels())['example.com/checked'] === 'yes');
  t.is(await get('pods', '{.items[*].spec.nodeName}'), node.name);
  t.is(await get('daemonset/hostcaps', '{.status.desiredNumberScheduled}'), '1');
  t.is(await get('resourcequota/hostcaps', '{.status.used.pods}'), '1');
  t.is(await get('jobs', '{.items}'), '[]');

  const config = () => get('configmap/hostcaps', '{.data}');
  const before = await config();
  await t.throwsAsync(install('"a" in node.lables', '--atomic'), { message: cause });
  t.is(await config(), before);

  await addNode('down', {}, [{ key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }]);
  await t.throwsAsync(install('"a" in node.lables'), { message: cause });
  t.is(await config(), before);
  t.regex(await kubectl('logs', ...namespace, 'job/hostcaps-validate'), cause);
});
