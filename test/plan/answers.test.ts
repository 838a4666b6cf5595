import test from 'ava';
import { EMPTY_NODE } from '../../src/model/node.js';
import { applied, edited, wouldWrite } from '../helpers/model-node.js';
import {
  distro,
  EMPTY_CONFIG,
  FAILED,
  folder,
  gpus,
  inZone,
  ok,
  PENDING,
  planner,
  reasonsIn,
  stateOf,
  UNAVAILABLE,
  UNREADABLE,
} from '../helpers/planning.js';

const OS = 'hostcaps.dev/os.id';
const GPU = 'pci.hostcaps.dev/0302_10de';
const ZONE = 'topology.kubernetes.io/zone';
const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const TIER = 'example.com/tier';
const HAS_GPU = 'size(pci.devices) > 0';
const SILENT = [FAILED, UNAVAILABLE, PENDING];

const files = (texts) => ({ features: folder(texts) });
const statusOf = ({ status }) => JSON.parse(status);

test('a key that an answering probe cannot tell about is held, and the status says so', async (t) => {
  const { plan, settle } = await planner();
  const result = plan({ cloud: inZone(null) }, settle({ cloud: inZone('a') }));
  t.deepEqual([result.changes, result.entries.get(ZONE)], [[], 'a']);
  t.is(statusOf(result).held[ZONE], 'cloud');
  t.false(plan({ cloud: inZone(undefined) }, settle({ cloud: inZone('a') })).entries.has(ZONE));
});

test('the labels of a source that this version lacks are held, but not those of a rule or a file that has gone', async (t) => {
  const { plan, settle } = await planner();
  const node = settle({ pci: gpus(1) });
  const recordedAs = (source) => ({
    ...node,
    status: JSON.stringify({ keys: { [source]: [GPU] } }),
  });
  for (const source of ['fpga', 'later-kind:a'])
    t.is(plan({}, recordedAs(source)).entries.get(GPU), '1');
  for (const source of [
    'rule:a',
    'features:a',
    'nfd:pci',
    'nfd-features:a',
    'nfd-rules:a',
    'pool:a',
    'usb',
  ])
    t.false(plan({}, recordedAs(source)).entries.has(GPU), source);
});

test('the config may name a zone, but not set a built-in key unless its probe is off', async (t) => {
  const labels = { [OS]: 'mine', [ZONE]: 'mine' };
  const { plan } = await planner({ labels });
  const result = plan({ cloud: inZone('a') });
  t.deepEqual([result.entries.get(OS), result.entries.get(ZONE)], ['ubuntu', 'mine']);
  t.deepEqual(reasonsIn(result), [`${OS} config reserved`, `${ZONE} cloud conflict`]);
  t.false(plan({ os: FAILED }).entries.has(OS));
  t.is((await planner({ labels, probes: { disable: ['os'] } })).plan().entries.get(OS), 'mine');
});

test('the config beats rules, which beat probes, which beat files', async (t) => {
  const readings = { cloud: inZone('probe'), ...files({ a: `${ZONE}=file` }) };
  const rules = [{ name: 'r', labels: { [ZONE]: 'rule' } }];
  const winnerOf = async (settings) => {
    const result = (await planner(settings)).plan(readings);
    return [
      result.entries.get(ZONE),
      ...reasonsIn(result).map((each) => each.replace(`${ZONE} `, '')),
    ];
  };
  t.deepEqual(await winnerOf({}), ['probe', 'features:a reserved']);
  t.deepEqual(await winnerOf({ rules }), ['rule', 'cloud conflict', 'features:a overridden']);
  t.like(await winnerOf({ rules, labels: { [ZONE]: 'config' } }), ['config']);
});

