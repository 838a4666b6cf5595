import fs from 'node:fs';
import { mock } from 'node:test';
import test from 'ava';
import { Host, OWN_ROOT } from '../../src/host/host.js';
import { Trail } from '../../src/host/trail.js';
import { EventCounter } from '../../src/host/uevents.js';
import { stopClock } from '../helpers/clock.js';
import { createHostTree } from '../helpers/host-tree.js';

const NIC = 'sys/devices/pci0/net/eth0';
const HOLDERS = 'sys/devices/pci0/block/sda/holders';
const CPUFREQ = 'sys/devices/system/cpu/cpu0/cpufreq';
const FILES = {
  [`${HOLDERS}/dm-0`]: '',
  'sys/devices/system/cpu/cpu0/online': '1',
  'etc/a': '1',
  [`${NIC}/speed`]: '1000',
  'sys/bus/usb/devices/1-1/id': '1',
  count: '7',
};

/** `read` looks at the host, and gives a test of whether its trail still holds. */
function setUp(t, { withCounter = false } = {}) {
  const tree = createHostTree(t, FILES);
  const counter = withCounter ? new EventCounter(`${tree.root}/count`) : undefined;
  counter?.read();
  const read = (look) => {
    const trail = new Trail(counter);
    const options = { root: tree.root, inPod: false, metadataUrl: 'http://127.0.0.1:0' };
    const host = new Host(options).leaving(trail);
    look(host.files, host);
    return () => Trail.checker()(trail);
  };
  // In place, since the counter keeps its file open.
  const raiseEvent = () => fs.appendFileSync(`${tree.root}/count`, '0');
  return { tree, read, raiseEvent };
}

const CHANGES = {
  'a file of the same length changes': [(files) => files.read('/etc/a'), { 'etc/a': '2' }],
  'the start of a file changes': [(files) => files.readStart('/etc/a', 1), { 'etc/a': '2' }],
  'a missing file appears': [(files) => files.read('/etc/b/c'), { 'etc/b/c': '' }],
  'a folder gains an entry': [(files) => files.list('/etc'), { 'etc/b': '' }],
  'a copy of /sys gains a device': [
    (files) => files.list('/sys/bus/usb/devices'),
    { 'sys/bus/usb/devices/1-2/id': '2' },
  ],
};

for (const [name, [look, change]] of Object.entries<any>(CHANGES)) {
  test(`a trail holds until ${name}`, (t) => {
    const { tree, read } = setUp(t);
    const holds = read(look);
    tree.write({ 'var/other': '' });
    t.true(holds());
    tree.write(change);
    t.false(holds());
  });
}

test('a link that leads elsewhere breaks a trail', (t) => {
  const { tree, read } = setUp(t);
  const link = (target) => {
    fs.rmSync(`${tree.root}/etc/link`, { force: true });
    fs.symlinkSync(target, `${tree.root}/etc/link`);
  };
  link('/etc/a');
  const holds = read((files) => files.read('/etc/link'));
  t.true(holds());
  link('/count');
  t.false(holds());
});

test('free memory does not break a trail, and a total does', (t) => {
  const { tree, read } = setUp(t);
  tree.write({ 'proc/meminfo': '' });
  const meminfo = (free, swap) =>
    fs.writeFileSync(
      `${tree.root}/proc/meminfo`,
      `MemTotal: 9 kB\nMemFree: ${free} kB\nSwapTotal: ${swap} kB\n`,
    );
  meminfo(1, 0);
  const holds = read((files) => files.read('/proc/meminfo'));
  meminfo(2, 0);
  t.true(holds());
  meminfo(2, 4);
  t.false(holds());
});

test("only the kernel's meminfo is compared by its totals", (t) => {
  const { tree, read } = setUp(t);
  tree.write({ 'etc/meminfo': 'a=1' });
  const holds = read((files) => files.read('/etc/meminfo'));
  fs.writeFileSync(`${tree.root}/etc/meminfo`, 'a=2');
  t.false(holds());
});

