import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { MissingFunction } from '../../src/nfd/template/parser.js';
import { parseTemplate } from '../../src/nfd/template/template.js';
import { CHART } from '../helpers/chart.js';
import { holds, SEED } from '../helpers/properties.js';
import { testIf } from '../helpers/requires.js';
import { DATA, FAULTY, SOUND } from './template-cases.js';

const asGo = (value) =>
  typeof value === 'string'
    ? value
    : Array.isArray(value)
      ? value.map(asGo)
      : new Map(Object.entries(value).map(([key, item]) => [key, asGo(item)]));

const render = (text, data = asGo(DATA)) => parseTemplate(text).render(data);

/** Runs the templates in Helm. Throws if any of them fails. */
function inHelm(t, templates) {
  const chart = fs.mkdtempSync(path.join(os.tmpdir(), 'hostcaps-templates-'));
  t.teardown(() => fs.rmSync(chart, { recursive: true }));
  const write = (name, text) => fs.writeFileSync(path.join(chart, name), text);
  fs.mkdirSync(path.join(chart, 'templates'));
  write('Chart.yaml', 'apiVersion: v2\nname: cases\nversion: 1.0.0\n');
  write('values.yaml', JSON.stringify({ templates, data: DATA }));
  write(
    'templates/results.yaml',
    'results:\n{{ range .Values.templates }}- x{{ tpl . $.Values.data | b64enc }}\n{{ end }}',
  );
  const run = spawnSync(CHART.available.helm, ['template', chart], { encoding: 'utf8' });
  if (run.status !== 0) throw new Error(`Helm failed: ${run.stderr}`);
  return Array.from(run.stdout.matchAll(/^- x(.*)/gm), ([, text]) => atobText(text));
}

const atobText = (text) => Buffer.from(text, 'base64').toString();

function agreesWithHelm(t, templates) {
  const theirs = inHelm(t, templates);
  // Helm takes these words out of what Go prints.
  const ours = templates.map((text) => render(text).replaceAll('<no value>', ''));
  const differences = templates
    .map((text, index) => ({ text, ours: ours[index], helm: theirs[index] }))
    .filter((result) => result.ours !== result.helm);
  t.deepEqual(differences.slice(0, 20), []);
}

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: SEED, numRuns });
const withHelm = testIf(CHART);

withHelm('templates print what Go and sprig print', (t) => agreesWithHelm(t, SOUND));

withHelm('what fails here fails in Go too', (t) => {
  for (const text of FAULTY) {
    t.throws(() => render(text), { message: /^line 1: / }, text);
    t.throws(() => inHelm(t, [text]), { message: /error calling tpl|execution error/ }, text);
  }
});

withHelm('random patterns find what they find in Go', (t) => {
  const atom = fc.constantFrom('a', 'b', '.', '[ab]', '\\b', '^', '$', '-', 'é', '(?i:A)', '');
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 3 },
      atom,
      fc.tuple(tie('pattern'), tie('pattern')).map((parts) => parts.join('')),
      fc.tuple(tie('pattern'), tie('pattern')).map((parts) => `(?:${parts.join('|')})`),
      fc
        .tuple(tie('pattern'), fc.constantFrom('', '*', '+', '?', '*?', '+?', '{1,2}'))
        .map(([inner, repeat]) => `(${inner})${repeat}`),
    ),
  }));
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '-', 'é', '😀'), maxLength: 6 });
  const templates = sample(fc.tuple(pattern, text), 400).map((pair) => {
    const both = pair.map((part) => JSON.stringify(part)).join(' ');
    return `{{ regexReplaceAll ${both} "<$0|$1|$2>" }} {{ regexSplit ${both} -1 | quote }} {{ regexMatch ${both} }}`;
  });
  agreesWithHelm(t, templates);
});

withHelm('random versions meet the constraints that they meet in sprig', (t) => {
  const [digit, suffix] = [fc.constantFrom(0, 1, 2), fc.constantFrom('', '', '-0', '-1-a', '-a.1')];
  const numbers = fc.array(digit, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('.'));
  const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
  const operator = fc.constantFrom('', '=', '>', '<', '>=', '<= ', '~', '^');
  const limit = fc.oneof(
    joined(operator, numbers, suffix),
    joined(operator, fc.constantFrom('1.x', '1.1.x', '0.*')),
    joined(fc.constantFrom('!=1.1.1', '!=0.0.0'), suffix),
    fc.constantFrom('*', '>=*', '!=1', '!=1.1', '!=1.x'),
  );
  const constraint = fc.oneof(
    limit,
    joined(numbers, fc.constant(' - '), numbers),
    joined(limit, fc.constantFrom(', ', ' ', ' || '), limit),
  );
  const templates = sample(fc.tuple(constraint, joined(numbers, suffix)), 1500).map(
    ([wanted, version]) => `{{ semverCompare "${wanted}" "${version}" }}`,
  );
  agreesWithHelm(t, templates);
});

