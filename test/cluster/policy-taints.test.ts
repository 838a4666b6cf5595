import { chartTests, denied } from '../helpers/chart-cluster.js';
import { createSharedNode, OUR_TAINT, THEIR_TAINT } from '../helpers/foreign-fields.js';
import { createHostTree } from '../helpers/host-tree.js';
import { runProgram } from '../helpers/program.js';

const { test, setUp, install } = chartTests();

const taint = (key, more = {}) => ({ key, effect: 'NoSchedule', ...more });
const tainting = (...keys) => ({ rules: [{ name: 'a', taints: keys.map((key) => taint(key)) }] });

const GPU = 'example.com/gpu';
const UNREACHABLE = taint('node.kubernetes.io/unreachable', {
  effect: 'NoExecute',
  timeAdded: '2026-01-01T00:00:00Z',
});
const THEIRS = [THEIR_TAINT, UNREACHABLE];
const TAINTS = /not allowed to modify taints/;
const SPEC = /in a Node's spec/;

async function setUpTaints(t, values, taints: object[] = THEIRS) {
  const { node, pod } = await setUp(t, values);
  await createSharedNode(node);
  await node.setTaints(taints);
  const patch = (spec) => pod.merge(`${node.path}?fieldManager=hostcaps`, { spec });
  const set = (list) => patch({ taints: list });
  const setRecorded = (value, annotation = 'hostcaps.dev/taints') =>
    pod.merge(`${node.path}?fieldManager=hostcaps`, {
      metadata: { annotations: { [annotation]: value } },
      spec: { taints: [...taints, taint(GPU, { value: `recorded-${value}` })] },
    });
  async function canAddChangeAndRemove(key) {
    for (const own of [[taint(key)], [taint(key, { value: 'b', effect: 'NoExecute' })], []])
      t.deepEqual((await set([...taints, ...own])).spec.taints, [...taints, ...own]);
  }
  async function cannotAddOrRemove(key) {
    await denied(t, set([...taints, taint(key)]), TAINTS, key);
    await node.setTaints([...taints, taint(key)]);
    await denied(t, set(taints), TAINTS, key);
    await node.setTaints(taints);
  }
  return { node, patch, set, setRecorded, canAddChangeAndRemove, cannotAddOrRemove };
}

test('a token writes the taints that the values name, and no others', async (t) => {
  const { canAddChangeAndRemove, cannotAddOrRemove } = await setUpTaints(t, {
    config: { ...tainting(GPU, 'bare'), labels: { 'example.com/label': 'a' } },
    admissionPolicy: { extraKeys: ['example.com/extra'], extraDomains: ['example.org'] },
  });
  for (const key of [GPU, 'bare', 'example.com/extra', 'a.example.org/a', 'gpu.hostcaps.dev/a'])
    await canAddChangeAndRemove(key);
  for (const key of [
    'example.com/label',
    'nothostcaps.dev/a',
    'example.org',
    'feature.node.kubernetes.io/a',
    OUR_TAINT.key,
  ])
    await cannotAddOrRemove(key);
});

test("no value opens Kubernetes's own taints", async (t) => {
  const keys = [
    'node.kubernetes.io/out-of-service',
    'node-role.kubernetes.io/control-plane',
    'node.cloudprovider.kubernetes.io/uninitialized',
    'readiness.k8s.io/a',
    'ToBeDeletedByClusterAutoscaler',
  ];
  const { cannotAddOrRemove } = await setUpTaints(t, {
    config: { ...tainting(...keys), allowRestricted: keys, nfd: { objects: true, taints: true } },
    admissionPolicy: { extraKeys: keys, extraDomains: ['io', 'kubernetes.io'] },
  });
  for (const key of keys) await cannotAddOrRemove(key);
});

test("nfd.taints opens NFD's domain alone, and nfd.objects opens none", async (t) => {
  const nfd = { objects: true, taints: true };
  const { set, canAddChangeAndRemove, cannotAddOrRemove } = await setUpTaints(t, {
    config: { nfd },
  });
  for (const key of ['feature.node.kubernetes.io/a', 'a.feature.node.kubernetes.io/a'])
    await canAddChangeAndRemove(key);
  for (const key of ['nvidia.com/gpu', 'profile.node.kubernetes.io/a'])
    await cannotAddOrRemove(key);
  await install(t, { config: { nfd: { objects: true } } });
  await denied(t, set([...THEIRS, taint('feature.node.kubernetes.io/a')]), /cannot patch|spec/);
});

