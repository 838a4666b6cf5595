// How a rule fares when what it reads is absent, unknown, pending or disabled.
import test from 'ava';
import { EMPTY_NODE, UNKNOWN_NODE } from '../../src/model/node.js';
import { edited } from '../helpers/model-node.js';
import {
  distro,
  FAILED,
  folder,
  gpus,
  ok,
  PENDING,
  planner,
  stateOf,
  UNREADABLE,
} from '../helpers/planning.js';
import { verdict, verdictsAre } from '../helpers/rules.js';

const UNKNOWN = 'size(pci.devices) > 0';
const WAITING = 'cloud.zone == "a"';
const OFF = 'numa.nodes > 1';
const MISSING = 'node.labels["example.com/none"] == "1"';
const BROKEN = 'int(os.id) > 0';
const GPU = 'gpu.hostcaps.dev/nvidia';
const NO_GPU = ok({ devices: [], heldLabels: [] });

test('unknown is neither true nor false, in either order and at any depth', (t) =>
  verdictsAre(
    t,
    {
      [UNKNOWN]: 'unavailable',
      [`!(${UNKNOWN})`]: 'unavailable',
      [`true || ${UNKNOWN}`]: true,
      [`${UNKNOWN} || true`]: true,
      [`${UNKNOWN} || false`]: 'unavailable',
      [`false && ${UNKNOWN}`]: false,
      [`${UNKNOWN} && false`]: false,
      [`${UNKNOWN} && true`]: 'unavailable',
      [`!(${UNKNOWN} && false)`]: true,
      [`[1, 2].exists(n, ${UNKNOWN} || n == 2)`]: true,
      [`false ? ${UNKNOWN} : true`]: true,
      [`${UNKNOWN} ? true : true`]: 'unavailable',
      'has(pci.devices)': 'unavailable',
      'has(os.id) && "id" in os': true,
      'size(pci) > 0': 'unavailable',
      '[{"devices": 1}].exists(pci, pci.devices == 1)': true,
    },
    { pci: FAILED },
  ));

test('a missing key is no match, and an error of the rule is a failure', (t) =>
  verdictsAre(
    t,
    {
      [MISSING]: false,
      [`!(${MISSING})`]: false,
      'int(node.labels.none) > 1': false,
      'os.like[0] == "debian"': false,
      '{"a": true}[os.id]': false,
      '{"a": true}.b': false,
      '!has({"a": true}.b) && !has(node.labels.none) && has(node.labels)': true,
      [`${MISSING} || true`]: true,
      [`${MISSING} && ${UNKNOWN}`]: false,
      [`${MISSING} || ${UNKNOWN}`]: 'unavailable',
      [`!(${MISSING} && ${UNKNOWN})`]: 'unavailable',
      [`(${UNKNOWN} || true) && ${MISSING}`]: false,
      [BROKEN]: 'failed',
      [`${MISSING} || ${BROKEN}`]: 'failed',
      [`${BROKEN} || true`]: true,
      'os.id[0] == "u"': 'failed',
      'os.like["a"] == "u"': 'failed',
    },
    { pci: FAILED },
  ));

test('pending comes before unavailable, and a disabled source gives no match', (t) =>
  verdictsAre(
    t,
    {
      [WAITING]: 'pending',
      [`${UNKNOWN} || ${WAITING}`]: 'pending',
      [`!(${UNKNOWN} || ${WAITING})`]: 'pending',
      [OFF]: 'disabled',
      [`${OFF} || true`]: true,
      [`${OFF} || false`]: 'disabled',
      [`${OFF} || ${UNKNOWN}`]: 'unavailable',
      [`!(${OFF} || ${UNKNOWN})`]: 'unavailable',
      [`${UNKNOWN} && ${OFF}`]: 'disabled',
      [`${OFF} && ${WAITING}`]: 'pending',
    },
    { pci: FAILED, cloud: PENDING },
  ));

