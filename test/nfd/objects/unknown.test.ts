// What cannot be told holds the keys that could depend on it, and no others.
import assert from 'node:assert';
import test from 'ava';
import fc from 'fast-check';
import { wouldWrite } from '../../helpers/model-node.js';
import {
  featureObject,
  given,
  NFD,
  objectPlanner,
  ruleObject,
  term,
  when,
} from '../../helpers/nfd-objects.js';
import { FAILED, gpus, ok, PENDING, stateOf, UNAVAILABLE } from '../../helpers/planning.js';
import { holds } from '../../helpers/properties.js';

const { plan, settle } = await objectPlanner();

const NVIDIA = term('pci.device', { vendor: ['In', '10de'] });
const ALWAYS = term('system.name');
const NEVER = term('system.name', { nodename: ['In', 'other'] });
const BROKEN = term('system.name', { nodename: ['Gt', '1'] });
const TAINT = { key: 'example.com/t', effect: 'NoExecute' };
const seen = (tests) => term('rule.matched', tests);
const keysOn = ({ entries }) =>
  [...entries.keys()]
    .filter((id) => /feature\.node|example/.test(id))
    .map((id) => id.replace(NFD, ''))
    .toSorted();

for (const [name, reading] of Object.entries({ FAILED, UNAVAILABLE, PENDING })) {
  test(`a probe that is ${name} holds what depends on it, and adds nothing`, (t) => {
    const objects = [
      ruleObject('a', { ...when('gpu', NVIDIA), vars: { gpu: 'true' }, taints: [TAINT] }),
      ruleObject('b', when('follows', seen({ gpu: ['IsTrue'] }))),
      ruleObject('c', when('without', seen({ gpu: ['DoesNotExist'] }))),
    ];
    const node = settle([...objects, ruleObject('gone', when('deleted'))], { pci: gpus(1) });
    t.deepEqual(keysOn(settle(objects, { pci: reading }, node)), [
      'follows',
      'gpu',
      'taint:example.com/t:NoExecute',
    ]);
    t.deepEqual(keysOn(settle(objects, { pci: reading })), []);
    t.deepEqual(keysOn(settle(objects, { pci: gpus(0) }, node)), ['without']);
  });

  test(`a listing that is ${name} holds its keys`, (t) => {
    const objects = [
      featureObject('f', 'n1', {
        labels: { direct: '1' },
        features: {
          flags: { 'acme.x': { elements: { y: {} } } },
          instances: { 'pci.device': { elements: [{ attributes: { vendor: '10de' } }] } },
        },
      }),
      ruleObject(
        'r',
        { annotations: { custom: '1' }, matchFeatures: [term('acme.x')] },
        { extendedResources: { merged: '1' }, taints: [TAINT], matchFeatures: [NVIDIA] },
      ),
    ];
    const node = settle(objects);
    t.is(keysOn(node).length, 4);
    t.deepEqual(keysOn(settle(objects, { 'nfd-rules': reading }, node)), keysOn(node));
    // With no CRD, no NodeFeature can be adding to the host's devices.
    t.deepEqual(
      keysOn(settle(objects, { 'nfd-node-features': reading }, node)),
      reading === UNAVAILABLE ? ['annotation:custom', 'direct'] : keysOn(node),
    );
  });
}

test('a restart writes nothing while the objects or the probes are awaited', (t) => {
  const objects = [
    featureObject('f', 'n1', { labels: { direct: '1', bad: 'not valid' } }),
    ruleObject('r', when('gpu', NVIDIA), when('broken', BROKEN), { labels: { no: 'not valid' } }),
  ];
  const node = settle(objects, { pci: gpus(1) }, settle(objects, { pci: gpus(1) }));
  for (const name of ['pci', 'nfd-rules', 'nfd-node-features'])
    t.false(wouldWrite(node, plan(objects, { pci: gpus(1), [name]: PENDING }, node)), name);
});

test('true or unknown is true, and false and unknown is false', (t) => {
  const objects = [
    ruleObject(
      'r',
      { ...when('either'), matchAny: [{ matchFeatures: [NVIDIA] }, { matchFeatures: [ALWAYS] }] },
      when('both', NVIDIA, NEVER),
      { vars: { size: 'large' }, matchFeatures: [NVIDIA] },
      when('never-small', seen({ size: ['In', 'small'] })),
    ),
  ];
  const node = settle([ruleObject('r', when('both'), when('never-small'))]);
  t.deepEqual(keysOn(settle(objects, { pci: FAILED }, node)), ['either']);
});

test('a field that cannot be told matters only to the rules that read it', (t) => {
  const [device] = gpus(1).facts.devices;
  const pci = ok({ devices: [{ ...device, iommuGroupType: null }] });
  const mapped = term('pci.device', { 'iommu_group/type': ['DoesNotExist'] });
  const result = plan([ruleObject('r', when('gpu', NVIDIA), when('unmapped', mapped))], { pci });
  t.deepEqual(given(result), { gpu: 'true' });
  t.like(result.answers.answer(`${NFD}unmapped`), {
    state: 'unknown',
    source: { error: 'pci.devices.iommuGroupType is unknown' },
  });
});

