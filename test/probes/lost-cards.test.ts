import test from 'ava';
import { StandIn } from '../../src/agent/stand-in.js';
import { ProbeCache } from '../../src/probes/cache.js';
import { pci } from '../../src/probes/pci.js';
import { stopClock } from '../helpers/clock.js';
import { PCI_HEADERS, pciDevice, under } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { printJson, runProgram } from '../helpers/program.js';

const [FIRST, SECOND] = ['0000:01:00.0', '0000:02:00.0'];
const H100 = '0302 10de:2330';
const { answering, offTheBus } = PCI_HEADERS;
const state = (config, power) => ({ config, 'power/runtime_status': `${power}\n` });
const card = (config) => pciDevice(FIRST, H100, state(config, 'active'));

test('a card is lost only if its class reads as all ones', async (t) => {
  const inGuest = Buffer.concat([answering.subarray(0, 4), offTheBus.subarray(4)]);
  const withRevisionFf = Buffer.from(answering).fill(0xff, 8, 9);
  for (const [config, expected] of [
    [answering, []],
    [withRevisionFf, []],
    [offTheBus, [FIRST]],
    [inGuest, [FIRST]],
    [offTheBus.subarray(0, 11), []],
    ['', []],
  ])
    t.deepEqual((await read(pci, createHostTree(t, card(config)))).facts.lost, expected);
});

test('a suspended card is asked only until it has answered', async (t) => {
  const [tree, cache] = [createHostTree(t, card(answering)), new ProbeCache()];
  for (const [config, power, expected] of [
    [offTheBus, 'suspended', [FIRST]],
    [answering, 'suspended', []],
    [offTheBus, 'suspended', []],
    [offTheBus, 'suspending', []],
    [offTheBus, 'error', [FIRST]],
    [offTheBus, 'suspended', [FIRST]],
    ['', 'active', [FIRST]],
    [answering, 'suspended', []],
  ]) {
    tree.write(under(`sys/devices/pci0000:00/${FIRST}`, state(config, power)));
    t.deepEqual((await read(pci, tree, { cache })).facts.lost, expected, power);
  }
});

test('no count includes a lost card, but the class and the labels of NFD do', async (t) => {
  const others = (config) => ({
    ...pciDevice(SECOND, '0302 10de:20b2', { config: answering }),
    ...pciDevice('0000:03:00.0', '0880 1d0f:7364', { config }),
    ...pciDevice('0000:04:00.0', '0200 8086:1572', { config }),
  });
  const print = (config) =>
    printJson(t, {
      host: createHostTree(t, {
        ...card(config),
        ...others(config),
        'proc/meminfo': 'MemTotal: 65011712 kB\n',
      }),
      config: { nfd: { labels: true } },
    });
  const [whole, { labels, facts }] = [await print(answering), await print(offTheBus)];
  const keys = Object.keys({ ...whole.labels, ...labels });
  const changed = keys.filter((key) => labels[key] !== whole.labels[key]);
  t.deepEqual(Object.fromEntries(changed.map((key) => [key, labels[key]])), {
    'gpu.hostcaps.dev/aws-trainium2': undefined,
    'gpu.hostcaps.dev/nvidia': '1',
    'gpu.hostcaps.dev/nvidia-h100': undefined,
    'hostcaps.dev/gpu.memory-gib': '80',
    'hostcaps.dev/gpu.model': 'a100',
    'npu.hostcaps.dev/aws': undefined,
    'pci.hostcaps.dev/0302_10de': '1',
  });
  t.truthy(labels['hostcaps.dev/hardware-class']);
  t.like(facts.gpu.devices, [{ address: SECOND }]);
  t.is(facts.gpu.devices.length, 1);
});

test('explain names the lost card', async (t) => {
  const host = createHostTree(t, card(offTheBus));
  for (const key of ['gpu.hostcaps.dev/nvidia', 'pci.hostcaps.dev/0302_10de']) {
    const { stdout } = await runProgram(t, { host, args: ['explain', key] });
    t.regex(stdout, /fallen off the bus/);
    t.true(stdout.includes(FIRST), stdout);
  }
});

test.serial('a running agent waits 30 s for a card that may be in a reset', async (t) => {
  const [clock, standIn] = [stopClock(t), new StandIn(pci)];
  const seen = (...lost) =>
    standIn.apply({ state: 'ok', facts: { devices: [], lost } }, {}).facts.lost;
  t.deepEqual(seen(FIRST), [FIRST], 'a restart must not bring a lost card back');
  t.deepEqual(seen(FIRST, SECOND), [FIRST]);
  await clock.advance(30_000);
  t.deepEqual(seen(), []);
  t.deepEqual(seen(SECOND), []);
  await clock.advance(29_000);
  t.deepEqual(seen(SECOND), []);
  await clock.advance(1000);
  t.deepEqual(seen(SECOND), [SECOND]);
});
