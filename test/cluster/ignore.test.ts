import { clusterTests } from '../helpers/cluster-tests.js';
import { mayPatchNodes } from '../helpers/identities.js';

const { test, setUp } = clusterTests();

const [ARCH, OS, TIER] = ['hostcaps.dev/arch', 'hostcaps.dev/os', 'example.com/tier'];
const TAINT = { key: 'example.com/gpu', effect: 'NoSchedule' };
const config = {
  labels: { [TIER]: 'a' },
  rules: [{ name: 'r', taints: [TAINT], annotations: { 'example.com/note': 'x' } }],
};
const ignoring = (node, keys) =>
  node.patchMetadata({ annotations: { 'hostcaps.dev/ignore': keys } });

test("an ignored key is neither set, repaired nor removed, and is the agent's again afterwards", async (t) => {
  const { node, once, operate } = await setUp(t, { identity: mayPatchNodes, config });
  await node.setTaints(null);
  await once();
  await ignoring(node, ` ${ARCH}, ${OS},\r\n${TIER},${TAINT.key},example.com/note,`);
  await node.label({ [ARCH]: 'mine', [OS]: null });
  await once();
  await once({ config: {} });
  const writes = node.writes();
  await once({ config: {} });
  const { metadata, spec } = await node.get();
  t.like(metadata, {
    labels: { [ARCH]: 'mine', [OS]: undefined, [TIER]: 'a' },
    annotations: { 'example.com/note': 'x' },
  });
  t.deepEqual([spec.taints, await node.skipped(), node.writes()], [[TAINT], {}, writes]);
  t.regex((await operate('explain', ARCH, '--node-name', node.name)).stdout, /decision: +ignored/);

  await ignoring(node, null);
  await once({ config: {} });
  t.like(await node.labels(), { [ARCH]: 'amd64', [OS]: 'linux', [TIER]: undefined });
  t.is(await node.taints(), undefined);
});

test("rules and the gate see the administrator's value, and prune leaves it", async (t) => {
  const { node, once, operate } = await setUp(t, {
    identity: mayPatchNodes,
    config: {
      ...config,
      rules: [...config.rules, { name: 'copy', labelsFrom: `{"copy": node.labels["${ARCH}"]}` }],
      require: [`${ARCH}=mine`],
    },
  });
  await node.setTaints(null);
  await once();
  t.is((await node.gate()).status, 'False');
  await ignoring(node, [ARCH, TIER, TAINT.key].join());
  await node.label({ [ARCH]: 'mine' });
  await once();
  t.deepEqual([(await node.labels()).copy, (await node.gate()).status], ['mine', 'True']);

  await operate('prune', '--node-name', node.name);
  t.deepEqual(
    [await node.labels(), await node.taints()],
    [{ [ARCH]: 'mine', [TIER]: 'a' }, [TAINT]],
  );
});

test('no rule can write the annotation', async (t) => {
  const annotations = { 'hostcaps.dev/ignore': ARCH };
  const { node, once } = await setUp(t, { config: { rules: [{ name: 'r', annotations }] } });
  await once();
  t.deepEqual(await node.skipped(), { 'hostcaps.dev/ignore': 'reserved' });
});
