import test from 'ava';
import { HostFiles } from '../../src/host/files.js';
import { Demand } from '../../src/probes/demand.js';
import { PROBES } from '../../src/probes/list.js';
import { hasSign, signReader } from '../../src/probes/signs.js';
import { HOSTS } from '../fixtures/hosts.js';
import { blockDevice, boundTo, pciDevice, virtualInterface } from '../helpers/hardware.js';
import { createHostTree } from '../helpers/host-tree.js';
import { printJson } from '../helpers/program.js';

const GPU = 'sys/devices/pci0000:00/0000:3b:00.0';

test('each change wakes the probes that it bears on, and a pod wakes none', async (t) => {
  const host = createHostTree(t, HOSTS['gpu-server']);
  const { facts } = await printJson(t, { host });
  const names = PROBES.map(({ name }) => name).filter(hasSign);
  let demand = new Demand([], true);
  const signs = () => {
    const readSign = signReader(new HostFiles(host.root));
    return names.map((name) => readSign(name, facts[name], demand));
  };
  const wokenBy = (changes) => {
    const before = signs();
    host.write(changes);
    const after = signs();
    return names.filter((_, index) => after[index] !== before[index]).toSorted();
  };

  const pod = {
    ...virtualInterface('veth1234abcd'),
    ...virtualInterface('web-pod', { iflink: '2\n', ifindex: '40\n' }),
    'sys/class/net/vf0': null,
    ...blockDevice('loop9', 'virtual/block'),
    ...blockDevice('dm-3', 'virtual/block'),
    ...blockDevice('rbd0', 'rbd/0/block'),
    'proc/modules': HOSTS['gpu-server']['proc/modules'].replace('1 0', '1 7'),
  };
  t.deepEqual(wokenBy(pod), []);
  t.deepEqual(wokenBy(pciDevice('0000:3d:00.0', '0302 10de:2330')), ['pci']);
  t.deepEqual(wokenBy({ [`${GPU}/driver`]: boundTo('nvidia').driver }), ['gpu', 'pci']);
  const chipsetDriver = 'sys/devices/pci0000:00/0000:00:00.0/driver';
  t.deepEqual(wokenBy({ [chipsetDriver]: boundTo('first').driver }), []);
  demand = new Demand(['devices.driver']);
  t.deepEqual(wokenBy({ [chipsetDriver]: boundTo('second').driver }), ['pci']);
  t.deepEqual(wokenBy({ 'sys/class/net/eth7/device/uevent': '' }), ['network']);
  t.deepEqual(wokenBy(virtualInterface('bond0', { uevent: 'DEVTYPE=bond\n' })), ['network']);
  t.deepEqual(wokenBy(blockDevice('sdq', 'pci0000:00/block')), ['storage']);
  t.deepEqual(wokenBy({ 'sys/bus/usb/devices/1-2': null }), ['usb']);
  t.deepEqual(wokenBy({ 'sys/class/misc/kvm': null }), ['platform', 'security']);
  t.true(wokenBy({ 'proc/modules': 'dummy 1 0 - Live 0x0\n' }).includes('modules'));
});