test('a backfilled key follows its beta key and outlives it, even if the status is lost', async (t) => {
  const { plan, settle } = await planner({ labels: { other: 'x' } });
  const node = settle({}, edited(EMPTY_NODE, BETA_ZONE, 'a'));
  const moved = plan({ cloud: inZone('a') }, edited(node, BETA_ZONE, 'b'));
  t.is(moved.entries.get(ZONE), 'b');
  t.like(moved.skipped, [{ reason: 'conflict', message: `cloud says a, but ${BETA_ZONE} says b` }]);

  const alone = edited(node, BETA_ZONE, undefined);
  t.false(wouldWrite(alone, plan({}, alone)));
  t.is(settle({}, settle({}, { ...alone, status: undefined })).entries.get(ZONE), 'a');
  const replaced = plan({ cloud: inZone('c') }, alone);
  t.deepEqual([replaced.entries.get(ZONE), replaced.skipped], ['c', []]);
});

test('a label is unconfirmed only where its source could have confirmed it', async (t) => {
  const { plan, settle } = await planner();
  const node = edited(EMPTY_NODE, GPU, '8');
  t.deepEqual(reasonsIn(plan({}, node)), [`${GPU} pci unconfirmed`]);
  for (const pci of [...SILENT, { state: 'disabled' }])
    t.deepEqual(reasonsIn(plan({ pci }, node)), []);
  t.deepEqual(reasonsIn(plan({ pci: FAILED }, settle({}, node))), [`${GPU} pci unconfirmed`]);
});

test('a later rule wins, and an earlier one waits while the later one cannot tell', async (t) => {
  const { plan, settle } = await planner({
    rules: [
      { name: 'fallback', labels: { [TIER]: 'low' } },
      { name: 'gpu', when: HAS_GPU, labels: { [TIER]: 'high' } },
    ],
  });
  const node = settle({ pci: gpus(1) });
  t.is(node.entries.get(TIER), 'high');
  t.false(wouldWrite(node, plan({ pci: PENDING }, node)));
  t.is(plan({ pci: FAILED }, node).entries.get(TIER), 'high');
  t.false(plan({ pci: FAILED }).entries.has(TIER));
  t.is(plan({}, node).entries.get(TIER), 'low');
});

test('of two rules that give the same value, one is enough', async (t) => {
  const { plan } = await planner({
    rules: [
      { name: 'ubuntu', when: 'os.id == "ubuntu"', labels: { [TIER]: 'a' } },
      { name: 'gpu', when: HAS_GPU, labels: { [TIER]: 'a' } },
    ],
  });
  t.is(plan({ pci: FAILED }).entries.get(TIER), 'a');
});

test('a file does not override a standard key of a probe that cannot tell', async (t) => {
  const { plan, settle } = await planner();
  const file = files({ a: `${ZONE}=mine` });
  const node = settle({ cloud: inZone('a'), ...file });
  for (const cloud of SILENT) {
    const result = plan({ cloud, ...file }, node);
    t.deepEqual(
      [result.entries.get(ZONE), reasonsIn(result)],
      ['a', [`${ZONE} features:a reserved`]],
    );
    t.false(plan({ cloud, ...file }).entries.has(ZONE));
  }
  t.is(
    plan({ cloud: ok({ provider: 'vultr', region: 'ams' }), ...file }).entries.get(ZONE),
    'mine',
  );
});

test('an unreadable file holds removals and its own values, but stops no other file', async (t) => {
  const { plan, settle } = await planner({
    rules: [{ name: 'r', when: HAS_GPU, resources: { 'example.com/r': 1 } }],
  });
  const node = settle({ pci: gpus(1), ...files({ a: 'x=1\ny=1\nz=1', b: 'y=2' }) });
  const result = plan(files({ a: 'new=1\nx=3\ny=3', b: UNREADABLE }), node);
  t.deepEqual(
    ['new', 'x', 'y', 'z'].map((name) => result.entries.get(`local.hostcaps.dev/${name}`)),
    ['1', '3', '2', '1'],
  );
  t.deepEqual(statusOf(result).held, { 'local.hostcaps.dev/z': 'features:b' });
  // No file can give a probe's key or a resource.
  t.false(result.entries.has(GPU) || result.entries.has('resource:example.com/r'));
});

