// Which taints an agent takes for its own, when a record is lost or a write is cut short.
import test from 'ava';
import { IGNORE_ID, PAUSED_ID, taintsIn } from '../../src/model/entries.js';
import { EMPTY_NODE } from '../../src/model/node.js';
import { applied, edited } from '../helpers/model-node.js';
import { objectPlanner, ruleObject } from '../helpers/nfd-objects.js';
import { FAILED, gpus, PENDING, planner } from '../helpers/planning.js';

const TAINT = { key: 'example.com/gpu', value: 'true', effect: 'NoExecute' };
const ID = 'taint:example.com/gpu:NoExecute';
const [MATCHES, DOES_NOT] = [gpus(1), gpus(0)];
const { plan, settle } = await planner({
  rules: [{ name: 'gpu', when: 'pci.devices.size() > 0', taints: [TAINT] }],
});
const NO_RECORDS = { status: undefined, taintRecord: undefined };
// The status lists a taint one plan after it was added.
const TAINTED = settle({ pci: MATCHES }, settle({ pci: MATCHES }));
const THEIRS = edited(EMPTY_NODE, ID, 'true');

/** A running agent and its Node. `sees` gives the taint's value once it has acted on a reading. */
function agentOn(first) {
  let [node, memory] = [first, undefined];
  return {
    sees(pci, history = {}) {
      const result = plan({ pci }, node, { memory, ...history });
      if (!result.isPaused) node = { ...node, ...applied(node, result) };
      ({ memory } = result);
      return node.entries.get(ID);
    },
    edit: (id, value) => (node = edited(node, id, value)),
    replace: (fields) => (node = { ...node, ...fields }),
  };
}

for (const [what, id, value] of [
  ['the Node is paused', PAUSED_ID, 'true'],
  ['its key is ignored', IGNORE_ID, TAINT.key],
]) {
  test(`a taint stays ours if both records are lost while ${what}`, (t) => {
    const agent = agentOn(TAINTED);
    agent.edit(id, value);
    agent.sees(DOES_NOT);
    agent.replace(NO_RECORDS);
    t.is(agent.sees(DOES_NOT), 'true');
    t.is(agent.sees(DOES_NOT), 'true');
    agent.edit(id, undefined);
    t.is(agent.sees(DOES_NOT), undefined);
  });
}

test('a taint stays ours if an older status is put back', (t) => {
  const agent = agentOn(TAINTED);
  agent.sees(MATCHES);
  agent.replace({ status: settle({ pci: DOES_NOT }).status });
  agent.sees(MATCHES);
  t.is(agent.sees(DOES_NOT), undefined);
});

for (const lost of ['status', 'taintRecord']) {
  test(`a taint stays ours if the ${lost} is lost while no agent runs`, (t) => {
    for (const first of [MATCHES, DOES_NOT, FAILED, PENDING]) {
      const agent = agentOn({ ...TAINTED, [lost]: undefined });
      t.is([first, first, DOES_NOT].map((pci) => agent.sees(pci)).at(-1), undefined);
    }
  });
}

test("with no records, another writer's identical taint is left alone", (t) => {
  const running = agentOn(settle({ pci: MATCHES }, THEIRS));
  running.sees(MATCHES);
  running.replace(NO_RECORDS);
  const restarted = agentOn({ ...settle({ pci: MATCHES }, THEIRS), ...NO_RECORDS });
  for (const agent of [running, restarted]) {
    agent.sees(MATCHES);
    t.is(agent.sees(DOES_NOT), 'true');
  }
});

/** The Node if the agent stops after it has written the status, and before it patches the taints. */
function beforeThePatch(node, { status, taintRecord }) {
  return { ...node, status, taintRecord };
}

test("after a crash just before a taint is added or just after it is lifted, the same taint is another writer's", (t) => {
  const notAdded = beforeThePatch(EMPTY_NODE, plan({ pci: MATCHES }));
  for (const node of [notAdded, settle({ pci: DOES_NOT }, TAINTED)]) {
    const agent = agentOn(edited(node, ID, 'true'));
    agent.sees(MATCHES);
    t.is(agent.sees(DOES_NOT), 'true');
  }
});

