// Files captured from real hosts. They are not part of the project; HOSTCAPS_CORPUS names them.
import fs from 'node:fs';
import path from 'node:path';
import ava from 'ava';
import { os } from '../../src/probes/os.js';
import { runtime } from '../../src/probes/runtime/runtime.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const CORPUS = process.env.HOSTCAPS_CORPUS;
const test = CORPUS ? ava : ava.skip;
const expected = (part) =>
  Object.entries(JSON.parse(fs.readFileSync(path.join(CORPUS, 'expected.json'), 'utf8'))[part]);

test('os-release files', async (t) => {
  for (const [name, { ID, VERSION_ID }] of expected('os-release')) {
    const { facts } = await read(
      os,
      createHostTree(t, {
        'etc/os-release': fs.readFileSync(path.join(CORPUS, 'os-release', name)),
      }),
    );
    t.like(facts, { id: ID.trim(), version: VERSION_ID?.trim() }, name);
  }
});

test('runtime configs', async (t) => {
  for (const [name, { declared, dump, runtime: runtimeName }] of expected('runtime-config')) {
    const { state, facts } = await read(runtime, {
      root: path.join(CORPUS, 'runtime-config', name),
    });
    if (declared.cri_disabled) {
      t.is(state, 'unavailable', name);
      continue;
    }
    const { handlers, default_runtime: defaultHandler } = dump ?? declared;
    // What the files declare leaves out containerd 2's built-in handler.
    const builtIn = runtimeName === 'containerd' && !dump ? { runc: null } : {};
    t.like(facts, { name: runtimeName, defaultHandler: defaultHandler ?? 'runc' }, name);
    t.deepEqual(facts.handlers, Object.keys({ ...handlers, ...builtIn }).toSorted(), name);
  }
});
