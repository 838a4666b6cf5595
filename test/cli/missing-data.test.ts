import test from 'ava';
import {
  FEATURES,
  FILE,
  FILE_OUTAGES,
  GPU,
  HAS_GPU,
  PCI_FAILS,
  UNREADABLE,
} from '../fixtures/outages.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryFile } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const [MATCH, NO_MATCH, CANNOT_TELL] = ['match', 'no match', 'unavailable'];

/** Runs a rule for each expression, and gives what became of it by that expression. */
async function outcomes(t, files, expressions, { earlier = [], settings = {}, args = [] } = {}) {
  const rules = expressions.map((when, n) => ({
    name: `r${n}`,
    when,
    labels: { [`outcome/r${n}`]: 'true' },
  }));
  const { labels, sources } = await printJson(t, {
    host: createHostTree(t, files),
    config: { ...settings, rules: [...earlier, ...rules] },
    args,
  });
  const outcomeOf = (name) => {
    const { state } = sources[`rule:${name}`];
    if (`outcome/${name}` in labels) return MATCH;
    return state === 'ok' ? NO_MATCH : state;
  };
  return Object.fromEntries(rules.map(({ name, when }) => [when, outcomeOf(name)]));
}

async function expectOutcomes(t, files, expected, options?) {
  t.deepEqual(await outcomes(t, files, Object.keys(expected), options), expected);
}

const all = (expressions, outcome) =>
  Object.fromEntries(expressions.map((each) => [each, outcome]));

const NOT_QUARANTINED = [
  '!("example.com/quarantine" in node.labels)',
  '!node.labels.exists(key, key == "example.com/quarantine")',
  'node.labels.all(key, !key.startsWith("example.com/"))',
  'node.labels.filter(key, key.startsWith("example.com/")).size() == 0',
  '!("example.com/" + "quarantine" in node.labels)',
  '["example.com/quarantine"].all(key, !(key in node.labels))',
  '"example.com/quarantine" in node.labels ? false : true',
  '!("example.com/quarantine" in features.values)',
  '!features.files.exists(file, "example.com/quarantine" in file.labels)',
];

test('a rule that tests for the absence of a label follows a readable file', async (t) => {
  await expectOutcomes(t, { [FILE]: '# none' }, all(NOT_QUARANTINED, MATCH));
  await expectOutcomes(t, {}, all(NOT_QUARANTINED, MATCH));
  await expectOutcomes(t, { [FILE]: 'example.com/quarantine' }, all(NOT_QUARANTINED, NO_MATCH));
});

for (const [outage, files] of Object.entries(FILE_OUTAGES)) {
  test(`a rule cannot tell that a label is absent while a file ${outage}`, async (t) => {
    await expectOutcomes(t, files, {
      ...all(NOT_QUARANTINED, CANNOT_TELL),
      // No file could give this one.
      '!("gpu.hostcaps.dev/nvidia" in node.labels)': MATCH,
    });
  });
}

test("a rule sees a readable file's label beside an unreadable file", async (t) => {
  await expectOutcomes(
    t,
    { ...UNREADABLE, [`${FEATURES}/a`]: 'example.com/a' },
    {
      '"example.com/a" in node.labels': MATCH,
      'node.labels.exists(key, key == "example.com/a")': MATCH,
      '"example.com/b" in node.labels': CANNOT_TELL,
    },
  );
});

test('a rule cannot tell that the label of a failed probe, or of its rule, is absent', async (t) => {
  const earlier = [{ name: 'gpu', when: HAS_GPU, labels: { gpu: 'true' } }];
  const expressions = [
    '!("gpu.hostcaps.dev/nvidia" in node.labels)',
    '!node.labels.exists(key, key.startsWith("gpu.hostcaps.dev/"))',
    '!has(node.labels.gpu)',
    '!rules.gpu',
  ];
  await expectOutcomes(t, { ...GPU, ...PCI_FAILS }, all(expressions, CANNOT_TELL), { earlier });
  await expectOutcomes(t, GPU, all(expressions, NO_MATCH), { earlier });
  await expectOutcomes(t, {}, all(expressions, MATCH), { earlier });
});

