// The server denies a request whose checks cost too much, so the policy is tried at the limit.
import { chartTests } from '../helpers/chart-cluster.js';
import { createSharedNode, THEIR_TAINT } from '../helpers/foreign-fields.js';

const { test, setUp, install } = chartTests();

const MOST_LABELS = 5000;
const BASE = { config: { liftTaint: true, nfd: { labels: true } } };

const keysIn = (domain, count = MOST_LABELS) =>
  Array.from({ length: count }, (_, n) => `${domain}/${String(n).padStart(63, 'k')}`);
const labelsOf = (keys, value) => Object.fromEntries(keys.map((key) => [key, value]));

const NAMED = keysIn('example.org');

for (const [kind, keys, values] of [
  ['in its domain', keysIn('feature.hostcaps.dev'), {}],
  [
    'in an extra domain',
    keysIn('a.example.org'),
    { admissionPolicy: { extraDomains: ['example.net', 'example.org'] } },
  ],
  ['that the config names', NAMED, { config: { ...BASE.config, labels: labelsOf(NAMED, 'a') } }],
  [
    "that vendors' rules give",
    keysIn('device.vendor.example'),
    { config: { ...BASE.config, nfd: { objects: true } } },
  ],
] as const) {
  test(`a token can set, change and remove 5,000 labels ${kind}`, async (t) => {
    const { node, pod } = await setUp(t, { ...BASE, ...values });
    await createSharedNode(node);
    for (let n = 0; n < 20; n++)
      await node.applyAs(`writer-${n}`, labelsOf(keysIn(`${n}.example.com`, 25), ''));
    const apply = async (labels) => {
      const { metadata } = await pod.apply(`${node.path}/status?fieldManager=hostcaps&force=true`, {
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: node.name, labels },
      });
      return new Set(keys.map((key) => metadata.labels[key]));
    };
    for (const value of ['a', 'b'])
      t.deepEqual(await apply(labelsOf(keys, value)), new Set([value]));
    await pod.merge(`${node.path}?fieldManager=hostcaps`, { spec: { taints: [THEIR_TAINT] } });

    await install(t, BASE);
    t.deepEqual(await apply({ 'hostcaps.dev/a': '' }), new Set([undefined]));
  });
}

test('a token can set, change and remove 200 taints and 200 conditions', async (t) => {
  const keys = keysIn('example.org', 200);
  const taintsOf = (list, value?) => list.map((key) => ({ key, value, effect: 'NoSchedule' }));
  const rules = keys.map((key, n) => ({
    name: `r${n}`,
    taints: taintsOf([key]),
    conditions: [{ type: key }],
  }));
  const { node, pod, apply } = await setUp(t, { config: { rules } });
  await createSharedNode(node);
  const theirs = taintsOf(keysIn('example.com', 50));
  await node.setTaints(theirs);
  const write = async (list, value?) => {
    await apply({ status: { conditions: list.map((type) => ({ type, status: value })) } });
    const taints = [...theirs, ...taintsOf(list, value)];
    const { spec, status } = await pod.merge(`${node.path}?fieldManager=hostcaps`, {
      spec: { taints },
    });
    t.deepEqual(
      [spec.taints.length, status.conditions.length],
      [list.length + 50, list.length + 1],
    );
  };
  for (const value of ['True', 'False']) await write(keys, value);
  await install(t, {
    config: { nfd: { taints: true } },
    admissionPolicy: { extraDomains: ['example.org'] },
  });
  await write([]);
});
