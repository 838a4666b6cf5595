import test from 'ava';
import { StandIn } from '../../src/agent/stand-in.js';
import { cpu } from '../../src/probes/cpu/cpu.js';
import { hardware } from '../../src/probes/hardware/hardware.js';
import { pci } from '../../src/probes/pci.js';
import { cpuFiles, pciDevice, under, VIRTUAL_FUNCTION } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const GIB = 2 ** 20;
const memory = (gib) => ({ 'proc/meminfo': `MemTotal:       ${gib * GIB} kB\n` });
const node = (number, cpus, gib) =>
  under(`sys/devices/system/node/node${number}`, {
    cpulist: `${cpus}\n`,
    meminfo: `Node ${number} MemTotal: ${gib * GIB} kB\n`,
  });
const zone = (name, present, managed) => ({
  'proc/zoneinfo': `Node 0, zone   Normal\n        present  900\n        managed  800\nNode 1, zone ${name}\n        present  ${present}\n        managed  ${managed}\n`,
});

async function readWith(t, ...parts) {
  const tree = createHostTree(t, Object.assign({}, memory(62), node(0, '0', 62), ...parts));
  const needed = { cpu: (await read(cpu, tree)).facts, pci: (await read(pci, tree)).facts };
  return read(hardware, tree, { needed });
}

const classWith = async (t, ...parts) => (await readWith(t, ...parts)).facts.class;

/** Two sockets of two cores, each with two threads. */
function eightCpus(offline: number[], control = 'on') {
  const all = [0, 1, 2, 3, 4, 5, 6, 7];
  const online = all.filter((id) => !offline.includes(id));
  const files = { present: '0-7\n', online: `${online.join()}\n`, 'smt/control': `${control}\n` };
  for (const id of all) {
    const peers = (size) =>
      online.includes(id)
        ? `${online.filter((each) => Math.floor(each / size) === Math.floor(id / size)).join()}\n`
        : null;
    files[`cpu${id}/online`] = `${Number(online.includes(id))}\n`;
    files[`cpu${id}/topology/thread_siblings_list`] = peers(2);
    files[`cpu${id}/topology/core_siblings_list`] = peers(4);
  }
  return { ...cpuFiles({ cores: 8 }), ...under('sys/devices/system/cpu', files) };
}

test('a CPU that is taken offline changes no class', async (t) => {
  const whole = await readWith(t, eightCpus([]));
  t.regex(whole.facts.shape, / threads=8 sockets=2 /);
  for (const offline of [[3], [6, 7], [1, 3, 5, 7]])
    t.is(await classWith(t, eightCpus(offline)), whole.facts.class, offline.join());
});

test('the class is unknown while a whole socket may be offline', async (t) => {
  t.like(await readWith(t, eightCpus([4, 5, 6, 7])), {
    state: 'unavailable',
    error: '4 of 8 CPUs are offline, so the number of sockets is unknown',
  });
});

test('hosts that leave CPUs unused in ordinary running keep the class of release 0.1.0', async (t) => {
  const siblings = [1, 3, 5, 7];
  const allOnline = Object.fromEntries(siblings.map((id) => [`cpu${id}/online`, '1\n']));
  for (const files of [
    eightCpus(siblings, 'off'),
    { ...eightCpus(siblings, 'notsupported'), 'proc/device-tree/model': 'Some Board\0' },
    // LXCFS narrows the list of online CPUs to the container's.
    { ...eightCpus(siblings), ...under('sys/devices/system/cpu', allOnline) },
  ])
    t.regex((await readWith(t, files)).facts.shape, / threads=4 sockets=2 /);
});

test("a guest's virtual function is no part of the class, and a real card is", async (t) => {
  const plain = await classWith(t);
  for (const ids of ['15b3:1016', '8086:154c', '1414:00ba'])
    t.is(await classWith(t, pciDevice('a1b2:00:02.0', `0200 ${ids}`)), plain);
  t.not(await classWith(t, pciDevice('0000:00:02.0', '0200 15b3:1015')), plain);
});

test('one, two or no accelerators give three classes', async (t) => {
  for (const ids of ['0880 1d0f:7264', 'ff00 1ae0:0063']) {
    const [one, two] = ['0000:00:04.0', '0000:00:05.0'].map((address) => pciDevice(address, ids));
    t.is(
      new Set([await classWith(t), await classWith(t, one), await classWith(t, one, two)]).size,
      3,
    );
  }
});

test("a processor's own NPU changes no class", async (t) => {
  t.is(await classWith(t, pciDevice('0000:00:04.0', '1180 1022:1502')), await classWith(t));
});

test('memory that a driver brings online changes no class, even half way', async (t) => {
  const plain = await classWith(t);
  t.is(await classWith(t, node(1, '', 0)), plain);
  t.is(await classWith(t, memory(100), node(1, '', 95)), plain);
  t.is(await classWith(t, memory(157), node(1, '', 95), zone('Movable', 500, 500)), plain);
  const kmem = { 'sys/bus/dax/drivers/kmem/dax0.0/target_node': '1\n' };
  t.is(await classWith(t, memory(157), node(1, '', 95), zone('Normal', 512, 504), kmem), plain);
});

test('memory that was there at boot counts, with or without a CPU', async (t) => {
  const whole = await classWith(t, memory(126));
  t.not(whole, await classWith(t));
  t.is(await classWith(t, memory(126), node(1, '1', 64)), whole);
  t.is(await classWith(t, memory(126), node(1, '', 64), zone('Normal', 512, 500)), whole);
});

test('dax/kmem memory in a node with CPUs changes no class, online or not', async (t) => {
  const plain = await classWith(t);
  const withOnline = (blocks) => ({
    ...memory(62 + 16 * blocks),
    ...node(0, '0', 62 + 16 * blocks),
    ...under('sys/bus/dax/drivers/kmem/dax0.0', { target_node: '0\n', size: `${33 * 2 ** 30}\n` }),
    ...under('sys/devices/system', {
      'memory/block_size_bytes': '400000000\n',
      'memory/memory8/online': `${Number(blocks > 0)}\n`,
      'memory/memory9/online': `${Number(blocks > 1)}\n`,
      'node/node0/memory8': link('../../memory/memory8'),
      'node/node0/memory9': link('../../memory/memory9'),
    }),
  });
  for (const blocks of [0, 1, 2]) t.is(await classWith(t, withOnline(blocks)), plain);
});

test('a class that counted a virtual function does not outlast its link `physfn`', async (t) => {
  const gpu = (more?) => pciDevice('0000:01:00.4', '0302 10de:20b5', more);
  const [tree, standIn] = [createHostTree(t, { ...memory(62), ...gpu() }), new StandIn(hardware)];
  const agentsClass = async () => {
    const needed = { cpu: (await read(cpu, tree)).facts, pci: (await read(pci, tree)).facts };
    const reading = await read(hardware, tree, { needed });
    return standIn.apply(reading, { factsOf: (name) => needed[name] }).facts.class;
  };
  const plain = await classWith(t);
  t.not(await agentsClass(), plain);
  tree.write(gpu(VIRTUAL_FUNCTION));
  t.is(await agentsClass(), plain);
});
