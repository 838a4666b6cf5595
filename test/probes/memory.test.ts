import fs from 'node:fs';
import test from 'ava';
import { createHostTree } from '../helpers/host-tree.js';
import { afterScript, NAMESPACES } from '../helpers/namespaces.js';
import { printJson } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

test("a captured tree never gets this machine's memory", async (t) => {
  const { sources, facts } = await printJson(t, { host: createHostTree(t) });
  t.is(sources.memory.state, 'unavailable');
  t.is(facts.memory, undefined);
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
