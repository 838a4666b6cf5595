import { clusterTests, QUICK } from '../helpers/cluster-tests.js';
import { kubeletKubeconfig, mayPatchNodes } from '../helpers/identities.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const FILE = 'etc/hostcaps/features.d/gpu';
const RECORD = 'hostcaps.dev/taints';
const OURS = { key: 'example.com/gpu', value: 'true', effect: 'NoSchedule' };
const THEIRS = { key: 'example.com/gpu', value: 'true', effect: 'NoExecute' };
const rule = {
  name: 'gpu',
  when: '"gpu" in features.values',
  taints: [OURS],
  conditions: [{ type: 'HasGpu' }],
};
const [MATCHES, DOES_NOT, CANNOT_TELL] = ['gpu', '# none', ''].map((text) => ({ [FILE]: text }));
async function tainting(t, more = {}) {
  const config = { ...QUICK, rules: [rule] };
  const given = await setUp(t, { identity: mayPatchNodes, config, files: MATCHES, ...more });
  // The server taints each new Node as not ready.
  await given.node.setTaints(null);
  return given;
}
const recordOn = ({ metadata }) => metadata.annotations?.[RECORD];
const conditionOf = async (node, wanted = 'HasGpu') =>
  (await node.get()).status.conditions?.find(({ type }) => type === wanted);
const hasTaints = (node, taints) =>
  eventually(async () => JSON.stringify((await node.taints()) ?? []) === JSON.stringify(taints), {
    explain: async () => JSON.stringify([await node.taints(), await node.status()]),
  });

test('a taint and a condition follow their rule, and are held while it cannot tell', async (t) => {
  const { node, host, once } = await tainting(t, { files: CANNOT_TELL });
  await node.setTaints([THEIRS]);
  const after = async (files) => {
    host.write(files);
    await once();
    const writes = node.writes();
    await once();
    t.is(node.writes(), writes);
    return [await node.taints(), (await conditionOf(node))?.status];
  };
  t.deepEqual(await after(CANNOT_TELL), [[THEIRS], undefined]);
  t.deepEqual(await after(MATCHES), [[THEIRS, OURS], 'True']);
  t.deepEqual(await after(CANNOT_TELL), [[THEIRS, OURS], 'True']);
  t.deepEqual(await after(DOES_NOT), [[THEIRS], 'False']);
  t.deepEqual(await after(CANNOT_TELL), [[THEIRS], 'False']);

  // The same taint, set by someone else after ours has gone, is theirs.
  await node.setTaints([OURS]);
  t.deepEqual(await after(MATCHES), [[OURS], 'True']);
  t.deepEqual(await after(DOES_NOT), [[OURS], 'False']);
  await once({ config: {} });
  t.is(await conditionOf(node), undefined);
});

test("a taint's value changes with the rule, but another writer's value is left", async (t) => {
  const { node, once } = await tainting(t);
  const giving = (value) =>
    once({ config: { rules: [{ name: 'gpu', taints: [{ ...OURS, value }] }] } });
  await giving('a');
  await giving('b');
  t.deepEqual(await node.taints(), [{ ...OURS, value: 'b' }]);
  await node.setTaints([{ ...OURS, value: 'theirs' }]);
  await giving('c');
  t.deepEqual(await node.skipped(), { [OURS.key]: 'conflict' });
  await once({ config: {} });
  t.deepEqual(await node.taints(), [{ ...OURS, value: 'theirs' }]);
});

test("a taint is repaired, survives a lost status, and races with no other writer's", async (t) => {
  const { cluster, node, host, startSettled } = await tainting(t);
  await startSettled();
  await hasTaints(node, [OURS]);
  await node.setTaints(null);
  await hasTaints(node, [OURS]);

  const theirs = [];
  for (let round = 0; round < 6; round++) {
    host.write(round % 2 ? MATCHES : DOES_NOT);
    for (let burst = 0; burst < 4; burst++) {
      theirs.push({ key: `example.com/t${theirs.length}`, effect: 'NoSchedule' });
      await eventually(async () => {
        const { metadata, spec } = await node.get();
        const body = {
          metadata: { resourceVersion: metadata.resourceVersion },
          spec: { taints: [...(spec.taints ?? []), theirs.at(-1)] },
        };
        return cluster.api.merge(node.path, body).catch(() => false);
      });
    }
  }
  await eventually(async () => (await node.taints()).length === theirs.length + 1);
  await node.patchMetadata({ annotations: { 'hostcaps.dev/status': null } });
  await eventually(() => node.status());
  host.write(DOES_NOT);
  await hasTaints(node, theirs);
  t.deepEqual(await node.taints(), theirs);
});

