import { spawnSync } from 'node:child_process';
import path from 'node:path';
import test from 'ava';
import { CHART, CHART_DIRECTORY, renderChart } from '../helpers/chart.js';
import { createHostTree } from '../helpers/host-tree.js';
import { PROJECT, temporaryFile } from '../helpers/paths.js';
import { programCommand, runProgram } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

const validate = (t, ...args) =>
  runProgram(t, { host: createHostTree(t), args: ['validate', ...args] });

async function reportsOn(t, ...texts) {
  const files = texts.map((text) => temporaryFile(t, text));
  const { code, stdout } = await validate(t, '-o', 'json', ...files);
  const reports = JSON.parse(stdout).files;
  t.is(code, reports.every(({ sound }) => sound) ? 0 : 2);
  return reports;
}

/** Each line that ends in "#! PATTERN" must have that problem, and there must be no other. */
async function findsMarked(t, text, expected) {
  const [report] = await reportsOn(t, text);
  t.like(report, expected);
  const marks = text.split(/\r?\n/).flatMap((line, index) => {
    const pattern = /#! (.*)/.exec(line)?.[1];
    return pattern ? { line: index + 1, pattern } : [];
  });
  t.deepEqual(
    report.problems.map(({ line }) => line),
    marks.map(({ line }) => line),
    JSON.stringify(report.problems),
  );
  for (const [index, { severity, message }] of report.problems.entries())
    t.regex(`${severity}: ${message}`, new RegExp(marks[index].pattern));
}

const BAD_CONFIG = `# A comment

intervall: 5s #! error: intervall: unknown key; did you mean interval
lables: {} #! did you mean labels
probes:
  disable: [
    usb,
    pcie #! probes.disable.1.: unknown probe
  ]
nodeClass: { group: a.b, kind: K } #! nodeClass.name: is missing
require:
  - a
  -
    a b #! require.1.: "a b" is not a selector
rules:
  - name: a
    label: {} #! rules.0..label: unknown key
    when: '"a" in node.lables' #! rules.0. .a.: when: .*unknown fact "lables"
    resources:
      example.com/a: 1
      example.com/b: cpu.thread #! resources.example.com/b: .*did you mean threads
  - when: rules.a #! rules.1..name: is missing
  - name: a #! an earlier rule has the same name
`;

test('names the line and cause of every problem in a config', async (t) => {
  await findsMarked(t, BAD_CONFIG, { kind: 'config', sound: false });
  await findsMarked(t, `\uFEFF${BAD_CONFIG.replaceAll('\n', '\r\n')}`, { sound: false });
});

test('finds the line of a mistake inside an expression of several lines', async (t) => {
  const body = 'true &&\n      cpu.thread > 1 &&\n\n      true';
  const styles = [`|\n      ${body}`, `>-\n      ${body}`, `\n      ${body}`, `\n      "${body}"`];
  const reports = await reportsOn(
    t,
    ...styles.map((when) => `rules:\n  - name: a\n    when: ${when}\n\n# End\nlabels: {}\n`),
  );
  t.deepEqual(
    reports.map(({ problems }) => problems.map(({ line }) => line)),
    [[5], [5], [5], [5]],
  );
});

test('a key that the agent would skip is a warning', (t) =>
  findsMarked(
    t,
    `labels:
  example.com/a: a b #! warning: labels.example.com/a: would be skipped as invalid
  kubernetes.io/a: b #! warning: .*restricted: .*allowRestricted
  kubernetes.io/allowed: b
allowRestricted: [kubernetes.io/allowed]
rules:
  - name: a
    labelsFrom: '{"k8s.io/a": os.id, "b": os.id}' #! labelsFrom: k8s.io/a would be skipped
    annotations:
      a/b/c: d #! annotations.a/b/c: would be skipped as invalid
    resources:
      example.com/a: -1 #! not negative
      example.com/b: cpu.threads
`,
    { sound: true },
  ));

test('a requirement that needs a probe which is turned off is a warning', (t) =>
  findsMarked(
    t,
    `probes: { disable: [memory] }
require: #! warning: require: the requirement hostcaps.dev/memory.gib>8 needs the probe memory
  - hostcaps.dev/memory.gib>8
  - '!hostcaps.dev/memory.persistent'
  - example.com/ready
  - example.com/either
  - example.com/from-a-file
rules:
  - { name: no-gpu, when: gpu.devices.size() == 0, labels: { example.com/either: a } }
  - { name: ready, when: 'rules["no-gpu"]', labels: { example.com/ready: a } }
  - { name: debian, when: os.id == "debian", labels: { example.com/either: a } }
pools:
  - name: a
    selector: pool=a
    probes: { disable: [pci] } #! pools.0..probes: the requirement example.com/ready needs the probe gpu
  - name: b
    selector: pool=b
    require: [hostcaps.dev/storage.nvme] #! pools.1..require: .* needs the probe storage
    probes: { disable: [storage] }
  - name: c
    selector: pool=c
    require: [hostcaps.dev/storage.nvme]
`,
    { sound: true },
  ));

