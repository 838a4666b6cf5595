import fs from 'node:fs';
import { mock } from 'node:test';
import test from 'ava';
import { ProbeRunner } from '../../src/agent/probe-runner.js';
import { Host } from '../../src/host/host.js';
import { Trail } from '../../src/host/trail.js';
import { EventCounter } from '../../src/host/uevents.js';
import { Demand } from '../../src/probes/demand.js';
import { paths } from '../../src/probes/paths.js';
import { UnavailableError } from '../../src/probes/probe.js';
import { stopClock } from '../helpers/clock.js';
import { createHostTree } from '../helpers/host-tree.js';

const HOUR = 3_600_000;

/** `read` runs the probe when it is due, and gives the seconds until it is due again. */
function setUp(t, interval) {
  const clock = stopClock(t);
  const probe = { name: 'test', labels: [], read: undefined };
  const host = new Host({ root: createHostTree(t).root, inPod: false, metadataUrl: undefined });
  const runner = new ProbeRunner(probe, new Demand(), () => {});
  return async (error?) => {
    probe.read = () => (error ? Promise.reject(error) : {});
    await clock.advance(Math.max(runner.dueAt - clock.time, 0));
    runner.start(Promise.resolve({ host }), interval);
    await runner.running.done;
    return (runner.dueAt - clock.time) / 1000;
  };
}

test.serial('a failed probe is retried early, and ever less often until it answers', async (t) => {
  const read = setUp(t, HOUR);
  await read();
  for (const seconds of [1, 2, 4, 8, 16, 32]) t.is(await read(new Error('broken')), seconds);
  t.is(await read(), 3600 - 63);
  t.is(await read(new Error('broken')), 1);
});

test.serial('a retry is never later than the interval', async (t) => {
  const read = setUp(t, 10_000);
  for (const seconds of [1, 2, 4, 3, 10, 10]) t.is(await read(new Error('broken')), seconds);
});

test.serial('a probe with nothing to ask waits for the interval', async (t) => {
  const read = setUp(t, HOUR);
  await read();
  t.is(await read(new UnavailableError('not here')), 3600);
});

test.serial('a probe runs again only when its files change, and once an hour', async (t) => {
  const clock = stopClock(t);
  const tree = createHostTree(t, { 'etc/a': '1' });
  const runs = [];
  const read = ({ host }) => ({ runs: runs.push(host.files.read('/etc/a')) });
  const runner = new ProbeRunner({ name: 'test', labels: [], read }, new Demand(), () => {});
  const pass = async (minutes) => {
    for (let minute = 0; minute < minutes; minute++) {
      await clock.advance(Math.max(runner.dueAt - clock.time, 0));
      if (!runner.confirm(Trail.checker(), 60_000)) {
        runner.start(Promise.resolve({ host: new Host({ root: tree.root }) }), 60_000);
        await runner.running.done;
      }
      t.is(runner.readAt, clock.time);
    }
  };
  await pass(10);
  t.deepEqual(runs, ['1', '1']);
  tree.write({ 'etc/a': '2' });
  await pass(60);
  t.deepEqual(runs, ['1', '1', '2']);
  await pass(1);
  t.is(runs.length, 4);
  runner.readBy(0);
  await pass(1);
  t.is(runs.length, 5);
});

/** Reads a probe twice, since the first reading leaves no trail. `during` runs as the second begins. */
async function atRest(t, probe, root, during?) {
  const clock = stopClock(t);
  const runner = new ProbeRunner(probe, new Demand(), () => {});
  t.teardown(() => runner.stop());
  for (const step of [undefined, during]) {
    runner.start(Promise.resolve({ host: new Host({ root }) }), 5000);
    step?.(runner);
    await runner.running.done;
    await clock.advance(5000);
  }
  return () => runner.confirm(Trail.checker(), 5000);
}

test.serial('a path that a rule names in /sys is looked at even with no event', async (t) => {
  const tree = createHostTree(t, { 'sys/class/net/eth0/mtu': '1500' });
  mock.method(EventCounter, 'of', async () => ({ read: () => '7', readIfSettled: () => '7' }));
  const demand = { namedUnder: () => ['/sys/class/net/eth0/brport'] };
  const probe = { ...paths, read: (input) => paths.read({ ...input, demand }) };
  const isConfirmed = await atRest(t, probe, tree.root);
  t.true(isConfirmed());
  tree.write({ 'sys/class/net/eth0/brport/state': '3' });
  t.false(isConfirmed());
});

test.serial('a Node that changes as a reading begins is seen at the next interval', async (t) => {
  const probe = { name: 'test', labels: [], read: () => ({}) };
  const isConfirmed = await atRest(t, probe, createHostTree(t).root, (each) => each.forgetTrail());
  t.false(isConfirmed());
});

test.serial('a watch that the system refuses is asked for at the next interval', async (t) => {
  const { root } = createHostTree(t);
  mock.method(fs, 'watch', () => {
    throw new Error('ENOSPC');
  });
  const read = ({ readAgain }) => readAgain({ onChangeIn: root }) ?? {};
  t.false((await atRest(t, { name: 'test', labels: [], read }, root))());
});
