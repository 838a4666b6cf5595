import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';
import { Demand } from '../../src/probes/demand.js';
import { storage } from '../../src/probes/storage/storage.js';
import { blockDevice, multipathDisk } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { FIRMWARE } from '../helpers/metadata-servers.js';
import { read } from '../helpers/probe.js';

const BOTH = { 'hostcaps.dev/storage.nvme': 'true', 'hostcaps.dev/storage.ssd': 'true' };
const disk = (name, more = {}, parent = 'pci0000:00/0000:00:04.0/block') =>
  blockDevice(name, parent, more);
const withModel = (name, model, parent?) =>
  disk(name, { 'device/model': `${model}    \n` }, parent);

test("a multipath disk is local or not by its controllers' transport", async (t) => {
  const tree = createHostTree(t, { ...multipathDisk(1, 'tcp'), ...multipathDisk(2, 'rdma') });
  t.like(await read(storage, tree), { state: 'ok', facts: { disks: [] } });
  tree.write({
    'sys/devices/virtual/nvme-subsystem/nvme-subsys1/nvme1': null,
    ...multipathDisk(0, 'pcie'),
  });
  const { labels, facts } = await read(storage, tree);
  t.deepEqual(labels, BOTH);
  t.deepEqual(
    facts.disks.map(({ name, model, local }) => [name, model, local]),
    [['nvme0n1', 'Some Disk', true]],
  );
});

test("no label follows a cloud's volume", async (t) => {
  for (const volume of [
    withModel('nvme0n1', 'Amazon Elastic Block Store'),
    withModel('nvme0n1', 'nvme_card-pd'),
    withModel('nvme0n1', 'MSFT NVMe Accelerator v1.0'),
    withModel('sda', 'PersistentDisk'),
    withModel(
      'sdc',
      'Virtual Disk',
      'vmbus/f8b3781b-1e82-4818-a1c3-63d806ec15bb/host1/target1:0:0/1:0:0:1/block',
    ),
  ]) {
    const { labels, facts } = await read(storage, createHostTree(t, volume));
    t.deepEqual([labels, facts.disks[0].local], [{}, false]);
  }
});

test("a cloud's local disks count", async (t) => {
  for (const model of [
    'Amazon EC2 NVMe Instance Storage',
    'nvme_card0',
    'Microsoft NVMe Direct Disk v2',
  ])
    t.deepEqual((await read(storage, createHostTree(t, withModel('nvme1n1', model)))).labels, BOTH);
  const temporary = withModel(
    'sdb',
    'Virtual Disk',
    'vmbus/f8b3781a-1e82-4818-a1c3-63d806ec15bb/host0/target0:0:0/0:0:0:1/block',
  );
  t.true((await read(storage, createHostTree(t, temporary))).facts.disks[0].local);
});

test('a model that others use too means a volume only in its cloud', async (t) => {
  const hyperV = {
    'sys/class/dmi/id/sys_vendor': 'Microsoft Corporation\n',
    'sys/class/dmi/id/chassis_asset_tag': '1234-5678\n',
  };
  for (const [vendor, model, local, firmware] of [
    ['VMware', 'Virtual disk', null],
    ['Dell', 'VIRTUAL DISK', true],
    ['Intel', 'Volume', true],
    ['HC', 'Volume', false],
    ['Msft', 'Virtual Disk', null, hyperV],
    ['Msft', 'Virtual Disk', false, { ...hyperV, ...FIRMWARE.azure }],
  ]) {
    const files = disk('sda', { 'device/model': `${model}  \n`, 'device/vendor': `${vendor}  \n` });
    const { labels, facts } = await read(storage, createHostTree(t, { ...files, ...firmware }));
    t.deepEqual(
      [facts.disks[0].local, 'hostcaps.dev/storage.ssd' in labels],
      [local, local === true],
      vendor,
    );
  }
});

const VIRTIO_SCSI = 'pci0000:00/0000:00:03.0/virtio0/host0/target0:0:1/0:0:1:0/block';

