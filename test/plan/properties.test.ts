// The promises, over random histories of hosts, files, rules, configs and other writers' edits.
import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { GATE_ID, isOwnEntry, STARTUP_TAINT_IDS } from '../../src/model/entries.js';
import { EMPTY_NODE } from '../../src/model/node.js';
import { evaluate } from '../../src/plan/evaluate.js';
import { applied, edited, wouldWrite } from '../helpers/model-node.js';
import { EMPTY_CONFIG, FAILED, PENDING, UNAVAILABLE, UNREADABLE } from '../helpers/planning.js';
import { holds } from '../helpers/properties.js';
import { configIn, factsIn, history, TAINT_ID } from '../helpers/worlds.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 600);

/** Each step is a one-shot run. `last` is the Node as the run before it left it. */
function* runsOf(steps) {
  let last = EMPTY_NODE;
  for (const step of steps) {
    const [facts, config] = [factsIn(step.host), configIn(step.settings)];
    const before = step.edits.reduce((node, edit) => edited(node, ...edit), last);
    const plan = evaluate(facts, config, before);
    const written = applied(before, plan);
    // The writer plans once more after it has changed a taint, to list it in the status.
    const hasChangedTaint = plan.changes.some(({ id }) => id === TAINT_ID);
    const after = hasChangedTaint ? applied(written, evaluate(facts, config, written)) : written;
    yield { ...step, facts, config, last, before, plan, after };
    last = after;
  }
}

function atEachStep(t, check) {
  holds(t, [history], (steps) => [...runsOf(steps)].forEach(check), RUNS);
}

/** The ways to make one input unknown. Each gives the facts, the config and the Node to plan with. */
const BLINDINGS = {
  'a probe': ({ host, config, before }, n) => {
    const name = ['os', 'cloud', 'pci', 'features'][n % 4];
    const reading = [FAILED, UNAVAILABLE, PENDING][n % 3];
    return [factsIn({ ...host, [name]: reading }), config, before];
  },
  'a file': ({ host, config, before }, n) => {
    const files = { ...host.files, [n % 2 ? 'a' : 'b']: UNREADABLE };
    return [factsIn({ ...host, files }), config, before];
  },
  'the config': ({ facts, config, before, after }) => {
    // Only the status can say which probes an empty config had turned off.
    const off = ({ status }) =>
      ['pci', 'os'].filter((name) => JSON.parse(status).sources[name].state === 'disabled').join();
    fc.pre(
      off(before) === off(after) &&
        !config.pools.some(({ disabledProbes }) => disabledProbes.length > 0 && off(after) === ''),
    );
    return [facts, EMPTY_CONFIG, before];
  },
  'the status annotation': ({ facts, config, before }, n) => {
    const status = [undefined, '{"version":1,"ke', '{"version":1,"keys":{}}'][n % 3];
    return [facts, config, { ...before, status }];
  },
};

/**
 * The one stated exception: a source whose keys are open-ended is not presumed to begin overruling
 * another source while it cannot be read.
 */
function overrulesUnseen(sighted, blind, last) {
  const overrules = (id, among) => {
    const [truth, guess] = [sighted.answers.answer(id, among), blind.answers.answer(id, among)];
    if (id === GATE_ID || guess.state !== 'present' || truth.value === guess.value) return false;
    const winner = blind.sources.find(({ name }) => name === truth.source?.name);
    const isOpenEnded = winner
      ? winner.state !== 'ok' && !winner.unknown.named.has(id)
      : truth.source;
    const gaveItBefore = JSON.parse(last.status).keys[truth.source?.name]?.includes(id);
    return isOpenEnded && !(gaveItBefore && last.entries.get(id) !== guess.value);
  };
  // Rules see the labels as they are before any rule has had its say.
  return [...blind.answers.givenIds()].some(
    (id) => overrules(id) || overrules(id, ({ kind }) => kind !== 'rule'),
  );
}

