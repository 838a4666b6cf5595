// What the gate and `explain` say about a Node when data is missing.
import { FILE, GPU, GPU_GONE, HAS_GPU, PCI_FAILS, UNREADABLE } from '../fixtures/outages.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { containerdConfig } from '../helpers/host-tree.js';
import { AGENT_RULES, serviceAccountKubeconfig } from '../helpers/identities.js';
import { admitOnly } from '../helpers/policy.js';
import { runProgram } from '../helpers/program.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const KEY = 'example.com/burned-in';
const RUNSC = 'runtime.hostcaps.dev/runsc';
const TAINT = { key: 'hostcaps.dev/not-ready', effect: 'NoSchedule' };
const GPU_RULE = { name: 'gpu', when: HAS_GPU, labels: { 'example.com/gpu': 'true' } };

async function setUpTainted(t, options) {
  const identity = (cluster, name) =>
    serviceAccountKubeconfig(cluster, name, [
      ...AGENT_RULES,
      { apiGroups: [''], resources: ['nodes'], verbs: ['patch'] },
    ]);
  const context = await setUp(t, { identity, ...options });
  const { cluster, node } = context;
  await cluster.api.merge(node.path, { spec: { taints: [TAINT] } });
  const state = async () => ({ ...(await node.gate()), taints: (await node.get()).spec.taints });
  return { ...context, state };
}

async function refuseLabel(node, key) {
  const metadata = { labels: { [key]: '1' } };
  const policy = await admitOnly(node, `!("${key}" in object.metadata.labels)`, metadata);
  return {
    async lift() {
      await policy.lift();
      // The server takes a moment to drop a policy.
      await eventually(() =>
        node.cluster.api.merge(`${node.path}/status?dryRun=All`, { metadata }),
      );
    },
  };
}

for (const [kind, key] of [
  ['file', KEY],
  ['file', 'local.hostcaps.dev/burned-in'],
  ['rule', KEY],
]) {
  test(`the gate shuts when ${key} of a ${kind} goes, while another rule cannot tell`, async (t) => {
    const fromRule = { name: 'burn', when: '"done" in features.values', labels: { [key]: 'true' } };
    const { node, host, once } = await setUp(t, {
      files: { ...GPU, [FILE]: kind === 'file' ? key : 'done' },
      config: { require: [key], rules: kind === 'file' ? [GPU_RULE] : [GPU_RULE, fromRule] },
    });
    await once();
    host.write({ ...PCI_FAILS, ...UNREADABLE });
    await once();
    t.is((await node.gate()).status, 'True');

    host.write({ [FILE]: null });
    await once();
    t.like(await node.gate(), { status: 'False', message: `Missing: ${key}` });
    t.like(await node.labels(), { [key]: undefined, 'example.com/gpu': 'true' });
  });
}

test('one requirement that is not met shuts the gate, although another is unknown', async (t) => {
  const { node, host, once } = await setUp(t, {
    files: { ...GPU, [FILE]: KEY },
    config: { require: ['example.com/gpu', KEY], rules: [GPU_RULE] },
  });
  await once();
  t.is((await node.gate()).status, 'True');
  host.write({ ...PCI_FAILS, [FILE]: null });
  await once();
  t.like(await node.gate(), { status: 'False', message: `Missing: ${KEY}` });
});

for (const [outage, content] of Object.entries({ unreadable: '\0', empty: '' })) {
  test(`a file that is ${outage} does not prove that a forbidden label is absent`, async (t) => {
    const { host, once, state } = await setUpTainted(t, {
      files: { [FILE]: content },
      config: { require: ['!example.com/quarantine'], liftTaint: true },
    });
    await once();
    t.like(await state(), { status: 'Unknown', taints: [TAINT] });
    host.write({ [FILE]: '# none' });
    await once();
    t.like(await state(), { status: 'True', taints: undefined });
  });
}

for (const key of [KEY, 'gpu.hostcaps.dev/nvidia']) {
  test(`the taint stays while the server refuses the required ${key}`, async (t) => {
    const { node, once, state } = await setUpTainted(t, {
      files: { ...GPU, [FILE]: KEY },
      labels: { pool: 'a' },
      config: { require: [key], liftTaint: true },
    });
    const policy = await refuseLabel(node, key);
    await once();
    t.like(await state(), {
      status: 'False',
      reason: 'LabelRefused',
      message: `The API server refused the label for: ${key}`,
      taints: [TAINT],
    });
    t.like(await node.labels(), { [key]: undefined, 'hostcaps.dev/arch': 'amd64' });

    await policy.lift();
    await once();
    t.like(await state(), { status: 'True', taints: undefined });
  });
}

test('a refused label that nothing requires does not keep the taint', async (t) => {
  const { node, once, state } = await setUpTainted(t, {
    files: { [FILE]: KEY },
    labels: { pool: 'a' },
    config: { require: ['hostcaps.dev/arch'], liftTaint: true },
  });
  await refuseLabel(node, KEY);
  await once();
  t.deepEqual(await node.skipped(), { [KEY]: 'refused' });
  t.like(await state(), { status: 'True', taints: undefined });
});