test('a fact, or a field of a list, is unknown only to the rules that read it', (t) =>
  verdictsAre(
    t,
    {
      'cloud.zone != "a"': 'unavailable',
      'cloud.provider == "gcp" && cloud.zoneId == ""': true,
      '!features.files.exists(f, "x" in f.labels)': 'unavailable',
      '!(features.files + []).exists(f, "x" in f["lab" + "els"] || "x" in f.labels)': 'unavailable',
      'features.files.exists(f, f.error != "")': true,
      '!("crun" in runtime.handlers)': 'unavailable',
      'node.ephemeralStorageBytes > 0': 'unavailable',
    },
    {
      cloud: ok({ provider: 'gcp', zone: null }),
      features: folder({ a: UNREADABLE }),
      runtime: ok({ handlers: [], withheld: [{ name: 'crun', reason: 'ambiguous', message: '' }] }),
    },
  ));

test('a label is unknown only if a source that cannot tell could give it', (t) =>
  verdictsAre(
    t,
    {
      '!("example.com/quarantine" in node.labels)': 'unavailable',
      '!(("example.com/" + "quarantine") in node.labels)': 'unavailable',
      '!has(node.labels.quarantine)': 'unavailable',
      '"local.hostcaps.dev/b" in node.labels': true,
      [`!("${GPU}" in node.labels)`]: true,
      '!("node-role.kubernetes.io/gpu" in node.labels)': true,
      '!("resource:cpu" in node.labels)': true,
      'node.labels["pool"] == "blue"': true,
      '!node.labels.exists(k, k.startsWith("gpu.hostcaps.dev/"))': true,
      '!node.labels.exists(k, k.startsWith("example.com/"))': 'unavailable',
    },
    { features: folder({ a: UNREADABLE, b: 'b' }), gpu: NO_GPU },
    edited(edited(EMPTY_NODE, 'pool', 'blue'), 'resource:cpu', '2'),
  ));

test('a loop over the labels depends only on those that its test could pick', (t) =>
  verdictsAre(
    t,
    {
      'node.labels.exists(k, k.endsWith("/os.id"))': true,
      'node.labels.exists(k, k.endsWith("/none"))': 'unavailable',
      'node.labels.exists(k, k.startsWith("example.com/"))': false,
      'node.labels.exists(k, k.startsWith("gpu."))': 'unavailable',
      'node.labels.exists(k, k.startsWith("gpu.hostcaps.dev/nv"))': 'unavailable',
      'node.labels.exists(k, size(k) > 0 && k == "pool")': false,
      'node.labels.exists(k, k.startsWith("example.com/") || k.startsWith("example.org/"))': false,
      'node.labels.exists(k, k.startsWith("example.com/") || k.startsWith("gpu."))': 'unavailable',
      'node.labels.exists(k, !k.startsWith("example.com/") && k.endsWith("/none"))': 'unavailable',
      'node.labels.exists(k, os.id.startsWith("ub") && k.endsWith("/none"))': 'unavailable',
      'node.labels.all(k, !k.startsWith("example.com/") || node.labels[k] == "1")': true,
      'node.labels.all(k, k != "pool")': true,
      'node.labels.exists(k, k.startsWith("cpu.") || k.startsWith("example.com/"))': false,
      'node.labels.all(k, k.startsWith("example.com/") ? node.labels[k] == "1" : true)': true,
      'node.labels.all(k, k.startsWith("example.com/") ? true : !k.endsWith("/none"))':
        'unavailable',
      'node.labels.all(k, k.startsWith("example.com/"))': false,
      'node.labels.all(k, !k.endsWith("/none"))': 'unavailable',
      'node.labels.exists_one(k, k.startsWith("kubernetes.io/o"))': true,
      'node.labels.filter(k, k.startsWith("hostcaps.dev/os.")) == ["hostcaps.dev/os.id"]': true,
      'node.labels.map(k, k.startsWith("hostcaps.dev/os."), node.labels[k]) == ["ubuntu"]': true,
      'size(node.labels.map(k, k)) > 0': 'unavailable',
      'size(node.labels) > 0': 'unavailable',
    },
    { gpu: FAILED },
  ));

