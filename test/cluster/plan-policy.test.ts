// plan's model of the admission policy, against the chart's templates and the real server.
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { isPolicyOnNodes, policyOfObject } from '../../src/cli/commands/plan/policy-of-object.js';
import { policyOfValues } from '../../src/cli/commands/plan/policy-of-values.js';
import { refuses } from '../../src/cli/commands/plan/policy.js';
import { toNodeView } from '../../src/kube/node-view.js';
import { entryId } from '../../src/model/entries.js';
import { chartTests } from '../helpers/chart-cluster.js';
import { renderChart } from '../helpers/chart.js';
import { SEED } from '../helpers/properties.js';
import { helmValues } from '../helpers/random-configs.js';

const { test, setUp } = chartTests();

const sorted = (keys) => [...new Set(keys)].toSorted();
const comparable = (policy) => ({
  named: Object.entries<any>(policy.named).map(([kind, keys]) => [kind, sorted(keys)]),
  isOpen: policy.isOpen,
  domains: sorted(policy.domains),
  taintDomains: sorted(policy.taintDomains),
  lifts: policy.mayLift('hostcaps.dev/not-ready'),
});

test('the policy worked out from values is the one that the chart renders', (t) => {
  const nodeClass = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'a' };
  const random = fc.sample(helmValues, { seed: SEED, numRuns: 25, unbiased: true });
  for (const values of JSON.parse(JSON.stringify([{}, { config: { nodeClass } }, ...random]))) {
    const rendered = loadAll(renderChart(values)).filter(
      (object: any) => object?.kind === 'ValidatingAdmissionPolicy' && isPolicyOnNodes(object),
    );
    t.is(rendered.length, 1);
    t.deepEqual(
      comparable(policyOfValues(values, () => false)),
      comparable(policyOfObject(rendered[0])),
      JSON.stringify(values),
    );
  }
});

const KEYS = [
  'example.com/named',
  'example.com/other',
  'a.vendor.io/x',
  'notvendor.io/x',
  'cpu.hostcaps.dev/x',
  'feature.node.kubernetes.io/x',
  'nfd.node.kubernetes.io/x',
  'karpenter.sh/x',
  'topology.kubernetes.io/zone',
];
const FIELDS = {
  label: (map) => ({ metadata: { labels: map } }),
  annotation: (map) => ({ metadata: { annotations: map } }),
  resource: (map) => ({ status: { capacity: map } }),
  condition: (map) => ({
    status: {
      conditions: Object.entries(map).map(([type, reason]) => ({ type, status: 'True', reason })),
    },
  }),
};
const named = { [KEYS[0]]: '1' };
const RULE = {
  name: 'a',
  labels: named,
  resources: named,
  conditions: [{ type: KEYS[0] }],
  taints: [{ key: KEYS[0], effect: 'NoSchedule' }],
};

for (const [name, values] of Object.entries<any>({
  'the defaults': {},
  'named keys and domains': {
    config: { rules: [RULE] },
    admissionPolicy: { extraDomains: ['vendor.io'] },
  },
  "NFD's objects": { config: { nfd: { objects: true, taints: true } } },
})) {
  test(`with ${name}, it refuses what the server does`, async (t) => {
    const policy = policyOfValues(values, () => false);
    const { node, pod } = await setUp(t, values);
    await node.create({ a: 'b' }, { capacity: { pods: '1' }, allocatable: { pods: '1' } });
    const isRefused = (request) =>
      request.then(
        () => false,
        (error) => error.status === 403 || Promise.reject(error),
      );
    const applyAs = (client, parts, query = '') =>
      client.apply(`${node.path}/status?fieldManager=hostcaps&force=true${query}`, {
        apiVersion: 'v1',
        kind: 'Node',
        ...parts,
        metadata: { name: node.name, ...parts.metadata },
      });
    const verdicts = new Set();
    const check = async (id, to, request) => {
      const predicted = refuses(policy, toNodeView(await node.get()), { id, to });
      t.is(predicted, await isRefused(request()), `${id} to ${to}`);
      verdicts.add(predicted);
    };

    for (const [kind, partsOf] of Object.entries(FIELDS)) {
      // No resource can have a name in Kubernetes's domains.
      for (const key of KEYS.filter(
        (each) => kind !== 'resource' || !each.includes('kubernetes.io'),
      )) {
        const id = entryId(kind as any, key);
        const dryRun = (map) => () => applyAs(pod, partsOf(map), '&dryRun=All');
        await check(id, '1', dryRun({ [key]: '1' }));
        // As an earlier release, which allowed the key, would have left it.
        await applyAs(node.cluster.api, partsOf({ [key]: '1' }));
        await check(id, '2', dryRun({ [key]: '2' }));
        await check(id, undefined, dryRun({}));
        await applyAs(node.cluster.api, {});
      }
    }
    for (const key of KEYS.filter((each) => !/^(nfd|topology)/.test(each))) {
      const taint = { key, effect: 'NoSchedule' };
      const set = (taints) => () =>
        pod.merge(`${node.path}?fieldManager=hostcaps&dryRun=All`, { spec: { taints } });
      await node.setTaints([]);
      await check(`taint:${key}:NoSchedule`, '', set([taint]));
      await node.setTaints([taint]);
      await check(`taint:${key}:NoSchedule`, undefined, set([]));
    }
    t.is(verdicts.size, 2);
  });
}