test('a rule sees no label that is skipped', async (t) => {
  const expressions = [
    '"gpu.hostcaps.dev/nvidia" in node.labels',
    'node.labels.exists(key, key.startsWith("gpu.hostcaps.dev/"))',
    '"node-role.kubernetes.io/worker" in node.labels',
    '"gpu.hostcaps.dev/amd" in node.labels || "example.com/bad" in node.labels',
  ];
  const files = {
    [FILE]:
      'gpu.hostcaps.dev/nvidia=8\nnode-role.kubernetes.io/worker\nexample.com/bad=a b\nhostcaps.dev/arch=s390x',
  };
  const earlier = [{ name: 'claim', labels: { 'gpu.hostcaps.dev/amd': '1' } }];
  await expectOutcomes(
    t,
    files,
    { ...all(expressions, NO_MATCH), 'node.labels["hostcaps.dev/arch"] == "amd64"': MATCH },
    { earlier },
  );
  await expectOutcomes(
    t,
    { ...files, ...GPU },
    {
      ...all(expressions.slice(0, 3), MATCH),
      'node.labels["gpu.hostcaps.dev/nvidia"] == "1"': MATCH,
    },
    { settings: { allowRestricted: ['node-role.kubernetes.io/worker'] } },
  );
});

test('no DMI table is an answer under a readable /sys, and none without /sys', async (t) => {
  const expressions = [
    'system.vendor == ""',
    'system.product == "" && system.biosVendor == ""',
    'cloud.provider == ""',
    '!("hostcaps.dev/system.vendor" in node.labels)',
    '!("topology.kubernetes.io/zone" in node.labels)',
  ];
  await expectOutcomes(t, { 'sys/class/dmi': null }, all(expressions, MATCH));
  await expectOutcomes(t, { sys: null }, all(expressions, CANNOT_TELL));
  await expectOutcomes(t, { 'sys/class/dmi/id/sys_vendor': '' }, { [expressions[0]]: CANNOT_TELL });
  await expectOutcomes(t, {}, { [expressions[0]]: NO_MATCH });
});

test('an operand that cannot tell matters only where it could change the result', async (t) => {
  const [yes, no] = ['os.id == "ubuntu"', 'os.id == "talos"'];
  // Each with its outcome while the source is failed, and once it finds the GPU.
  const cases = [
    [`${yes} || ${HAS_GPU}`, MATCH, MATCH],
    [`${HAS_GPU} || ${yes}`, MATCH, MATCH],
    [`${no} && ${HAS_GPU}`, NO_MATCH, NO_MATCH],
    [`${HAS_GPU} && ${no}`, NO_MATCH, NO_MATCH],
    [`!(${HAS_GPU} && ${no})`, MATCH, MATCH],
    [`${yes} ? true : ${HAS_GPU}`, MATCH, MATCH],
    [`[1, 2].exists(n, n == 2 || ${HAS_GPU})`, MATCH, MATCH],
    [`"gpu.hostcaps.dev/nvidia" in node.labels || ${yes}`, MATCH, MATCH],
    [`${no} || ${HAS_GPU}`, CANNOT_TELL, MATCH],
    [`${yes} && ${HAS_GPU}`, CANNOT_TELL, MATCH],
    [`${HAS_GPU} ? ${no} : ${yes}`, CANNOT_TELL, NO_MATCH],
    [`node.labels["missing"] == "x" || ${HAS_GPU}`, CANNOT_TELL, MATCH],
    [`${HAS_GPU} || node.labels["missing"] == "x"`, CANNOT_TELL, MATCH],
    ['pci.devices[0].vendor == "10de"', CANNOT_TELL, MATCH],
  ];
  const column = (n) => Object.fromEntries(cases.map((row) => [row[0], row[n]]));
  await expectOutcomes(t, { ...GPU, ...PCI_FAILS }, column(1));
  await expectOutcomes(t, GPU, column(2));
});