test('a missing key is an error as a field, and empty through index', (t) => {
  t.throws(() => render('\n{{ range .pci.device }}{{ .sriov_totalvfs }}{{ end }}'), {
    message: 'line 2: the map has no entry for the key "sriov_totalvfs"',
  });
  const data = asGo({ pci: DATA.pci });
  t.is(render('[{{ index .pci.device 0 "sriov_totalvfs" | upper }}]', data), '[]');
  t.is(render('{{ index .pci "other" }} {{ index . "usb" "device" | len }}', data), '[] 0');
  t.throws(() => render('{{ hasKey .pci "device" }}'), { message: /hasKey: .*Use index/ });
});

test('a plain object is a struct', (t) => {
  const element = { Name: 'major', Value: '6' };
  t.is(render('{{ .Name }} {{ . }} {{ if . }}true{{ end }}', element), 'major {major 6} true');
  for (const text of ['{{ .name }}', '{{ .constructor }}', '{{ index . "Name" }}'])
    t.throws(() => render(text, element), { message: /has no field|cannot index/ });
});

test('a function that is not supplied is named, even in a branch that would not run', (t) => {
  for (const name of ['now', 'env', 'randAlpha', 'constructor'])
    t.throws(() => parseTemplate(`{{ if false }}\n{{ ${name} }}{{ end }}`), {
      message: `line 2: it needs the function "${name}", which hostcaps lacks`,
    });
});

test('steps, nesting and sizes are bounded', (t) => {
  const doubling = (start, step) =>
    `{{ $a := ${start} }}{{ range 64 }}{{ $a = ${step} }}{{ end }}{{ deepEqual $a $a }}`;
  const tooMuchWork = [
    '{{ range 9223372036854775807 }}{{ end }}',
    '{{ range 999 }}{{ range 999 }}{{ end }}{{ end }}',
    '{{ repeat 999999999999 "a" }}',
    '{{ until 999999999999 }}',
    '{{ printf "%999999999d" 1 }}',
    '{{ indent 9999 (repeat 9999 "\\n") }}',
    '{{ $a := repeat 9999 "a" }}{{ replace "a" $a $a }}',
    '{{ $a := repeat 9999 "a" }}{{ regexReplaceAll "" $a $a }}',
    '{{ regexFindAll "a*b|a" (repeat 99999 "a") -1 }}',
    '{{ range 9999 }}{{ regexMatch (printf "%d(.{30}){30}" .) "" }}{{ end }}',
    '{{ uniq (until 9999) }}',
    doubling('"a"', 'print $a $a'),
    doubling('list 1', 'concat $a $a'),
    doubling('list 1', 'list $a $a'),
  ];
  for (const text of tooMuchWork) t.throws(() => render(text), { message: /500000 steps/ }, text);
  const tooDeep = [
    `{{ ${'('.repeat(9999)}1${')'.repeat(9999)} }}`,
    '{{if 1}}'.repeat(5000),
    `{{if 0}}${'{{else if 0}}'.repeat(4000)}{{end}}`,
    '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}',
    '{{ $d := dict }}{{ set $d "self" $d }}',
  ];
  for (const text of tooDeep) t.throws(() => render(text), { message: /more than 100 deep/ });
  t.throws(() => render('{{ range 99999 }}abc{{ end }}'), { message: /prints more than/ });
  t.throws(() => render('é'.repeat(33_000)), { message: /longer than 65536 bytes/ });
  t.is(render('{{ regexMatch "^(a+)+$" (print (repeat 2000 "a") "b") }}'), 'false');
});

test('a host with a thousand devices is within the limits', (t) => {
  const devices = Array.from({ length: 1000 }, (_, index) => ({ device: `d${index % 7}` }));
  const text = `{{ $ids := list }}{{ range $i, $d := .all }}{{ $ids = append $ids .device }}
    slot-{{ printf "%03d" $i }}={{ (index $.all $i).device | upper }}-{{ len $.all }}{{ end }}
    kinds={{ uniq $ids | len }}`;
  t.regex(render(text, asGo({ all: devices })), /slot-999=D5-1000\s+kinds=7$/);
});

test('the caller hears of the same steps each time, and can stop the work', (t) => {
  const template = parseTemplate('{{ range 9 }}{{ regexMatch "a{9}" "b" }}{{ end }}');
  const [first, second] = [0, 0].map((steps) => {
    template.render('', (more) => (steps += more));
    return steps;
  });
  t.true(first > 9);
  t.is(second, first);
  const stop = new Error('enough');
  t.throws(() => template.render('', () => assert.fail(stop)), { is: stop });
});

test('any text renders, or fails with a message that names its line', (t) => {
  const words = '{{ }} {{- -}} ( ) | := = , . $ $a .pci "a" " ` 1 /* */ if else end range len \n';
  const word = fc.constantFrom(...words.split(' '), ' ', ' ', '{{', '}}');
  const check = (text) => {
    try {
      render(text);
    } catch (error) {
      assert.match(error.message, /^line \d+: /);
      assert.ok([Error, MissingFunction].includes(error.cause.constructor));
    }
  };
  holds(t, [fc.string({ unit: word, maxLength: 14 })], check, 3000);
});
