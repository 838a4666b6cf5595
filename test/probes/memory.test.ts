import fs from 'node:fs';
import test from 'ava';
import { installedGib } from '../../src/probes/memory.js';
import { createHostTree } from '../helpers/host-tree.js';
import { afterScript, NAMESPACES } from '../helpers/namespaces.js';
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