test('checks a values file, and its config as Helm passes it on', (t) =>
  findsMarked(
    t,
    `image:
  tag: 1.10 #! error: image.tag: Helm reads 1.10 as the number 1.1; put it in quotes
tolerashuns: [] #! error: tolerashuns: unknown key; did you mean tolerations
logLevel: loud #! must be one of error, warn
config:
  interval: 60 #! config.interval: expected a duration with a unit
  labels:
    a: 1.10 #! error: config.labels.a: Helm reads 1.10 as the number 1.1
    b: '1.10'
    c: yes #! warning: config.labels.c: Helm reads yes as the boolean true
    on: a #! warning: config.labels.on: Helm does not read this key as text
  nfd:
    pciClasses:
      - 0300 #! Helm reads 0300 as the number 192
  rules:
    - name: a
      lables: {} #! config.rules.0..lables: unknown key; did you mean labels
      when: '"a" in node.lables' #! config.rules.0. .a.: when: .*unknown fact
`,
    { kind: 'values', sound: false },
  ));

test('checks pools, taints and conditions in their places', (t) =>
  findsMarked(
    t,
    `config:
  pools:
    - name: gpu
      selector: pool=gpu
      labels:
        kubernetes.io/rack: a #! warning: config.pools.0..labels.kubernetes.io/rack: would be skipped as restricted
      rules:
        - name: r
          conditions: [{ type: Ready }] #! warning: config.pools.0..rules.0..conditions: Ready would be skipped as restricted
          taints:
            - key: a
              value: yes #! warning: config.pools.0..rules.0..taints.0..value: Helm reads yes as the boolean true
              effect: NoSchedule
`,
    { kind: 'values', sound: true },
  ));

testIf(CHART)('agrees with Helm on which values pass its schema', async (t) => {
  const texts = [
    'config:',
    'config: {labels: }',
    'config: {labels: {a: }}',
    'config: {labels: {a: 1}}',
    'config: {labels: {a: on}}',
    'config: {liftTaint: y, removalGrace: 0}',
    'config: {interval: }',
    'config: {unknown: }',
    'config: {probes: {disable: [USB]}}',
    'confg: {}',
    'image: {tag: }',
    'podLabels: {a: }',
    'nodeSelector: {kubernetes.io/os: null}',
    'listen: {port: "9753"}',
    'global: {a: b}',
  ];
  const renders = (text) => {
    try {
      return Boolean(renderChart(text));
    } catch {
      return false;
    }
  };
  for (const [index, { kind, sound }] of (await reportsOn(t, ...texts)).entries())
    t.deepEqual([kind, sound], ['values', renders(texts[index])], texts[index]);
});

test("checks a ConfigMap among other objects, by the manifest's lines", async (t) => {
  const manifest = `apiVersion: v1
kind: ServiceAccount
---
apiVersion: v1
kind: List
items:
  - kind: ConfigMap
    data:
      config.yaml: |
        interval: 1s

        lables: {} #! did you mean labels
        liftTaint: true
`;
  await findsMarked(t, manifest, { kind: 'manifest', sound: false });
  const [{ problems }] = await reportsOn(t, 'apiVersion: v1\nkind: Pod\n');
  t.regex(problems[0].message, /holds no ConfigMap/);
});

test('the files that we ship are sound', async (t) => {
  const files = [
    path.join(PROJECT, 'systemd/config.yaml'),
    path.join(CHART_DIRECTORY, 'values.yaml'),
    path.join(PROJECT, 'daemonset/hostcaps.yaml'),
  ];
  t.like(await validate(t, ...files), {
    code: 0,
    stdout: ['config', 'Helm values file', 'manifest']
      .map((kind, index) => `${files[index]}: ok: a sound ${kind}\n`)
      .join(''),
  });
});

test('a file that cannot be read fails alone', async (t) => {
  const reports = await reportsOn(
    t,
    'labels:\n  a: [b\n',
    '# nothing\n',
    'interval: 1s\n---\ninterval: 2s\n',
    Buffer.from([0xff, 0xfe]),
    'config: &a { labels: *a, rules: [*a] }',
    '{}',
  );
  t.deepEqual(
    reports.map(({ sound }) => sound),
    [false, false, false, false, false, true],
  );
  t.is(reports[0].problems[0].line, 3);
  t.regex(reports[1].problems[0].message, /is empty/);
  t.like(await validate(t, '/nonexistent.yaml'), {
    code: 2,
    stderr: 'error: 1 file is not sound\n',
  });
});

