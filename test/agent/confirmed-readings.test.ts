// An agent that skips the probes whose files are unchanged must know all that a new one would find.
import assert from 'node:assert';
import test from 'ava';
import fc from 'fast-check';
import { Scheduler } from '../../src/agent/scheduler.js';
import { toNodeView } from '../../src/kube/node-view.js';
import { bigServer } from '../helpers/big-server.js';
import { stopClock } from '../helpers/clock.js';
import { createHostTree, PLAIN_HOST } from '../helpers/host-tree.js';
import { configOf } from '../helpers/planning.js';
import { SEED } from '../helpers/properties.js';

const FILES = { ...PLAIN_HOST, ...bigServer({ devices: 12, modules: 3, builtIn: 3 }) };
// What is fixed at boot is read once by design, so these are the files that can change.
const CHANGING =
  /^etc\/|^proc\/(modules|swaps)|\/(speed|mtu|operstate|nr_hugepages|scaling_governor|size|rotational|sriov_numvfs|enforce|cgroup\.events)$/;

test.serial('after each change, an interval gives the facts that a fresh start does', async (t) => {
  const names = Object.keys(FILES).filter((name) => CHANGING.test(name));
  t.true(names.length > 20);
  const host = createHostTree(t, FILES);
  const config = await configOf({ interval: '5s', probes: { disable: ['cloud'] } });
  const clock = stopClock(t);
  const node = toNodeView({});
  const start = () => {
    // Port 0 cannot be dialled.
    const probing = { host: { root: host.root, metadataUrl: 'http://127.0.0.1:0' }, options: {} };
    const scheduler = new Scheduler(probing, config);
    scheduler.readForReport(true);
    scheduler.observe(node);
    return scheduler;
  };
  const factsAfterInterval = async (scheduler) => {
    await clock.advance(config.interval);
    scheduler.startDue();
    while (scheduler.nextDue === Infinity || !scheduler.factsForReport) await clock.advance(0);
    for (let turn = 0; turn < 5; turn++) await clock.advance(0);
    return scheduler.factsForReport;
  };

  const running = start();
  const edit = fc.tuple(
    fc.constantFrom(...names),
    fc.constantFrom('0\n', '1\n', '9000\n', 'down\n', 'as it was', 'as it was'),
  );
  const seen = new Set();
  for (const [name, content] of fc.sample(edit, { seed: SEED, numRuns: 60 })) {
    await factsAfterInterval(running);
    await factsAfterInterval(running);
    host.write({ [name]: content === 'as it was' ? FILES[name] : content });
    const facts = await factsAfterInterval(running);
    assert.deepStrictEqual(facts, await factsAfterInterval(start()), `${name} became ${content}`);
    seen.add(JSON.stringify([...facts]));
  }
  t.true(seen.size > 10);
});
