import test from 'ava';
import { kernel } from '../../src/probes/kernel.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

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
