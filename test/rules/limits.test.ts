// A rule is bounded by what it computes, so these results are the same on any machine.
import test from 'ava';
import { EMPTY_NODE } from '../../src/model/node.js';
import { createHostTree } from '../helpers/host-tree.js';
import { rulesOf, shortLabels } from '../helpers/overload.js';
import { configOf, gpus, ok, planner, stateOf } from '../helpers/planning.js';
import { printJson } from '../helpers/program.js';

/** Feeds each result into the expression again, where it is named x. */
const repeated = (times, start, expression) =>
  `[${start}]${`.map(x, ${expression})`.repeat(times)}`;
const LONG_TEXT = repeated(14, '"abcd"', 'x + x');
const NESTED = repeated(40, '[1]', '[x, x]');

for (const [name, when] of Object.entries({
  'nested loops': 'pci.devices.all(a, pci.devices.all(b, pci.devices.all(c, true)))',
  'nested loops behind an ||':
    'pci.devices.all(a, pci.devices.all(b, pci.devices.all(c, true))) || true',
  'doubling a string': `${repeated(24, '"abcd"', 'x + x')}[0] != ""`,
  'doubling a list': `size(${repeated(40, '[1]', 'x + x')}[0]) > 0`,
  'comparing nested lists': `${NESTED}.all(x, x == x)`,
  'searching nested lists': `${NESTED}.all(x, x in [x])`,
  'formatting nested lists': `${NESTED}.all(x, "%s".format([x]) != "")`,
  replacing: `${LONG_TEXT}.all(x, x.replace("", x) != "")`,
  joining: `${LONG_TEXT}.all(x, x.split("").join(x) != "")`,
  finding: `${LONG_TEXT}.all(x, size(x.findAll("(.*z)|a")) > 0)`,
  'a long loop whose every turn is too costly': `${NESTED}.all(x, lists.range(50000).all(n, x == x))`,
  'a long range': 'size(lists.range(1000000000)) > 0',
  'flattening nested lists': `${NESTED}.all(x, size(x.flatten(99)) > 0)`,
  'comparing nested optionals': `${repeated(40, '1', 'optional.of([x, x])')}.all(x, x == x)`,
  'comparing sets': 'sets.equivalent(lists.range(5000), lists.range(5000))',
  'dropping repeats': 'size(lists.range(5000).distinct()) > 0',
  sorting: '[lists.range(5000)].all(l, l.all(n, size(l.sort()) > 0))',
  'sorting by a key': '[lists.range(900)].all(l, l.all(n, size(l.sortBy(m, -m)) > 0))',
  summing: '[lists.range(5000)].all(l, l.all(n, l.sum() + l.max() > 0))',
  'looking for an item': '[lists.range(5000)].all(l, l.all(n, l.indexOf(n) >= 0))',
  slicing: '[lists.range(5000)].all(l, l.all(n, size(l.slice(0, n).reverse()) >= 0))',
  'loops with two variables': '[lists.range(5000)].all(l, l.all(i, a, l.all(j, b, true)))',
  matching: `${LONG_TEXT}.all(x, x.matches(x))`,
})) {
  test(`${name} fails the rule alone`, async (t) => {
    const { plan } = await planner({ rules: [{ name: 'greedy', when }, { name: 'sound' }] });
    const result = plan({ pci: gpus(200) });
    t.like(
      result.sources.find((each) => each.name === 'rule:greedy'),
      { state: 'failed', error: 'stopped after 1000000 steps' },
    );
    t.is(stateOf(result, 'rule:sound'), 'ok');
  });
}

test('ordinary rules pass on a host with 2,000 devices', async (t) => {
  const rules = [
    'size(pci.devices.filter(d, d.vendor == "10de" && d.class.startsWith("03"))) == 2000',
    'pci.devices.all(d, d.address.matches("^0000:[0-9a-f]+:00") && d.device in ["2330", "2331"])',
    '"2330" in pci.devices.map(d, d.device)',
  ].map((when, n) => ({ name: `r${n}`, when, labels: { [`r${n}`]: 'x' } }));
  const { entries } = (await planner({ rules })).plan({ pci: gpus(2000) });
  t.deepEqual(
    rules.map(({ name }) => entries.get(name)),
    ['x', 'x', 'x'],
  );
});

test('with few steps for each turn, rules wait their turn and all get one', async (t) => {
  const rules = ['a', 'b', 'c'].map((name) => ({ name, when: 'pci.devices.all(d, true)' }));
  const { plan } = await planner({ rules });
  const turns = [];
  for (
    let last;
    !last?.isComplete && turns.length < 9;
    turns.push(rules.map(({ name }) => stateOf(last, `rule:${name}`)).join())
  )
    last = plan({ pci: gpus(10) }, EMPTY_NODE, { memory: last?.memory, ruleSteps: 1 });
  t.deepEqual(turns, ['ok,pending,pending', 'ok,ok,pending', 'ok,ok,ok']);
});

test('a pattern can be tried on every option of a large kernel', async (t) => {
  const options = Object.fromEntries(
    Array.from({ length: 12_000 }, (_, n) => [`SOME_DRIVER_OPTION_${n}`, 'y']),
  );
  const { plan } = await planner({
    rules: [
      {
        name: 'r',
        when: '!kconfig.options.exists(k, k.matches("^PREEMPT_(RT|FULL)$"))',
        labels: { a: 'x' },
      },
    ],
  });
  t.is(plan({ kconfig: ok({ options }) }).entries.get('a'), 'x');
});

