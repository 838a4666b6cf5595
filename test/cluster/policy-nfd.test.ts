// With nfd.objects, a token may write the unrestricted keys that are nobody else's.
import fs from 'node:fs';
import path from 'node:path';
import { restriction } from '../../src/model/restricted.js';
import { chartTests, denied } from '../helpers/chart-cluster.js';
import { installNfdCrds, NFD_API } from '../helpers/chart-crds.js';
import { createSharedNode, THEIRS } from '../helpers/foreign-fields.js';
import { createHostTree } from '../helpers/host-tree.js';
import { createObject, ruleObject } from '../helpers/object-cluster.js';
import { PROJECT } from '../helpers/paths.js';
import { runProgram } from '../helpers/program.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp, install } = chartTests();

const OBJECTS = { config: { nfd: { objects: true } } };
const REFUSAL = /hostcaps (may|is not)/;
const KEY = 'vendor.example/a';
const MAPS = {
  labels: (labels) => ({ metadata: { labels } }),
  annotations: (annotations) => ({ metadata: { annotations } }),
  capacity: (capacity) => ({ status: { capacity } }),
};
const everywhere = (value, key = KEY) => ({
  metadata: { labels: { [key]: value }, annotations: { [key]: value } },
  status: { capacity: { [key]: value } },
});

async function setUpShared(t, values: object = OBJECTS) {
  const { node, pod, apply } = await setUp(t, values);
  await createSharedNode(node);
  const patch = (body, query = '') =>
    pod.merge(`${node.path}/status?fieldManager=hostcaps${query}`, body);
  const patchAs = (manager, body) =>
    node.cluster.api.merge(`${node.path}/status?fieldManager=${manager}`, body);
  return { node, pod, apply, patch, patchAs };
}

test("nfd.objects alone lets a token read NFD's objects, and not write them", async (t) => {
  const { node, pod } = await setUp(t, { nfdCrds: { enabled: true } });
  await installNfdCrds(node.cluster);
  const paths = ['nodefeaturerules', 'nodefeatures'].map((name) => `${NFD_API}/${name}`);
  for (const each of paths) await denied(t, pod.get(each), /cannot list/);
  await install(t, OBJECTS);
  for (const each of paths) t.like(await eventually(() => pod.get(each)), { items: [] });
  await denied(t, pod.post(paths[0], {}), /cannot create/);
});

test("a token can set, change and remove a vendor's keys", async (t) => {
  const { apply, patch } = await setUpShared(t);
  for (const key of [KEY, 'sgx.feature.node.kubernetes.io/epc']) {
    for (const value of ['1', '2'])
      t.like(await apply(everywhere(value, key)), everywhere(value, key));
    t.like(await patch(everywhere(null, key)), everywhere(undefined, key));
  }
});

test('a resource can leave allocatable only as it leaves capacity', async (t) => {
  const { node, apply, patch } = await setUpShared(t);
  const key = 'feature.node.kubernetes.io/slots';
  await apply(MAPS.capacity({ [key]: '1' }));
  await node.patchStatus({ allocatable: { [key]: '1', cpu: '2' } });
  const gone = { [key]: null };
  for (const status of [
    { allocatable: gone },
    { capacity: gone, allocatable: { [key]: '2' } },
    { capacity: gone, allocatable: { ...gone, cpu: null } },
    { capacity: { cpu: null }, allocatable: { cpu: null } },
  ])
    await denied(t, patch({ status }), REFUSAL);
  const { status } = await patch({ status: { capacity: gone, allocatable: gone } });
  t.like(status.allocatable, { [key]: undefined, cpu: '2' });
});

test('the policy restricts the same new keys as the agent does', async (t) => {
  const { patch } = await setUpShared(t);
  const source = fs.readFileSync(path.join(PROJECT, 'src/model/restricted.ts'), 'utf8');
  const domains = source.match(/(?<=')[a-z0-9-]+(\.[a-z0-9-]+)+(?=')/g);
  t.true(domains.length > 15);
  const keys = [...domains, 'beta.kubernetes.io', 'azure.com', 'io']
    .flatMap((domain) => [domain, `a.${domain}`, `a${domain}`, `${domain}.example`])
    .map((domain) => `${domain}/os`)
    .filter((key) => key !== 'kubernetes.io/os');
  for (const key of keys) {
    for (const [map, body] of Object.entries(MAPS)) {
      const isAllowed = await patch(body({ [key]: '1' }), '&dryRun=All').then(Boolean, (error) => {
        t.regex(error.message, REFUSAL);
        return false;
      });
      t.is(isAllowed, !restriction(key, []), `${key} in ${map}`);
    }
  }
  await denied(t, patch(MAPS.capacity({ pods: '1' })), REFUSAL);
});

test("a token can do nothing to another writer's key", async (t) => {
  const { node, apply, patch, patchAs } = await setUpShared(t);
  for (const [map, body] of Object.entries(MAPS)) {
    for (const [key, value] of Object.entries(THEIRS[map])) {
      for (const each of [value, '1']) await denied(t, apply(body({ [key]: each })), REFUSAL, key);
      await denied(t, patch(body({ [key]: null })), REFUSAL, key);
    }
  }
  await apply(everywhere('1'));
  await patchAs('kubectl', everywhere('2'));
  await apply({ metadata: { labels: { 'vendor.example/shared': '1' } } });
  await node.applyAs('gitops', { 'vendor.example/shared': '1' });
  for (const value of ['3', null]) {
    await denied(t, patch(MAPS.labels({ 'vendor.example/shared': value })), REFUSAL);
    for (const body of Object.values(MAPS)) await denied(t, patch(body({ [KEY]: value })), REFUSAL);
  }
});

