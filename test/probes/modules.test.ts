import test from 'ava';
import { modules } from '../../src/probes/modules.js';
import { createHostTree } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const BUILT_IN = 'usr/lib/modules/6.12.38+deb13-amd64/modules.builtin';

test('names built-in modules both ways, and cannot tell without their list', async (t) => {
  const factsOf = async (files) => (await read(modules, createHostTree(t, files))).facts;
  t.deepEqual(await factsOf({ [BUILT_IN]: 'kernel/drivers/vfio/pci/vfio-pci.ko\r\n' }), {
    loadable: false,
    loaded: [],
    builtIn: ['vfio_pci'],
    builtInFiles: ['vfio-pci'],
  });
  t.like(await factsOf({ 'proc/modules': '' }), { loadable: true, builtInFiles: null });
});
