// The real Helm and a real API server, since a mistake here would delete vendors' objects.
import fs from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { collectionOf, CRDS, installNfdCrds, NFD_API, nfdCrds } from '../helpers/chart-crds.js';
import { chartTests } from '../helpers/chart-cluster.js';
import { renderChart } from '../helpers/chart.js';
import { CORPUS, corpusFile } from '../helpers/corpus.js';
import { eventually } from '../helpers/wait.js';

const { test, helm, cluster } = chartTests();

const ON = { nfdCrds: { enabled: true } };
const object = (kind, spec) => ({
  apiVersion: 'nfd.k8s-sigs.io/v1alpha1',
  kind,
  metadata: { name: 'vendor' },
  spec,
});
const rule = (fields) => object('NodeFeatureRule', { rules: [{ name: 'a', ...fields }] });
const matching = (matchExpressions) =>
  rule({ matchFeatures: [{ feature: 'pci.device', matchExpressions }] });
const features = (value) => object('NodeFeature', { features: value });

const tryOut = (each) =>
  cluster().api.post(`${collectionOf(each)}?dryRun=All&fieldValidation=Strict`, each);
const readCrds = async () =>
  (await cluster().api.get(CRDS)).items.filter(({ spec }) => spec.group === 'nfd.k8s-sigs.io');

test("the CRDs come with their switch, and outlast it and the release with vendors' objects", async (t) => {
  const { api } = cluster();
  await helm.upgrade(t, {});
  t.deepEqual(await readCrds(), []);
  await helm.upgrade(t, ON);
  const created = await eventually(() => api.post(collectionOf(rule({})), rule({})));
  const steps = [
    () => helm.upgrade(t, ON),
    async () => t.regex(await helm.run(t, 'get', 'manifest', 'hostcaps'), /nodefeaturerules/),
    () => helm.upgrade(t, {}),
    () => helm.upgrade(t, ON),
    () => helm.run(t, 'uninstall', 'hostcaps'),
    () => helm.upgrade(t, ON),
    () => helm.run(t, 'uninstall', 'hostcaps'),
  ];
  for (const step of steps) {
    await step();
    const deletions = (await readCrds()).map(({ metadata }) => metadata.deletionTimestamp);
    t.deepEqual(deletions, [undefined, undefined]);
    t.deepEqual(await api.get(`${NFD_API}/nodefeaturerules/vendor`), created);
  }
});

test("a CRD that is another's is left as it is, and only the missing one is installed", async (t) => {
  const { api } = cluster();
  for (const { metadata } of await readCrds()) await api.delete(`${CRDS}/${metadata.name}`);
  await eventually(async () => (await readCrds()).length === 0);
  const [theirs] = nfdCrds();
  theirs.spec.names.shortNames.push('theirs');
  await api.post(CRDS, theirs);
  await helm.upgrade(t, ON);
  await helm.run(t, 'uninstall', 'hostcaps');
  t.like(await api.get(`${CRDS}/${theirs.metadata.name}`), {
    metadata: { generation: 1, annotations: undefined, labels: undefined },
    spec: { names: { shortNames: ['nfr', 'theirs'] } },
  });
  t.is((await readCrds()).length, 2);
});

test('with no connection, the list of APIs tells which CRDs the cluster has', (t) => {
  const flags = ['--api-versions', 'nfd.k8s-sigs.io/v1alpha1/NodeFeature'];
  const kinds = loadAll(renderChart(ON, undefined, flags)).flatMap(
    (each: any) => each?.spec?.names?.kind ?? [],
  );
  t.deepEqual(
    kinds.filter((kind) => kind.startsWith('NodeFeature')),
    ['NodeFeatureRule'],
  );
});

test('the schemas keep all of a sound object, and leave mistakes of meaning to the agent', async (t) => {
  await cluster().api.delete(`${CRDS}/${nfdCrds()[0].metadata.name}`);
  await eventually(async () => (await readCrds()).length === 1);
  await installNfdCrds(cluster());
  const cases = CORPUS ? fs.readdirSync(path.join(CORPUS, 'nfd/rules')) : [];
  const recorded = cases.flatMap((name) => JSON.parse(`${corpusFile('nfd/rules', name)}`).objects);
  for (const each of [
    object('NodeFeatureRule', { rules: [] }),
    object('NodeFeature', {}),
    matching({ a: { op: 'Exists', value: ['too many'], type: 'other' } }),
    rule({ matchAny: [{ matchFeatures: [{ feature: 'a.b', matchName: { op: 'GeLe' } }] }] }),
    rule({ taints: [{ key: 'a', effect: 'Other', timeAdded: '2026-01-01T00:00:00Z' }] }),
    features({
      flags: { 'a.b': { elements: { c: {} } } },
      attributes: { 'a.b': { elements: { c: 'd' } } },
      instances: { 'a.b': { elements: [{ attributes: { c: 'd' } }] } },
    }),
    ...recorded,
  ]) {
    const { spec } = await tryOut({ ...each, metadata: { name: 'tried' } });
    t.deepEqual(spec, each.spec);
  }
});

test("the schemas reject what NFD's do", async (t) => {
  for (const [each, message] of [
    [object('NodeFeatureRule', undefined), /spec: Required/],
    [object('NodeFeatureRule', {}), /rules: Required/],
    [rule({ name: undefined }), /name: Required/],
    [rule({ labels: { a: true } }), /must be of type string/],
    [rule({ extendedResources: { a: 1 } }), /must be of type string/],
    [rule({ taints: [{ key: 'a' }] }), /effect: Required/],
    [rule({ matchAny: [{}] }), /matchFeatures: Required/],
    [rule({ matchFeatures: [{}] }), /feature: Required/],
    [rule({ matchAll: [] }), /unknown field/],
    [matching({ vendor: { op: 'in', value: ['8086'] } }), /Unsupported value/],
    [matching({ vendor: { op: 'In', value: [8086] } }), /must be of type string/],
    [matching({ vendor: { value: ['8086'] } }), /op: Required/],
    [matching({ vendor: ['8086'] }), /must be of type object/],
    [matching(['vendor']), /must be of type object/],
    [features({ flags: { 'a.b': {} } }), /elements: Required/],
    [features({ instances: { 'a.b': { elements: [{}] } } }), /attributes: Required/],
  ] as const)
    await t.throwsAsync(tryOut(each), { message });
});
