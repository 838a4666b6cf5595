import test from 'ava';
import { ruleObject } from '../helpers/object-cluster.js';
import { runPlan } from '../helpers/plan-fleet.js';

const NODE_CLASS = { config: { nodeClass: { group: 'a.io', kind: 'A', name: 'a' } } };

for (const [name, contents, message] of [
  ['a config with a misspelt key', ['labels: {}\nruls: []'], /file\.yaml:2: error: .*ruls/],
  [
    'a rule that does not compile',
    ['config:\n  rules: [{name: a, when: "cpu.", labels: {a: b}}]'],
    /config\.rules/,
  ],
  ['an empty file', [''], /empty/],
  ['a manifest with nothing of ours', ['kind: Pod\napiVersion: v1'], /holds no ConfigMap/],
  [
    'an object with an unknown operator',
    [
      ruleObject('a', {
        matchFeatures: [{ feature: 'cpu.cpuid', matchExpressions: { A: { op: 'Is' } } }],
      }),
    ],
    /op/,
  ],
  ['two configs', ['labels: {}', 'config: {}'], /more than one config/],
  [
    'an overlay that spoils sound values',
    [NODE_CLASS, 'config: {nodeClass: {name: null}}'],
    /nodeClass\.name/,
  ],
] as const) {
  test(`${name} exits 2 before any cluster is asked`, async (t) => {
    const { code, stdout, stderr } = await runPlan(t, '/no/kubeconfig', contents);
    t.regex(stderr, message);
    t.deepEqual([code, stdout], [2, '']);
  });
}

test('an overlay need not be sound alone', async (t) => {
  const { stderr } = await runPlan(t, '/no/kubeconfig', [
    NODE_CLASS,
    'config: {nodeClass: {name: b}}',
  ]);
  t.regex(stderr, /^error: .*kubeconfig/);
});