test('looking up a missing key or index is no match, and any other error is a failure', async (t) => {
  const expressions = [
    'int(node.labels["example.com/memory"]) > 40000',
    'node.labels["example.com/memory"] != "0"',
    '!(node.labels["example.com/memory"] == "0")',
    'features.values["example.com/memory"] != ""',
    'features.values.rack == "r1"',
    'features.files[0].labels["example.com/memory"] != ""',
    'pci.devices[0].vendor == "10de"',
  ];
  await expectOutcomes(t, {}, all(expressions, NO_MATCH));
  await expectOutcomes(
    t,
    { ...GPU, [FILE]: 'example.com/memory=81920\nrack=r1' },
    all(expressions, MATCH),
  );
  await expectOutcomes(t, { [FILE]: 'example.com/memory=plenty' }, { [expressions[0]]: 'failed' });
});

test('a replay cannot tell about a label that only the Node could have', async (t) => {
  const files = { ...GPU, [FILE]: 'example.com/rack=r1' };
  const snapshot = await printJson(t, { host: createHostTree(t, files) });
  const args = ['--from', temporaryFile(t, JSON.stringify(snapshot))];
  const fromHost = [
    'node.labels["example.com/rack"] == "r1"',
    '"gpu.hostcaps.dev/nvidia" in node.labels',
    '!("gpu.hostcaps.dev/amd" in node.labels)',
    `"pool" in node.labels || ${HAS_GPU}`,
  ];
  const ifEmpty = {
    '!("pool" in node.labels)': MATCH,
    'node.labels.all(key, !key.startsWith("karpenter.sh/"))': MATCH,
    'node.labels["pool"] == "gpu"': NO_MATCH,
    '"topology.kubernetes.io/zone" in node.labels': NO_MATCH,
  };
  await expectOutcomes(
    t,
    {},
    { ...all(fromHost, MATCH), ...all(Object.keys(ifEmpty), CANNOT_TELL) },
    { args },
  );
  await expectOutcomes(t, files, { ...all(fromHost, MATCH), ...ifEmpty });
});

test('a replay knows that a file could not be read', async (t) => {
  const when = '!("local.hostcaps.dev/quarantine" in node.labels)';
  for (const [content, outcome] of [
    ['\0', CANNOT_TELL],
    ['# none', MATCH],
  ]) {
    const snapshot = await printJson(t, { host: createHostTree(t, { [FILE]: content }) });
    const args = ['--from', temporaryFile(t, JSON.stringify(snapshot))];
    await expectOutcomes(t, {}, { [when]: outcome }, { args });
  }
});

test('compareVersions counts a suffix when both sides have one', async (t) => {
  const expressions = [
    ['5.15.0-91-generic', '5.15.0-100', -1],
    ['5.14.0-503.14.1.el9_5', '5.14.0-570.12.1.el9_6', -1],
    ['5.14.0-503.9.1.el9_5', '5.14.0-503.14.1.el9_5', -1],
    ['6.1.0-9-amd64', '6.1.0-28-amd64', -1],
    ['v1.31.2+k3s1', 'v1.31.2+k3s2', -1],
    ['2.0.0-rc.2', '2.0.0-rc.10', -1],
    ['5.15.0-100-generic', '5.16.0-1', -1],
    ['5.15.0-91-generic', '5.15.0-91', 0],
    ['5.15.0-91-generic', '5.15', 0],
  ].flatMap(([a, b, order]) => [
    `compareVersions("${a}", "${b}") == ${order}`,
    `compareVersions("${b}", "${a}") == ${-Number(order)}`,
  ]);
  await expectOutcomes(
    t,
    {},
    {
      ...all(expressions, MATCH),
      'compareVersions("5.15.0-91-generic", "5.15.0-100") >= 0': NO_MATCH,
    },
  );
});

test('a version that the host lacks is no match, so its label is not held', async (t) => {
  await expectOutcomes(
    t,
    { 'etc/os-release': 'ID=arch\n' },
    {
      'compareVersions(os.version, "22.04") >= 0': NO_MATCH,
      'compareVersions("22.04", os.version) >= 0': NO_MATCH,
      '[os.version, "24.04"].exists(v, compareVersions(v, "22.04") >= 0)': MATCH,
    },
  );
});