test("a hypervisor's disk may be a volume, so it neither adds a label nor removes one", async (t) => {
  for (const files of [
    disk('vdb', {}, 'pci0000:00/0000:00:05.0/virtio2/block'),
    disk('xvda', {}, 'vbd-768/block'),
    withModel('sda', 'LUN C-Mode', VIRTIO_SCSI),
    withModel('sda', 'QEMU HARDDISK'),
  ]) {
    const { labels, unknown, facts } = await read(storage, createHostTree(t, files));
    t.deepEqual([labels, unknown, facts.disks[0].local], [{}, ['hostcaps.dev/storage.ssd'], null]);
  }
  for (const model of [
    'VMware Virtual NVMe Disk',
    'QEMU NVMe Ctrl',
    'bhyve-NVMe',
    'Mellanox BlueField NVMe SNAP Controller',
    'SPDK bdev Controller',
  ]) {
    const { labels, unknown } = await read(storage, createHostTree(t, withModel('nvme0n1', model)));
    t.deepEqual([labels, unknown], [{}, Object.keys(BOTH)], model);
  }
});

test('a disk that is known to be local settles the label beside one that is not', async (t) => {
  const tree = createHostTree(t, {
    ...disk('vda'),
    ...withModel('sda', 'EphemeralDisk', VIRTIO_SCSI),
  });
  const { labels, unknown } = await read(storage, tree);
  t.deepEqual([labels, unknown], [{ 'hostcaps.dev/storage.ssd': 'true' }, []]);
});

test('disks over SRP and USB/IP are left out', async (t) => {
  const onHost = (name, bus, host) =>
    disk(name, {}, `${bus}/host${host}/target${host}:0:0/${host}:0:0:0/block`);
  const tree = createHostTree(t, {
    ...onHost('sda', 'pci0000:00/0000:00:17.0/ata1', 0),
    ...onHost('sdb', 'pci0000:00/0000:5e:00.0', 1),
    ...onHost('sdc', 'platform/vhci_hcd.0/usb3/3-1/3-1:1.0', 2),
    'sys/class/scsi_host/host0/proc_name': 'ahci\n',
    'sys/class/scsi_host/host1/proc_name': 'ib_srp\n',
  });
  t.deepEqual(
    (await read(storage, tree)).facts.disks.map(({ name }) => name),
    ['sda'],
  );
});

test('a local disk that had no controller counts once it has one', async (t) => {
  const controller = 'sys/devices/virtual/nvme-subsystem/nvme-subsys0/nvme0';
  const files = multipathDisk(0, 'pcie');
  const [tree, cache] = [createHostTree(t, { ...files, [controller]: null }), new ProbeCache()];
  t.deepEqual((await read(storage, tree, { cache })).labels, {});
  tree.write({ [controller]: files[controller] });
  t.deepEqual((await read(storage, tree, { cache })).labels, BOTH);
});

test("in a copy of /sys, a disk's link `device` leads to its subsystem", async (t) => {
  const tree = createHostTree(t, { ...multipathDisk(0, 'tcp'), 'sys/block/nvme0n1': null });
  tree.write({
    'sys/block/nvme0n1/device': link('../../devices/virtual/nvme-subsystem/nvme-subsys0'),
  });
  t.deepEqual((await read(storage, tree)).facts.disks, []);
});

test('a copy of /sys with no links still shows the transport', async (t) => {
  const tree = createHostTree(t, {
    'sys/block/nvme0n1/device/transport': 'tcp\n',
    'sys/block/nvme1n1/device/nvme1/transport': 'tcp\n',
    'sys/block/nvme2n1/device/nvme2/transport': 'pcie\n',
  });
  t.deepEqual(
    (await read(storage, tree)).facts.disks.map(({ name }) => name),
    ['nvme2n1'],
  );
});

