import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { loadConfig } from '../../src/config/config.js';
import { parseDuration } from '../../src/config/duration.js';
import { parseConfig } from '../../src/config/parse.js';
import { temporaryFile } from '../helpers/paths.js';
import { holds } from '../helpers/properties.js';

const PROBES = ['cloud', 'kernel'];
const parse = (text) => parseConfig(text, PROBES);
const load = (t, content) => loadConfig(temporaryFile(t, content), PROBES);

const FULL = `interval: 1m30s
removalGrace: 0
probes:
  disable: [cloud]
labels:
  example.com/rack: r12
allowRestricted:
  - node-role.kubernetes.io/gpu
`;

test('reads every key, however the file was saved', async (t) => {
  const expected = {
    interval: 90_000,
    removalGrace: 0,
    disabledProbes: ['cloud'],
    labels: new Map([['example.com/rack', 'r12']]),
    allowRestricted: ['node-role.kubernetes.io/gpu'],
  };
  const json = {
    interval: '90s',
    removalGrace: 0,
    probes: { disable: ['cloud'] },
    labels: { 'example.com/rack': 'r12' },
    allowRestricted: expected.allowRestricted,
  };
  for (const text of [
    FULL,
    `\uFEFF${FULL.replaceAll('\n', '  \r\n\r\n')}`,
    `---\n${FULL}---\n`,
    FULL.replace('cloud', 'Cloud').replace('1m30s', '90 S'),
    JSON.stringify(json, undefined, '\t'),
  ]) {
    t.deepEqual(await load(t, text), expected, text);
  }
});

test('an empty file or section gives the defaults', async (t) => {
  const defaults = {
    interval: 60_000,
    removalGrace: 60_000,
    disabledProbes: [],
    labels: new Map(),
    allowRestricted: [],
  };
  for (const text of ['', '# nothing\n', 'labels:\nprobes:\n  disable:\nallowRestricted: null\n'])
    t.deepEqual(await load(t, text), defaults);
});

test('label values and keys stay as they were typed', (t) => {
  t.deepEqual(
    [...parse('labels: { a: 1.10, b: true, c: 0x1F, d: " x ", e: , constructor: no }').labels],
    [
      ['a', '1.10'],
      ['b', 'true'],
      ['c', '0x1F'],
      ['d', ' x '],
      ['e', ''],
      ['constructor', 'no'],
    ],
  );
});

for (const [text, message] of [
  ['intervall: 5s', /^intervall: unknown key; did you mean interval\?$/],
  ['RemovalGrace: 5s', /did you mean removalGrace\?/],
  ['probes: { disabled: [] }', /^probes.disabled: unknown key; did you mean disable\?$/],
  ['probes: { disable: cloud }', /^probes.disable: expected a list/],
  ['interval: 60', /^interval: expected a duration with a unit/],
  ['interval: 0', /^interval: must be at least 100ms$/],
  ['removalGrace: 25h', /^removalGrace: must be at most 24h$/],
  ['labels: [a]', /^labels: expected keys and values/],
  ['labels: { a: [b] }', /^labels.a: expected a single value$/],
  ['labels: { a: 1, a: 2 }', /^line 1, column \d+: duplicated/],
  ['allowRestricted: ["kubernetes.io/*"]', /^allowRestricted\[0\]: expected an exact label key/],
  ['- a', /^expected keys and values/],
  ['interval: 1s\n---\ninterval: 2s', /several YAML documents/],
  [`labels: ${'['.repeat(50)}${']'.repeat(50)}`, /depth/i],
]) {
  test(`names the cause: ${JSON.stringify(text).slice(0, 50)}`, (t) => {
    t.throws(() => parse(text), { message });
  });
}

test('refuses what is too large, not text or not there', async (t) => {
  const labels = Object.fromEntries(Array.from({ length: 5001 }, (_, n) => [`k${n}`, '']));
  await t.throwsAsync(load(t, JSON.stringify({ labels })), { message: /more than 5000 labels/ });
  await t.throwsAsync(loadConfig('/dev/zero', PROBES), { message: /larger than 1 MiB/ });
  await t.throwsAsync(load(t, Buffer.from(`\uFEFF${FULL}`, 'utf16le')), { message: /utf-8/ });
  await t.throwsAsync(loadConfig('/nonexistent.yaml', PROBES), {
    message: /^config \/nonexistent.yaml: .*no such file/,
  });
});

test('a duration is the sum of its parts, and nothing else is one', (t) => {
  holds(
    t,
    [fc.nat(99), fc.nat(99), fc.nat(99), fc.nat(999), fc.constantFrom('-', 'x', '5', 'd')],
    (h, m, s, ms, junk) => {
      const text = `${h}h${m}m${s}s${ms}ms`;
      assert.equal(parseDuration(text), ((h * 60 + m) * 60 + s) * 1000 + ms);
      assert.equal(parseDuration(text + junk), undefined);
    },
  );
});