test('reads standard input, and escapes what it quotes', async (t) => {
  const [command, args, options] = await programCommand(t, {
    host: createHostTree(t),
    args: ['validate', '-'],
  });
  const input = 'interval: 1s\n"label\\e[2J\\n": {}\n';
  t.like(spawnSync(command, args, { ...options, input, encoding: 'utf8' }), {
    status: 2,
    stdout: '<stdin>:2: error: label\\u001b[2J\\u000a: unknown key; did you mean labels?\n',
  });
});

const CONFIG_MAP = 'apiVersion: v1\nkind: ConfigMap\ndata:\n  config.yaml:';

test('a bare ! is refused in each kind of file', async (t) => {
  const rules = 'rules:\n    - name: a\n      when: ! true #! as a tag.*in quotes\n';
  for (const start of ['    ', 'config:\n    ', `${CONFIG_MAP} |\n    `])
    await findsMarked(t, start + rules, { sound: false });
});

test('a config in a ConfigMap must be text', async (t) => {
  for (const value of ['#! only text\n    interval: 5s', '{} #! only text', '#! is empty'])
    await findsMarked(t, `${CONFIG_MAP} ${value}\n`, { sound: false });
});

test('a file in another encoding is said not to be UTF-8', async (t) => {
  const [report] = await reportsOn(t, Buffer.from('\uFEFFinterval: 5s\n', 'utf16le'));
  t.regex(report.problems[0].message, /^the file is not UTF-8/);
});

const NFD_HEADING =
  'apiVersion: nfd.k8s-sigs.io/v1alpha1\nkind: NodeFeatureRule\nmetadata: { name: a }';

test('what the CRD of NodeFeatureRules would refuse is an error', (t) =>
  findsMarked(
    t,
    `apiVersion: nfd.openshift.io/v1alpha1 #! error: apiVersion: must be nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: { name: a }
spec:
  rules:
    - labels: #! error: spec.rules\\[0\\]: needs the field name
        gpu: true #! error: .*labels.gpu: must be text, not a boolean; put it in quotes
      matchFeature: [] #! error: .*no such field; did you mean matchFeatures
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: { op: In, value: [8086] } #! error: .*value\\[0\\]: must be text, not a number
            class: ["0300"] #! error: .*must be a map, as in
`,
    { kind: 'manifest', sound: false },
  ));

test('a NodeFeatureRule that would fail is an error', (t) =>
  findsMarked(
    t,
    `${NFD_HEADING}
spec:
  rules:
    - name: a
      labelsTemplate: "{{ genCA }}" #! error: .*labelsTemplate: .*genCA
      matchAny:
        - matchFeatures:
            - feature: system.osrelease
              matchName: { op: Exist } #! error: .*no operator "Exist"; did you mean Exists
              matchExpressions:
                A: { op: Gt, value: ["1.2"] } #! error: .*"1.2" is not a whole number
                B: { op: IsTrue, value: ["true"] } #! error: .*takes no value
                C:
                  op: InRegexp
                  value:
                    - fine
                    - (?=x) #! error: .*bad pattern
`,
    { sound: false },
  ));

test('what can never match or would be dropped is a warning, in any document or List', (t) =>
  findsMarked(
    t,
    `apiVersion: v1
kind: ServiceAccount
---
${NFD_HEADING}
spec:
  rules:
    - name: a
      labels:
        fine: "@acme.board.slots"
        hostcaps.dev/x: "1" #! warning: .*skipped as reserved
        k8s.io/x: "1" #! warning: .*skipped as restricted
        spaced: a b #! warning: .*skipped as invalid
        vendor: "@pci.device.vendor" #! warning: .*dropped: an @ value reads attributes
      taints:
        - { key: bare, effect: NoSchedule } #! warning: .*needs a domain
      matchFeatures:
        - feature: acme.board
        - feature: pci.devices #! warning: .*did you mean pci.device
        - feature: pci.device
          matchExpressions:
            vendor: { op: In, value: ["10DE"] } #! warning: .*4 lower-case hex digits
            devise: { op: Exists } #! warning: .*no element devise; did you mean device
        - feature: kernel.loadedmodule
          matchExpressions:
            kvm: { op: IsTrue } #! warning: .*a flag has no value
    - name: b
      varsTemplate: a=b #! warning: .*never runs
---
apiVersion: v1
kind: List
items:
  - apiVersion: nfd.k8s-sigs.io/v1alpha1
    kind: NodeFeature
    metadata: { name: a } #! warning: metadata: has no label nfd.node.kubernetes.io/node-name
    spec:
      labels:
        node.kubernetes.io/x: "1" #! warning: .*skipped as restricted
`,
    { kind: 'manifest', sound: true },
  ));
