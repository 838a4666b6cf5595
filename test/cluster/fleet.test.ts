import { load, loadAll } from 'js-yaml';
import { clusterTests } from '../helpers/cluster-tests.js';
import { containerdConfig } from '../helpers/host-tree.js';
import { serviceAccountKubeconfig } from '../helpers/identities.js';
import { runProgram } from '../helpers/program.js';
import { createRuntimeClass } from '../helpers/workloads.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const CONFIG_TOML = 'etc/containerd/config.toml';
const withHandlers = (...handlers) => ({ [CONFIG_TOML]: containerdConfig('runc', ...handlers) });

async function labelled(t, pool, { labels, ...options } = {}) {
  const context = await setUp(t, { ...options, labels: { pool, ...labels } });
  await context.once();
  return context;
}

test('status groups the fleet, and --problems names what is wrong', async (t) => {
  const healthy = [
    await labelled(t, 'a', { files: withHandlers() }),
    await labelled(t, 'a', { files: withHandlers() }),
  ];
  const { operate } = healthy[0];
  t.like(await operate('status', '--problems', '-l', 'pool=a'), {
    code: 0,
    stdout: 'No problems on 2 nodes.\n',
  });

  const files = { 'etc/os-release': '' };
  const sick = await labelled(t, 'a', {
    files,
    labels: { 'kubernetes.io/arch': 'arm', 'hostcaps.dev/stamped': 'x' },
    config: { require: ['x'] },
  });
  const others = [];
  for (const status of [null, '{"version":1,"sour', '{"version":2,"sources":7}']) {
    const { node } = await setUp(t, { labels: { pool: 'a' } });
    await node.patchMetadata({ annotations: { 'hostcaps.dev/status': status } });
    others.push(node.name);
  }

  const { code, stdout } = await operate('status', '-l', 'pool=a');
  t.is(code, 0);
  t.regex(
    stdout,
    new RegExp(
      `^NODES +AGENT .*\n2 +unverified +- +ubuntu 24.04 +6.12.38_deb13-amd64 +- +runc +${healthy.map(({ node }) => node.name)}\n`,
    ),
  );
  t.regex(stdout, /6 nodes, 4 with problems/);

  const problems = await operate('status', '--problems', '-l', 'pool=a', '-o', 'yaml');
  t.is(problems.code, 1);
  t.deepEqual(
    load(problems.stdout).nodes.map((node) => [
      node.name,
      ...node.problems.map(({ problem }) => problem),
    ]),
    [
      [sick.node.name, 'failed-source', 'unconfirmed', 'conflict', 'gate-shut'],
      [others[0], 'no-agent'],
      [others[1], 'damaged-status'],
      [others[2], 'newer-status'],
    ],
  );
});

test('explain --node-name tells each decision from the Node alone', async (t) => {
  const config = { interval: '100ms', removalGrace: '1h', labels: { 'k8s.io/a': 'b' } };
  const { node, host, startSettled, operate } = await setUp(t, {
    files: withHandlers('crun'),
    labels: { theirs: 'x' },
    config,
  });
  const explain = async (key) =>
    JSON.parse((await operate('explain', key, '--node-name', node.name, '-o', 'json')).stdout);
  const decisionOn = async (key) =>
    (await explain(key)).explanations.map(({ decision }) => decision).join();
  const agent = await startSettled();
  host.write({ ...withHandlers(), 'etc/os-release': null });
  await eventually(async () => (await node.status()).leaving);

  // A restart says the same, and so writes nothing.
  await agent.stop();
  const writes = node.writes();
  await startSettled();
  t.is(node.writes(), writes);

  for (const [key, decision] of Object.entries({
    'hostcaps.dev/arch': 'published',
    'hostcaps.dev/os.id': 'held',
    'runtime.hostcaps.dev/crun': 'awaiting removal',
    'k8s.io/a': 'skipped (restricted)',
    theirs: "someone else's",
    'hostcaps.dev/kvm': 'absent',
  })) {
    t.is(await decisionOn(key), decision, key);
  }
  t.like(await explain('theirs'), { explanations: [{ managers: ['kubelet'] }] });
  t.is((await explain('hostcaps.dev/arc')).suggestion, 'hostcaps.dev/arch');
  t.like(await operate('explain', 'a', '--node-name', 'nobody'), {
    code: 1,
    stderr: 'error: there is no Node nobody\n',
  });
});

