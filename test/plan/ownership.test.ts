import test from 'ava';
import { EMPTY_NODE } from '../../src/model/node.js';
import { applied, edited, wouldWrite } from '../helpers/model-node.js';
import { FAILED, gpus, planner, reasonsIn } from '../helpers/planning.js';

const RACK = 'example.com/rack';
const GPU = 'pci.hostcaps.dev/0302_10de';
const withRack = (value) => planner({ labels: { [RACK]: value } });
const managedBy = (node, ...names) => ({
  ...node,
  managers: new Map([...node.managers.keys()].map((id) => [id, names])),
});

test('the placeholder manager is no rival, but any other is', async (t) => {
  const node = (await withRack('a')).settle();
  const [changed, dropped] = [await withRack('b'), await planner()];
  const cleared = managedBy(node, 'before-first-apply');
  t.is(changed.plan({}, cleared).entries.get(RACK), 'b');
  t.deepEqual(dropped.plan({}, cleared).evictions, [RACK]);

  const taken = managedBy(node, 'kubectl');
  t.deepEqual(reasonsIn(changed.plan({}, taken)), [`${RACK} config conflict`]);
  t.deepEqual(dropped.plan({}, taken).changes, []);
  // With no manager to go by, the value on record tells ours from another writer's.
  const rewritten = { ...cleared, entries: new Map(cleared.entries).set(RACK, 'theirs') };
  t.deepEqual(dropped.plan({}, rewritten).changes, []);
});

test('a label is left out of the apply, but the last one, a shared one and any other kind are removed by name', async (t) => {
  const rules = [{ name: 'r', annotations: { note: 'x' } }];
  const node = (await planner({ labels: { [RACK]: 'a' }, rules })).settle({ pci: gpus(1) });
  const { plan } = await planner();
  t.deepEqual(plan({}, edited(node, GPU, '1', { coOwn: true })).evictions, [
    'annotation:note',
    GPU,
  ]);
  const last = plan({ os: { state: 'disabled' } }, node);
  t.deepEqual(
    [last.entries.size, last.evictions.toSorted()],
    [0, [...node.entries.keys()].toSorted()],
  );
});

test("another writer's equal value is left to them, unless the key is in our domains", async (t) => {
  const { plan } = await withRack('a');
  const result = plan({ pci: gpus(1) }, edited(edited(EMPTY_NODE, RACK, 'a'), GPU, '1'));
  t.deepEqual(
    [result.entries.has(RACK), result.entries.get(GPU), result.skipped],
    [false, '1', []],
  );
});

test('a co-owned key outside our domains is given up, and not removed or changed', async (t) => {
  const node = edited((await withRack('a')).settle(), RACK, 'a', { coOwn: true });
  for (const { plan } of [await planner(), await withRack('b')]) {
    const result = plan({}, node);
    t.deepEqual([result.changes, result.changesOwnership], [[], true]);
    t.deepEqual(applied(node, result).managers.get(RACK), ['other']);
  }
});

test('a label that NFD lists is shared but never changed or removed', async (t) => {
  const tracked = (node) => edited(node, 'annotation:nfd.node.kubernetes.io/feature-labels', RACK);
  t.is(
    (await withRack('a')).plan({}, tracked(edited(EMPTY_NODE, RACK, 'a'))).entries.get(RACK),
    'a',
  );
  const node = tracked((await withRack('a')).settle());
  for (const { plan } of [await planner(), await withRack('b')])
    t.is(applied(node, plan({}, node)).entries.get(RACK), 'a');
});

test('a held label is not sent with a value that someone else wrote', async (t) => {
  const { plan, settle } = await planner();
  const node = edited(settle({ pci: gpus(1) }), GPU, 'forged');
  t.false(plan({ pci: FAILED }, node).entries.has(GPU));
  t.deepEqual(plan({}, node).evictions, [GPU]);
});

test('a refused change leaves the entry as it was, and costs no other', async (t) => {
  const node = (await withRack('a')).settle();
  const history = { isRefused: ({ id }) => id === RACK };
  for (const { plan } of [await planner(), await withRack('b')]) {
    const result = plan({ pci: gpus(1) }, node, history);
    t.deepEqual([result.entries.get(RACK), result.entries.get(GPU)], ['a', '1']);
    t.deepEqual(reasonsIn(result), [`${RACK} config refused`]);
    const after = applied(node, result);
    t.false(wouldWrite(after, plan({ pci: gpus(1) }, after, history)));
  }
});

test('a refused removal is given up only for a zeroed resource outside our domains', async (t) => {
  const { plan } = await planner();
  for (const [key, zeroedBy, isGivenUp] of [
    ['example.com/slots', 'kubelet', true],
    ['example.com/slots', undefined, false],
    ['hostcaps.dev/slots', 'kubelet', false],
  ]) {
    const id = `resource:${key}`;
    const rules = [{ name: 'r', resources: { [key]: zeroedBy ? 2 : 0 } }];
    const settled = (await planner({ rules })).settle();
    const node = zeroedBy ? edited(settled, id, '0') : settled;
    t.deepEqual(plan({}, node).evictions, [id]);
    const result = plan({}, node, { isRefused: (change) => change.id === id });
    t.is(result.skipped.length, isGivenUp ? 0 : 1);
    t.deepEqual(plan({}, applied(node, result)).evictions, isGivenUp ? [] : [id]);
  }
});

test("a label's key cannot pass for an entry of another kind", async (t) => {
  const { plan } = await planner({
    labels: { 'annotation:a': 'x', 'resource:example.com/a': '1' },
  });
  t.deepEqual(
    plan().skipped.map(({ reason }) => reason),
    ['invalid', 'invalid'],
  );
  t.deepEqual(
    [...plan().entries.keys()].filter((id) => id.includes(':')),
    [],
  );
});

test("a node class is Karpenter's only if another writer set its label", async (t) => {
  const nodeClass = { group: 'example.com', kind: 'RackNodeClass', name: 'a' };
  const pooled = edited(EMPTY_NODE, 'karpenter.sh/nodepool', 'pool');
  const { plan } = await planner();
  const ours = (await planner({ nodeClass })).settle({}, pooled);
  t.is(ours.entries.get('example.com/racknodeclass'), 'a');
  t.is(plan({}, ours).nodeClass, undefined);
  t.deepEqual(plan({}, edited(ours, 'karpenter.k8s.aws/ec2nodeclass', 'b')).nodeClass, {
    group: 'karpenter.k8s.aws',
    kind: 'EC2NodeClass',
    name: 'b',
  });
});
