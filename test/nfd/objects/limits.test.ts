import test from 'ava';
import {
  featureObject,
  given,
  objectPlanner,
  ruleObject,
  term,
  when,
} from '../../helpers/nfd-objects.js';
import { gpus, ok } from '../../helpers/planning.js';
import { runObjects } from '../../../src/nfd/objects/run-objects.js';
import { ruleObjectsOf } from '../../../src/nfd/objects/rule-objects.js';
import { mergedFeatures } from '../../../src/nfd/objects/feature-cache.js';

const { plan } = await objectPlanner();

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const keys = (count, prefix) =>
  Object.fromEntries(times(count, (index) => [`${prefix}${index}`, '1']));
const errorOf = ({ sources }, object) =>
  sources.find(({ name }) => name === `nfd-rules:${object}`).error;
const text = (value) =>
  featureObject('f', 'n1', { features: { attributes: { 'acme.x': { elements: { value } } } } });
const matching = (...patterns) => term('acme.x', { value: ['InRegexp', ...patterns] });
const LAST = ruleObject('z', when('last', term('system.name')));

test('a pattern that would backtrack runs in linear time', (t) => {
  const rules = ruleObject(
    'r',
    when('miss', matching('^(a+)+$')),
    when('hit', matching('(a|aa)+!$')),
  );
  t.deepEqual(given(plan([text(`${'a'.repeat(2000)}!`), rules])), { hit: 'true' });
});

for (const [what, rule, error] of [
  ['large patterns', when('x', matching(...times(500, (n) => `(a?){1000}b${n}`))), /too much work/],
  ['a slow pattern', when('x', matching('(a?){1000}\\b$')), /too much work/],
  [
    'wide classes',
    when('x', matching(...times(99, (n) => `(?i)[B-\\x{1e900}]${n}`))),
    /too much work/,
  ],
  ['a long pattern', when('x', matching('a'.repeat(5000))), /longer than 4096/],
  ['too many keys', { labels: keys(5001, 'k') }, /more than 5000/],
  [
    'too many printed keys',
    { ...when('x', term('acme.x')), labelsTemplate: '{{ range until 1001 }}k{{ . }}=1\n{{ end }}' },
    /too many keys/,
  ],
  [
    'an endless template',
    {
      ...when('x', term('acme.x')),
      labelsTemplate: '{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}',
    },
    /steps|too much work/,
  ],
] as any) {
  test(`an object with ${what} fails alone`, (t) => {
    const result = plan([text('a'.repeat(2000)), ruleObject('r', rule), LAST]);
    t.regex(errorOf(result, 'r'), error);
    t.deepEqual(given(result), { last: 'true' });
  });
}

test('objects that use up the limits together leave room for an ordinary one', (t) => {
  const large = times(6, (n) => ruleObject(`a${n}`, { vars: keys(4999, `k${n}-`) }));
  const result = plan([...large, LAST]);
  t.is(errorOf(result, 'a3'), undefined);
  t.regex(errorOf(result, 'a4'), /the objects together/);
  t.deepEqual(given(result), { last: 'true' });

  const slow = times(300, (n) => ruleObject(`a${n}`, when('x', matching('(a?){20}\\b$'))));
  t.deepEqual(given(plan([text(`${'a'.repeat(2000)}!`), ...slow, LAST])), { last: 'true' });
});

test('a rule is compiled once, and run again only when what it read has changed', (t) => {
  const reader = ruleObject(
    'b',
    when('gpu', term('pci.device', {})),
    when('y', term('rule.matched', { x: ['Exists'] })),
  );
  const runsWith = (vars, pci) => {
    const objects = ruleObjectsOf([ruleObject('a', { vars }), reader]);
    const { runs } = runObjects(objects, mergedFeatures(new Map([['pci', pci]]), [], []), false);
    return objects[1].rules.map((rule) => runs.get(rule));
  };
  const first = runsWith({ x: '1' }, gpus(1));
  const sameAs = (runs) => runs.map((run, index) => run === first[index]);
  t.deepEqual(sameAs(runsWith({ x: '1', other: '2' }, gpus(1))), [true, true]);
  t.deepEqual(sameAs(runsWith({ x: '2' }, gpus(1))), [true, false]);
  t.deepEqual(sameAs(runsWith({ x: '1' }, ok({ devices: [] }))), [false, true]);
});