test('a loop is not stopped by an unknown label that its test turns down', (t) =>
  verdictsAre(
    t,
    {
      'node.labels.exists(k, k.endsWith("/none"))': false,
      'node.labels.exists(k, k.endsWith("/zone"))': 'unavailable',
      'size(node.labels) > 0': 'unavailable',
    },
    { cloud: ok({ provider: 'gcp', zone: null }) },
  ));

test('with every label known, the whole map can be read', (t) =>
  verdictsAre(t, { 'size(node.labels) == 3 && size(node.labels.map(k, k)) == 3': true }));

test('rules see the labels that the planner accepted, and no others', async (t) => {
  const features = folder({
    a: `${GPU}=8\nnode-role.kubernetes.io/gpu\nexample.com/x=file\nexample.com/y=file`,
  });
  const settings = {
    labels: { 'example.com/x': 'config', bad: 'two words' },
    rules: [{ name: 'earlier', labels: { 'example.com/x': 'rule', 'hostcaps.dev/os.id': 'rule' } }],
  };
  const node = [
    ['example.com/y', 'theirs'],
    ['npu.hostcaps.dev/aws', '1'],
    ['hostcaps.dev/hand-made', 'x'],
    ['hostcaps.dev/kvm', 'true'],
  ].reduce((each, edit) => edited(each, ...edit), EMPTY_NODE);
  await verdictsAre(
    t,
    {
      [`"${GPU}" in node.labels`]: false,
      '"node-role.kubernetes.io/gpu" in node.labels': false,
      '"bad" in node.labels': false,
      '"npu.hostcaps.dev/aws" in node.labels': false,
      '"hostcaps.dev/hand-made" in node.labels': true,
      // Its probe is disabled here.
      '"hostcaps.dev/kvm" in node.labels': true,
      'node.labels["example.com/x"] == "config"': true,
      'node.labels["example.com/y"] == "theirs"': true,
      'node.labels["hostcaps.dev/os.id"] == "ubuntu"': true,
    },
    { features, gpu: NO_GPU },
    node,
    settings,
  );
  const history = { isRefused: ({ id }) => id === 'example.com/x' };
  t.is(await verdict('"example.com/x" in node.labels', {}, node, settings, history), 'unavailable');
});

test('a rule cannot see its own output or a later one, whatever the status remembers', async (t) => {
  const { plan, settle } = await planner({
    rules: [
      {
        name: 'a',
        when: '!("own" in node.labels) && !("hostcaps.dev/own" in node.labels) && !("later" in node.labels)',
        labels: { own: 'x', 'hostcaps.dev/own': 'x' },
      },
      { name: 'b', labels: { later: 'x' } },
    ],
  });
  const node = settle({}, edited(EMPTY_NODE, 'hostcaps.dev/own', 'stamped'));
  t.is(node.entries.get('own'), 'x');
  for (const status of [node.status, undefined])
    t.deepEqual(plan({}, { ...node, status }).changes, []);
});

test('on a Node that was not read, only what the host settles is known', (t) =>
  verdictsAre(
    t,
    {
      '!("pool" in node.labels)': 'unavailable',
      '!node.labels.exists(k, k.startsWith("example.com/"))': 'unavailable',
      [`!("${GPU}" in node.labels)`]: true,
      '!node.labels.exists(k, k.startsWith("gpu.hostcaps.dev/"))': true,
      '"kubernetes.io/os" in node.labels': true,
    },
    {},
    UNKNOWN_NODE,
  ));

