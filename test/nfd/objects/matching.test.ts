import test from 'ava';
import {
  featureObject,
  given,
  NFD,
  objectPlanner,
  ruleObject,
  term,
  when,
} from '../../helpers/nfd-objects.js';
import { gpus, ok, reasonsIn, stateOf } from '../../helpers/planning.js';

const { plan } = await objectPlanner();

const BOARD = featureObject('board', 'n1', {
  features: {
    flags: { 'acme.board': { elements: { fan: {} } } },
    attributes: {
      'acme.board': { elements: { slots: '12', firmware: 'v2.10.1-rc.1', on: 'true', odd: 'x' } },
    },
    instances: {
      'acme.port': {
        elements: [
          { attributes: { kind: 'fibre', speed: '100' } },
          { attributes: { kind: 'copper', speed: '10', poe: 'true' } },
        ],
      },
    },
  },
});
const version = (op, ...value) => ({ op, value, type: 'version' });

/** True, false, or the rule's error. */
function outcome(...terms) {
  const result = plan([BOARD, ruleObject('r', when('hit', ...terms))]);
  return result.sources.find(({ name }) => name === 'nfd-rules:r').error ?? 'hit' in given(result);
}

for (const [element, expression, expected] of [
  ['fan', ['Exists'], true],
  ['fan', ['DoesNotExist'], false],
  ['fan', ['NotIn', 'x'], false],
  ['slots', ['DoesNotExist'], false],
  ['gone', ['DoesNotExist'], true],
  ['gone', ['NotIn', 'x'], false],
  ['gone', ['InRegexp', '('], false],
  ['slots', ['In', '1', '12'], true],
  ['slots', ['NotIn', '12'], false],
  ['firmware', ['InRegexp', '^x', '(?i)RC\\.[[:digit:]]'], true],
  ['slots', ['Gt', '9'], true],
  ['slots', ['Gt', '12'], false],
  ['slots', ['Ge', '+012'], true],
  ['slots', ['Lt', '9223372036854775807'], true],
  ['slots', ['Le', '-12'], false],
  ['slots', ['GtLt', '12', '20'], false],
  ['slots', ['GeLe', '12', '20'], true],
  ['on', ['IsTrue'], true],
  ['odd', ['IsFalse'], false],
  ['firmware', version('Gt', '2.9'), true],
  ['firmware', version('GeLe', '2.10.1', '2.10.1'), true],
  ['odd', ['Gt', '1'], /odd: "x" is not a whole number/],
  ['slots', ['Lt', '9223372036854775808'], /is not a whole number/],
  ['slots', ['GeLe', '12', '12'], /first value must be less/],
  ['slots', ['In'], /In takes at least one value, and has 0/],
  ['gone', ['Exists', 'x'], /Exists takes no value/],
  ['gone', ['Near', 'x'], /no operator "Near"/],
  ['slots', ['InRegexp', '1', '(?=2)'], /bad pattern "\(\?=2\)"/],
  ['odd', version('Gt', '1'), /"x" is not a version/],
] as any) {
  test(`${element} ${JSON.stringify(expression)} gives ${expected}`, (t) => {
    const result = outcome(term('acme.board', { [element]: expression }));
    if (expected instanceof RegExp) t.regex(result as string, expected);
    else t.is(result, expected);
  });
}

test('one instance must satisfy all of a term', (t) => {
  const [fibre, poe] = [{ kind: ['In', 'fibre'] }, { poe: ['IsTrue'] }];
  t.false(outcome(term('acme.port', { ...fibre, ...poe })));
  t.true(outcome(term('acme.port', fibre), term('ACME.Port', poe)));
  t.true(outcome(term('acme.port', fibre, ['In', 'poe'])));
  t.false(outcome(term('acme.port', fibre, ['In', 'fibre'])));
});

test('an absent feature fails its term, even under DoesNotExist', (t) => {
  t.false(outcome(term('acme.none', { x: ['DoesNotExist'] })));
});

test('a mismatch hides an error in the same term, in whichever order', (t) => {
  t.false(outcome(term('acme.board', { odd: ['Gt', '1'], slots: ['In', '0'] })));
  t.false(outcome(term('acme.board', { fan: ['DoesNotExist'], odd: ['Gt', '1'] })));
});

test('matchAny needs one branch, and matchFeatures as well', (t) => {
  const [yes, no] = [term('acme.board'), term('acme.none')];
  const branches = (...terms) => terms.map((each) => ({ matchFeatures: [each] }));
  const rules = ruleObject(
    'r',
    { ...when('both', yes), matchAny: branches(no, yes) },
    { ...when('no-branch', yes), matchAny: branches(no, no) },
    { ...when('no-features', no), matchAny: branches(yes) },
  );
  t.deepEqual(given(plan([BOARD, rules])), { both: 'true' });
});

test('later rules see labels and vars, and later objects win', (t) => {
  const seen = term('rule.matched', { tier: ['In', 'a'], secret: ['IsTrue'] });
  const objects = [
    ruleObject('b', when('seen', seen), { labels: { tier: 'b', copy: '@rule.matched.last' } }),
    ruleObject('a', when('too-early', seen), { labels: { tier: 'a' }, vars: { secret: 'true' } }),
    ruleObject('c', { vars: { last: 'word' } }),
  ];
  t.deepEqual(given(plan(objects)), { seen: 'true', tier: 'b', copy: 'word' });
});

