import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { keyProblem } from '../../src/model/syntax.js';
import { ProbeCache } from '../../src/probes/cache.js';
import { toModel } from '../../src/probes/gpu/driver.js';
import { gpu } from '../../src/probes/gpu/gpu.js';
import { pci } from '../../src/probes/pci.js';
import {
  boundTo,
  cpuFiles,
  pciDevice,
  under,
  VIRTUAL_FUNCTION,
  X86_FLAGS,
  x86Block,
} from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { printJson } from '../helpers/program.js';
import { holds } from '../helpers/properties.js';

const [FIRST, SECOND] = ['0000:01:00.0', '0000:02:00.0'];
const H100 = '0302 10de:2330';
const GEFORCE = '0300 10de:2684';
const [MODEL, MEMORY, VERSION] = ['model', 'memory-gib', 'driver-version'].map(
  (name) => `hostcaps.dev/gpu.${name}`,
);

const readGpus = async (tree, options = {}) =>
  read(gpu, tree, { ...options, needed: { pci: (await read(pci, tree)).facts } });
const inDevice = (address, file) => `sys/devices/pci0000:00/${address}/${file}`;
const bind = (address, driver) => ({ [inDevice(address, 'driver')]: boundTo(driver).driver });
const nvidiaDriver = (address, name) => ({
  ...bind(address, 'nvidia'),
  'sys/module/nvidia/version': '580.82.07\n',
  [`proc/driver/nvidia/gpus/${address}/information`]: `Model: \t\t ${name}\nIRQ:   \t\t 16\nGPU UUID: \t GPU-SECRET\n`,
});
const passThrough = (address) => ({
  ...bind(address, 'vfio-pci'),
  'sys/module/vfio_pci/version': '0.2\n',
  [`proc/driver/nvidia/gpus/${address}`]: null,
});

test('the ids give the model and the memory before any driver does', async (t) => {
  for (const [ids, name, memory, subsystem] of [
    [H100, 'nvidia-h100', '80'],
    ['0302 10de:25b6', 'nvidia-a2', '16', '157e'],
    ['0302 10de:25b6', 'nvidia-a16', '16', '14a9'],
    ['1200 1002:74a1', 'amd-mi300x', '192'],
    ['0380 8086:0bd5', 'intel-max-1550', '128'],
    ['0880 1d0f:7364', 'aws-trainium2', '96'],
    ['ff00 1ae0:0027', 'google-tpu-v3', '32', '004f'],
  ]) {
    const more = subsystem ? { subsystem_device: `0x${subsystem}\n` } : {};
    const { labels, facts } = await readGpus(createHostTree(t, pciDevice(FIRST, ids, more)));
    const [{ vendor, kind }] = facts.devices;
    t.deepEqual(labels, {
      ...(kind === 'gpu' && { [`gpu.hostcaps.dev/${vendor}`]: '1' }),
      [`gpu.hostcaps.dev/${name}`]: '1',
      [MODEL]: name.slice(vendor.length + 1),
      [MEMORY]: memory,
    });
    t.is(kind === 'npu', /^(aws|google)/.test(name));
  }
});

test('a driver that loads adds its version, and vfio-pci changes nothing', async (t) => {
  const tree = createHostTree(t, { ...pciDevice(FIRST, H100), ...pciDevice(SECOND, H100) });
  const { labels } = await readGpus(tree);
  for (const address of [FIRST, SECOND]) tree.write(nvidiaDriver(address, 'NVIDIA H100 80GB HBM3'));
  t.deepEqual((await readGpus(tree)).labels, { ...labels, [VERSION]: '580.82.07' });
  tree.write(passThrough(FIRST));
  t.deepEqual((await readGpus(tree)).labels, { ...labels, [VERSION]: '580.82.07' });
  tree.write(passThrough(SECOND));
  const last = await readGpus(tree);
  t.deepEqual(last.labels, labels);
  t.like(last.facts.devices[0], { driver: 'vfio-pci', driverVersion: undefined });
});

test('a mixed node has a count for each model, and only what all agree on', async (t) => {
  const tree = createHostTree(t, {
    ...pciDevice(FIRST, H100),
    ...pciDevice(SECOND, '0302 10de:20b2'),
    ...pciDevice('0000:02:00.4', '0302 10de:20b2', VIRTUAL_FUNCTION),
    ...pciDevice('0000:03:00.0', '0300 1a03:2000'),
    ...pciDevice('0000:04:00.0', '1200 8086:7d1d'),
  });
  t.deepEqual((await readGpus(tree)).labels, {
    'gpu.hostcaps.dev/nvidia': '2',
    'gpu.hostcaps.dev/nvidia-h100': '1',
    'gpu.hostcaps.dev/nvidia-a100': '1',
    [MEMORY]: '80',
  });
});

