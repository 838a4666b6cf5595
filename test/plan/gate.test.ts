import test from 'ava';
import { GATE_ID, STARTUP_TAINT_IDS } from '../../src/model/entries.js';
import { EMPTY_NODE } from '../../src/model/node.js';
import { edited } from '../helpers/model-node.js';
import { FAILED, folder, gpus, inZone, PENDING, planner } from '../helpers/planning.js';

const GPU = 'pci.hostcaps.dev/0302_10de';
const ZONE = 'topology.kubernetes.io/zone';
const [TAINT_ID] = STARTUP_TAINT_IDS;
const TAINTED = edited(EMPTY_NODE, TAINT_ID, '');
const gated = (require, more = {}) => planner({ require, liftTaint: true, ...more });
const lifts = ({ changes }) => changes.some(({ id }) => id === TAINT_ID);
const condition = ({ entries }) => JSON.parse(entries.get(GATE_ID));

test('with nothing required, the taint waits for every source to have its say', async (t) => {
  const { plan } = await gated([]);
  t.false(lifts(plan({ cloud: PENDING }, TAINTED)));
  t.true(lifts(plan({ cloud: FAILED }, TAINTED)));
  t.false(lifts(plan({}, EMPTY_NODE)));
});

test('a requirement waits only for the sources that could meet it, and the taint goes only on request', async (t) => {
  const { plan } = await gated([GPU]);
  t.true(lifts(plan({ pci: gpus(1), cloud: PENDING }, TAINTED)));
  t.false(lifts(plan({ pci: PENDING }, TAINTED)) || lifts(plan({}, TAINTED)));
  t.false(lifts((await planner({ require: [GPU] })).plan({ pci: gpus(1) }, TAINTED)));
  t.is((await planner()).plan().gate, undefined);
});

test('a missing requirement shuts the gate, whatever else is unknown', async (t) => {
  const rules = [{ name: 'other', when: 'size(pci.devices) > 0', labels: { other: 'x' } }];
  const { plan, settle } = await gated([GPU, 'example.com/ready'], { rules });
  const open = settle({ pci: gpus(1), features: folder({ a: 'example.com/ready' }) });
  t.is(condition(open).status, 'True');
  t.like(condition(plan({ pci: FAILED }, open)), {
    status: 'False',
    message: 'Missing: example.com/ready',
  });
});

test('not knowing leaves the condition as it was, and lifts no taint', async (t) => {
  const { plan, settle } = await gated([GPU]);
  t.is(condition(plan({ pci: FAILED })).status, 'Unknown');
  for (const node of [settle({ pci: gpus(1) }), settle()]) {
    const result = plan({ pci: FAILED }, edited(node, TAINT_ID, ''));
    t.deepEqual([condition(result), lifts(result)], [condition(node), false]);
  }
});

test('a required label counts only if it reaches the Node', async (t) => {
  const { plan } = await gated([`${ZONE}=a`]);
  const reasonOn = (node, history = {}) => {
    const result = plan({ cloud: inZone('a') }, node, history);
    return [condition(result).reason, lifts(result)];
  };
  t.deepEqual(reasonOn(TAINTED, { isRefused: ({ id }) => id === ZONE }), ['LabelRefused', false]);
  t.deepEqual(reasonOn(edited(TAINTED, ZONE, 'b')), ['LabelConflict', false]);
  t.deepEqual(reasonOn(edited(TAINTED, 'failure-domain.beta.kubernetes.io/zone', 'b')), [
    'LabelConflict',
    false,
  ]);
  t.deepEqual(reasonOn(edited(TAINTED, ZONE, 'a')), ['RequirementsMet', true]);
});

test('what someone else put on the Node neither opens the gate nor shuts it', async (t) => {
  const node = edited(edited(TAINTED, GPU, '8'), 'failure-domain.beta.kubernetes.io/zone', 'a');
  for (const key of [GPU, ZONE]) {
    t.is((await gated([key])).plan({}, node).gate.reason, 'RequirementsNotMet');
    t.is((await gated([`!${key}`])).plan({}, node).gate.status, 'True');
  }
});

test('a condition is held only while the labels on the Node bear it out', async (t) => {
  const { plan, settle } = await gated([`${ZONE}=a`]);
  const open = settle({ cloud: inZone('a') });
  const statusOn = (node, history = {}) => condition(plan({ cloud: FAILED }, node, history)).status;
  t.is(statusOn(edited(open, ZONE, undefined)), 'True');
  t.is(statusOn(edited(open, ZONE, undefined), { isRefused: ({ id }) => id === ZONE }), 'Unknown');
  t.is(statusOn(edited(open, ZONE, 'b')), 'Unknown');
  t.is(statusOn(settle({ cloud: inZone('a') }, edited(EMPTY_NODE, ZONE, 'a'))), 'True');

  const changed = await gated([GPU]);
  for (const node of [open, settle()])
    t.is(condition(changed.plan({ pci: FAILED }, node)).status, 'Unknown');
  const negative = await gated([`!${GPU}`]);
  t.is(condition(negative.plan({ pci: FAILED }, negative.settle())).status, 'True');
});

test('while a source cannot tell, only a label that we gave breaks a negative requirement', async (t) => {
  const { plan, settle } = await gated([`!${ZONE}`]);
  const statusOn = (node) => condition(plan({ cloud: FAILED }, node)).status;
  t.is(statusOn(edited(settle(), ZONE, 'a')), 'True');
  t.is(statusOn((await gated([ZONE])).settle({ cloud: inZone('a') })), 'Unknown');
});
