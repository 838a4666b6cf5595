import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { load } from 'js-yaml';
import { FEATURES } from '../../src/nfd/convert/features.js';
import { FEATURE_TABLE } from '../../src/nfd/objects/feature-table.js';
import { HOSTS } from '../fixtures/hosts.js';
import { CORPUS, corpusFile } from '../helpers/corpus.js';
import { pciDevice } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { NFD, ruleObject, term, when } from '../helpers/nfd-objects.js';
import { PROJECT, temporaryDirectory, temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const run = (t, ...args) => runProgram(t, { host: createHostTree(t), args });
const fileOf = (t, content) =>
  temporaryFile(t, typeof content === 'string' ? content : JSON.stringify(content));
const convert = (t, ...contents) =>
  run(t, 'nfd', 'convert', ...contents.map((content) => fileOf(t, content)));

const labelsOn = async (t, host, config, ...args) =>
  (await printJson(t, { host, config, args: ['--node-name', 'n1', ...args] })).labels;

/** The converted rules must give what the same rules give as a NodeFeatureRule. */
async function agreesWithObjects(t, host, rules, config) {
  const object = fileOf(t, ruleObject('all', ...rules));
  const ours = await labelsOn(t, host, config);
  const { nfd } = load(config);
  t.deepEqual(ours, await labelsOn(t, host, { nfd }, '--nfd-objects', object));
  return ours;
}

const WORKER = `
core:
  sleepInterval: 30s
  labelSources: [all]
  klog: { v: 2 }
sources:
  pci:
    deviceClassWhitelist: ["02", "0302"]
    deviceLabelFields: [vendor, device]
  usb:
  custom:
    - name: my gpu rule
      labels: { gpu: true, example.com/os: "@system.osrelease.ID", no-such: "@kernel.config.NO" }
      vars: { tier: 1 }
      matchFeatures:
        - feature: PCI.device
          matchExpressions: { vendor: 10de, class: ["0300", "0302"], device: }
        - feature: kernel.loadedmodule
          matchExpressions: [nvidia]
    - name: my gpu rule
      labels: { no-amd: "true" }
      vars: { tier: 2 }
      matchFeatures: [{ feature: pci.device, matchExpressions: { vendor: { op: In, value: 1002 } } }]
`;
const CUSTOM = `
- name: tier
  labels: { tier-one: "" }
  matchAny:
    - matchFeatures: [{ feature: rule.matched, matchExpressions: [tier=1, gpu=true] }]
- name: not-tier
  labels: { no-tier-two: "true" }
  matchFeatures: [{ feature: rule.matched, matchExpressions: { tier: { op: Gt, value: 1 } } }]
`;

test('a worker config and custom.d, with their shorthand, become a sound config', async (t) => {
  const folder = temporaryDirectory(t);
  fs.mkdirSync(path.join(folder, 'team'));
  fs.writeFileSync(
    path.join(folder, 'team/rules.conf'),
    `\uFEFF${CUSTOM.replaceAll('\n', '\r\n')}`,
  );
  fs.writeFileSync(path.join(folder, '.hidden'), '[');
  const { code, stdout, stderr } = await run(t, 'nfd', 'convert', folder, fileOf(t, WORKER));
  t.is(code, 0, stderr);
  t.regex(stderr, /^note: .*core.klog: it changes no label/);
  t.is(load(stdout).interval, '30s');
  t.regex((await run(t, 'validate', fileOf(t, stdout))).stdout, /^\S+ ok: a sound config\n$/);

  const host = createHostTree(t, {
    ...pciDevice('0000:01:00.0', '0302 10de:2330'),
    'proc/modules': 'nvidia 1 0 - Live 0x0\n',
    'proc/config.gz': null,
  });
  const labels = await labelsOn(t, host, stdout);
  t.like(labels, {
    [`${NFD}gpu`]: 'true',
    [`${NFD}tier-one`]: '',
    [`${NFD}pci-10de_2330.present`]: 'true',
    'example.com/os': 'ubuntu',
  });
  t.deepEqual(
    Object.keys(labels).filter((key) => key.includes('/no-')),
    [],
  );
});

test('a ConfigMap, Helm values and an operator resource give the same config', async (t) => {
  const { stdout } = await convert(t, WORKER, CUSTOM);
  const configMap = (data) => ({ kind: 'ConfigMap', data });
  const rules = configMap({ 'rules.conf': CUSTOM });
  for (const inputs of [
    [
      {
        kind: 'List',
        items: [rules, { kind: 'Service' }, configMap({ 'nfd-worker.conf': WORKER })],
      },
    ],
    [{ worker: { config: load(WORKER) } }, rules],
    [{ 'node-feature-discovery': { worker: { config: load(WORKER) } } }, CUSTOM],
    [{ kind: 'NodeFeatureDiscovery', spec: { workerConfig: { configData: WORKER } } }, CUSTOM],
  ])
    t.like(await convert(t, ...inputs), { code: 0, stdout });
  t.deepEqual(load((await convert(t, '# all defaults\n')).stdout), {
    nfd: { labels: true, pciClasses: ['03', '0b40', '12'] },
  });
});

test('whatever is not carried over is named, and the rest is still sound', async (t) => {
  const custom = [
    { name: 'kept', labels: { kept: 'true', 'bad key': 'a' }, taints: [{ key: 'a' }] },
    { name: 'legacy', matchOn: [{ loadedKMod: ['a'] }] },
    { name: 'flag', ...when('flag', term('cpu.cpuid', { AVX10: ['Exists'] })) },
    { name: 'follower', ...when('a', term('rule.matched', { flag: ['IsTrue'] })) },
    { name: 'pattern', ...when('a', term('system.name', { nodename: ['InRegexp', '('] })) },
    { name: 'count', ...when('a', term('kernel.version', { major: ['Gt'] })) },
    { name: 'feature', ...when('a', term('vendor.thing')) },
    { name: 'template', labelsTemplate: 'a=b' },
    { name: 'long', ...when('a', term('system.name', { nodename: ['In', 'a'.repeat(20_000)] })) },
  ];
  const config = {
    core: { labelWhiteList: '^cpu', labelSources: ['all', '-usb'], sleepInterval: '0s', what: 1 },
    sources: { kernel: { kconfigFile: '/a' }, pci: { deviceLabelFields: ['vendor', 'x'] }, custom },
  };
  const values = { worker: { config }, master: { config: { denyLabelNs: ['a.com'] } } };
  const { code, stdout, stderr } = await convert(t, values);
  t.is(code, 1);
  const losses = stderr.split('\n').filter((line) => line.startsWith('not carried over: '));
  const expected = [
    /denyLabelNs/,
    /labelWhiteList/,
    /labelSources: .* of usb$/,
    /sleepInterval/,
    /core.what: there is no such setting/,
    /kconfigFile/,
    /\(kept\): its taints/,
    /\(legacy\).* matchOn/,
    /\(flag\).* AVX10/,
    /\(follower\).* depends on the rule "flag"/,
    /\(pattern\).* bad pattern/,
    /\(count\).* Gt takes one value/,
    /\(feature\).* "vendor.thing"/,
    /\(template\).* labelsTemplate.* NodeFeatureRule/,
    /rules\[1\].* 16 KiB/,
    /pciFields/,
  ];
  for (const pattern of expected)
    t.is(losses.filter((line) => pattern.test(line)).length, 1, `${pattern} in ${stderr}`);
  t.is(losses.length, expected.length, stderr);
  t.regex(stderr, /note: .*bad key is left out, as NFD drops it too/);
  t.deepEqual(load(stdout).rules, [{ name: 'kept', labels: { [`${NFD}kept`]: 'true' } }]);
  t.is((await run(t, 'validate', fileOf(t, stdout))).code, 0);
});

test('a file that is something else is refused', async (t) => {
  for (const inputs of [['a: ['], ['just text'], [{ kind: 'Pod' }], [WORKER, WORKER]])
    t.like(await convert(t, ...inputs), { code: 2, stdout: '' });
  t.is((await run(t, 'nfd', 'convert', path.join(PROJECT, 'no-such-file'))).code, 2);
});

test('every feature of the objects is known to the conversion', (t) => {
  const namesIn = ({ named, instances }) => Object.keys(named ?? instances?.fields ?? {});
  for (const [name, definition] of FEATURE_TABLE) {
    if (name === 'local.label') continue;
    const known = Object.keys(FEATURES.get(name).named ?? {});
    t.deepEqual(
      namesIn(definition).filter((element) => !known.includes(element)),
      [],
      name,
    );
  }
});

const OPEN_NAMES = {
  'cpu.cpuid': 'AVX2 AVX512VNNI AMXBF16 AESNI AES SSE42 SSE IBRS ASIMD X86_64_V3 SHA FMA3'.split(
    ' ',
  ),
  'cpu.rdt': ['RDTMON'],
  'kernel.config': ['NO_HZ', 'PREEMPT'],
  'kernel.loadedmodule': ['kvm', 'nvidia'],
  'kernel.enabledmodule': ['kvm', 'ext4'],
  'local.feature': ['a'],
  'memory.hugepages': ['hugepages-2Mi', 'hugepages-1Gi'],
  'system.osrelease': ['ID', 'VERSION_ID', 'VARIANT'],
  'system.dmiid': ['sys_vendor', 'bios_date'],
};
const TESTS = [
  ['Exists'],
  ['DoesNotExist'],
  ['IsTrue'],
  ['IsFalse'],
  ['In', '1', '2', '6', 'y', '10de', '0302', 'ubuntu', 'AMD', 'up', 'n1'],
  ['NotIn', '0', '8086', 'true'],
  ['InRegexp', '^[0-9]+$', 'e'],
];

/** A rule for each test of each element, and for each feature's names. */
function everyRule() {
  const terms = [...FEATURES].flatMap(([feature, { named = {}, anyInstance }]) => [
    ...(anyInstance ? [term(feature), term(feature, {})] : []),
    ...(feature === 'cpu.cpuid' ? [] : [term(feature, undefined, ['InRegexp', '^(e|s[ru]|n|V)'])]),
    ...[...Object.keys(named), ...(OPEN_NAMES[feature] ?? [])].flatMap((name) =>
      TESTS.map((each) => term(feature, { [name]: each })),
    ),
  ]);
  const numbers = [
    ['kernel.version', 'major'],
    ['kernel.version', 'revision'],
    ['pci.device', 'sriov_totalvfs'],
    ['network.device', 'sriov_totalvfs'],
    ['storage.block', 'rotational'],
    ['cpu.model', 'family'],
  ].flatMap(([feature, name]) =>
    [
      ['Gt', '0'],
      ['Lt', '06'],
      ['GtLt', '-1', '7'],
      ['GeLe', '6', '64'],
    ].map((each) => term(feature, { [name]: each })),
  );
  return [...terms, ...numbers].map((each, index) => {
    const name = `${index}-${each.feature}-${Object.keys(each.matchExpressions ?? {})}`;
    return { name: `r${index}`, ...when(`${name.replaceAll('/', '_')}-x`, each) };
  });
}

for (const fixture of ['gpu-server', 'confidential-host', 'arm-vm']) {
  test.serial(`each operator on each element agrees with the objects on ${fixture}`, async (t) => {
    const host = createHostTree(t, HOSTS[fixture]);
    // A real kernel always has these files.
    host.write({ 'proc/meminfo': 'MemTotal: 8000000 kB\nSwapTotal: 0 kB\n' });
    host.write({ 'proc/swaps': 'Filename Type Size Used Priority\n', 'sys/block': null });
    host.write({ 'sys/block/vda/queue/rotational': '1\n', 'sys/block/vda/queue/dax': '0\n' });
    const all = everyRule();
    let matches = 0;
    for (let start = 0; start < all.length; start += 400) {
      const rules = all.slice(start, start + 400);
      const { code, stdout, stderr } = await convert(t, rules);
      t.is(code, 0, stderr);
      const labels = await agreesWithObjects(t, host, rules, stdout);
      matches += Object.keys(labels).filter((key) => key.endsWith('-x')).length;
    }
    t.true(matches > 100, `${matches} rules matched`);
  });
}

/** The differences that the docs list, and one rule that the worker's own rules would precede. */
const DIFFERENT = /\/no-(reached-first|major|enabled|before-any-rule)$|k8s.io\//;

const cases = CORPUS ? fs.readdirSync(path.join(CORPUS, 'nfd/rules')) : [];
for (const name of cases) {
  const { files, objects, expected } = JSON.parse(corpusFile('nfd/rules', name));
  if (objects.length > 1 || objects[0].kind !== 'NodeFeatureRule') continue;
  test.serial(
    `as worker rules, ${name} gives no label that NFD did not, and names the rest`,
    async (t) => {
      const { code, stdout } = await convert(t, objects[0].spec.rules);
      const host = createHostTree(t, files, {});
      const labels = await labelsOn(t, host, stdout);
      const keys = (load(stdout).rules ?? []).flatMap((rule) => Object.keys(rule.labels ?? {}));
      for (const key of [...keys, ...(code === 0 ? Object.keys(expected.labels) : [])])
        if (!DIFFERENT.test(key)) t.is(labels[key], expected.labels[key], key);
      t.true(code < 2);
    },
  );
}
