import fs from 'node:fs';
import test from 'ava';
import { installedGib, memory } from '../../src/probes/memory.js';
import { createHostTree } from '../helpers/host-tree.js';
import { afterScript, NAMESPACES } from '../helpers/namespaces.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

test("a captured tree never gets this machine's memory", async (t) => {
  const { sources, facts } = await printJson(t, { host: createHostTree(t) });
  t.is(sources.memory.state, 'unavailable');
  t.like(facts.memory, { gib: null, totalBytes: null });
});

testIf(NAMESPACES)('the running machine is recognised when it is mounted elsewhere', async (t) => {
  const host = { ...createHostTree(t), isMounted: true };
  const { facts, labels } = await printJson(t, {
    host,
    wrapper: afterScript('-Urm', 'mount --rbind /proc "$1/proc"', host.root),
  });
  t.is(facts.memory.totalBytes, /\d+/.exec(fs.readFileSync('/proc/meminfo', 'utf8')) * 1024);
  t.is(labels['hostcaps.dev/os.id'], 'ubuntu');
});

const ONE_GIB = 'MemTotal:        1048576 kB\nSwapTotal:          1024 kB\n';

testIf(NAMESPACES)(
  "a file over the host's meminfo counts, and one over our own does not",
  async (t) => {
    const host = { ...createHostTree(t, { meminfo: ONE_GIB }), isMounted: true };
    const totalWith = async (covered) => {
      const script = `mount --rbind /proc "$1/proc"; mount --bind "$1/meminfo" ${covered}`;
      const wrapper = afterScript('-Urm', script, host.root);
      return (await printJson(t, { host, wrapper })).facts.memory.totalBytes;
    };
    t.is(await totalWith('"$1/proc/meminfo"'), 2 ** 30);
    t.is(
      await totalWith('/proc/meminfo'),
      /\d+/.exec(fs.readFileSync('/proc/meminfo', 'utf8')) * 1024,
    );
  },
);

testIf(NAMESPACES)('a pod with no host root never gives a meminfo made for it', async (t) => {
  const { root } = createHostTree(t, { meminfo: ONE_GIB });
  const { facts, sources } = await printJson(t, {
    host: 'this machine',
    env: { KUBERNETES_SERVICE_HOST: '127.0.0.1' },
    wrapper: afterScript('-Urm', 'mount --bind "$1/meminfo" /proc/meminfo', root),
  });
  t.is(facts.memory.gib, null);
  t.regex(sources.memory.error, /may show the pod's memory/);
});

test("a captured tree's own meminfo gives the size, however it was saved", async (t) => {
  for (const text of [ONE_GIB, `\uFEFF${ONE_GIB.toLowerCase().replaceAll('\n', ' \r\n ')}`]) {
    t.deepEqual((await read(memory, createHostTree(t, { 'proc/meminfo': text }))).labels, {
      'hostcaps.dev/memory.gib': '1',
      'hostcaps.dev/memory.swap': 'true',
    });
  }
  t.like(await read(memory, createHostTree(t, { 'proc/meminfo': 'MemTotal: lots' })), {
    state: 'failed',
    error: '/proc/meminfo does not give the size of memory',
  });
});

test('swap and the devices of persistent memory are known without meminfo', async (t) => {
  const tree = createHostTree(t, {
    'proc/swaps': 'Filename Type Size Used Priority\n',
    'sys/bus/nd/devices/namespace0.0/devtype': 'nd_namespace_pmem\n',
    'sys/bus/nd/devices/namespace0.0/mode': 'fsdax\n',
  });
  t.like((await read(memory, tree)).facts, {
    swapOn: false,
    persistentDevices: [{ name: 'namespace0.0', type: 'nd_namespace_pmem', mode: 'fsdax' }],
  });
  tree.write({ 'proc/swaps': 'Filename Type Size Used Priority\n/swap file 1024 0 -2\n' });
  t.true((await read(memory, tree)).facts.swapOn);
});

test('the size is the installed one, whatever is reserved', (t) => {
  const sizes = {
    0.9: 1,
    3.8: 4,
    15.2: 16,
    15.998: 16,
    16.002: 16,
    23.5: 24,
    32.3: 33,
    61.998: 64,
    62.002: 64,
    125.5: 128,
    376: 384,
    1007: 1024,
  };
  for (const [usable, installed] of Object.entries(sizes))
    t.is(installedGib(usable * 2 ** 30), installed, usable);
});