test('each output is present, absent or unknown by itself', async (t) => {
  const { plan, settle } = await planner({
    rules: [
      {
        name: 'r',
        labels: { fixed: 'x', gpus: 'none' },
        labelsFrom: '{"distro": os.id, "gpus": size(pci.devices), "copy": node.labels["source"]}',
        resources: { 'example.com/gpus': 'size(pci.devices)' },
      },
      { name: 'next', when: 'rules.r', labels: { next: 'x' } },
    ],
  });
  const given = ({ entries }) =>
    ['fixed', 'distro', 'gpus', 'copy', 'resource:example.com/gpus', 'next'].map((id) =>
      entries.get(id),
    );
  const node = settle({ pci: gpus(2) }, edited(EMPTY_NODE, 'source', 'a'));
  t.deepEqual(given(node), ['x', 'ubuntu', '2', 'a', '2', 'x']);
  const result = plan({ pci: FAILED, os: distro('debian') }, edited(node, 'source', undefined));
  t.deepEqual(given(result), ['x', 'debian', '2', undefined, '2', 'x']);
  t.is(stateOf(result, 'rule:r'), 'unavailable');
  t.deepEqual(given(plan({ pci: { state: 'disabled' } }, node)).filter(Boolean), []);
});

test('a rule that cannot tell holds only the keys that its text allows', async (t) => {
  const keys = ['a', 'b', 'example.com/a', 'example.org/a'];
  const node = (
    await planner({ labels: Object.fromEntries(keys.map((key) => [key, 'x'])) })
  ).settle();
  for (const [labelsFrom, held] of [
    ['{"a": 1}', ['a']],
    ['true ? {"a": 1} : {"b": 1}', ['a', 'b']],
    ['{(true ? "a" : "b"): 1}', ['a', 'b']],
    ['{"example.com/" + os.id + "x": 1}', ['example.com/a']],
    ['{os.id: 1}', keys],
    ['[{"a": 1}][0]', keys],
  ]) {
    const { plan } = await planner({ rules: [{ name: 'r', when: UNKNOWN, labelsFrom }] });
    t.deepEqual(
      keys.filter((key) => plan({ pci: FAILED }, node).entries.has(key)),
      held,
      labelsFrom,
    );
  }
});

test('a failed rule holds its outputs, and is run again as soon as what it read changes', async (t) => {
  const { plan, settle } = await planner({
    rules: [{ name: 'r', when: BROKEN, labels: { a: 'x' } }],
  });
  const failed = plan({}, settle({ os: distro('1') }));
  t.deepEqual([stateOf(failed, 'rule:r'), failed.entries.get('a')], ['failed', 'x']);
  const { memory } = failed;
  t.is(stateOf(plan({ pci: gpus(1) }, EMPTY_NODE, { memory, ruleSteps: 0 }), 'rule:r'), 'failed');
  t.is(stateOf(plan({ os: distro('2') }, EMPTY_NODE, { memory }), 'rule:r'), 'ok');
});

test('the entries of a map are independent in the branch of a ?: too, and so are computed keys', async (t) => {
  const entries =
    '{"a": os.id, "b": features.values["k"], "c-" + features.values["k"]: "x", "d": size(pci.devices)}';
  const { plan, settle } = await planner({
    rules: [{ name: 'r', labelsFrom: `os.id == "ubuntu" ? ${entries} : {"e": "x"}` }],
  });
  const node = settle({ features: folder({ a: 'k=1' }) });
  const given = (result) =>
    ['a', 'b', 'c-1', 'd', 'e'].filter((key) => result.entries.has(key)).join();
  t.deepEqual(
    [given(node), given(plan({}, node)), stateOf(plan({}, node), 'rule:r')],
    ['a,b,c-1,d', 'a,d', 'ok'],
  );
  t.deepEqual(
    [plan({ pci: FAILED }), plan({ os: distro('arch') }, node), plan({ os: FAILED }, node)].map(
      given,
    ),
    ['a', 'e', 'a,b,c-1,d'],
  );
});

test('a list or a map is no key', (t) =>
  verdictsAre(t, { '{"a": true}[["a"]]': 'failed', '{"a": true}[{"a": 1}]': 'failed' }));

test("only node.labels is the Node's labels", async (t) => {
  t.true(await verdict('rules.labels', {}, EMPTY_NODE, { rules: [{ name: 'labels' }] }));
});