test.serial('a clock that is set back breaks a trail', (t) => {
  const holds = setUp(t).read((files) => files.read('/etc/a'));
  t.true(holds());
  const earlier = Date.now() - 60_000;
  mock.method(Date, 'now', () => earlier);
  t.teardown(() => mock.reset());
  t.false(holds());
});

/** Gives a function that adds a line to what this process takes for its table of mounts. */
function pretendMounts(t) {
  const { readFileSync } = fs;
  let table = '/dev/sda1 / ext4 rw 0 0\n';
  mock.method(fs, 'readFileSync', (file, options) =>
    file === '/proc/self/mounts' ? table : readFileSync(file, options),
  );
  t.teardown(() => mock.reset());
  return (line) => (table += `${line} rw 0 0\n`);
}

test.serial('a mount over devices breaks a trail, although it raises no event', async (t) => {
  const [clock, mount] = [stopClock(t), pretendMounts(t)];
  const { tree, read } = setUp(t, { withCounter: true });
  await clock.advance(5000);
  const holds = read((files) => files.list('/sys/bus/usb/devices'));
  t.true(holds());
  mount(`tmpfs ${tree.root}/sys/bus/usb tmpfs`);
  t.false(holds());
});

test.serial(
  'on the real root, a remote mount costs only the trails that lead into it',
  async (t) => {
    const [mount, { root }] = [pretendMounts(t), createHostTree(t, { 'etc/a': '1', 'far/a': '1' })];
    // systemd mounts one on nearly every host.
    mount(`systemd-1 ${root}/far autofs`);
    const holdsAfter = (look) => {
      const trail = new Trail(undefined);
      return look(new Host(OWN_ROOT).leaving(trail)).then(() => Trail.checker()(trail));
    };
    t.true(
      await holdsAfter((host) => host.withoutBlocking(({ files }) => files.read(`${root}/etc/a`))),
    );
    t.false(await holdsAfter(async ({ files }) => files.read(`${root}/far/a`)));
  },
);

test('a reading that asked a service, or saw a file change, leaves no trail', (t) => {
  const { tree, read } = setUp(t);
  t.false(read((_, host) => void host.metadata({ origins: [] }))());
  const flapping = read((files) => {
    files.read('/etc/a');
    fs.writeFileSync(`${tree.root}/etc/a`, '2');
    files.read('/etc/a');
  });
  t.false(flapping());
});

test.serial("the kernel's count of events stands for which devices exist", async (t) => {
  const clock = stopClock(t);
  const { tree, read, raiseEvent } = setUp(t, { withCounter: true });
  const listDevices = (files) => files.list('/sys/bus/usb/devices');
  t.false(read(listDevices)(), 'a driver may still be adding files');
  await clock.advance(5000);

  const holds = read(listDevices);
  const elsewhere = read((files) => files.read('/etc/a'));
  tree.write({ 'sys/bus/usb/devices/1-2/id': '2' });
  t.true(holds());
  raiseEvent();
  t.deepEqual([holds(), elsewhere()], [false, true]);
});

const WITH_NO_EVENT = {
  "a link's speed": [(files) => files.read(`/${NIC}/speed`), `${NIC}/speed`],
  "an interface's bond": [(files) => files.inode(`/${NIC}/master`), `${NIC}/master`],
  "an interface's members": [(files) => files.list(`/${NIC}`), `${NIC}/lower_eth1`],
  "a disk's RAID": [(files) => files.list(`/${HOLDERS}`), `${HOLDERS}/md0`],
  'a frequency driver': [(files) => files.has(`/${CPUFREQ}`), `${CPUFREQ}/scaling_driver`],
  'a mount under /sys': [(files) => files.exists('/sys/fs/resctrl/info'), 'sys/fs/resctrl/info'],
};

for (const [name, [look, file]] of Object.entries<any>(WITH_NO_EVENT)) {
  test.serial(`${name} is looked at even with no event`, async (t) => {
    const clock = stopClock(t);
    const { tree, read } = setUp(t, { withCounter: true });
    await clock.advance(5000);
    const holds = read(look);
    t.true(holds());
    tree.write({ [file]: '25000' });
    t.false(holds());
  });
}