for (const [text, value] of [
  ['len .pci.device', '1'],
  ['(index .pci.device 0).device', '2330'],
  ['with first .pci.device }}{{ .vendor }}{{ end', '10de'],
  ['index .pci.device 0 "nothing" | default "none"', 'none'],
  ['index .pci.device 0 "iommu_group/type" | default "none"'],
  ['len (index .pci.device 0)'],
  ['range index .pci.device 0 }}x{{ end'],
  ['index .pci.device 0 | toString | sha1sum'],
  ['len (uniq (concat .pci.device .pci.device))'],
]) {
  test(`with one attribute unknown, {{ ${text} }} is ${value ?? 'unknown'}`, (t) => {
    const pci = ok({ devices: [{ ...gpus(1).facts.devices[0], iommuGroupType: null }] });
    const object = ruleObject('r', { labelsTemplate: `x={{ ${text} }}`, matchFeatures: [NVIDIA] });
    const result = plan([object], { pci });
    t.like(
      result.answers.answer(`${NFD}x`),
      value ? { state: 'present', value } : { state: 'unknown' },
    );
    t.is(stateOf(result, 'nfd-rules:r'), value ? 'ok' : 'unavailable');
  });
}

test('a template is unknown only if it reads the list that may be incomplete', (t) => {
  const objects = [
    ruleObject('a', { vars: { sure: '1' } }, { vars: { maybe: '1' }, matchFeatures: [NVIDIA] }),
    ...['rule.matched', 'system.name'].map((feature, index) =>
      ruleObject(`b${index}`, {
        labelsTemplate: `${feature}={{ len .${feature} }}`,
        matchFeatures: [ALWAYS, term('rule.matched', undefined, ['In', 'sure', 'maybe'])],
      }),
    ),
  ];
  t.deepEqual(Object.keys(given(plan(objects, { pci: FAILED }))), ['system.name']);
});

for (const labelsTemplate of [
  '{{ range .pci.device }}example.com/card-{{ .device }}=true\n{{ end }}',
  '{{ range .pci.device }}{{ printf "example.com/card-%s" .device }}=true{{ end }}',
]) {
  test(`${JSON.stringify(labelsTemplate)} holds its own labels only`, (t) => {
    const cards = ruleObject('cards', { labelsTemplate, matchFeatures: [NVIDIA] });
    const node = settle([cards, ruleObject('gone', when('example.com/other'))], { pci: gpus(1) });
    t.deepEqual(keysOn(settle([cards], { pci: FAILED }, node)), ['example.com/card-2330']);
  });
}

test('a later rule that cannot tell holds a key that it would change', (t) => {
  const rules = (value) =>
    ruleObject(
      'r',
      { labels: { tier: 'plain' } },
      { labels: { tier: value }, matchFeatures: [NVIDIA] },
    );
  const node = settle([rules('gpu')], { pci: gpus(1) });
  t.deepEqual(given(plan([rules('gpu')], { pci: FAILED }, node)), { tier: 'gpu' });
  t.deepEqual(given(plan([rules('gpu')], { pci: FAILED })), {});
  t.deepEqual(given(plan([rules('plain')], { pci: FAILED })), { tier: 'plain' });
});

const SOUND = ruleObject('a', { ...when('mine', ALWAYS), vars: { ready: 'true' } });
for (const [what, broken, error] of [
  [
    'a bad expression',
    ruleObject('a', { ...SOUND.spec.rules[0], matchFeatures: [BROKEN] }),
    /rule rule-0: matchFeatures\[0\] \(system.name\): nodename: "n1" is not a whole/,
  ],
  [
    'a bad template',
    ruleObject('a', { ...SOUND.spec.rules[0], labelsTemplate: '{{ genCA }}' }),
    /labelsTemplate: .*genCA/,
  ],
  ['a bad spec', { ...SOUND, spec: { rules: 'x' } }, /spec.rules must be a list/],
  ['no spec', { ...SOUND, spec: undefined, unreadable: 'too large' }, /too large/],
] as any) {
  test(`an object with ${what} keeps what it had, and costs nobody else`, (t) => {
    const follower = ruleObject('b', when('follows', seen({ ready: ['IsTrue'] })));
    const node = settle([SOUND, follower, ruleObject('gone', when('deleted'))]);
    const tainting = ruleObject('c', {
      taints: [TAINT],
      matchFeatures: [seen({ ready: ['DoesNotExist'] })],
    });
    const objects = [broken, follower, tainting, ruleObject('d', when('new'))];
    const result = plan(objects, {}, node);
    t.deepEqual(keysOn(result), ['follows', 'mine', 'new']);
    t.regex(result.sources.find(({ name }) => name === 'nfd-rules:a').error, error);
    t.deepEqual(
      ['a', 'b'].map((name) => stateOf(result, `nfd-rules:${name}`)),
      ['failed', 'ok'],
    );
    const later = settle(objects, {}, node);
    t.false(wouldWrite(later, plan(objects, {}, later)));
    t.deepEqual(keysOn(settle(objects)), ['new']);
    t.deepEqual(keysOn(settle([follower], {}, later)), []);
  });
}

