import assert from 'node:assert';
import test from 'ava';
import fc from 'fast-check';
import { compareVersions } from '../../../src/model/version.js';
import { parseInteger, parseVersion } from '../../../src/nfd/objects/comparisons.js';
import { templateKeys } from '../../../src/nfd/objects/template-keys.js';
import { parseTemplate } from '../../../src/nfd/template/template.js';
import { featureObject, objectPlanner, ruleObject, term } from '../../helpers/nfd-objects.js';
import { holds } from '../../helpers/properties.js';

test('integers are those of 64 bits, in their usual order', (t) => {
  const wide = fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n });
  holds(t, [wide, wide], (a, b) => {
    const [first, second] = [parseInteger(String(a)), parseInteger(String(b))];
    assert.equal(first !== undefined, a >= -(2n ** 63n) && a < 2n ** 63n);
    if (first && second)
      assert.equal(compareVersions(first, second), Number(a > b) - Number(a < b));
  });
  for (const text of ['', ' 1', '1.0', '0x10', '1e3', '1_000']) t.is(parseInteger(text), undefined);
});

test('a version is up to three numbers and a well-formed suffix', (t) => {
  t.deepEqual(parseVersion('v22.04'), [22n, 4n, 0n]);
  t.deepEqual(parseVersion('6.8.0-45-generic+b.01'), [6n, 8n, 0n]);
  for (const text of ['', '1.', '1.2.3.4', '5.14.0-427.el9_4', '1-01', '1-', '1+', '1-a..b', '1\n'])
    t.is(parseVersion(text), undefined, text);
});

test("a template's keys are narrowed by its text", (t) => {
  t.deepEqual(
    templateKeys(
      '{{- range .a.b }}\n  x.io/n-{{ .c }}=1\n{{- end }}\nsize={{ if .d }}{{ .e }}{{ else }}f{{ end }}',
    ),
    { whole: ['size'], starts: ['x.io/n-'] },
  );
  t.deepEqual(templateKeys('{{ range .a.b }}{{ .Name }}=1{{ end }}').starts, ['']);
});

test('whatever a template prints is among its keys', (t) => {
  const { body } = fc.letrec((tie) => ({
    body: fc.array(tie('piece'), { maxLength: 5 }).map((pieces) => pieces.join('')),
    piece: fc.oneof(
      { depthSize: 'small', withCrossShrink: true },
      fc.constantFrom(
        'a',
        'b=',
        'c=1\n',
        '\n',
        ' ',
        '=',
        '{{ "v" }}',
        '{{- "w" -}}',
        '{{/* x */}}',
        '{{ $x := 1 }}',
        '{{ "p=\\nq" }}',
      ),
      fc.constantFrom('d=2\n', 'e-{{ 1 }}=1\n'),
      fc
        .tuple(
          fc.constantFrom('if true', 'if false', 'range until 2', 'range until 0', 'with 1'),
          tie('body'),
          fc.option(tie('body')),
        )
        .map(
          ([head, first, second]) =>
            `{{ ${head} }}${first}${second === null ? '' : `{{ else }}${second}`}{{ end }}`,
        ),
    ),
  }));
  holds(
    t,
    [body],
    (text) => {
      const { whole, starts } = templateKeys(text);
      const lines = parseTemplate(text).render(new Map()).split('\n');
      for (const key of lines
        .filter((line) => line.includes('='))
        .map((line) => line.trim().split('=')[0]))
        assert(whole.includes(key) || starts.some((start) => key.startsWith(start)), key);
    },
    2000,
  );
});

test('no spec, however it is damaged, stops the plan', async (t) => {
  const { plan } = await objectPlanner();
  const sound = [
    ruleObject('r', {
      matchAny: [{ matchFeatures: [term('acme.x', { y: ['In', '1'] }, ['Exists'])] }],
      labels: { a: '@acme.x.y' },
      labelsTemplate: 'b=1',
      taints: [{ key: 'a.io/b', effect: 'NoSchedule' }],
    }),
    featureObject('f', 'n1', {
      labels: { c: '1' },
      features: {
        attributes: { 'acme.x': { elements: { y: '1' } } },
        instances: { 'acme.x': { elements: [{ attributes: { y: '2' } }] } },
      },
    }),
  ];
  const damage = (value, [turn, ...turns], junk) => {
    const members = typeof value === 'object' ? Object.keys(value) : [];
    if (turn === undefined || members.length === 0) return junk;
    const member = members[turn % members.length];
    const copy = Array.isArray(value) ? [...value] : { ...value };
    return Object.assign(copy, { [member]: damage(value[member], turns as any, junk) });
  };
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(null, '__proto__', 'constructor'),
  );
  holds(
    t,
    [fc.nat(1), fc.array(fc.nat(9), { maxLength: 10, size: 'max' }), junk],
    (which, turns, value) => {
      const objects = sound.with(which, {
        ...sound[which],
        spec: damage(sound[which].spec, turns, value),
      });
      assert.equal(
        plan([...objects, ruleObject('z', { labels: { 'a.io/z': '1' } })]).entries.get('a.io/z'),
        '1',
      );
    },
    1000,
  );
});
