import test from 'ava';
import { GATE_ID, STARTUP_TAINT_IDS } from '../../src/model/entries.js';
import { EMPTY_NODE, UNKNOWN_NODE } from '../../src/model/node.js';
import { configInPools, probesToRead } from '../../src/plan/probing.js';
import { edited, wouldWrite } from '../helpers/model-node.js';
import { configOf, FAILED, gpus, PENDING, planner, stateOf } from '../helpers/planning.js';

const GPU = 'pci.hostcaps.dev/0302_10de';
const OS = 'hostcaps.dev/os.id';
const TAINT = 'taint:example.com/gpu:NoSchedule';
const inPool = (name, node = EMPTY_NODE) => edited(node, 'pool', name);
const taints = [{ key: 'example.com/gpu', effect: 'NoSchedule' }];

test('each pool that matches adds to the settings, and a later one wins', async (t) => {
  const { plan } = await planner({
    labels: { tier: 'base', kept: 'base' },
    rules: [{ name: 'ubuntu', when: 'os.id == "ubuntu"' }],
    pools: [
      { name: 'a', selector: 'pool=gpu', labels: { tier: 'a', first: 'a' } },
      {
        name: 'b',
        selector: 'pool=cpu',
        labels: { tier: 'b' },
        rules: [{ name: 'r', labels: { b: 'x' } }],
      },
      {
        name: 'c',
        selector: `pool in (gpu, tpu), ${OS}=ubuntu`,
        labels: { tier: 'c' },
        rules: [{ name: 'r', when: 'rules.ubuntu && node.labels.first == "a"', taints }],
      },
    ],
  });
  const picked = ({ entries }) =>
    ['tier', 'kept', 'first', 'b', TAINT].map((id) => entries.get(id));
  t.deepEqual(picked(plan({}, inPool('gpu'))), ['c', 'base', 'a', undefined, '']);
  t.deepEqual(picked(plan({}, inPool('cpu'))), ['b', 'base', undefined, 'x', undefined]);
  t.deepEqual(picked(plan()), ['base', 'base', undefined, undefined, undefined]);
});

test('no selector sees what a pool gives, even once it is on the Node or through a rule', async (t) => {
  const { plan, settle } = await planner({
    rules: [{ name: 'echo', when: '"given" in node.labels', labels: { echo: 'x' } }],
    pools: [
      { name: 'first', selector: '!given', labels: { given: 'x' } },
      { name: 'second', selector: 'given', labels: { second: 'x' } },
      { name: 'third', selector: 'echo', labels: { third: 'x' } },
    ],
  });
  const node = settle();
  t.deepEqual(
    ['given', 'echo', 'second', 'third'].filter((key) => node.entries.has(key)),
    ['given', 'echo'],
  );
  t.false(wouldWrite(node, plan({}, node)));
});

test('a selector that cannot be judged holds all that its pool gives, and adds none of it', async (t) => {
  const { plan, settle } = await planner({
    pools: [
      {
        name: 'gpu',
        selector: GPU,
        labels: { tier: 'a' },
        rules: [{ name: 'r', taints, conditions: [{ type: 'Sound' }] }],
        require: ['hostcaps.dev/missing'],
        probes: { disable: ['os'] },
      },
    ],
  });
  const [inside, outside] = [settle({ pci: gpus(1) }), settle({ pci: gpus(0) })];
  const ids = ['tier', TAINT, 'condition:Sound', GATE_ID, OS];
  t.deepEqual(
    ids.map((id) => inside.entries.has(id)),
    [true, true, true, true, false],
  );
  t.deepEqual(
    ids.map((id) => outside.entries.has(id)),
    [false, false, false, false, true],
  );
  for (const pci of [FAILED, PENDING])
    for (const node of [inside, outside]) t.deepEqual(plan({ pci }, node).changes, []);
  t.false(ids.some((id) => plan({ pci: FAILED }).entries.has(id)));
  t.is(stateOf(plan({ pci: FAILED }), 'pool:gpu'), 'unavailable');
  t.deepEqual(settle({ pci: gpus(0) }, inside).entries, outside.entries);
});

