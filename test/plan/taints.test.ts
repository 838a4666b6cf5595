// Which taints a running agent takes for its own, where the status annotation does not say.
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
const TAINTED = { ...settle({ pci: MATCHES }), hasOurTaints: true };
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
  test(`a taint stays ours if the status is lost while ${what}`, (t) => {
    const agent = agentOn(TAINTED);
    agent.edit(id, value);
    agent.sees(DOES_NOT);
    agent.replace({ status: undefined, hasOurTaints: false });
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

for (const [name, reading] of Object.entries({ FAILED, PENDING })) {
  test(`with no status, a taint is taken back once a rule that was ${name} gives it`, (t) => {
    const after = (answer) => {
      const agent = agentOn({ ...TAINTED, status: undefined });
      return [reading, reading, answer, MATCHES, DOES_NOT].map((pci) => agent.sees(pci)).at(-1);
    };
    t.is(after(MATCHES), undefined);
    t.is(after(DOES_NOT), 'true');
  });

  test(`a taint stays ours if the agent died as it changed the value, and is then ${name}`, async (t) => {
    const before = await planner({
      rules: [{ name: 'gpu', taints: [{ ...TAINT, value: 'old' }] }],
    });
    const agent = agentOn({ ...TAINTED, status: before.settle().status });
    t.is([reading, reading, MATCHES, DOES_NOT].map((pci) => agent.sees(pci)).at(-1), undefined);
  });
}

test("a lost status does not make a running agent take another writer's taint", (t) => {
  const agent = agentOn({ ...THEIRS, hasOurTaints: true, status: settle().status });
  agent.sees(MATCHES);
  agent.replace({ status: undefined });
  agent.sees(MATCHES);
  t.is(agent.sees(DOES_NOT), 'true');
});

test('a taint that a Node registers with again is not ours', (t) => {
  const agent = agentOn({ ...TAINTED, uid: 'first' });
  agent.sees(MATCHES);
  agent.replace({ ...THEIRS, uid: 'second', hasOurTaints: false });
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

test("an agent that starts after a prune does not take another writer's taint", (t) => {
  const agent = agentOn({ ...THEIRS, hasOurTaints: true });
  agent.sees(MATCHES);
  t.is(agent.sees(DOES_NOT), 'true');
});

test('a held taint is put back, also on a Node that registers again', (t) => {
  const agent = agentOn({ ...TAINTED, uid: 'first' });
  agent.sees(FAILED);
  agent.edit(ID, undefined);
  t.is(agent.sees(FAILED), 'true');
  agent.replace({ ...EMPTY_NODE, uid: 'second', hasOurTaints: false });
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
  const leaving = many.settle({ pci: DOES_NOT }, many.settle({ pci: MATCHES }), {
    graceOf: () => 'announced',
  });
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
