import test from 'ava';
import { createHostTree } from '../helpers/host-tree.js';
import { featureObject, NFD, ruleObject } from '../helpers/nfd-objects.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const RULES = `apiVersion: v1
kind: Namespace
metadata: { name: vendor }
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: vendor
spec:
  rules:
    - name: ubuntu
      labels: { ubuntu: "@system.osrelease.VERSION_ID" }
      taints: [{ key: example.com/ubuntu, value: "yes", effect: NoSchedule }]
      matchFeatures:
        - feature: system.osrelease
          matchExpressions:
            ID: { op: InRegexp, value: ["^ubu"] }
    - name: debian
      labels: { debian: "true" }
      matchFeatures:
        - feature: system.name
        - feature: system.osrelease
          matchExpressions:
            ID: { op: In, value: [debian] }
`;

const run = (t, args, more = {}) => runProgram(t, { host: createHostTree(t), args, ...more });
const listOf = (t, ...items) =>
  temporaryFile(t, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

test('--print tries objects from files, with no config', async (t) => {
  const features = listOf(t, featureObject('gfd', 'n1', { labels: { 'example.com/cards': '8' } }));
  const { code, stdout } = await run(t, [
    '--print',
    '--nfd-objects',
    temporaryFile(t, RULES),
    features,
  ]);
  t.is(code, 0);
  t.regex(stdout, /feature.node.kubernetes.io\/ubuntu +24.04 +nfd-rules:vendor\n/);
  t.regex(stdout, /example.com\/cards +8 +nfd-node-features:default\/gfd\n/);
  t.regex(stdout, /TAINT +VALUE +SOURCE\nexample.com\/ubuntu:NoSchedule +yes +nfd-rules:vendor\n/);
});

test('a config that follows objects decides on their taints', async (t) => {
  const args = ['--nfd-objects', temporaryFile(t, RULES)];
  const printed = await printJson(t, {
    host: createHostTree(t),
    args,
    config: { nfd: { objects: true } },
  });
  t.deepEqual([printed.labels[`${NFD}ubuntu`], printed.taints], ['24.04', []]);
});

test('--print shows conditions', async (t) => {
  const config = {
    rules: [{ name: 'old', when: 'kernel.major < 3', conditions: [{ type: 'Old' }] }],
  };
  t.regex(
    (await run(t, ['--print'], { config })).stdout,
    /CONDITION +VALUE +SOURCE\nOld +False +rule:old\n/,
  );
});

test('objects are tried on a snapshot', async (t) => {
  const debian = createHostTree(t, { 'etc/os-release': 'ID=debian\n' });
  const snapshot = temporaryFile(t, JSON.stringify(await printJson(t, { host: debian })));
  const { stdout } = await run(t, [
    '--print',
    '-o',
    'labels',
    '--from',
    snapshot,
    '--nfd-objects',
    temporaryFile(t, RULES),
  ]);
  t.deepEqual(stdout.match(/^feature.*/gm), [`${NFD}debian=true`]);
});

test('explain names the term that failed', async (t) => {
  const args = [
    'explain',
    `${NFD}debian`,
    '--node-name',
    'n1',
    '--nfd-objects',
    temporaryFile(t, RULES),
  ];
  const { code, stdout, stderr } = await run(t, args);
  t.is(code, 0, stderr);
  t.regex(
    stdout,
    /rule debian did not match: matchFeatures\[1\] \(system.osrelease\): ID In \[debian\] is false, since it is "ubuntu"/,
  );
});

test('--node-name chooses among NodeFeatures', async (t) => {
  const file = listOf(
    t,
    ...['n1', 'n2'].map((node) => featureObject(node, node, { labels: { node } })),
  );
  const args = ['--print', '-o', 'labels', '--nfd-objects', file];
  t.like(await run(t, args), { code: 2 });
  t.regex((await run(t, [...args, '--node-name', 'n2'])).stdout, /^feature.*\/node=n2$/m);
});

test('a misuse of --nfd-objects names its cause', async (t) => {
  const file = temporaryFile(t, RULES);
  for (const [args, message] of [
    [['--once', '--nfd-objects', file], /needs --print/],
    [['status', '--nfd-objects', file], /cannot be used with status/],
    [['--print', '--nfd-objects', `${file}.missing`], /file.missing: ENOENT/],
    [['--print', '--nfd-objects', temporaryFile(t, 'labels: {}')], /holds no NodeFeatureRule/],
    [['--print', '--nfd-objects', listOf(t, ruleObject('Not a name'))], /no valid metadata.name/],
  ] as const) {
    const { code, stderr } = await run(t, args);
    t.is(code, 2);
    t.regex(stderr, message);
  }
});

test('without files, --print says that it has not asked the cluster', async (t) => {
  const { stdout } = await run(t, ['--print'], { config: { nfd: { objects: true } } });
  t.regex(stdout, /^nfd-rules +unavailable +no cluster was asked; --nfd-objects/m);
});

test('aliases cannot make a file endless', async (t) => {
  const levels = Array.from({ length: 30 }, (_, n) => `    - &n${n + 1} [*n${n}, *n${n}]\n`);
  const file = temporaryFile(t, `${RULES}    - &n0 long enough to count\n${levels.join('')}`);
  for (const args of [
    ['validate', file],
    ['--print', '--nfd-objects', file],
  ]) {
    const { code, stdout, stderr } = await run(t, args);
    t.is(code, 2);
    t.regex(stdout + stderr, /its aliases make it larger than 4 MiB/);
  }
});