test('after a crash at any other point, the taint is still ours to lift', async (t) => {
  const changing = await planner({ rules: [{ name: 'gpu', taints: [{ ...TAINT, value: 'b' }] }] });
  for (const node of [
    settle({ pci: MATCHES }),
    beforeThePatch(TAINTED, plan({ pci: DOES_NOT }, TAINTED)),
    beforeThePatch(TAINTED, changing.plan({}, TAINTED)),
    changing.settle({}, TAINTED),
  ]) {
    const agent = agentOn(node);
    t.is(agent.sees(FAILED), node.entries.get(ID));
    t.is(agent.sees(DOES_NOT), undefined);
  }
});

test('a taint that someone has changed leaves the record', (t) => {
  t.is(TAINTED.taintRecord, 'example.com/gpu=true:NoExecute');
  t.is(settle({ pci: MATCHES }, edited(TAINTED, ID, 'theirs')).taintRecord, undefined);
});

test('a taint that a Node registers with again is not ours', (t) => {
  const agent = agentOn({ ...TAINTED, uid: 'first' });
  agent.sees(MATCHES);
  agent.replace({ ...THEIRS, ...NO_RECORDS, uid: 'second' });
  agent.sees(MATCHES);
  t.is(agent.sees(DOES_NOT), 'true');
});

for (const [what, id, value, history] of [
  ['the Node was paused', PAUSED_ID, 'true'],
  ['the server refused it', ID, undefined, { isRefused: (change) => change.id === ID }],
  ['another writer had the same one', ID, 'true'],
  ['another writer had another value', ID, 'theirs'],
] as any) {
  test(`a taint that was not added because ${what} is not added on unknown`, (t) => {
    const agent = agentOn(EMPTY_NODE);
    agent.edit(id, value);
    agent.sees(MATCHES, history);
    agent.sees(FAILED, history);
    agent.edit(id, undefined);
    t.is(agent.sees(FAILED), undefined);
    t.is(agent.sees(MATCHES), 'true');
  });
}

test('what a rule gave only during a pause is not written on unknown', async (t) => {
  const labelling = await planner({
    rules: [
      {
        name: 'r',
        when: 'pci.devices.size() > 0',
        labels: { a: 'b' },
        conditions: [{ type: 'C' }],
      },
    ],
  });
  const node = labelling.settle({ pci: DOES_NOT });
  const { memory } = labelling.plan({ pci: MATCHES }, edited(node, PAUSED_ID, 'true'));
  t.deepEqual(labelling.plan({ pci: FAILED }, node, { memory }).changes, []);
});

test('a held taint is put back, also on a Node that registers again', (t) => {
  const agent = agentOn({ ...TAINTED, uid: 'first' });
  agent.sees(FAILED);
  agent.edit(ID, undefined);
  t.is(agent.sees(FAILED), 'true');
  agent.replace({ ...EMPTY_NODE, ...NO_RECORDS, uid: 'second' });
  t.is(agent.sees(FAILED), 'true');
});

test('a taint that was lifted by hand in its grace is not put back on unknown', (t) => {
  const leaving = settle({ pci: DOES_NOT }, TAINTED, { graceOf: () => 'announced' });
  t.is(agentOn(leaving).sees(FAILED), 'true');
  t.is(agentOn(edited(leaving, ID, undefined)).sees(FAILED), undefined);
});

test('a lifted taint is not put back on unknown, however many labels left with it', async (t) => {
  const labels = Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`a${n}`, 'b']));
  const many = await planner({
    rules: [{ name: 'gpu', when: 'pci.devices.size() > 0', labels, taints: [TAINT] }],
  });
  const leaving = many.settle(
    { pci: DOES_NOT },
    many.settle({ pci: MATCHES }, many.settle({ pci: MATCHES })),
    {
      graceOf: () => 'announced',
    },
  );
  t.deepEqual(many.plan({ pci: FAILED }, edited(leaving, ID, undefined)).changes, []);
});

test('no more taints are added than the status can record, so all can be lifted', async (t) => {
  const { settle: settleObjects, plan: planObjects } = await objectPlanner();
  const domain = `${'d'.repeat(62)}.`.repeat(4) + 'd';
  const objects = Array.from({ length: 100 }, (_, n) => {
    const text = String(n).padStart(63, '0');
    const taint = { key: `${domain}/${text}`, value: text, effect: 'PreferNoSchedule' };
    return ruleObject(text.padStart(253, 'o'), { taints: [taint] });
  });
  const node = settleObjects(objects);
  t.is(taintsIn(node.entries).length, 64);
  t.is(
    planObjects(objects, {}, node).skipped.filter(({ reason }) => reason === 'too-large').length,
    36,
  );
  t.deepEqual(taintsIn(settleObjects([], {}, node).entries), []);
});