test('the audit fails on a class with no selector, and passes with what generate gives', async (t) => {
  const has = await labelled(t, 'b', { files: withHandlers('spin') });
  const lacks = await labelled(t, 'b', { files: withHandlers() });
  const tainted = await labelled(t, 'b', { files: withHandlers() });
  const silent = await setUp(t, { labels: { pool: 'b' } });
  const { cluster, operate } = has;
  await cluster.api.merge(tainted.node.path, {
    spec: { taints: [{ key: 'special', effect: 'NoSchedule' }] },
  });
  const kept = {
    overhead: { podFixed: { cpu: '10m' } },
    scheduling: { tolerations: [{ key: 'wasm', operator: 'Exists' }] },
  };
  const wasm = await createRuntimeClass(t, cluster, 'wasm', { handler: 'spin', ...kept });

  const failing = await operate('runtimeclass', 'audit', '-l', 'pool=b');
  t.is(failing.code, 1);
  t.regex(
    failing.stdout,
    new RegExp(
      `wasm +spin +${[has, lacks, tainted, silent].map(({ node }) => node.name).join(' +')}\n`,
    ),
  );
  t.regex(failing.stdout, /wasm +runtime.hostcaps.dev\/spin: "true"/);

  const named = await operate('runtimeclass', 'audit', '-l', 'pool=b', '-o', 'name');
  t.like(named, { code: 1, stdout: `node/${lacks.node.name}\n` });
  t.regex(named.stderr, new RegExp(`^Unknown: ${silent.node.name} `));

  const [runc, spin] = loadAll((await operate('runtimeclass', 'generate', '-l', 'pool=b')).stdout);
  t.like(runc, {
    metadata: { name: 'runc' },
    scheduling: { nodeSelector: { 'runtime.hostcaps.dev/runc': 'true' } },
  });
  t.like(spin, { metadata: { name: 'wasm' }, ...kept });
  await cluster.api.apply(`${wasm.path}?fieldManager=test`, spin);
  t.is((await operate('runtimeclass', 'audit', '-l', 'pool=b')).code, 0);

  await lacks.node.label({ 'runtime.hostcaps.dev/spin': 'true' });
  t.is(
    (await operate('runtimeclass', 'audit', '-l', 'pool=b')).code,
    1,
    'a stamped label is no handler',
  );
});

test('the audit does not believe a handler that MicroK8s lists on every node', async (t) => {
  const { cluster, node, once, operate, run } = await setUp(t, {
    files: { 'etc/systemd/system/snap.microk8s.daemon-containerd.service': '[Unit]\n' },
    status: { runtimeHandlers: [{ name: 'runc' }, { name: 'kata' }] },
  });
  await once();
  const classes = '/apis/node.k8s.io/v1/runtimeclasses';
  await cluster.api.post(classes, { metadata: { name: 'kata' }, handler: 'kata' });
  const { stdout } = await operate('runtimeclass', 'audit', node.name, '-o', 'json');
  await cluster.api.delete(`${classes}/kata`);
  const { nodes } = JSON.parse(stdout).runtimeClasses.find(({ name }) => name === 'kata');
  t.deepEqual([nodes.with, nodes.unknown], [[], [node.name]]);
  t.regex((await run({ args: ['doctor'] })).stdout, /Remedy: .*extraHostPaths/);
});

test("export takes the agent's labels that the selected Nodes share", async (t) => {
  const { operate } = await labelled(t, 'c', { files: withHandlers('spin') });
  await labelled(t, 'c', { files: withHandlers() });
  const { labels, omitted } = JSON.parse(
    (await operate('export', 'kubelet', '-l', 'pool=c', '-o', 'json')).stdout,
  );
  t.like(labels, { 'runtime.hostcaps.dev/runc': 'true', pool: undefined });
  t.deepEqual(
    omitted.map(({ key }) => key),
    ['runtime.hostcaps.dev/spin'],
  );
});

test('lists are paged', async (t) => {
  const { cluster, host, kubeconfig } = await setUp(t, { identity: serviceAccountKubeconfig });
  for (let batch = 0; batch < 21; batch++) {
    await Promise.all(
      Array.from({ length: 50 }, (_, n) =>
        cluster.api.post('/api/v1/nodes', {
          metadata: { name: `many-${batch}-${n}`, labels: { pool: 'd' } },
        }),
      ),
    );
  }
  const { stdout } = await runProgram(t, {
    host,
    args: ['status', '-l', 'pool=d', '-o', 'json', '--kubeconfig', kubeconfig],
  });
  t.is(JSON.parse(stdout).nodes.length, 1050);
  t.is(cluster.audit().filter(({ requestURI }) => requestURI.includes('pool%3Dd')).length, 5);
});
