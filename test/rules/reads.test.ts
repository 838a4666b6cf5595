// What a rule asks of the probes, and how it fares with what they leave unknown.
import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { Demand } from '../../src/probes/demand.js';
import { compileRules } from '../../src/rules/compile.js';
import { gpus, ok } from '../helpers/planning.js';
import { SEED } from '../helpers/properties.js';
import { verdict, verdictsAre } from '../helpers/rules.js';

const readsOf = (when) => compileRules([{ name: 'r', when }])[0].reads;

test('a rule reads the fields that it takes, and all of them where it could take any', (t) => {
  const expected = {
    'size(usb.devices) > 0 && os.id == "serial"': '',
    'usb.devices.exists(d, d.vendor == "serial")': 'vendor',
    'usb.devices.filter(d, has(d.class)).map(d, d)[0]["device"] == ""': 'class device',
    'usb.devices.sortBy(d, d.class).reverse().first().?vendor.hasValue()': 'class vendor',
    'usb.devices.exists(i, d, d.serial == "")': 'serial',
    '(usb.devices + usb.devices).all(d, [d].all(e, e.vendor == ""))': 'vendor',
    'usb.devices[0].all(k, k != "") && "serial" in usb.devices[0]': '',
    'usb.devices[0] == usb.devices[1]': '*',
    'usb.devices[0] in usb.devices': '*',
    'size(usb.devices.distinct()) > 1': '*',
    'usb.devices[0][os.id] == ""': '*',
    'usb.devices[0].exists(k, v, v == "")': '*',
    '"%s".format([usb.devices]) == ""': '*',
    '{"a": usb.devices}.a[0].serial == ""': '* serial',
    'usb.devices[0]["ser" + "ial"] == ""': '* serial',
  };
  const fieldsOf = (when) => Demand.of('usb', readsOf(when)).paths;
  const found = Object.keys(expected).map((when) => [
    when,
    [...fieldsOf(when)]
      .flatMap((path) => path.split('.')[1] ?? [])
      .toSorted()
      .join(' '),
  ]);
  t.deepEqual(Object.fromEntries(found), expected);
});

test('a whole source wants every fact, and names only what the rule spells out', (t) => {
  const whole = Demand.of('system', readsOf('system.exists(k, system[k] == "a")'));
  t.deepEqual([whole.wants('dmi'), whole.names('assetTag')], [true, false]);
  t.true(Demand.of('pci', readsOf('[pci].size() > 0')).wants('devices.driver'));
  t.true(Demand.of('system', readsOf('[system][0].assetTag == ""')).names('assetTag'));
  t.false(Demand.of('system', readsOf('system.vendor == ""')).wants('dmi'));
});

test('names are worked out where the text shows them', (t) => {
  const named = (probe, fact, when) => Demand.of(probe, readsOf(when)).namedUnder(fact).join(' ');
  t.is(named('sysctl', 'values', '{"a.b": "1", "c.d": "2"}.all(k, v, sysctl[k] == v)'), 'a.b c.d');
  t.is(named('sysctl', 'values', '"a.b" in sysctl && sysctl[?"c.d"].hasValue()'), 'a.b c.d');
  t.is(named('paths', 'found', '["/a", "/b"].exists(d, pathExists(d + "/x"))'), '/a/x /b/x');
  t.is(named('paths', 'found', 'pathExists(os.id == "a" ? "/a" : "/b")'), '/a /b');
  t.is(named('kernel', 'cmdline', '"a" in kernel.cmdline && kernel.cmdline.b == "c"'), 'b');
  t.is(named('kernel', 'cmdline', 'kernel.cmdline.exists(k, kernel.cmdline[k] == "c")'), '');
});