test('an unknown model gets no guess, and the name that its driver gives outlasts the driver', async (t) => {
  const [tree, cache] = [createHostTree(t, pciDevice(FIRST, GEFORCE)), new ProbeCache()];
  t.like(await readGpus(tree, { cache }), {
    unknown: [],
    facts: { devices: [{ model: undefined }] },
  });
  tree.write(nvidiaDriver(FIRST, 'NVIDIA GeForce RTX 4090'));
  const { labels } = await readGpus(tree, { cache });
  t.like(labels, { [MODEL]: 'geforce-rtx-4090', 'gpu.hostcaps.dev/nvidia-geforce-rtx-4090': '1' });
  tree.write(passThrough(FIRST));
  t.is((await readGpus(tree, { cache })).labels[MODEL], 'geforce-rtx-4090');

  const restarted = await readGpus(tree, { lastPublished: Object.keys(labels) });
  t.deepEqual(restarted.unknown, ['gpu.hostcaps.dev/nvidia-geforce-rtx-4090', MODEL]);
  t.like(restarted.facts, { devices: [{ model: null, memoryGib: undefined }] });
  const replaced = await readGpus(tree, {
    lastPublished: [MODEL, MEMORY, 'gpu.hostcaps.dev/nvidia-h100'],
  });
  const fromAnotherVendor = await readGpus(tree, {
    lastPublished: [MEMORY, 'gpu.hostcaps.dev/amd'],
  });
  t.deepEqual(fromAnotherVendor.unknown, []);
  t.is(replaced.facts.devices[0].model, undefined);
  t.deepEqual([replaced.unknown, replaced.labels], [[], { 'gpu.hostcaps.dev/nvidia': '1' }]);
});

test("amdgpu gives an unknown card's memory, and changes no known one's", async (t) => {
  const files = { ...boundTo('amdgpu'), mem_info_vram_total: '25753026560\n' };
  for (const [id, memory] of [
    ['744c', '24'],
    ['74a1', '192'],
  ])
    t.is(
      (await readGpus(createHostTree(t, pciDevice(FIRST, `0300 1002:${id}`, files)))).labels[
        MEMORY
      ],
      memory,
    );
});

test('a share of a GPU has the memory of its profile', async (t) => {
  const tree = createHostTree(t, {
    ...pciDevice(FIRST, '0300 10de:2236'),
    ...nvidiaDriver(FIRST, 'NVIDIA A10-4Q'),
  });
  t.like((await readGpus(tree)).labels, { [MODEL]: 'a10', [MEMORY]: '4' });
});

test("a share that its ids show never has the whole GPU's memory", async (t) => {
  for (const [device, subsystem, name, model, memory] of [
    ['2236', '14bb', 'NVIDIA A10-4Q', 'a10', '4'],
    ['25b6', '1602', 'NVIDIA A16-8Q', 'a16', '8'],
    ['20b5', '160f', 'GRID A100D-1-10CME', 'a100', '10'],
    ['27b8', '1745', 'NVIDIA L4-6', 'l4', '6'],
  ]) {
    const more = { subsystem_device: `0x${subsystem}\n` };
    const tree = createHostTree(t, pciDevice(FIRST, `0300 10de:${device}`, more));
    const { labels, unknown } = await readGpus(tree);
    t.deepEqual([labels[MODEL], unknown], [model, [MEMORY]]);
    tree.write(nvidiaDriver(FIRST, name));
    t.deepEqual((await readGpus(tree)).labels, {
      ...labels,
      [MEMORY]: memory,
      [VERSION]: '580.82.07',
    });
  }
});

const GUEST = cpuFiles({ block: x86Block({ flags: `${X86_FLAGS.V3} hypervisor` }) });
const withSubsystem = (ids, subsystem) =>
  pciDevice(FIRST, ids, { subsystem_device: `0x${subsystem}\n` });