test('the taint stays while another writer holds a required label at another value', async (t) => {
  const { node, once, state } = await setUpTainted(t, {
    files: { [FILE]: `${KEY}=yes` },
    labels: { [KEY]: 'no' },
    config: { require: [`${KEY}=yes`], liftTaint: true },
  });
  await once();
  t.like(await state(), {
    status: 'False',
    reason: 'LabelConflict',
    message: `Another writer holds the label for: ${KEY}=yes`,
    taints: [TAINT],
  });
  await node.label({ [KEY]: null });
  await once();
  t.like(await state(), { status: 'True', taints: undefined });
});

test('a rule does not see a label that the server refuses', async (t) => {
  const rule = { name: 'next', when: `"${KEY}" in node.labels`, labels: { next: 'true' } };
  const { node, once } = await setUp(t, {
    files: { [FILE]: KEY },
    labels: { pool: 'a' },
    config: { rules: [rule] },
  });
  const policy = await refuseLabel(node, KEY);
  await once();
  t.like(await node.labels(), { [KEY]: undefined, next: undefined });
  await policy.lift();
  await once();
  t.is((await node.labels()).next, 'true');
});

/** The one explanation that a run of `explain -o json` gives. */
function onlyExplanation(t, { stdout, stderr }) {
  t.not(stdout, '', stderr);
  const { explanations } = JSON.parse(stdout);
  t.is(explanations.length, 1, stdout);
  return explanations[0];
}

/** A pod has its Node's name in the environment. */
const explainInPod = async (t, { host, node, kubeconfig }, key, config?) =>
  onlyExplanation(
    t,
    await runProgram(t, {
      host,
      config,
      env: { NODE_NAME: node.name, KUBECONFIG: kubeconfig },
      args: ['explain', key, '-o', 'json'],
    }),
  );
const explainFromAfar = async (t, { node, operate }, key) =>
  onlyExplanation(t, await operate('explain', key, '--node-name', node.name, '-o', 'json'));

test('explain in a pod gives one answer when the files list a handler and the Node does not', async (t) => {
  const context = await setUp(t, {
    files: { 'etc/containerd/config.toml': containerdConfig('runc', 'runsc') },
    status: { runtimeHandlers: [{ name: 'runc' }] },
  });
  const { node, once } = context;
  await once();
  const absent = await explainInPod(t, context, RUNSC);
  t.like(absent, { decision: 'absent', source: 'runtime' });
  t.regex(absent.detail, /config files list it, but the running runtime does not/);

  await node.patchStatus({
    runtimeHandlers: [{ name: 'runc' }, { name: 'runsc' }, { name: 'kata' }],
  });
  t.like(await explainInPod(t, context, RUNSC), { decision: 'not published yet' });
  await once();
  // The files do not list kata.
  for (const key of [RUNSC, 'runtime.hostcaps.dev/kata'])
    t.like(await explainInPod(t, context, key), { decision: 'published', value: 'true' });
});

test('explain says that a key is held, in a pod and with --node-name', async (t) => {
  const config = { rules: [{ ...GPU_RULE, resources: { 'example.com/encoders': 2 } }] };
  const context = await setUp(t, { files: { ...GPU, [FILE]: KEY }, config });
  const { host, once } = context;
  const entries = [
    [KEY, 'true', 'features:site'],
    ['gpu.hostcaps.dev/nvidia', '1', 'gpu'],
    ['example.com/gpu', 'true', 'rule:gpu'],
    ['example.com/encoders', '2', 'rule:gpu'],
  ];
  for (const decision of ['published', 'held']) {
    await once();
    for (const [key, value, source] of entries) {
      t.like(await explainFromAfar(t, context, key), { decision, value, source }, key);
      t.like(await explainInPod(t, context, key, config), { decision, value, source }, key);
    }
    host.write({ ...PCI_FAILS, ...UNREADABLE });
  }
});

test("explain names the file that holds a key which the key's own rule has dropped", async (t) => {
  const config = { rules: [GPU_RULE] };
  const context = await setUp(t, { files: GPU, config });
  await context.once();
  context.host.write({ ...GPU_GONE, ...UNREADABLE });
  await context.once();
  const held = { decision: 'held', value: 'true', source: 'features:site' };
  t.like(await explainFromAfar(t, context, 'example.com/gpu'), held);
  t.like(await explainInPod(t, context, 'example.com/gpu', config), held);
});

test('explain --node-name does not call a key absent while a file cannot be read', async (t) => {
  const context = await setUp(t, { files: UNREADABLE });
  const key = 'local.hostcaps.dev/rack';
  await context.once();
  t.like(await explainFromAfar(t, context, key), { decision: 'unknown', source: 'features:site' });
  context.host.write({ [FILE]: '# none' });
  await context.once();
  t.like(await explainFromAfar(t, context, key), { decision: 'absent' });
});

test('the running agent publishes nothing that rests on a refused label', async (t) => {
  const config = {
    labels: { 'example.com/a': '1' },
    rules: [
      { name: 'r', when: '"example.com/a" in node.labels', labels: { 'example.com/b': '1' } },
    ],
    require: ['example.com/b'],
  };
  const { node, startSettled } = await setUp(t, { config });
  await admitOnly(node, "!('example.com/a' in object.metadata.?labels.orValue({}))", {
    labels: { 'example.com/a': '1' },
  });
  await startSettled();
  await node.hasSourceState('rule:r', 'unavailable');
  t.deepEqual(
    [(await node.labels())['example.com/b'], (await node.gate()).status],
    [undefined, 'Unknown'],
  );
});
