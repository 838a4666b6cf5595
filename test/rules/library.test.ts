// The functions and syntax that Kubernetes adds to CEL.
import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { compileRules } from '../../src/rules/compile.js';
import { parseText } from '../../src/rules/parse.js';
import { textOf } from '../../src/rules/syntax-tree.js';
import { FAILING, TRUE, TRUE_FROM_1_35 } from '../fixtures/cel-cases.js';
import { FAILED, folder, ok, planner, UNREADABLE } from '../helpers/planning.js';
import { holds } from '../helpers/properties.js';
import { verdictsAre } from '../helpers/rules.js';

const all = (expressions, result) => Object.fromEntries(expressions.map((each) => [each, result]));
const compile = (when) => compileRules([{ name: 'r', when }]);

test('each function gives what it gives in Kubernetes', (t) =>
  verdictsAre(t, { ...all([...TRUE, ...TRUE_FROM_1_35], true), ...all(FAILING, 'failed') }));

test('the documented differences from Kubernetes', (t) =>
  verdictsAre(t, {
    'quantity("1.5Gi").asInteger() == 1610612736 && quantity("1000m").isInteger()': true,
    'quantity("-1").sign() == -1 && !isQuantity("Mi")': true,
    '[1, "a"].size() == 2 && 1 != "a"': true,
    '1 + "a" == 1': 'failed',
    'int(" 7 ") == 7 && uint("0x10") == 16u && int("") == 0 && double("") == 0.0': true,
    '"a".orValue("b") == "a"': 'failed',
  }));

test('text that is no number is an error, and never NaN', (t) =>
  verdictsAre(t, {
    'double("1.5") == 1.5 && double("NaN") != double("NaN")': true,
    '!(double("unlimited") < 1.0)': 'failed',
  }));

test('a default stands in for what is missing, and never for what is unknown', (t) =>
  verdictsAre(
    t,
    {
      'os.release[?"NONE"].orValue("x") == "x" && os.release.?ID.orValue("x") == "a"': true,
      'node.labels[?"example.com/a"].orValue("0") == "0"': 'unavailable',
      'node.labels.?quarantine.orValue("no") == "no"': 'unavailable',
      'node.labels[?"hostcaps.dev/os.version"].orValue("none") == "none"': true,
      ...all(
        [
          'os.release[?"CUT"].orValue("x") == "x"',
          'os.?release.CUT.orValue("x") == "x"',
          'os.release[?os.id.upperAscii()].orValue("x") == "x"',
          'os.release.?CUT.hasValue()',
          'os.release.?CUT.or(optional.of("x")).value() == "x"',
          'os.release.?CUT.optMap(v, 1).orValue(1) == 1',
          'os.release.?NONE.orValue(cloud.zone) == ""',
          'cloud.?zone.orValue("") == ""',
          'pci.devices[?0].hasValue()',
          'pci.?devices.orValue([]).size() == 0',
          'features.files[0].?labels.orValue({}).size() == 0',
          'features.files.first().labels[?"a"].orValue("") == ""',
          '[?os.release.?CUT].size() == 0',
          '{?"a": os.release.?CUT}.size() == 0',
          'os.release.all(k, v, v != "")',
          'os.release.transformMap(k, v, v).size() > 0',
          'pci.devices.map(d, d.sriovVfs).sum() == 0',
          'kernel.cmdline[?"quiet"].orValue("") == ""',
        ],
        'unavailable',
      ),
      'os.release.?ID.orValue(cloud.zone) == "a"': true,
      'os.release.exists(k, v, v == "a") && "CUT" in os.release && has(os.release.CUT)': true,
    },
    {
      os: ok({ type: 'linux', id: 'cut', release: { CUT: null, ID: 'a' } }),
      kernel: ok({ version: '6.1', cmdline: null }),
      cloud: ok({ provider: 'gcp', zone: null }),
      pci: FAILED,
      features: folder({ a: UNREADABLE }),
    },
  ));

