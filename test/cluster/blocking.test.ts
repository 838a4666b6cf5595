// An input that never answers fails alone. Repairs, the health check and SIGTERM go on.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CLUSTER, clusterTests, logs, QUICK } from '../helpers/cluster-tests.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { createServiceAccount, kubeletCertificate } from '../helpers/identities.js';
import { RUNAWAY, rulesOf } from '../helpers/overload.js';
import { FUSE, mountRemotely } from '../helpers/remote-mount.js';
import { testIf } from '../helpers/requires.js';
import { freePorts } from '../helpers/servers.js';
import { eventually, sleep } from '../helpers/wait.js';

const { test, setUp } = clusterTests();
const testWithFuse = testIf(CLUSTER, FUSE).serial;

const FOLDER = 'etc/hostcaps/features.d';
const ARCH = 'hostcaps.dev/arch';
const FAR = 'local.hostcaps.dev/far';
const NEAR = 'local.hostcaps.dev/near';
const RACK = 'example.com/rack';
const SIGKILL_BIT = 1n << 8n;

const inRack = (rack) => JSON.stringify({ ...QUICK, labels: { [RACK]: rack } });

/** The living processes that have the mark in their environment, which children inherit. */
function processesWith(mark) {
  return fs.readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && fs.readFileSync(`/proc/${pid}/environ`, 'utf8').includes(mark);
    } catch {
      return false;
    }
  });
}