test('an empty config holds all that a config could give, and keeps a disabled probe off', async (t) => {
  const role = 'node-role.kubernetes.io/gpu';
  const configured = await planner({
    labels: { [role]: 'x', [GPU]: '4' },
    allowRestricted: [role],
    probes: { disable: ['pci'] },
    nodeClass: { group: 'example.com', kind: 'Rack', name: 'a' },
    rules: [{ name: 'r', annotations: { note: 'x' } }],
    require: [role],
  });
  const node = configured.settle();
  const { plan } = await planner(EMPTY_CONFIG);
  const result = plan({ pci: gpus(1) }, node);
  t.deepEqual([result.changes, stateOf(result, 'config')], [[], 'unavailable']);
  t.deepEqual(statusOf(result).nodeClass, statusOf(node).nodeClass);
  t.is(plan({ os: distro('debian') }, node).entries.get(OS), 'debian');
});

test('a held entry is repaired from memory, and from the status where that has its value', async (t) => {
  const { plan, settle } = await planner({
    rules: [
      { name: 'r', when: HAS_GPU, labels: { [TIER]: 'a' }, resources: { 'example.com/r': 2 } },
    ],
  });
  const node = settle({ pci: gpus(1) });
  const damaged = [
    [GPU, 'forged'],
    [TIER, undefined],
    ['resource:example.com/r', '0'],
  ].reduce((each, edit) => edited(each, ...edit), node);
  const repairs = (result) => result.changes.map(({ id, to }) => `${id}=${to}`);
  const fromStatus = [`${TIER}=a`, 'resource:example.com/r=2'];

  const { memory } = plan({ pci: FAILED }, node);
  t.deepEqual(repairs(plan({ pci: FAILED }, damaged, { memory })), [
    fromStatus[0],
    `${GPU}=1`,
    fromStatus[1],
  ]);
  const restarted = plan({ pci: PENDING }, damaged);
  t.deepEqual([repairs(restarted), restarted.entries.has(GPU)], [[], false]);
  t.deepEqual(repairs(plan({ pci: FAILED }, applied(damaged, restarted))), fromStatus);

  const forgotten = plan({}, node, { memory }).memory;
  t.deepEqual(
    repairs(plan({ pci: FAILED }, EMPTY_NODE, { memory: forgotten })).filter((each) =>
      each.includes('example'),
    ),
    [],
  );
});

test('once a built-in label is held, the status can repair it too', async (t) => {
  const { plan, settle } = await planner();
  const held = settle({ pci: FAILED }, settle({ pci: gpus(1) }));
  for (const value of ['forged', undefined]) {
    const restarted = settle({ pci: PENDING }, edited(held, GPU, value));
    t.like(plan({ pci: FAILED }, restarted).changes, [{ id: GPU, to: '1' }]);
  }
  t.false(GPU in statusOf(settle({ pci: gpus(1) }, held)).values);
});

test('a forged status puts back nothing that the agent may not write', async (t) => {
  const { plan } = await planner(EMPTY_CONFIG);
  const values = {
    'node-role.kubernetes.io/a': 'x',
    'bad key': 'x',
    'taint:a': 'x',
    'condition:Ready': 'x',
    'annotation:hostcaps.dev/paused': 'x',
    'condition:HostCapabilitiesReady': 'x',
  };
  const status = JSON.stringify({ keys: { config: Object.keys(values) }, values });
  t.deepEqual(
    plan({}, { ...EMPTY_NODE, status }).changes.filter(({ id }) => id in values),
    [],
  );
});

test('an absent entry stays through its grace, unless it has expired', async (t) => {
  const { plan, settle } = await planner();
  const node = settle({ pci: gpus(1), ...files({ a: 'brief' }) });
  const at = (grace, from = node, readings = files({ a: 'brief' })) =>
    plan(readings, from, { graceOf: () => grace });
  t.false(wouldWrite(node, at('begun')));
  t.true(at('begun').leaving.has(GPU));
  t.deepEqual(
    [at('announced').changes, statusOf(at('announced')).leaving.includes(GPU)],
    [[], true],
  );
  t.false(at('over').entries.has(GPU));

  // Neither a restart nor a failure takes back what was announced.
  const announced = applied(node, at('announced'));
  t.false(wouldWrite(announced, at('begun', announced)));
  t.true(statusOf(at('begun', announced, { pci: FAILED })).leaving.includes(GPU));
  t.is(
    statusOf(at('begun', announced, { pci: gpus(1), ...files({ a: 'brief' }) })).leaving,
    undefined,
  );

  const expired = files({ a: '# +expiry-time=2001-01-01T00:00:00Z\nbrief' });
  t.like(at('begun', node, expired).changes, [{ id: 'local.hostcaps.dev/brief', to: undefined }]);
});

