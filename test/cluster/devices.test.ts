import { clusterTests, QUICK } from '../helpers/cluster-tests.js';
import {
  blockDevice,
  boundTo,
  multipathDisk,
  PCI_HEADERS,
  pciDevice,
  virtualInterface,
} from '../helpers/hardware.js';
import { sleep } from '../helpers/wait.js';

const { test, setUp } = clusterTests();

const CLASS = 'hostcaps.dev/hardware-class';
const H100 = '0302 10de:2330';
const SECOND_GPU = pciDevice('0000:02:00.0', H100);
const UNPLUGGED = { 'sys/bus/pci/devices/0000:02:00.0': null };
const files = {
  ...pciDevice('0000:01:00.0', H100),
  ...pciDevice('0000:00:05.0', '0200 1d0f:ec20'),
  'proc/meminfo': 'MemTotal: 65011712 kB\n',
  'proc/modules': 'overlay 1 0 - Live 0x0\n',
  // A copy of /sys never changes it.
  'sys/kernel/uevent_seqnum': '1\n',
};

test('a device, a driver and a module each show long before the interval', async (t) => {
  const rules = [
    { name: 'dummy', when: '"dummy" in modules.loaded', labels: { 'example.com/dummy': 'true' } },
  ];
  const { node, host, startSettled } = await setUp(t, {
    files,
    config: { interval: '24h', rules },
  });
  await startSettled();
  const before = (await node.labels())[CLASS];

  host.write({ ...SECOND_GPU, ...multipathDisk(0, 'pcie'), 'sys/class/misc/kvm/dev': '10:232\n' });
  await node.hasLabel('gpu.hostcaps.dev/nvidia-h100', '2');
  await node.hasLabel('hostcaps.dev/storage.nvme', 'true');
  await node.hasLabel('hostcaps.dev/kvm', 'true');
  t.not((await node.labels())[CLASS], before);

  host.write({
    'sys/module/nvidia/version': '580.82.07\n',
    'sys/devices/pci0000:00/0000:01:00.0/driver': boundTo('nvidia').driver,
    'sys/devices/pci0000:00/0000:02:00.0/driver': boundTo('nvidia').driver,
    'proc/modules': 'dummy 1 0 - Live 0x0\n',
  });
  await node.hasLabel('hostcaps.dev/gpu.driver-version', '580.82.07');
  await node.hasLabel('example.com/dummy', 'true');
});

test("pods' interfaces and volumes cause no write", async (t) => {
  const { node, host, startSettled } = await setUp(t, { files, config: QUICK });
  await startSettled();
  const writes = node.writes();
  host.write({
    ...virtualInterface('veth1234abcd', { speed: '10000\n' }),
    ...pciDevice('0000:00:06.0', '0200 1d0f:ec20'),
    ...pciDevice('0000:00:1f.0', '0108 1d0f:8061'),
    ...blockDevice('nvme1n1', 'pci0000:00/0000:00:1f.0/nvme/nvme1', {
      'device/model': 'Amazon Elastic Block Store\n',
    }),
    ...multipathDisk(2, 'tcp'),
    ...blockDevice('sdb', 'platform/host3/session1/block'),
    ...blockDevice('rbd0', 'rbd/0/block'),
  });
  await sleep(1500);
  t.is(node.writes(), writes);
});

test('the class stays while a GPU is away for a moment, also across a restart', async (t) => {
  const { node, host, startSettled } = await setUp(t, {
    files: { ...files, ...SECOND_GPU },
    config: QUICK,
  });
  const agent = await startSettled();
  const watch = await node.watch(t);
  const original = (await node.labels())[CLASS];
  const isCounted = (count) => node.hasLabel('gpu.hostcaps.dev/nvidia', count);

  host.write(UNPLUGGED);
  await isCounted('1');
  host.write(SECOND_GPU);
  await isCounted('2');

  await agent.stop();
  host.write(UNPLUGGED);
  await startSettled();
  await isCounted('1');
  await sleep(500);
  host.write(SECOND_GPU);
  await isCounted('2');
  t.deepEqual(
    [...new Set(watch.versions.map(({ metadata }) => metadata.labels[CLASS]))],
    [original],
  );
});

test('a GPU that stays off the bus leaves the labels, and one in a reset does not', async (t) => {
  const answer = (config) => pciDevice('0000:02:00.0', H100, { config });
  const { answering, offTheBus } = PCI_HEADERS;
  const { node, host, startSettled } = await setUp(t, {
    files: { ...files, ...answer(answering) },
    config: QUICK,
  });
  await startSettled();
  const [writes, original] = [node.writes(), (await node.labels())[CLASS]];
  for (const config of [offTheBus, answering]) {
    host.write(answer(config));
    await sleep(1000);
  }
  t.is(node.writes(), writes);

  host.write(answer(offTheBus));
  await sleep(25_000);
  await node.hasLabel('gpu.hostcaps.dev/nvidia', '1');
  t.like(await node.labels(), { 'pci.hostcaps.dev/0302_10de': '1', [CLASS]: original });
  host.write(answer(answering));
  await node.hasLabel('gpu.hostcaps.dev/nvidia', '2');
});