test("others' taints and the rest of the spec stay as they are", async (t) => {
  const { set, patch } = await setUpTaints(t, { config: tainting(GPU) });
  for (const taints of [
    [UNREACHABLE],
    [{ ...THEIR_TAINT, value: 'a' }, UNREACHABLE],
    [{ ...THEIR_TAINT, effect: 'NoExecute' }, UNREACHABLE],
    [...THEIRS, { ...THEIR_TAINT, effect: 'NoExecute' }],
  ])
    await denied(t, set([...taints, taint(GPU)]), /taints: (.+, )?example.com\/theirs:No/);
  await denied(t, set([THEIR_TAINT, { ...UNREACHABLE, timeAdded: undefined }]), TAINTS);
  await denied(t, set(THEIRS.toReversed()), SPEC);
  await denied(t, set(null), TAINTS);
  for (const more of [{ unschedulable: true }, { podCIDR: '192.0.2.0/24' }])
    await denied(t, patch({ taints: [...THEIRS, taint(GPU)], ...more }), SPEC);
});

test('a patch of the taints may write their record, and no other annotation', async (t) => {
  const { setRecorded } = await setUpTaints(t, { config: tainting(GPU) });
  for (const value of ['a', 'b', null]) await t.notThrowsAsync(setRecorded(value));
  await denied(t, setRecorded('c', 'hostcaps.dev/other'), /who manages a field/);
  await denied(t, setRecorded('c', 'example.com/other'), /only its own annotations/);
});

test('the start-up taint can be lifted, but not added or changed', async (t) => {
  const config = { ...tainting(GPU, OUR_TAINT.key), liftTaint: true };
  const { set } = await setUpTaints(t, { config }, [OUR_TAINT]);
  await denied(t, set([{ ...OUR_TAINT, effect: 'NoExecute' }]), TAINTS);
  await set([OUR_TAINT, taint(GPU)]);
  t.is((await set([])).spec.taints, undefined);
  await denied(t, set([OUR_TAINT]), TAINTS);
});

test('liftTaint alone opens no other taint', async (t) => {
  const values = {
    config: { liftTaint: true },
    admissionPolicy: { extraDomains: ['example.org'] },
  };
  const { cannotAddOrRemove } = await setUpTaints(t, values);
  for (const key of ['hostcaps.dev/a', 'example.org/a']) await cannotAddOrRemove(key);
});

test('taints can change while the server folds old managers', async (t) => {
  const { node, set, setRecorded } = await setUpTaints(t, { config: tainting(GPU) }, []);
  for (let n = 0; n < 24; n++) {
    // Among entries of one second the server folds by name, so each round's are made older.
    const past = `${1990 + n}-01-01T00:00:00Z`;
    const managedFields = (await node.get()).metadata.managedFields.map((entry) => ({
      ...entry,
      time: entry.time > past ? past : entry.time,
    }));
    const metadata = { labels: { [`example.com/${n}`]: '' }, managedFields };
    const spec = n % 5 === 0 ? { taints: [taint(GPU, { value: 'theirs' })] } : {};
    await node.cluster.api.merge(`${node.path}?fieldManager=writer-${n}`, { metadata, spec });
    await t.notThrowsAsync(set(n % 3 === 2 ? [] : [taint(GPU, { value: `${n}` })]), `write ${n}`);
    // The record's last writer must get old enough to be folded.
    if (n % 11 === 0) await t.notThrowsAsync(setRecorded(`${n}`), `record ${n}`);
  }
  await t.notThrowsAsync(setRecorded('last'));
});

test('the agent sets and lifts a taint, and one that the policy refuses costs only itself', async (t) => {
  const { node, kubeconfig } = await setUp(t, { config: tainting(GPU) });
  await node.create({ a: 'b' });
  await node.setTaints(THEIRS);
  const host = createHostTree(t);
  const once = async (config) => {
    const args = ['--once', '--kubeconfig', kubeconfig];
    const { code, stderr } = await runProgram(t, { host, config, args });
    t.is(code, 0, stderr);
    return node.taints();
  };
  t.deepEqual(await once(tainting(GPU, 'example.com/unnamed')), [...THEIRS, taint(GPU)]);
  t.deepEqual(Object.values(await node.skipped()), ['refused']);
  t.deepEqual(await once({ rules: [{ ...tainting(GPU).rules[0], when: 'false' }] }), THEIRS);
  t.deepEqual(await node.skipped(), {});

  // With no Helm to look up the release before, the refusal is reported for as long as it lasts.
  await once(tainting(GPU));
  await install(t, {});
  for (let run = 0; run < 2; run++) {
    t.deepEqual(await once({}), [...THEIRS, taint(GPU)]);
    t.deepEqual(Object.values(await node.skipped()), ['refused']);
  }
  await node.setTaints(THEIRS);
  await once({});
  t.deepEqual(await node.skipped(), {});
});
