import test from 'ava';
import { userns } from '../../src/probes/userns.js';
import { createHostTree, FULL_ID_MAP, link, ROOTLESS_ID_MAP } from '../helpers/host-tree.js';
import { NAMESPACES } from '../helpers/namespaces.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';
import { testIf } from '../helpers/requires.js';

const [INITIAL, CHILD] = [link('user:[4026531837]'), link('user:[4026532999]')];
const KEY = 'hostcaps.dev/running-in-user-namespace';

for (const [situation, files, expected, kubelet] of [
  ['a rootful node', { 'proc/self/ns/user': INITIAL }, 'false'],
  [
    'a rootless node',
    { 'proc/self/uid_map': ROOTLESS_ID_MAP, 'proc/1/uid_map': ROOTLESS_ID_MAP },
    'true',
  ],
  ['a namespace with no map yet', { 'proc/self/uid_map': '' }, 'true'],
  [
    'a sandbox on a rootful node',
    { 'proc/self/uid_map': '0 0 65536', 'proc/1/uid_map': FULL_ID_MAP },
    'false',
  ],
  [
    'a node in a namespace that maps every id',
    { 'proc/self/ns/user': CHILD, 'proc/1/uid_map': FULL_ID_MAP, 'proc/1/ns/user': CHILD },
    'true',
  ],
  [
    'a sandbox that maps every id',
    { 'proc/self/ns/user': CHILD, 'proc/1/uid_map': FULL_ID_MAP, 'proc/1/ns/user': INITIAL },
    'false',
  ],
  [
    'a kernel without user namespaces',
    { 'proc/self/uid_map': null, 'proc/self/ns/mnt': '' },
    'false',
  ],
  [
    'a kubelet that says no',
    { 'proc/self/uid_map': ROOTLESS_ID_MAP },
    'false',
    { runningInUserNamespace: false },
  ],
  ['a kubelet that says yes', {}, 'true', { runningInUserNamespace: true }],
  ['a missing map', { 'proc/self/uid_map': null }, undefined],
  ['a garbled map', { 'proc/self/uid_map': '0 0' }, undefined],
]) {
  test(`${situation}: ${expected ?? 'cannot tell'}`, async (t) => {
    const { state, labels } = await read(userns, createHostTree(t, files), { kubelet });
    t.deepEqual([state, labels[KEY]], [expected ? 'ok' : 'failed', expected]);
    t.is('kubernetes.io/running-in-user-namespace' in labels, expected === 'true');
  });
}

testIf(NAMESPACES)('tells a real sandbox from a real rootless node', async (t) => {
  const verdict = async (wrapper, env?) =>
    (await printJson(t, { host: 'this machine', wrapper, env })).labels[KEY];
  const withOwnInit = ['unshare', '-Urpf', '--mount-proc'];
  t.is(await verdict(['unshare', '-Ur']), await verdict([]));
  t.is(await verdict(withOwnInit), 'true');
  t.is(
    await verdict(withOwnInit, { KUBERNETES_SERVICE_HOST: '127.0.0.1' }),
    undefined,
    "a pod's PID 1 is not the node's",
  );
});