test('a loop can take turns with two patterns without compiling them again', async (t) => {
  const when =
    'pci.devices.all(d, d.vendor.matches("^(10de|1002|8086)$") && d.class.matches("^(0300|0302|0380)$"))';
  const { plan } = await planner({ rules: [{ name: 'r', when, labels: { a: 'x' } }] });
  t.is(plan({ pci: gpus(2000) }).entries.get('a'), 'x');
});

test('a short rule that doubles a string 24 times fails alone, in a small heap', async (t) => {
  const huge = `${repeated(24, '"abcdefghijklmnopqrstuvwxyz012345"', 'x + x')}[0]`;
  const greedy = [
    { name: 'test', when: `size(${huge}.split("")) > 0` },
    { name: 'label', labelsFrom: `{"a": ${huge}}` },
    { name: 'resource', resources: { 'example.com/a': `size(${huge})` } },
  ];
  const { sources, labels } = await printJson(t, {
    host: createHostTree(t),
    config: { rules: [...greedy, { name: 'sound', labels: { 'example.com/sound': 'x' } }] },
    env: { NODE_OPTIONS: '--max-old-space-size=64' },
  });
  for (const { name } of greedy)
    t.deepEqual(sources[`rule:${name}`], { state: 'failed', error: 'stopped after 1000000 steps' });
  t.like(labels, { 'example.com/sound': 'x', 'hostcaps.dev/os.id': 'ubuntu' });
});

/** Takes about 2 ** (times + 1) steps, and next to no time. */
const doubling = (times) => `${repeated(times, '"abcd"', 'x + x')}[0] != ""`;
const runaways = (count) => rulesOf(count, () => `size(pci.devices) > 0 && ${doubling(24)}`);
const COSTLY = { name: 'costly', when: doubling(17) };
const outcomeOf = ({ sources }, rule) => {
  const { state, error } = sources.find(({ name }) => name === `rule:${rule}`);
  return error ?? state;
};

test('rules share 50 million steps, and after that each still gets 100,000', async (t) => {
  const outcomesAfter = async (count) => {
    const last = [COSTLY, { name: 'ordinary', when: doubling(15) }];
    const { plan } = await planner({ rules: [...runaways(count), ...last] });
    const result = plan({ pci: gpus(1) });
    return [`rule-${count - 1}`, 'costly', 'ordinary'].map((name) => outcomeOf(result, name));
  };
  const [atMost, atLeast] = ['stopped after 1000000 steps', 'stopped after 100000 steps'];
  t.deepEqual(await outcomesAfter(49), [atMost, 'ok', 'ok']);
  t.deepEqual(await outcomesAfter(50), [atMost, atLeast, 'ok']);
  t.deepEqual(await outcomesAfter(60), [atLeast, atLeast, 'ok']);
});

test('the steps of rules that succeed count too', async (t) => {
  const { plan } = await planner({ rules: rulesOf(100, () => doubling(18)) });
  const result = plan();
  t.is(outcomeOf(result, 'rule-90'), 'ok');
  t.is(outcomeOf(result, 'rule-99'), 'stopped after 100000 steps');
});

test('a rule is run again when the steps that are left for it change', async (t) => {
  const { plan } = await planner({ rules: [...runaways(50), COSTLY] });
  let memory;
  const outcomes = [0, 1, 0].map((count) => {
    const result = plan({ pci: gpus(count) }, EMPTY_NODE, { memory });
    ({ memory } = result);
    return outcomeOf(result, 'costly');
  });
  t.deepEqual(outcomes, ['ok', 'stopped after 100000 steps', 'ok']);
});

const TOO_MANY = 'the rules together give too many entries';
const giving = (count, n) => ({ name: `r${n}`, labels: shortLabels(count, `r${n}.com`) });

test('rules share 5,000 entries, and after that each still gives 5', async (t) => {
  const outcomesOf = async (...counts) => {
    const result = (await planner({ rules: counts.map(giving) })).plan();
    const given = (n) => [...result.entries.keys()].filter((id) => id.startsWith(`r${n}.com/`));
    return counts.map((_, n) => [outcomeOf(result, `r${n}`), given(n).length]);
  };
  t.deepEqual(await outcomesOf(4000, 1001, 1000, 6, 5, 5), [
    ['ok', 4000],
    [TOO_MANY, 0],
    ['ok', 1000],
    [TOO_MANY, 0],
    ['ok', 5],
    ['ok', 5],
  ]);
});

test('entries of every kind count, and a rule that is crowded out keeps what it gave', async (t) => {
  const mixed = {
    name: 'mixed',
    labels: shortLabels(2),
    labelsFrom: '{"example.com/os": os.id}',
    annotations: shortLabels(2),
    resources: { 'example.com/a': '1' },
  };
  const first = { ...giving(5000, 0), when: 'size(pci.devices) > 0' };
  const { plan, settle } = await planner({ rules: [first, mixed] });
  const result = plan({ pci: gpus(1) }, settle());
  t.is(outcomeOf(result, 'mixed'), TOO_MANY);
  t.is(result.entries.get('example.com/os'), 'ubuntu');
});

test('the expressions of all rules may be 128 KiB long, wherever they stand', async (t) => {
  const full = rulesOf(8, () => `"${'a'.repeat(16 * 1024 - 8)}" != ""`);
  t.is((await configOf({ rules: full })).rules.length, 8);
  for (const part of [{ when: 'true' }, { labelsFrom: '{}' }, { resources: { 'a.com/b': '1' } }]) {
    await t.throwsAsync(configOf({ rules: [...full, { name: 'more', ...part }] }), {
      message: /the expressions are longer than 128 KiB in all/,
    });
  }
});