test('a token recovers its keys from a kubelet that registers again, and from cleared managedFields', async (t) => {
  const { node, apply } = await setUpShared(t);
  await apply(everywhere('1'));
  await node.patchStatus({ capacity: { [KEY]: '0' } });
  t.like(await apply(everywhere('1')), everywhere('1'));
  for (const othersApplyFirst of [false, true]) {
    await node.patchMetadata({ managedFields: [{}] });
    if (othersApplyFirst) await node.applyAs('gitops', { 'example.com/applied': '' });
    for (const value of ['1', '2']) t.like(await apply(everywhere(value)), everywhere(value));
    await denied(t, apply(MAPS.labels({ 'node-restriction.kubernetes.io/pci': 'true' })), REFUSAL);
  }
});

for (const [mode, nfd] of Object.entries({
  labels: { labels: true },
  objects: { objects: true },
})) {
  test(`with nfd.${mode}, a token shares all that NFD lists, and cannot add to the lists`, async (t) => {
    const { apply, patch, patchAs } = await setUpShared(t, { config: { nfd } });
    const lists = ['feature-labels', 'feature-annotations', 'extended-resources'].map(
      (name) => `nfd.node.kubernetes.io/${name}`,
    );
    for (const key of [...lists, `blue.${lists[0]}`])
      await denied(t, patch(MAPS.annotations({ [key]: 'example.com/unmanaged' })), REFUSAL);
    await patchAs('nfd-master', everywhere('1'));
    await patchAs(
      'nfd-master',
      MAPS.annotations(Object.fromEntries(lists.map((key) => [key, `a,${KEY}`]))),
    );
    await t.notThrowsAsync(apply(everywhere('1')));
    for (const body of Object.values(MAPS))
      for (const value of ['2', null]) await denied(t, patch(body({ [KEY]: value })), REFUSAL);
  });

  test(`with nfd.${mode}, a token may shorten NFD's lists only on a Node that was adopted`, async (t) => {
    const { patch, patchAs } = await setUpShared(t, { config: { nfd } });
    const mark = MAPS.annotations({ 'hostcaps.dev/nfd-adopted': 'true' });
    const listing = (value, name = 'feature-labels') =>
      MAPS.annotations({ [`nfd.node.kubernetes.io/${name}`]: value });
    const many = Array.from({ length: 300 }, (_, n) => `vendor.example/key-${n}`);
    await patchAs('nfd-master', listing(many.join()));
    await patchAs('nfd-master', listing('v1', 'master.version'));
    for (const body of [mark, listing(many[0]), listing(null)])
      await denied(t, patch(body), REFUSAL);

    await patchAs('hostcaps-adopt', mark);
    for (const body of [listing('other'), listing('a', 'taints'), listing(null, 'master.version')])
      await denied(t, patch(body), REFUSAL);
    for (const value of [many.slice(1).join(), null]) await t.notThrowsAsync(patch(listing(value)));
  });
}

test('whatever the values name, a token cannot touch hostcaps.dev/ignore', async (t) => {
  const key = 'hostcaps.dev/ignore';
  const { node, apply, patch } = await setUpShared(t, {
    config: { ...OBJECTS.config, rules: [{ name: 'a', annotations: { [key]: 'a' } }] },
    admissionPolicy: { extraKeys: [key], extraDomains: ['dev'] },
  });
  await denied(t, apply(MAPS.annotations({ [key]: 'a' })), /own annotations/);
  await node.patchMetadata({ annotations: { [key]: 'a' } });
  for (const managedFields of [undefined, [{}]]) {
    await node.patchMetadata({ managedFields });
    await denied(t, apply(MAPS.annotations({ [key]: 'a' })), /own annotations/);
    for (const value of ['b', null])
      await denied(t, patch(MAPS.annotations({ [key]: value })), /own annotations/);
  }
});

test("the agent publishes a vendor's rule with no further values, and withdraws it when nfd.objects goes", async (t) => {
  const { node, kubeconfig } = await setUp(t, OBJECTS);
  await createSharedNode(node);
  await installNfdCrds(node.cluster);
  const entries = { [KEY]: '2000' };
  const labels = { ...entries, 'example.com/applied': 'taken' };
  const rule = { labels, annotations: entries, extendedResources: entries };
  await createObject(t, node.cluster, ruleObject('vendor', rule));
  const host = createHostTree(t);
  const once = async (config) => {
    const args = ['--once', '--kubeconfig', kubeconfig];
    const { code, stderr } = await runProgram(t, { host, config, args });
    t.is(code, 0, stderr);
    t.notRegex(stderr, /refused/);
    return node.get();
  };
  const published = { ...everywhere('2000'), status: { capacity: { [KEY]: '2k' } } };
  t.like(await once(OBJECTS.config), published);
  t.deepEqual(await node.skipped(), { 'example.com/applied': 'conflict' });
  await node.patchStatus({ capacity: { [KEY]: '0' } });
  t.like(await once(OBJECTS.config), published);
  await install(t, {});
  t.like(await once({}), everywhere(undefined));
});
