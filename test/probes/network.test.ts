import test from 'ava';
import { Demand } from '../../src/probes/demand.js';
import { network } from '../../src/probes/network/network.js';
import { usb } from '../../src/probes/usb.js';
import { HOSTS } from '../fixtures/hosts.js';
import { under, virtualInterface } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';
import { runProgram } from '../helpers/program.js';

const BONDED = {
  ...under('sys/class/net/eth0', {
    'device/driver': link('../../bus/pci/drivers/ice'),
    master: link('../bond0'),
    mtu: '9000\n',
    operstate: 'up\n',
    speed: '-1\n',
  }),
  ...virtualInterface('bond0', {
    uevent: 'DEVTYPE=bond\n',
    'bonding/slaves': 'eth0\n',
    speed: '50000\n',
  }),
  ...virtualInterface('bond0.20', {
    uevent: 'DEVTYPE=vlan\n',
    lower_bond0: link('../bond0'),
    iflink: '3',
    ifindex: '4',
  }),
  ...virtualInterface('cni0', { uevent: 'DEVTYPE=bridge\n' }),
  ...virtualInterface('lo'),
};

test('links have a name, a driver and a master; bonds and VLANs have members', async (t) => {
  const { links, virtualLinks } = (await read(network, createHostTree(t, BONDED))).facts;
  t.like(links, [
    {
      name: 'eth0',
      driver: 'ice',
      mtu: 9000,
      state: 'up',
      master: 'bond0',
      speedMbps: 0,
      reportedSpeed: -1,
    },
  ]);
  t.like(virtualLinks, [
    { name: 'bond0', kind: 'bond', members: ['eth0'], speedMbps: 50000, vlanId: undefined },
    { name: 'bond0.20', kind: 'vlan', members: ['bond0'], vlanId: null },
    { name: 'cni0', kind: 'bridge', members: [] },
    { name: 'lo', kind: 'loopback' },
  ]);
});

test("a VLAN's id comes from the kernel's table, and never from its name", async (t) => {
  const tree = createHostTree(t, virtualInterface('vlan2', { uevent: 'DEVTYPE=vlan\n' }));
  t.is((await read(network, tree)).facts.virtualLinks[0].vlanId, null);
  tree.write({
    'proc/1/net/vlan/config': 'VLAN Dev name | VLAN ID\nvlan2          | 300  | eth0\n',
  });
  t.is((await read(network, tree)).facts.virtualLinks[0].vlanId, 300);
});

test("pods' interfaces change no fact, whatever they are called", async (t) => {
  const tree = createHostTree(t, BONDED);
  const { facts } = await read(network, tree);
  for (const name of ['veth1a2b3c4d', 'cali0123456789a', 'lxc0123456789ab', 'web-pod']) {
    tree.write({
      ...virtualInterface(name, { iflink: '2\n', ifindex: '40\n', type: '1\n' }),
      [`sys/devices/virtual/net/cni0/lower_${name}`]: link(`../${name}`),
    });
  }
  // A device that limits bandwidth has no peer.
  for (const name of ['bwp0123456789ab', 'bwcali012345678'])
    tree.write(virtualInterface(name, { iflink: '41\n', ifindex: '41\n', type: '1\n' }));
  t.deepEqual((await read(network, tree)).facts, facts);
});

test('only what is wanted is read', async (t) => {
  const { facts } = await read(network, createHostTree(t, BONDED), {
    demand: new Demand(['links.mtu']),
  });
  t.like(facts, {
    links: [{ mtu: 9000, driver: null, state: null }],
    virtualLinks: null,
    functionLinks: null,
  });
});

test('a name with a MAC address and a USB serial are read only for a rule that names them', async (t) => {
  const tree = createHostTree(t, HOSTS['gpu-server']);
  const facts = async (probe, ...paths) =>
    (await read(probe, tree, { demand: new Demand(paths, true) })).facts;
  t.like(await facts(network), { links: [{ name: null }], functionLinks: [{ name: 'vf0' }] });
  t.is((await facts(network, 'links.name')).links[0].name, 'enx0a1b2c3d4e5f');
  t.is((await facts(usb, 'devices')).devices[0].serial, null);
  t.is((await facts(usb, 'devices.serial')).devices[0].serial, 'SECRET-SERIAL');
});

test('neither evidence nor an error shows a name with a MAC address', async (t) => {
  const host = createHostTree(t, HOSTS['gpu-server']);
  const args = ['explain', 'hostcaps.dev/network.max-speed-mbps'];
  const { stdout } = await runProgram(t, { host, args });
  t.true(stdout.includes('/sys/class/net/enx.../speed: 100000'), stdout);
  t.notRegex(stdout, /0a1b2c/);
  host.write({ 'sys/class/net/enx0a1b2c3d4e5f/speed': '1\0\0' });
  t.is((await read(network, host)).error, 'cannot read /sys/class/net/enx.../speed: not text');
});
