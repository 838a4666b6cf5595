// test/e2e/systemd.e2e.ts tries real control groups.
import test from 'ava';
import { services } from '../../src/probes/services.js';
import { under } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const [FULL, EMPTY] = ['populated 1\nfrozen 0\n', 'populated 0\nfrozen 0\n'];
const readWith = (t, files) => read(services, createHostTree(t, files));
const runningIn = async (t, files) => (await readWith(t, files)).facts?.running;

for (const tree of ['sys/fs/cgroup', 'sys/fs/cgroup/unified']) {
  test(`lists the services of every slice in ${tree}, but not users' or pods'`, async (t) => {
    const groups = {
      'system.slice/iscsid.service': FULL,
      'system.slice/exited.service': EMPTY,
      'system.slice/_cpu.service': FULL,
      'system.slice/dbus.socket': FULL,
      'system.slice/system-getty.slice/getty@tty1.service': FULL,
      'system.slice/docker-1.scope/system.slice/inner.service': FULL,
      'runtime.slice/kubelet.service': FULL,
      'user.slice/user-0.slice/user@0.service': FULL,
      'kubepods.slice/pod.service': FULL,
      'kubelet.slice/kubelet-kubepods.slice/pod.service': FULL,
    };
    const files = Object.entries(groups).map(([group, text]) => [`${group}/cgroup.events`, text]);
    t.deepEqual(await runningIn(t, under(tree, Object.fromEntries(files))), [
      'cpu',
      'getty@tty1',
      'iscsid',
      'kubelet',
    ]);
  });
}

test("systemd's own records leave out a stopped service that left processes behind", async (t) => {
  const groups = under('sys/fs/cgroup/system.slice', {
    'iscsid.service/cgroup.events': FULL,
    'containerd.service/cgroup.events': FULL,
  });
  const records = { 'run/systemd/units/invocation:iscsid.service': link('0123456789abcdef') };
  t.deepEqual(await runningIn(t, { ...groups, ...records }), ['iscsid']);
});

const version1 = (procs) =>
  under('sys/fs/cgroup/systemd/system.slice', {
    'iscsid.service/cgroup.procs': procs,
    'exited.service/cgroup.procs': '',
    'udevd.service/cgroup.procs': '',
    'udevd.service/udev/cgroup.procs': procs,
  });

test('under cgroup v1 it goes by the lists of processes', async (t) => {
  t.deepEqual(await runningIn(t, version1('812\n')), ['iscsid', 'udevd']);
});

test('where those lists are blind, it goes by the count of tasks, and then by /proc', async (t) => {
  const counts = under('sys/fs/cgroup/pids/system.slice', {
    'iscsid.service/pids.current': '2\n',
    'exited.service/pids.current': '0\n',
  });
  const processes = {
    'proc/1/cgroup': '1:name=systemd:/../../init.scope\n',
    'proc/77/cgroup': '2:cpu:/\n1:name=systemd:/../../system.slice/udevd.service/udev\n',
  };
  t.deepEqual(await runningIn(t, { ...version1(''), ...counts, ...processes }), [
    'iscsid',
    'udevd',
  ]);
  t.is((await readWith(t, { ...version1(''), ...counts })).state, 'unavailable');
});

test('without systemd, or in a pod with no host root, it cannot tell', async (t) => {
  t.is((await readWith(t, { 'sys/fs/cgroup/cgroup.controllers': 'cpu\n' })).state, 'unavailable');
  t.regex((await read(services, { root: '/' }, { inPod: true })).error, /pass --host-root/);
});