test('a loop over labels with two variables depends only on those that it could pick', (t) =>
  verdictsAre(
    t,
    {
      'node.labels.exists(k, v, k.startsWith("hostcaps.dev/os.") && v == "ubuntu")': true,
      'node.labels.exists(k, v, k.startsWith("hostcaps.dev/os.") && v == "talos")': false,
      'node.labels.transformMap(k, v, k == "hostcaps.dev/os.id", v).size() == 1': true,
      'node.labels.exists(k, v, v == "none")': 'unavailable',
    },
    { cloud: ok({ provider: 'gcp', zone: null }) },
  ));

test('outputs take optional entries and quantities', async (t) => {
  const { plan } = await planner({
    rules: [
      {
        name: 'r',
        labelsFrom: '{?"a": os.release.?ID, ?"b": os.release.?NONE, ?"c": os.release.?CUT}',
        resources: { 'example.com/a': 'quantity("1Ki").add(1)' },
      },
      { name: 'whole', labelsFrom: 'os.release' },
      { name: 'bare', labelsFrom: '{"d": os.release.?ID}' },
    ],
  });
  const { entries, sources } = plan({
    os: ok({ type: 'linux', id: 'x', release: { ID: 'x', CUT: null } }),
  });
  const sourceOf = (rule) => sources.find(({ name }) => name === `rule:${rule}`);
  t.like(Object.fromEntries(entries), { a: 'x', b: undefined, 'resource:example.com/a': '1025' });
  t.deepEqual([...sourceOf('r').unknown.named.keys()], ['c']);
  t.like(sourceOf('whole'), { state: 'unavailable', error: 'os.release["CUT"] is unknown' });
  t.regex(sourceOf('bare').error, /add orValue/);
});

for (const [when, message] of [
  ['url("https://a").getHost() == "a"', /"getHost" is in Kubernetes's URL library, which rules do/],
  ['isIP("::1")', /"isIP" is in Kubernetes's IP address library/],
  ['cidr("::/0") != null', /"cidr" is in Kubernetes's CIDR library/],
  ['format.dns1123Label().validate("a").hasValue()', /in Kubernetes's format library/],
  ['["/a"].exists(p, path == "/a")', /unknown name "path"/],
  ['rules.check', /unknown earlier rule "check"/],
  ['authorizer != null', /"authorizer" is in Kubernetes's authorizer library/],
  ['sets.contain([], [])', /unknown function "sets.contain"; did you mean sets.contains\?/],
  ['os.?idd.hasValue()', /unknown fact "idd"; did you mean id\?/],
  ['pci.devices.first().vendr.hasValue()', /unknown fact "vendr"/],
  ['pci.devices.all(i, d, d.vendr == "")', /unknown fact "vendr"/],
  ['os.?id.hasValue() &&\n [1][?0].hasValue() && oops', /line 2, column 24: unknown name "oops"/],
  ['os.?id.hasValue() && [1][?0] +', /line 1, column 30: found \+/],
  ['size("a", ?1)', /a \? cannot stand here/],
  ['os.id.?size()', /a \? cannot stand here/],
  ['[1].all(1, v, true)', /all must start with a variable's name/],
  ['[1].all(v, v, true)', /two different variables/],
]) {
  test(`found on loading: ${when.replace('\n', '')}`, (t) => {
    t.throws(() => compile(when), { message });
  });
}

test('a ? within text or a comment is left alone', (t) => {
  const text = fc
    .array(fc.constantFrom('.?', '[?', ',?', '{?', '"', "'", '\\', '//', 'r', '_optional', ' '))
    .map((parts) => parts.join(''));
  holds(t, [text, text], (inner, comment) => {
    assert.equal(textOf(parseText(`${JSON.stringify(inner)} // ${comment}\n`).tree), inner);
    compile(`[${JSON.stringify(inner)}] // ${comment}\n[?0].hasValue()`);
  });
});
