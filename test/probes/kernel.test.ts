import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { parseCmdline } from '../../src/probes/cmdline.js';
import { Demand } from '../../src/probes/demand.js';
import { kernel } from '../../src/probes/kernel.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { holds } from '../helpers/properties.js';

const readWith = (t, release) =>
  read(kernel, createHostTree(t, { 'proc/sys/kernel/osrelease': release }));

test('gives a valid version and plain numbers', async (t) => {
  t.deepEqual((await readWith(t, '4.9.140-l4t-r32.3.1+g47e7e1cb0b49\n')).labels, {
    'hostcaps.dev/kernel.version': '4.9.140-l4t-r32.3.1_g47e7e1cb0b49',
    'hostcaps.dev/kernel.major': '4',
    'hostcaps.dev/kernel.minor': '9',
    'hostcaps.dev/kernel.level': '4009',
  });
});

test('fails on anything but a version', async (t) => {
  for (const release of [null, '', '6.', 'linux', '\0\0'])
    t.is((await readWith(t, release)).state, 'failed');
});

test('splits the command line as the kernel does', (t) => {
  for (const [line, expected] of [
    ['ro  root=UUID=1\tquiet \r\n', { ro: '', root: 'UUID=1', quiet: '' }],
    ['console=tty0 console=ttyS0,115200 empty=', { console: 'ttyS0,115200', empty: '' }],
    ['a="b c" "d=e f" "g h"', { a: 'b c', d: 'e f', 'g h': '' }],
    ['a=b"c d"e f="g"h', { a: 'b"c d"e', f: 'g"h' }],
    ['a="b -- c" d -- e=f', { a: 'b -- c', d: '' }],
    ['--=a "--" b', { '--': 'a' }],
    ['a="left open b', { a: 'left open b' }],
    ["a='b c'", { a: "'b", "c'": '' }],
    ['\n', {}],
  ])
    t.deepEqual(Object.fromEntries(parseCmdline(line)), expected, line);
});

test('gives back any parameters that were quoted for it', (t) => {
  const value = fc.string().map((text) => text.replaceAll('"', ''));
  holds(
    t,
    [fc.array(fc.tuple(fc.stringMatching(/^\w[\w.]*$/), value, fc.boolean()))],
    (parameters) => {
      const words = parameters.map(([name, text, isWhole]) =>
        isWhole ? `"${name}=${text}"` : `${name}="${text}"`,
      );
      assert.deepEqual(parseCmdline(`${words.join(' ')} -- init=1\n`), new Map(parameters));
    },
  );
});

test('shows only the values that are named, and nothing unless it is wanted', async (t) => {
  const cmdlineOf = async (text, ...paths) => {
    const tree = createHostTree(t, { 'proc/cmdline': text });
    const { state, facts } = await read(kernel, tree, { demand: new Demand(paths) });
    t.is(state, 'ok');
    return JSON.stringify(facts.cmdline);
  };
  const line = 'a=1 a.b=2 __proto__=3 quiet\n';
  t.is(await cmdlineOf(line, 'cmdline.a.b'), '{"a":null,"a.b":"2","__proto__":null,"quiet":""}');
  t.is(await cmdlineOf(line), 'null');
  t.is(await cmdlineOf('\n', 'cmdline'), '{}');
  for (const unreadable of ['', null]) t.is(await cmdlineOf(unreadable, 'cmdline'), 'null');
});