for (const typo of [
  'count={{ len .pci.device }',
  '{{ range .pci.device }count={{ 1 }}{{ end }}',
  '{ range .pci.device }}count=1{{ end }}',
  'count: {{ len .pci.device }}',
  '{{ len',
]) {
  test(`the typo ${typo} loses nothing that the template had given`, (t) => {
    const objects = (text) => [
      ruleObject('a', { labelsTemplate: text, matchFeatures: [NVIDIA] }),
      ruleObject('b', { varsTemplate: text.replace('count', 'cards'), matchFeatures: [NVIDIA] }),
      ruleObject('c', when('follows', seen({ cards: ['Exists'] }))),
    ];
    const sound = [...objects('count={{ len .pci.device }}'), ruleObject('gone', when('deleted'))];
    const node = settle(sound, { pci: gpus(1) });
    t.deepEqual(keysOn(settle(objects(typo), { pci: gpus(1) }, node)), ['count', 'follows']);
  });
}

test('a template that lacks a function holds only the labels that it describes', (t) => {
  const object = (labelsTemplate, other) =>
    ruleObject('a', { labelsTemplate, matchFeatures: [ALWAYS] }, when('other', other));
  const node = settle([object('mine=1', ALWAYS)]);
  t.deepEqual(keysOn(settle([object('mine={{ genCA }}', NEVER)], {}, node)), ['mine']);
});

test('a failing rule does not stand in the way of an earlier object', (t) => {
  const broken = ruleObject('z', { labels: { tier: 'z' }, matchFeatures: [BROKEN] });
  const tier = (value) => ruleObject('a', { labels: { tier: value } });
  const node = settle([tier('1'), broken]);
  t.deepEqual(given(plan([tier('2'), broken], {}, node)), { tier: '2' });
  t.deepEqual(keysOn(settle([ruleObject('a'), broken], {}, node)), []);
});

test('an object that is renamed and broken at once keeps the keys that it names', (t) => {
  const node = settle([ruleObject('old', when('mine'))]);
  t.deepEqual(keysOn(settle([ruleObject('new', when('mine', BROKEN))], {}, node)), ['mine']);
});

test('a value that turns invalid removes no label, but one that names nothing does', (t) => {
  const valued = (value) => [ruleObject('r', { labels: { tier: value } })];
  const node = settle(valued('a'));
  t.deepEqual(given(plan(valued('not valid'), {}, node)), { tier: 'a' });
  t.deepEqual(given(plan(valued('@system.name.other'), {}, node)), {});
});

test("NodeFeatures that cannot be listed do not stop rules on the host's features", (t) => {
  const objects = [ruleObject('r', { ...when('gpu', NVIDIA), taints: [TAINT] })];
  t.deepEqual(keysOn(settle(objects, { pci: gpus(1), 'nfd-node-features': FAILED })), ['gpu']);
});

test('whatever the rules, an unknown probe gives only what each of its answers would', (t) => {
  const key = fc.constantFrom('a', 'b', 'c');
  const value = fc.constantFrom('1', '2');
  const anyTerm = fc.oneof(
    fc.constantFrom(NVIDIA, ALWAYS, NEVER),
    fc
      .tuple(key, fc.constantFrom(['Exists'], ['DoesNotExist'], ['In', '1'], ['NotIn', '1']))
      .map(([name, expression]) => seen({ [name]: expression })),
    key.map((name) => term('rule.matched', undefined, ['In', name])),
  );
  const terms = fc.array(anyTerm, { maxLength: 2 });
  const rule = fc.record({
    matchFeatures: terms,
    matchAny: fc.array(fc.record({ matchFeatures: terms }), { maxLength: 2 }),
    labels: fc.dictionary(key, fc.oneof(value, fc.constant('@rule.matched.c')), { maxKeys: 2 }),
    vars: fc.dictionary(key, value, { maxKeys: 1 }),
    varsTemplate: fc.constantFrom('', '', 'b=2'),
  });
  const objects = fc
    .array(fc.array(rule, { maxLength: 3 }), { maxLength: 3 })
    .map((lists) => lists.map((rules, index) => ruleObject(`o${index}`, ...rules)));
  holds(
    t,
    [objects],
    (all) => {
      const doubtful = plan(all, { pci: FAILED });
      for (const pci of [gpus(0), gpus(1)]) {
        const sure = plan(all, { pci });
        for (const id of ['a', 'b', 'c'].map((name) => NFD + name)) {
          const { state, value: told } = doubtful.answers.answer(id) as any;
          if (state !== 'unknown') assert.equal(told, sure.entries.get(id));
        }
      }
    },
    500,
  );
});