async function explain(t, key, files, config?, args = []) {
  const { stdout } = await runProgram(t, {
    host: createHostTree(t, files),
    config,
    args: ['explain', key, '-o', 'json', ...args],
  });
  return JSON.parse(stdout).explanations[0];
}

test('explain tells a CPU flag that is no label from one that the CPU lacks', async (t) => {
  const { facts, labels } = await printJson(t, { host: createHostTree(t) });
  const keyOf = (flag) => `cpu.hostcaps.dev/${flag}`;
  const factOnly = facts.cpu.flags.find((flag) => !(keyOf(flag) in labels));
  const found = await explain(t, keyOf(factOnly), {});
  t.like(found, { decision: 'absent', source: 'cpu' });
  t.regex(found.detail, /rule/);
  t.notRegex(found.detail, /did not find/);

  t.regex((await explain(t, keyOf('amx_tile'), {})).detail, /did not find/);
  t.is((await explain(t, keyOf('avx2'), {})).decision, 'published');
});

for (const key of ['local.hostcaps.dev/rack', 'example.com/rack']) {
  test(`explain blames the file that cannot be read for ${key}`, async (t) => {
    for (const [content, reason] of [
      ['\0', /site is not UTF-8 text/],
      ['', /site is empty/],
    ]) {
      const found = await explain(t, key, { [FILE]: content });
      t.like(found, { decision: 'unknown', source: 'features:site' });
      t.regex(found.detail, reason);
    }
    t.like(await explain(t, key, { [FILE]: `${key}=r1` }), { decision: 'published', value: 'r1' });
  });
}

test('explain says that a line has expired, or is for rules only', async (t) => {
  const key = 'example.com/rack';
  for (const [directive, reason] of [
    ['+no-label', /to rules only/],
    ['+expiry-time=2001-01-01T00:00:00Z', /expiry time has passed/],
  ]) {
    const found = await explain(t, key, { [FILE]: `# ${directive}\n${key}=r1` });
    t.like(found, { decision: 'absent', source: 'features:site' });
    t.regex(found.detail, reason);
  }
  const lasting = { [FILE]: `# +expiry-time=2999-01-01T00:00:00Z\n${key}=r1` };
  t.is((await explain(t, key, lasting)).decision, 'published');
});

for (const [kind, outputs] of Object.entries({
  label: { labels: { 'example.com/key': '2' } },
  annotation: { annotations: { 'example.com/key': '2' } },
  resource: { resources: { 'example.com/key': 2 } },
  'labelsFrom key': { labelsFrom: '{"example.com/key": string(pci.devices.size() + 1)}' },
  'computed key': { labelsFrom: '{"example.com/" + (os.id == "" ? "" : "key"): "2"}' },
})) {
  test(`explain follows the ${kind} of a rule that matches, does not, or cannot tell`, async (t) => {
    const config = { rules: [{ name: 'gpu', when: HAS_GPU, ...outputs }] };
    const on = (files) => explain(t, 'example.com/key', files, config);
    const source = 'rule:gpu';
    t.like(await on(GPU), { decision: 'published', value: '2', source });
    t.like(await on({}), { decision: 'absent', source, detail: 'the rule did not match' });
    const unknown = await on({ ...GPU, ...PCI_FAILS });
    t.like(unknown, { decision: 'unknown', source });
    t.regex(unknown.detail, /it reads pci, which cannot tell/);
  });
}

test('explain blames a failed probe for its key, although a file claims it', async (t) => {
  const key = 'pci.hostcaps.dev/0302_10de';
  const found = await explain(t, key, { ...PCI_FAILS, [FILE]: `${key}=8` });
  t.like(found, { decision: 'unknown', source: 'pci' });
});

test('explain on a replay knows a line that is for rules only', async (t) => {
  const host = createHostTree(t, { [FILE]: '# +no-label\nexample.com/rack=r1' });
  const args = ['--from', temporaryFile(t, JSON.stringify(await printJson(t, { host })))];
  t.not((await explain(t, 'example.com/rack', {}, undefined, args)).decision, 'unknown key');
});