test('one requirement that fails settles a selector, and a replay cannot judge another writer’s label', async (t) => {
  const { plan } = await planner({ pools: [{ name: 'p', selector: `pool=gpu,${GPU}` }] });
  t.false(plan({ pci: FAILED }, inPool('cpu')).pools[0].isIn);
  t.is(plan({ pci: gpus(1) }, UNKNOWN_NODE).pools[0].isIn, undefined);
});

test('the start-up taint waits for the requirements of a pool that the Node may be in', async (t) => {
  const { plan } = await planner({
    require: [OS],
    liftTaint: true,
    pools: [{ name: 'gpu', selector: GPU, require: ['example.com/driver'] }],
  });
  const node = edited(EMPTY_NODE, STARTUP_TAINT_IDS[0], '');
  const outcome = (pci) => {
    const { gate, changes } = plan({ pci }, node);
    return [gate.status, changes.some(({ id }) => id === STARTUP_TAINT_IDS[0])];
  };
  t.deepEqual([gpus(0), gpus(1), FAILED].map(outcome), [
    ['True', true],
    ['False', false],
    ['Unknown', false],
  ]);
});

test("a pool's probes are read only in that pool, and one that it turns off only for a selector", async (t) => {
  const settings = (selector) => ({
    pools: [
      {
        name: 'p',
        selector,
        rules: [{ name: 'r', when: 'size(usb.devices) > 0' }],
        probes: { disable: ['cloud', 'pci'] },
      },
    ],
  });
  const read = async (selector, isIn) => {
    const config = await configOf(settings(selector));
    const memberships = isIn === undefined ? undefined : [{ pool: config.pools[0], isIn }];
    return probesToRead(configInPools(config, new Map(), memberships), new Map())
      .map(({ probe }) => probe.name)
      .filter((name) => ['cloud', 'pci', 'usb'].includes(name));
  };
  t.deepEqual(await read('pool=a', undefined), []);
  t.deepEqual(await read('pool=a', true), ['usb']);
  t.deepEqual(await read('pool=a', false), ['cloud', 'pci']);
  t.deepEqual(await read('hostcaps.dev/hardware-class', true), ['pci', 'usb']);
});

test('a probe that only another pool reads keeps nothing waiting', async (t) => {
  const rules = [{ name: 'r', when: '"nvidia" in modules.loaded' }];
  const { plan } = await planner({
    liftTaint: true,
    pools: [{ name: 'gpu', selector: 'pool=gpu', rules }],
  });
  const { changes } = plan({}, edited(EMPTY_NODE, STARTUP_TAINT_IDS[0], ''));
  t.true(changes.some(({ id }) => id === STARTUP_TAINT_IDS[0]));
});

test('a mistake in a pool is named by its place', async (t) => {
  const pool = { name: 'p', selector: 'a' };
  const refusals = [
    [{ pools: [pool, pool] }, /pools\[1\].name: an earlier pool has the same name/],
    [{ pools: [{ name: 'p' }] }, /pools\[0\].selector: is missing/],
    [{ pools: [{ ...pool, selector: '' }] }, /pools\[0\].selector: "" is not a selector/],
    [
      { pools: [{ ...pool, rules: [{ name: 'r', when: 'oss.id' }] }] },
      /pools\[0\].rules\[0\] \(r\): when: .*did you mean os/,
    ],
    [
      { rules: [{ name: 'r' }], pools: [{ ...pool, rules: [{ name: 'r' }] }] },
      /pools\[0\].rules\[0\] \(r\): an earlier rule/,
    ],
    [
      {
        pools: [
          { ...pool, rules: [{ name: 'r' }] },
          { ...pool, name: 'q', rules: [{ name: 's', when: 'rules.r' }] },
        ],
      },
      /pools\[1\].rules\[0\] \(s\): .*unknown earlier rule "r"/,
    ],
    [
      { rules: [{ name: 'r', taints: [{ key: 'a', effect: 'NoShedule' }] }] },
      /did you mean NoSchedule/,
    ],
  ];
  for (const [settings, message] of refusals) await t.throwsAsync(configOf(settings), { message });
});
