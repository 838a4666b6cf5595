// The ways in which a pod's token could come to manage what is not its own.
import { chartTests, denied } from '../helpers/chart-cluster.js';
import { createSharedNode, THEIR_TAINT, THEIRS, ZONE } from '../helpers/foreign-fields.js';
import { FORGERIES } from '../helpers/random-requests.js';

const { test, setUp } = chartTests();

const VALUES = { config: { liftTaint: true, nfd: { labels: true } } };
const LABELS = /not allowed to modify labels/;

async function setUpShared(t) {
  const { node, pod, apply } = await setUp(t, VALUES);
  await createSharedNode(node);
  const label = (labels) =>
    pod.merge(`${node.path}/status?fieldManager=hostcaps`, { metadata: { labels } });
  const lift = (managedFields?) =>
    pod.merge(`${node.path}?fieldManager=hostcaps&dryRun=All`, {
      metadata: { managedFields },
      spec: { taints: [THEIR_TAINT] },
    });
  return { node, apply, label, lift };
}

test('a token cannot share a foreign key, or adopt one that has no manager', async (t) => {
  const { apply } = await setUpShared(t);
  for (const [key, value] of Object.entries(THEIRS.labels))
    await denied(t, apply({ metadata: { labels: { [key]: value } } }), LABELS, key);
  for (const [key, value] of Object.entries(THEIRS.annotations))
    await denied(t, apply({ metadata: { annotations: { [key]: value } } }), /annotations/, key);
  for (const [key, value] of Object.entries(THEIRS.capacity))
    await denied(t, apply({ status: { capacity: { [key]: value } } }), /resources/, key);
});

test('a token cannot take a key with another spelling of its value', async (t) => {
  const { node, apply } = await setUpShared(t);
  t.regex(JSON.stringify((await node.get()).metadata.managedFields), /f:nvidia.com\/gpu/);
  const labels = { 'node-role.kubernetes.io/control-plane': null };
  await denied(t, apply({ metadata: { labels } }), LABELS);
  await denied(t, apply({ status: { capacity: { 'nvidia.com/gpu': '8000m' } } }), /resources/);
});

test('a token cannot take a key that it already shares, but can let go of it', async (t) => {
  const { node, apply } = await setUpShared(t);
  const key = 'topology.kubernetes.io/region';
  await apply({ metadata: { labels: { [key]: '' } } });
  await node.applyAs('controller', { [key]: '' });
  await denied(t, apply({ metadata: { labels: { [key]: null } } }), LABELS);
  t.is((await apply({})).metadata.labels[key], '');
});

test('a token cannot remove a key that has left the config while another writer shares it', async (t) => {
  const { node, label } = await setUpShared(t);
  const labels = { 'example.com/shared': 'x', 'example.com/sole': 'x' };
  await node.applyAs('hostcaps', labels);
  await node.applyAs('controller', { 'example.com/shared': 'x' });
  await denied(t, label({ 'example.com/shared': null }), LABELS);
  await denied(t, label({ 'example.com/sole': 'y' }), LABELS);
  t.false('example.com/sole' in (await label({ 'example.com/sole': null })).metadata.labels);
});

test('a token cannot manage a foreign condition or any other field', async (t) => {
  const { apply } = await setUpShared(t);
  for (const body of [
    { status: { conditions: [{ type: 'Ready', status: 'True' }] } },
    { status: { nodeInfo: { machineID: 'm' } } },
    { status: { allocatable: { 'example.com/unmanaged': '8' } } },
    { metadata: { finalizers: ['example.com/keep'] } },
  ])
    await denied(t, apply(body), /who manages/, JSON.stringify(body));
  await denied(t, apply({ metadata: { generateName: 'a-' } }), /other metadata/);
});

test("a token cannot write under another manager's name", async (t) => {
  const { apply } = await setUpShared(t);
  const metadata = { labels: { 'hostcaps.dev/a': 'x' } };
  await denied(t, apply({ metadata }, 'kubelet'), /only as the field manager hostcaps/);
});

test('the request that lifts the taint cannot rewrite managedFields', async (t) => {
  const { node, apply, lift } = await setUpShared(t);
  await apply({ metadata: { labels: { 'hostcaps.dev/a': 'x' } } });
  const entries = (await node.get()).metadata.managedFields;
  await lift(entries);
  for (const [name, forge] of Object.entries(FORGERIES)) {
    for (const [index, { manager }] of entries.entries()) {
      if (manager === 'hostcaps' && ['seize', 'copy'].includes(name)) continue;
      await denied(t, lift(forge(entries, index)), /hostcaps (may|is not)/, `${name} ${manager}`);
    }
  }
});

test('the taint can be lifted where the server folds old managers, and the fold cannot be forged', async (t) => {
  const { node, lift } = await setUpShared(t);
  // At ten Update entries the lift makes the first fold, and at eleven it adds to that one.
  for (const count of [10, 11]) {
    let { managedFields } = (await node.get()).metadata;
    const updates = managedFields.filter(({ operation }) => operation === 'Update').length;
    for (let n = updates; n < count; n++) {
      const metadata = { labels: { [`example.com/${n}`]: '', [`example.com/spare-${count}`]: '' } };
      await node.cluster.api.merge(`${node.path}?fieldManager=writer-${n}`, { metadata });
    }
    // Among entries of one second the server folds by name, which would pick the agent's. It
    // ignores a patch of times alone, so a spare label goes too.
    ({ managedFields } = (await node.get()).metadata);
    await node.patchMetadata({
      labels: { [`example.com/spare-${count}`]: null },
      managedFields: managedFields.map((entry) => ({ ...entry, time: '2001-01-01T00:00:00Z' })),
    });
    ({ managedFields } = (await lift()).metadata);
    const index = managedFields.findIndex(({ manager }) => manager === 'ancient-changes');
    const { fieldsV1 } = managedFields[index];
    await lift(managedFields);
    for (const forged of [
      { ...fieldsV1, 'f:metadata': { 'f:labels': { [`f:${ZONE}`]: {} } } },
      { ...fieldsV1, 'f:spec': { ...fieldsV1['f:spec'], 'f:podCIDR': {} } },
    ]) {
      const entries = managedFields.with(index, { ...managedFields[index], fieldsV1: forged });
      await denied(t, lift(entries), /fields of ancient-changes/);
    }
  }
});

test('cleared managedFields let a token share a standard key, and do no more', async (t) => {
  const { node, apply, label } = await setUpShared(t);
  await node.patchMetadata({ managedFields: [{}] });
  const labels = { 'node-role.kubernetes.io/control-plane': '' };
  await denied(t, apply({ metadata: { labels } }), LABELS);
  await apply({ metadata: { labels: { [ZONE]: 'a' } } });
  for (const value of ['b', null]) await denied(t, label({ [ZONE]: value }), LABELS);
});

test('a token can share a label that NFD lists, and do no more', async (t) => {
  const { node, apply, label } = await setUpShared(t);
  const listed = ['example.com/applied', 'example.com/unmanaged'];
  await node.patchMetadata({
    annotations: { 'nfd.node.kubernetes.io/feature-labels': listed.join() },
  });
  await apply({ metadata: { labels: Object.fromEntries(listed.map((key) => [key, ''])) } });
  await denied(t, apply({ metadata: { labels: { [listed[0]]: null, [listed[1]]: '' } } }), LABELS);
  for (const key of listed)
    for (const value of ['b', null]) await denied(t, label({ [key]: value }), LABELS);
});