test('where the ids may be those of a share, a guest waits for the driver', async (t) => {
  for (const [device, subsystem, name, memory, whole] of [
    ['1db4', '1251', 'GRID V100-4Q', '4', '16'],
    ['1b38', '11e9', 'GRID P40-2Q', '2', '24'],
    ['1db1', '1212', 'Tesla V100-SXM2-16GB', '16', '16'],
    ['27b8', '2fff', 'NVIDIA L4-3', '3', '24'],
  ]) {
    const card = withSubsystem(`0302 10de:${device}`, subsystem);
    t.is((await readGpus(createHostTree(t, card))).labels[MEMORY], whole, 'on bare metal');
    const tree = createHostTree(t, { ...GUEST, ...card });
    t.deepEqual((await readGpus(tree)).unknown, [MEMORY]);
    tree.write(nvidiaDriver(FIRST, name));
    t.is((await readGpus(tree)).labels[MEMORY], memory);
  }
});

test("a guest knows a whole H100's memory at once, and never an Intel GPU's", async (t) => {
  const inGuest = (card) => readGpus(createHostTree(t, { ...GUEST, ...card }));
  t.is((await inGuest(withSubsystem(H100, '16c1'))).labels[MEMORY], '80');
  t.like(await inGuest(pciDevice(FIRST, '0380 8086:56c0')), {
    labels: { [MODEL]: 'flex-170' },
    unknown: [MEMORY],
  });
});

test("the memory of AMD's virtual functions and of an MI308X is unknown until amdgpu gives it", async (t) => {
  for (const id of ['74b5', '7461', '74a2']) {
    const tree = createHostTree(t, pciDevice(FIRST, `1200 1002:${id}`));
    t.deepEqual((await readGpus(tree)).unknown, [MEMORY]);
    tree.write({ [inDevice(FIRST, 'mem_info_vram_total')]: '25753026560\n' });
    t.is((await readGpus(tree)).labels[MEMORY], '24');
  }
});

test("a driver's file that cannot be read leaves unknown only what the ids do not give", async (t) => {
  const unreadable = (address) => ({
    [`proc/driver/nvidia/gpus/${address}/information/folder`]: '',
  });
  const tree = createHostTree(t, {
    ...pciDevice(FIRST, GEFORCE),
    ...pciDevice(SECOND, H100),
    ...unreadable(FIRST),
    ...unreadable(SECOND),
  });
  t.like((await readGpus(tree)).facts.devices, [
    { model: null, memoryGib: null },
    { model: 'h100', memoryGib: 80 },
  ]);
});

test('GPUs on the platform bus count, and their neighbours do not', async (t) => {
  for (const [files, vendor, model] of [
    [{ '17000000.ga10b/of_node/compatible': 'nvidia,ga10b\0' }, 'nvidia', 'ga10b'],
    [
      { '57000000.gpu/of_node/compatible': 'nvidia,tegra210-gm20b\0nvidia,gm20b\0' },
      'nvidia',
      'gm20b',
    ],
    [
      {
        'ff9a0000.gpu/uevent':
          'OF_COMPATIBLE_0=rockchip,rk3399-mali\nOF_COMPATIBLE_1=arm,mali-t860\n',
      },
      'arm',
      'mali-t860',
    ],
  ]) {
    const tree = createHostTree(
      t,
      under('sys/bus/platform/devices', {
        ...files,
        '13800000.display/of_node/compatible': 'nvidia,tegra234-display\0',
        '2200000.gpio/of_node/compatible': 'nvidia,tegra234-gpio\0',
        'amdgpu_xcp_0/uevent': 'MODALIAS=platform:amdgpu_xcp_0\n',
      }),
    );
    t.deepEqual((await readGpus(tree)).labels, {
      [`gpu.hostcaps.dev/${vendor}`]: '1',
      [`gpu.hostcaps.dev/${vendor}-${model}`]: '1',
      [MODEL]: model,
    });
  }
});

test('turning pci off takes the GPU labels with it', async (t) => {
  const host = createHostTree(t, pciDevice(FIRST, H100));
  const { sources } = await printJson(t, { host, config: { probes: { disable: ['pci'] } } });
  t.is(sources.gpu.state, 'disabled');
});

test("any driver's name gives a valid key or no model", (t) => {
  holds(t, [fc.string({ unit: 'binary-ascii', maxLength: 200, size: 'max' })], (name) => {
    const model = toModel(name);
    assert.equal(model && keyProblem(`gpu.hostcaps.dev/nvidia-${model}`), undefined);
  });
});