/** A freeze can come just after the server has taken a request. Its caller then outlasts SIGKILL. */
function isKilled(pid) {
  const [, pending] = /^ShdPnd:\s+(\w+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (BigInt(`0x${pending}`) & SIGKILL_BIT) !== 0n;
}

async function startWatched(t, { node, host, start }, { args = [], ...options } = {}) {
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const env = { TEST_MARK: host.root };
  const agent = await start({ ...options, env, args: [...args, '--listen', address] });
  await node.hasLabel(ARCH, 'amd64');
  const processes = () => processesWith(`TEST_MARK=${host.root}\0`);
  t.true(processes().includes(String(agent.pid)));
  return {
    agent,
    processes,
    async goesOn() {
      await node.label({ [ARCH]: 'edited' });
      await node.hasLabel(ARCH, 'amd64');
      const signal = AbortSignal.timeout(20_000);
      t.is((await fetch(`http://${address}/healthz`, { signal })).status, 200);
    },
    async stops() {
      agent.signal('SIGTERM');
      await eventually(() => !agent.running);
      t.is((await agent.exited).code, 0);
    },
    leavesNothing: () => eventually(() => processes().length === 0),
  };
}

async function failedSources(node) {
  const { sources } = await node.status();
  return Object.keys(sources).filter((name) => sources[name].state === 'failed');
}

/** A host with a remote mount at `point`, which shows the files of `far`. */
async function setUpRemote(t, point, farFiles, options = {}) {
  const parts = await setUp(t, options);
  const far = createHostTree(t, farFiles, {});
  const mount = await mountRemotely(t, far.root, path.join(parts.host.root, point));
  return { ...parts, far, mount };
}

testWithFuse('a feature file on a frozen mount fails alone', async (t) => {
  const files = { [`${FOLDER}/far`]: link('/mnt/far'), [`${FOLDER}/near`]: 'near=1' };
  const parts = await setUpRemote(t, 'mnt', { far: 'far=1' }, { files, config: QUICK });
  const { node, host, mount } = parts;
  const watched = await startWatched(t, parts, { wrapper: mount.wrapper });
  await node.hasLabel(FAR, '1');

  mount.freeze();
  await watched.goesOn();
  await logs(watched.agent, 'does not answer');
  host.write({ [`${FOLDER}/near`]: 'near=2' });
  await node.hasLabel(NEAR, '2');
  t.deepEqual(await failedSources(node), ['features:far']);
  t.like(await node.labels(), { [FAR]: '1' });

  // The next try is under way, so there is a blocked child to leave behind.
  await eventually(() => watched.processes().length > 1);
  await watched.stops();
  await eventually(() => watched.processes().every(isKilled));
  mount.thaw();
  await watched.leavesNothing();
});

testWithFuse(
  'a folder whose reader cannot be killed gets no second one, and recovers',
  async (t) => {
    const parts = await setUpRemote(t, FOLDER, { far: 'far=1' }, { config: QUICK });
    const { node, far, mount } = parts;
    const watched = await startWatched(t, parts, { wrapper: mount.wrapper });
    await node.hasLabel(FAR, '1');

    mount.hang();
    await node.hasSourceState('features', 'failed');
    const blocked = watched.processes();
    await watched.goesOn();
    await sleep(1500);
    t.deepEqual(watched.processes(), blocked);
    t.deepEqual(await failedSources(node), ['features']);
    t.like(await node.labels(), { [FAR]: '1' });

    far.write({ far: 'far=2' });
    mount.thaw();
    await node.hasLabel(FAR, '2');

    mount.hang();
    await node.hasSourceState('features', 'failed');
    await watched.stops();
    mount.thaw();
    await watched.leavesNothing();
  },
);

testWithFuse('a config on a remote mount is followed, and held while that is frozen', async (t) => {
  const parts = await setUpRemote(t, 'mnt', { 'config.yaml': inRack('r1') });
  const { node, host, far, mount } = parts;
  const args = ['--config', path.join(host.root, 'mnt/config.yaml')];
  const watched = await startWatched(t, parts, { args, wrapper: mount.wrapper });
  // A change on the server's side raises no event. The first may be caught by the start-up check.
  for (const rack of ['r2', 'r3']) {
    far.write({ 'config.yaml': inRack(rack) });
    await node.hasLabel(RACK, rack);
  }

  mount.freeze();
  await logs(watched.agent, 'does not answer');
  await watched.goesOn();
  t.deepEqual(await failedSources(node), ['config']);
  t.like(await node.labels(), { [RACK]: 'r3' });

  far.write({ 'config.yaml': inRack('r4') });
  mount.thaw();
  await node.hasLabel(RACK, 'r4');
  await watched.stops();
  await watched.leavesNothing();
});

testWithFuse('a host root that freezes, and then loses its server, costs no label', async (t) => {
  const far = createHostTree(t, { [`${FOLDER}/far`]: 'far=1' });
  const host = createHostTree(t, {}, {});
  const mount = await mountRemotely(t, far.root, host.root);
  const parts = await setUp(t, { host, config: QUICK });
  const { node, once } = parts;
  await once({ host: far });
  const labels = await node.labels();
  const watched = await startWatched(t, parts, { wrapper: mount.wrapper });
  far.write({ [`${FOLDER}/far`]: 'far=2' });
  await node.hasLabel(FAR, '2');

  mount.freeze();
  await node.hasSourceState('features', 'failed');
  await mount.disconnect();
  await logs(watched.agent, 'not connected');
  t.deepEqual(await node.labels(), { ...labels, [FAR]: '2' });
  await watched.stops();
  await watched.leavesNothing();
});

for (const kind of ['certificate', 'token']) {
  testWithFuse(`a kubeconfig and a ${kind} on a frozen mount block nothing`, async (t) => {
    const parts = await setUpRemote(t, 'mnt', {});
    const { cluster, node, host, far, mount, launch } = parts;
    const { certFile, keyFile } = kubeletCertificate(cluster, node.name);
    const account = await createServiceAccount(cluster, node.name);
    const user =
      kind === 'token'
        ? { tokenFile: 'token' }
        : { 'client-certificate': 'crt', 'client-key': 'key' };
    far.write({
      kubeconfig: fs.readFileSync(cluster.kubeconfig(node.name, user), 'utf8'),
      token: await account.token(),
      crt: fs.readFileSync(certFile, 'utf8'),
      key: fs.readFileSync(keyFile, 'utf8'),
    });
    const args = ['--kubeconfig', path.join(host.root, 'mnt/kubeconfig')];
    const watched = await startWatched(t, parts, { args, wrapper: mount.wrapper });

    mount.freeze();
    await watched.goesOn();
    await watched.stops();

    // An agent that starts meanwhile waits for the mount.
    await node.label({ [ARCH]: null });
    await logs(await launch({ args, wrapper: mount.wrapper }), 'does not answer');
    mount.thaw();
    await node.hasLabel(ARCH, 'amd64');
  });
}

async function startWithConfig(t) {
  const parts = await setUp(t, { files: { 'config/config.yaml': inRack('r1') } });
  const file = path.join(parts.host.root, 'config/config.yaml');
  const write = (text) => parts.host.write({ 'config/config.yaml': text });
  const watched = await startWatched(t, parts, { args: ['--config', file] });
  // Once this arrives, the config's directory is being watched.
  write(inRack('r2'));
  await parts.node.hasLabel(RACK, 'r2');
  return { ...parts, file, write, watched };
}

test('a config that becomes a FIFO fails alone', async (t) => {
  const { node, file, write, watched } = await startWithConfig(t);
  execFileSync('mkfifo', [`${file}.new`]);
  fs.renameSync(`${file}.new`, file);
  await logs(watched.agent, 'not a regular file');
  watched.agent.signal('SIGHUP');
  await watched.goesOn();
  t.deepEqual(await failedSources(node), ['config']);
  t.like(await node.labels(), { [RACK]: 'r2' });

  write(inRack('r3'));
  await node.hasLabel(RACK, 'r3');
  await watched.stops();
});

test('a config that is renamed away and back in a tight loop costs no label', async (t) => {
  const { node, file, write, watched } = await startWithConfig(t);
  const { versions } = await node.watch(t);
  for (const moved of [file, path.dirname(file)]) {
    for (let round = 0, end = Date.now() + 700; Date.now() < end; round++) {
      fs.renameSync(moved, `${moved}.away`);
      fs.renameSync(`${moved}.away`, moved);
      // Each signal is a reload, so that many fall within the loop.
      if (round % 50 === 0) watched.agent.signal('SIGHUP');
    }
  }
  await watched.goesOn();
  for (const { metadata } of versions) t.is(metadata.labels[RACK], 'r2');
  write(inRack('r3'));
  await node.hasLabel(RACK, 'r3');
  await watched.stops();
});

test('40 runaway rules fail alone, and nothing waits for the last of them', async (t) => {
  const parts = await setUp(t);
  const { node, once } = parts;
  await once({ config: { rules: rulesOf(40, () => 'true') } });
  const labels = await node.labels();
  const [first, last] = ['first', 'last'].map((name) => ({
    name,
    labels: { [`example.com/${name}`]: 'true' },
  }));
  const config = { ...QUICK, rules: [first, ...rulesOf(40, () => RUNAWAY), last] };

  const watched = await startWatched(t, parts, { config });
  await node.hasSourceState('rule:rule-0', 'failed');
  await watched.goesOn();
  await watched.stops();
  t.deepEqual(await node.labels(), { ...labels, ...first.labels });
});