test('a template sees what matched, and fixed labels beat it', (t) => {
  const rules = ruleObject(
    'r',
    {
      labelsTemplate: '{{ range .acme.port }}port-{{ .kind }}={{ .speed }}\n{{ end }}fixed=no',
      varsTemplate: 'ports={{ len .acme.port }}',
      labels: { fixed: 'yes' },
      matchFeatures: [term('acme.port', { speed: ['Gt', '50'] })],
    },
    { labels: { count: '@rule.matched.ports' } },
  );
  t.deepEqual(given(plan([BOARD, rules])), { 'port-fibre': '100', fixed: 'yes', count: '1' });
});

test('a rule gives all four kinds of entry, and taints only when asked to', async (t) => {
  const rules = ruleObject('r', {
    labels: { gpu: 'true' },
    annotations: { note: '@acme.board.slots' },
    extendedResources: { slots: '@acme.board.slots', 'example.com/memory': '1Ki' },
    taints: [{ key: 'example.com/gpu', value: 'yes', effect: 'NoSchedule' }],
    matchFeatures: [term('pci.device', { vendor: ['In', '10de'] })],
  });
  const entries = {
    gpu: 'true',
    'annotation:note': '@acme.board.slots',
    'resource:slots': '12',
    'resource:example.com/memory': '1024',
  };
  const readings = { pci: gpus(1) };
  t.deepEqual(given(plan([BOARD, rules], readings)), {
    ...entries,
    'taint:example.com/gpu:NoSchedule': 'yes',
  });
  const withoutTaints = await objectPlanner({ nfd: { taints: false } });
  t.deepEqual(given(withoutTaints.plan([BOARD, rules], readings)), entries);
});

test('a key that is closed or invalid costs only itself', (t) => {
  const result = plan([
    ruleObject(
      'r',
      { labels: { kept: 'first' } },
      {
        labels: {
          kept: 'not valid',
          'hostcaps.dev/os.id': 'x',
          'k8s.io/x': '1',
          'node.kubernetes.io/x': '1',
          'profile.node.kubernetes.io/x': '1',
          'topology.kubernetes.io/zone': 'x',
        },
        extendedResources: { 'example.com/half': '0.5' },
        taints: [{ key: 'bare', effect: 'NoSchedule' }],
      },
    ),
  ]);
  t.deepEqual(given(result), { kept: 'first', 'profile.node.kubernetes.io/x': '1' });
  t.is(result.entries.get('hostcaps.dev/os.id'), 'ubuntu');
  t.deepEqual(reasonsIn(result), [
    'bare nfd-rules:r invalid',
    'example.com/half nfd-rules:r invalid',
    `${NFD}kept nfd-rules:r invalid`,
    'hostcaps.dev/os.id nfd-rules:r reserved',
    'k8s.io/x nfd-rules:r restricted',
    'node.kubernetes.io/x nfd-rules:r restricted',
    'topology.kubernetes.io/zone nfd-rules:r restricted',
  ]);
  t.is(stateOf(result, 'nfd-rules:r'), 'ok');
});

test('NodeFeatures merge in order, around the host, and lose to rules', async (t) => {
  const inNfdMode = await objectPlanner({ nfd: { labels: true } });
  const labelled = (namespace, name, labels, more = {}) =>
    featureObject(name, 'n1', { labels }, { namespace, ...more });
  const result = inNfdMode.plan(
    [
      labelled('vendor', 'b', { order: 'b', ruled: 'object' }),
      labelled('vendor', 'a', { order: 'a', outside: 'vendor' }),
      labelled('nfd', 'z', { outside: 'nfd', 'kernel-version.major': '9' }),
      labelled('nfd', 'a', { 'kernel-version.minor': '9' }),
      labelled('nfd', 'n1', { worker: 'by-name' }),
      labelled(
        'x',
        'n1',
        { worker: '1' },
        { annotations: { 'nfd.node.kubernetes.io/worker.version': '' } },
      ),
      ruleObject('r', { labels: { ruled: 'rule' } }),
    ],
    { kernel: ok({ version: '6.8.0', major: 6, minor: 8, level: 6008 }) },
  );
  t.deepEqual(given(result), {
    order: 'b',
    outside: 'vendor',
    ruled: 'rule',
    'kernel-version.major': '9',
  });
  t.is(result.entries.get(`${NFD}kernel-version.minor`), '8');
});

test("a NodeFeature adds to the host's features", (t) => {
  const card = featureObject('card', 'n1', {
    features: { instances: { 'pci.device': { elements: [{ attributes: { vendor: 'abcd' } }] } } },
  });
  const counting = ruleObject('r', {
    labelsTemplate: 'count={{ len .pci.device }}',
    matchFeatures: [term('pci.device', { vendor: ['Exists'] })],
  });
  const bare = gpus(2).facts.devices.map((device) => ({ ...device, sriovCapable: false }));
  t.deepEqual(given(plan([card, counting], { pci: ok({ devices: bare }) })), { count: '3' });
});