test("a taint that the Node registers with again is not the running agent's to lift", async (t) => {
  const { node, host, startSettled } = await tainting(t);
  await startSettled();
  await hasTaints(node, [OURS]);
  await node.delete();
  const { spec } = await node.create({}, {}, { taints: [OURS] });
  await eventually(async () => (await conditionOf(node))?.status === 'True');
  t.false(JSON.stringify(await node.status()).includes('taint:'));
  host.write(DOES_NOT);
  await eventually(async () => (await conditionOf(node)).status === 'False');
  t.deepEqual(await node.taints(), spec.taints);
});

for (const lost of ['hostcaps.dev/status', RECORD]) {
  test(`a taint is still ours if ${lost} is deleted while no agent runs`, async (t) => {
    const { node, once, operate } = await tainting(t);
    for (const lift of [() => once({ config: {} }), () => operate('prune', node.name)]) {
      await node.setTaints(null);
      await once();
      await node.patchMetadata({ annotations: { [lost]: null } });
      await node.setTaints([OURS, THEIRS]);
      await lift();
      t.deepEqual([await node.taints(), recordOn(await node.get())], [[THEIRS], undefined]);
    }
  });
}

test('no version of the Node has a taint without its record, or a record without its taint', async (t) => {
  const { node, once } = await tainting(t);
  const { versions } = await node.watch(t);
  for (const value of ['a', 'b'])
    await once({ config: { rules: [{ name: 'gpu', taints: [{ ...OURS, value }] }] } });
  await once({ config: {} });
  await node.label({ done: 'true' });
  await eventually(() => versions.at(-1).metadata.labels.done);
  t.deepEqual(
    new Set(versions.map((version) => `${version.spec.taints?.[0].value} ${recordOn(version)}`)),
    new Set(['undefined undefined', ...['a', 'b'].map((v) => `${v} ${OURS.key}=${v}:NoSchedule`)]),
  );
  for (const { metadata, spec } of versions)
    if (!spec.taints) t.notRegex(metadata.annotations?.['hostcaps.dev/status'] ?? '', /taint:/);
});

test("with a kubelet's credentials a taint is refused with what to grant, and a condition works", async (t) => {
  const { node, once } = await tainting(t, { identity: kubeletKubeconfig });
  await once();
  const writes = node.writes();
  await once();
  const [skipped] = (await node.status()).skipped;
  t.like(skipped, { key: OURS.key, kind: 'taint', effect: OURS.effect, reason: 'refused' });
  t.regex(skipped.message, /grant .* patch nodes/);
  t.deepEqual(
    [await node.taints(), (await conditionOf(node)).status, node.writes()],
    [undefined, 'True', writes],
  );
});

test("Kubernetes's taints, the kubelet's conditions and the agent's own are never written", async (t) => {
  const keys = [
    'node.kubernetes.io/unschedulable',
    'node-role.kubernetes.io/control-plane',
    'karpenter.sh/disrupted',
    'ToBeDeletedByClusterAutoscaler',
  ];
  const taints = [...keys, 'hostcaps.dev/not-ready', 'not a key', 'sound'].map((key) => ({
    key,
    effect: 'NoSchedule',
  }));
  const conditions = ['Ready', 'NetworkUnavailable', 'HostCapabilitiesReady', 'KernelDeadlock'].map(
    (type) => ({ type }),
  );
  const { node, once } = await tainting(t, {
    config: { allowRestricted: keys.slice(0, 2), rules: [{ name: 'r', taints, conditions }] },
    status: {
      conditions: [
        { type: 'Ready', status: 'False' },
        { type: 'KernelDeadlock', status: 'False' },
      ],
    },
  });
  const before = (await node.get()).status.conditions;
  await once();
  t.deepEqual(await node.skipped(), {
    ...Object.fromEntries(
      [...keys, 'Ready', 'NetworkUnavailable'].map((key) => [key, 'restricted']),
    ),
    'hostcaps.dev/not-ready': 'reserved',
    HostCapabilitiesReady: 'reserved',
    'not a key': 'invalid',
    KernelDeadlock: 'conflict',
  });
  t.deepEqual(
    [await node.taints(), (await node.get()).status.conditions],
    [taints.slice(-1), before],
  );
});

test('export, explain and prune know taints and conditions', async (t) => {
  const { node, once, operate } = await tainting(t);
  await node.setTaints([THEIRS]);
  await once();
  const on = ['--node-name', node.name];
  const exported = await operate('export', 'kubelet', ...on);
  t.regex(exported.stdout, /\n--register-with-taints=example.com\/gpu=true:NoSchedule\n$/);
  t.regex(exported.stderr, /left out condition:HasGpu/);
  for (const key of [OURS.key, 'HasGpu'])
    t.regex((await operate('explain', key, ...on)).stdout, /published\n +source: +rule:gpu/);

  t.regex(
    (await operate('prune', '--dry-run', ...on)).stdout,
    /- condition:HasGpu=True\n- taint:example.com\/gpu:NoSchedule=true/,
  );
  t.is((await operate('prune', ...on)).code, 0);
  t.deepEqual(
    [await node.taints(), await conditionOf(node), await node.status()],
    [[THEIRS], undefined, null],
  );
});