for (const [when, message] of [
  ['sysctl["net." + os.id] == ""', /a sysctl's name must be written out/],
  ['pathExists("/opt/" + os.id)', /column 1: the path must be written out/],
  ['size(sysctl) > 0', /sysctl can only be asked for a full name/],
  ['sysctl.exists(k, true)', /sysctl can only be asked for a full name/],
  ['sysctl["net/../../self/environ"] == ""', /is not the name of a sysctl/],
  ['sysctl.net.ipv4.ip_forward == "1"', /asked for a full name/],
  ['pathExists("opt/tool")', /is not a full path/],
  ['pathExists("/a", "/b")', /pathExists takes one path/],
  ['"/a".pathExists()', /pathExists takes one path/],
  ['size(paths.found) > 0', /unknown name "paths"/],
  [`["a"]${'.map(x, x + x)'.repeat(40)}.all(x, sysctl[x] == "")`, /must be written out/],
]) {
  test(`found on loading: ${when.slice(0, 50)}`, (t) => {
    t.throws(() => readsOf(when), { message });
  });
}

test('the rules may name 1,000 sysctls and paths', (t) => {
  const rules = Array.from({ length: 500 }, (_, n) => ({
    name: `r${n}`,
    when: `pathExists("/${n}") && "a.${n}" in sysctl`,
  }));
  t.notThrows(() => compileRules(rules));
  t.throws(() => compileRules([...rules, { name: 'more', when: 'pathExists("/more")' }]), {
    message: /name more than 1000 sysctls and paths/,
  });
});

const withDrivers = (...drivers) =>
  ok({
    devices: gpus(drivers.length).facts.devices.map((device, n) => ({
      ...device,
      address: 'a',
      driver: drivers[n],
    })),
  });

test('an unknown field is unknown by every route, and hides no other', (t) =>
  verdictsAre(
    t,
    {
      'pci.devices.exists(d, d.driver == "nvidia")': true,
      'pci.devices.all(d, d.vendor == "10de") && os.id != "driver"': true,
      'pci.devices.exists(d, d.driver == "")': 'unavailable',
      'pci.devices[0][os.id == "" ? "" : "dri" + "ver"] == ""': 'unavailable',
      'pci.devices[0].all(k, pci.devices[0][k] != "x")': 'unavailable',
      'pci.devices[0] != pci.devices[1]': 'unavailable',
      'pci.devices[1] in [pci.devices[0]]': 'unavailable',
      'size(pci.devices.distinct()) == 2': 'unavailable',
      '"%s".format([pci.devices]) != ""': 'unavailable',
      '[pci][0].devices[0].driver == ""': 'unavailable',
      '[cloud][0].provider == "gcp" && "zone" in cloud': true,
      'cloud.exists(k, cloud[k] == "a")': 'unavailable',
    },
    { pci: withDrivers(null, 'nvidia'), cloud: ok({ provider: 'gcp', zone: null }) },
  ));

test('a result stands whatever the fields hold that a rule does not want, or cannot know', async (t) => {
  const { condition } = fc.letrec((tie) => {
    const forms = (...choices) =>
      fc.oneof(
        { maxDepth: 5 },
        ...choices.map((form) => {
          const kinds = Array.from(form.matchAll(/<(\w+)>/g), ([, kind]) => tie(kind));
          return fc.tuple(...kinds).map((parts) => form.replaceAll(/<\w+>/g, () => parts.shift()));
        }),
      );
    return {
      list: forms(
        'pci.devices',
        '<list>.filter(d, d.driver != "b")',
        '<list>.map(d, d).reverse()',
        '(<list> + [<item>])',
        '{"a": <list>}.a',
        '[pci][0].devices',
        '[<list>].flatten()',
        '<list>.distinct()',
        '<list>.transformList(i, d, d)',
      ),
      item: forms('pci.devices[0]', '<list>[1]', '<list>.last().orValue(<item>)', 'dyn(<item>)'),
      condition: forms(
        '<item>.driver == "a"',
        '<item>.?driver.orValue("a") == "a"',
        '<item>["driver".lowerAscii()] == "a"',
        '<item> == <item>',
        '<list>.indexOf(<item>) == 0',
        'size(<list>) == 2',
        '<item>.exists(k, v, v == "a")',
        '!(<condition>) || <condition>',
      ),
    };
  });
  let told = 0;
  for (const when of fc.sample(condition, { seed: SEED, numRuns: 300 })) {
    const withFirst = (driver) => verdict(when, { pci: withDrivers(driver, 'a') });
    const [unknown, ...known] = [await withFirst(null), await withFirst('a'), await withFirst('b')];
    if (!Demand.of('pci', readsOf(when)).wants('devices.driver'))
      assert.notEqual(unknown, 'unavailable', when);
    if (unknown === 'unavailable') continue;
    assert.deepEqual(known, [unknown, unknown], when);
    told++;
  }
  t.true(told > 30);
});