for (const [input, blinded] of Object.entries(BLINDINGS)) {
  test(`when ${input} is unknown, nothing goes that would have stayed, and nothing comes that would not have`, (t) => {
    let differences = 0;
    const check = (steps, n) => {
      const run = [...runsOf(steps)].at(-1);
      const [facts, config, node] = blinded(run, n);
      const plan = evaluate(facts, config, node);
      fc.pre(!overrulesUnseen(run.plan, plan, run.last));
      const [before, sighted, blind] = [node, run.after, applied(node, plan)].map(
        ({ entries }) => entries,
      );

      const isSteady = run.edits.length === 0 && !wouldWrite(run.before, run.plan);
      for (const id of new Set([...before.keys(), ...sighted.keys(), ...blind.keys()])) {
        // Putting back what someone has just removed or zeroed is a repair, and adds nothing.
        const allowed = [before, sighted, ...(blind.has(id) ? [run.last.entries] : [])];
        if (blind.get(id) !== sighted.get(id)) differences++;
        if (id === GATE_ID && blind.has(id) && !blind.get(id).includes('"True"')) {
          const [now, ...others] = [blind, ...allowed].map(
            (each) => JSON.parse(each.get(id) ?? '{}').status,
          );
          assert.ok(others.includes(now) || (now === 'Unknown' && !isSteady), `the gate is ${now}`);
        } else {
          assert.ok(
            allowed.some((each) => each.get(id) === blind.get(id)),
            `${id} is ${blind.get(id)}`,
          );
        }
      }
    };
    holds(t, [history, fc.nat(11)], check, RUNS);
    t.true(differences > 0, 'the input never mattered');
  });
}

test('one write is enough, and the changes describe it', (t) => {
  atEachStep(t, ({ facts, config, before, plan, after }) => {
    const again = evaluate(facts, config, after);
    assert.deepEqual(
      [again.changes, again.changesOwnership, again.status],
      [[], false, after.status],
    );
    const ids = [...new Set([...before.entries.keys(), ...after.entries.keys()])];
    assert.deepEqual(
      plan.changes.map(({ id }) => id),
      ids.filter((id) => before.entries.get(id) !== after.entries.get(id)).toSorted(),
    );
  });
});

test('a restart changes nothing, whichever probes have yet to answer', (t) => {
  atEachStep(t, ({ host, config, after }) => {
    for (const names of [['os', 'cloud', 'pci', 'features'], ['cloud'], ['pci'], ['features']]) {
      const pending = Object.fromEntries(names.map((name) => [name, PENDING]));
      const again = evaluate(factsIn({ ...host, ...pending }), config, after);
      assert.deepEqual([again.changes, again.status], [[], after.status], names.join());
      assert.ok(!wouldWrite(after, again));
    }
  });
});

test('reusing earlier runs of rules gives the same plan as running them afresh', (t) => {
  const check = (steps) => {
    const runs = [...runsOf(steps)];
    const { config } = runs[0];
    let ruleRuns;
    for (const { facts, before } of runs) {
      const reusing = evaluate(facts, config, before, {
        memory: { lastKnown: new Map(), ruleRuns },
      });
      const { entries, status } = evaluate(facts, config, before);
      assert.deepEqual([reusing.entries, reusing.status], [entries, status]);
      ({ ruleRuns } = reusing.memory);
    }
  };
  holds(t, [history], check, RUNS);
});

test("outside our domains another writer's entry never changes, and only what we published goes", (t) => {
  atEachStep(t, ({ before, after }) => {
    for (const [id, managers] of before.managers) {
      const isZeroed = id.startsWith('resource:') && before.entries.get(id) === '0';
      const isTheirs = managers.includes('other') || before.entries.get(id) === 'theirs';
      if (isTheirs && !isOwnEntry(id) && !isZeroed)
        assert.equal(after.entries.get(id), before.entries.get(id), id);
      if (!after.entries.has(id) && !STARTUP_TAINT_IDS.includes(id))
        assert.ok(Object.values(JSON.parse(before.status).keys).flat().includes(id), id);
    }
  });
});

test('each offer of each source is on the Node, is reported, or waits for a source above it', (t) => {
  atEachStep(t, ({ config, plan, after }) => {
    if (config.allowRestricted.length === 0)
      assert.ok(!plan.entries.has('node-role.kubernetes.io/gpu'));
    for (const { name, offers } of plan.sources) {
      for (const { key, value } of offers.filter(({ kind }) => kind === 'label')) {
        const isReported = plan.skipped.some((entry) => entry.key === key);
        const isWaiting = plan.answers.answer(key).state === 'unknown';
        assert.ok(after.entries.get(key) === value || isReported || isWaiting, `${name} ${key}`);
      }
    }
  });
});