test('a pending source is not unavailable: the status and the rules wait for it', async (t) => {
  const { plan, settle } = await planner({
    rules: [
      { name: 'r', when: HAS_GPU },
      { name: 'next', when: 'rules.r' },
    ],
  });
  const result = plan({ pci: PENDING });
  t.deepEqual(
    ['pci', 'rule:r', 'rule:next'].map((name) => stateOf(result, name)),
    ['pending', 'pending', 'pending'],
  );
  t.deepEqual(
    Object.keys(statusOf(result).sources).filter((name) => /^(pci|rule)/.test(name)),
    [],
  );

  const failing = settle({ pci: FAILED, ...files({ a: UNREADABLE, b: 'bad key' }) });
  t.is(statusOf(failing).sources['rule:r'].state, 'unavailable');
  t.false(wouldWrite(failing, plan({ pci: PENDING, features: PENDING }, failing)));
});

test('a label expires although another file is unreadable, unless that file gave it', async (t) => {
  const { plan, settle } = await planner();
  const later = files({ a: '# +expiry-time=2001-01-01T00:00:00Z\nbrief', b: UNREADABLE });
  const isKept = (earlier) =>
    plan(later, settle(files(earlier))).entries.has('local.hostcaps.dev/brief');
  t.deepEqual([isKept({ a: 'brief' }), isKept({ a: 'brief', b: 'brief' })], [false, true]);
});

test('a conflict ends when the other writer lets go, even while the source cannot tell', async (t) => {
  const { plan, settle } = await planner();
  const node = settle({ cloud: inZone('a') }, edited(EMPTY_NODE, ZONE, 'b'));
  t.deepEqual(reasonsIn(plan({ cloud: FAILED }, node)), [`${ZONE} cloud conflict`]);
  t.deepEqual(plan({ cloud: FAILED }, edited(node, ZONE, undefined)).skipped, []);
});

test('a conflict stays on record while an answering probe cannot tell about its key', async (t) => {
  const { plan, settle } = await planner();
  const node = settle({ cloud: inZone('a') }, edited(EMPTY_NODE, ZONE, 'b'));
  t.deepEqual(reasonsIn(plan({ cloud: inZone(null) }, node)), [`${ZONE} cloud conflict`]);
  t.deepEqual(reasonsIn(plan({ cloud: inZone(undefined) }, node)), []);
});

test('a skipped key that the status had to alter stays on record while its rule cannot tell', async (t) => {
  const rules = [{ name: 'a', when: HAS_GPU, labelsFrom: '{"café": "x"}' }];
  const { plan, settle } = await planner({ rules });
  t.deepEqual(reasonsIn(plan({ pci: FAILED }, settle({ pci: gpus(1) }))), ['caf? rule:a invalid']);
});

test('a record with no value goes with its label, even while the source cannot tell', async (t) => {
  const { plan, settle } = await planner();
  const node = settle({ pci: gpus(1) });
  const isRecorded = (on) => (statusOf(plan({ pci: FAILED }, on)).keys.pci ?? []).includes(GPU);
  t.deepEqual([isRecorded(node), isRecorded(edited(node, GPU, undefined))], [true, false]);
});

test('a rule that could give any key delays a change while it is pending, but not once it cannot tell', async (t) => {
  const { plan, settle } = await planner({
    rules: [{ name: 'any', when: HAS_GPU, labelsFrom: '{os.id: "x"}' }],
  });
  const node = settle(files({ a: `${TIER}=old` }));
  const tierWith = (pci) => plan({ ...files({ a: `${TIER}=new` }), pci }, node).entries.get(TIER);
  t.deepEqual([tierWith(PENDING), tierWith(FAILED)], ['old', 'new']);
});