test('a disk is in use if it is partitioned, mounted, swap or part of something', async (t) => {
  const tree = createHostTree(t, {
    ...disk('sda', { 'sda1/partition': '1\n' }),
    ...disk('sdb', { dev: '8:16\n' }),
    ...disk('sdc'),
    ...disk('sdd', { 'holders/dm-0': link('../../dm-0') }),
    ...disk('sde'),
    ...disk('sdf'),
    ...disk('sdg', { dev: '8:1\n' }),
    'proc/1/mountinfo':
      '30 1 8:16 / / rw - ext4 /dev/root rw\n31 30 0:40 / /dev/sdg rw shared:2 - btrfs /dev/sde rw\n',
    'proc/swaps': 'Filename Type Size Used Priority\n/dev/sdc partition 1024 0 -2\n',
    'sys/fs/btrfs/1234/devices/sdf': link('../../../../block/sdf'),
  });
  const uses = async () => (await read(storage, tree)).facts.disks.map(({ inUse }) => inUse);
  t.deepEqual(await uses(), [true, true, true, true, true, true, false]);
  tree.write({ 'proc/1/mountinfo': null });
  t.deepEqual(await uses(), [true, null, true, true, null, true, null]);
});

test('a disk that a program uses whole is never free', async (t) => {
  const stat = (sectors) =>
    `     191        0     8560       31        4        0 ${sectors} 9 0 60 40\n`;
  const tree = createHostTree(t, {
    ...disk('nvme0c1n1', { stat: stat(8) }),
    ...disk('nvme0n1', { stat: stat(0) }),
    ...disk('sda', { dev: '8:0\n', stat: stat(0) }),
    ...disk('sdb', { dev: '8:16\n', stat: stat(2048) }),
    ...disk('sdc', { dev: '8:32\n', stat: stat(0) }),
    ...disk('sdd', { dev: '8:48\n', stat: stat(0) }),
    ...disk('sde', { dev: '8:64\n', stat: stat(0), 'queue/iostats': '0\n' }),
    ...disk('sdf', { dev: '8:80\n', stat: stat(0) }),
    'run/udev/data/b8:64': 'E:ID_MODEL=Disk\n',
    'run/udev/data/b8:80': 'E:ID_FS_AMBIVALENT=filesystem:xfs:5 filesystem:ext4:1.0\n',
    'run/udev/data/b8:0': 'S:disk/by-diskseq/1\nE:ID_FS_TYPE=ceph_bluestore\nG:systemd\n',
    'run/udev/data/b8:16': 'E:ID_MODEL=Disk\n',
    'run/udev/data/b8:32': 'E:ID_FS_TYPE=\nE:ID_PART_TABLE_TYPE=gpt\n',
    'proc/1/mountinfo': '30 1 0:40 / / rw - tmpfs tmpfs rw\n',
  });
  const { disks } = (await read(storage, tree)).facts;
  t.deepEqual(Object.fromEntries(disks.map(({ name, inUse }) => [name, inUse])), {
    nvme0n1: true,
    sda: true,
    sdb: true,
    sdc: false,
    sdd: null,
    sde: null,
    sdf: true,
  });
});

test('a disk that the operator marks as spinning is followed', async (t) => {
  const [tree, cache] = [createHostTree(t, disk('sda')), new ProbeCache()];
  t.true((await read(storage, tree, { cache })).facts.anyNonRotational);
  tree.write({ 'sys/block/sda/queue/rotational': '1\n' });
  const { labels, facts } = await read(storage, tree, { cache });
  t.deepEqual([labels, facts.anyNonRotational], [{}, false]);
});

test('block devices include virtual ones, and are read only when wanted', async (t) => {
  const tree = createHostTree(t, {
    ...blockDevice('loop0', 'virtual/block'),
    ...disk('sda', {
      'queue/dax': '0\n',
      'queue/zoned': 'host-managed\n',
      'queue/nr_zones': '512\n',
    }),
  });
  t.deepEqual((await read(storage, tree)).facts.blockDevices, [
    { name: 'loop0', rotational: false, dax: undefined, zoned: undefined, zones: undefined },
    { name: 'sda', rotational: false, dax: false, zoned: 'host-managed', zones: 512 },
  ]);
  t.like((await read(storage, tree, { demand: new Demand() })).facts, {
    blockDevices: null,
    anyNonRotational: null,
    disks: [{ inUse: null }],
  });
});
