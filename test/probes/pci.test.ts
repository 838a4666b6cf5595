import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';
import { Demand } from '../../src/probes/demand.js';
import { pci } from '../../src/probes/pci.js';
import { boundTo, pciDevice, VIRTUAL_FUNCTION } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const ADDRESS = '0000:01:00.0';
const GPU = pciDevice(ADDRESS, '0302 10DE:2330');

test('no PCI under a readable /sys is an answer; no /sys is a failure', async (t) => {
  t.like(await read(pci, createHostTree(t)), { state: 'ok', facts: { devices: [] } });
  t.like(await read(pci, createHostTree(t, { sys: null })), {
    state: 'failed',
    error: '/sys is missing or empty',
  });
  t.like(await read(pci, createHostTree(t, { 'sys/bus/pci/devices': '' })), { state: 'failed' });
});

test('a device that vanishes during the scan is left out', async (t) => {
  const tree = createHostTree(t, { ...GPU, ...pciDevice('0000:02:00.0', '0302 10de:2330') });
  tree.write({ 'sys/devices/pci0000:00/0000:02:00.0': null });
  t.like(await read(pci, tree), { state: 'ok', labels: { 'pci.hostcaps.dev/0302_10de': '1' } });
});

test("a device's ids are read once, until another takes its address", async (t) => {
  const [tree, cache] = [createHostTree(t, GPU), new ProbeCache()];
  const gpus = async () =>
    Object.keys((await read(pci, tree, { cache })).labels).filter((key) => key.startsWith('pci'));
  await gpus();
  tree.write({ [`sys/devices/pci0000:00/${ADDRESS}/vendor`]: null });
  t.deepEqual(await gpus(), ['pci.hostcaps.dev/0302_10de']);
  tree.write(pciDevice(ADDRESS, '0380 1002:740f'));
  t.deepEqual(await gpus(), ['pci.hostcaps.dev/0380_1002']);
});

test('a virtual function that was seen before its link is no longer counted once it has one', async (t) => {
  const [tree, cache] = [createHostTree(t, GPU), new ProbeCache()];
  const labels = async () => (await read(pci, tree, { cache, demand: new Demand() })).labels;
  t.deepEqual(await labels(), { 'pci.hostcaps.dev/0302_10de': '1' });
  tree.write({ [`sys/devices/pci0000:00/${ADDRESS}/physfn`]: VIRTUAL_FUNCTION.physfn });
  t.deepEqual(await labels(), {});
});

test('a driver may lower the number of virtual functions', async (t) => {
  const tree = createHostTree(t, pciDevice(ADDRESS, '0200 8086:1572', { sriov_totalvfs: '64\n' }));
  const cache = new ProbeCache();
  t.is((await read(pci, tree, { cache })).labels['hostcaps.dev/network.sriov'], 'true');
  tree.write({ [`sys/devices/pci0000:00/${ADDRESS}/sriov_totalvfs`]: '0\n' });
  const { labels, facts } = await read(pci, tree, { cache });
  t.is(labels['hostcaps.dev/network.sriov'], undefined);
  t.like(facts.devices[0], { sriovCapable: true, sriovTotalVfs: 0 });
});

test('details are read only when wanted, and a bad one is unknown by itself', async (t) => {
  const tree = createHostTree(t, {
    ...pciDevice(ADDRESS, '0302 10de:2330', {
      ...boundTo('vfio-pci'),
      numa_node: '1\n',
      iommu_group: link('../../../kernel/iommu_groups/17'),
      'iommu/intel-iommu/version': '6:0\n',
    }),
    'sys/kernel/iommu_groups/17/type': 'DMA-FQ\n',
    ...pciDevice('0000:02:00.0', '0604 8086:352a'),
    ...pciDevice('0000:03:00.0', '0604 8086:352a', { numa_node: 'junk' }),
  });
  t.like((await read(pci, tree)).facts.devices, [
    {
      driver: 'vfio-pci',
      numaNode: 1,
      iommuGroup: 17,
      iommuGroupType: 'DMA-FQ',
      iommuVersion: '6:0',
    },
    {
      driver: undefined,
      numaNode: -1,
      iommuGroup: -1,
      iommuGroupType: undefined,
      sriovCapable: false,
    },
    { numaNode: null, iommuGroup: -1 },
  ]);
  t.like((await read(pci, tree, { demand: new Demand(['devices.numaNode']) })).facts.devices, [
    { driver: null, numaNode: 1, iommuGroup: null, virtualFunction: false },
    { virtualFunction: null },
  ]);
});

test('new accelerators get a label, and a TPU7x chip counts once', async (t) => {
  const labelsWith = async (...devices) =>
    (await read(pci, createHostTree(t, Object.assign({}, ...devices)))).labels;
  for (const id of ['7065', '7066', '7067', '7565'])
    t.deepEqual(await labelsWith(pciDevice(ADDRESS, `0880 1d0f:${id}`)), {
      'npu.hostcaps.dev/aws': '1',
    });
  const functions = ['04.0', '04.1', '05.0', '05.1'].map((slot) =>
    pciDevice(`0000:00:${slot}`, 'ff00 1ae0:0076'),
  );
  t.deepEqual(await labelsWith(...functions), { 'npu.hostcaps.dev/google': '2' });
});

test('an elastic network adapter that is attached for pods changes no count', async (t) => {
  const tree = createHostTree(t, {
    ...pciDevice('0000:00:05.0', '0200 1d0f:ec20'),
    ...pciDevice('0000:00:09.0', '0200 1d0f:efa1'),
  });
  const { labels } = await read(pci, tree);
  t.deepEqual(labels, { 'pci.hostcaps.dev/0200_1d0f': '2' });
  tree.write(pciDevice('0000:00:06.0', '0200 1d0f:ec20'));
  t.deepEqual((await read(pci, tree)).labels, labels);
});

test('a virtio or gVNIC card that is attached for a pod changes no count', async (t) => {
  for (const [vendor, first, second] of [
    ['1af4', '1000', '1041'],
    ['1ae0', '0042', '0042'],
  ]) {
    const tree = createHostTree(t, {
      ...pciDevice('0000:00:05.0', `0200 ${vendor}:${first}`),
      ...pciDevice('0000:00:06.0', `0200 ${vendor}:${second}`),
    });
    t.deepEqual((await read(pci, tree)).labels, { [`pci.hostcaps.dev/0200_${vendor}`]: '1' });
  }
});

test("a guest's Ethernet functions count as one, and its InfiniBand ones each", async (t) => {
  const functions = ['0200 15b3:1016', '0200 15b3:101a', '0207 15b3:101c', '0207 15b3:101c'].map(
    (ids, index) => pciDevice(`000${index}:00:02.0`, ids),
  );
  t.deepEqual((await read(pci, createHostTree(t, Object.assign({}, ...functions)))).labels, {
    'pci.hostcaps.dev/0200_15b3': '1',
    'pci.hostcaps.dev/0207_15b3': '2',
  });
});
