import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';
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

test('a list that was missing is looked for again', async (t) => {
  const [tree, cache] = [createHostTree(t), new ProbeCache()];
  t.is((await read(modules, tree, { cache })).facts.builtIn, null);
  tree.write({ [BUILT_IN]: 'kernel/fs/ext4/ext4.ko\n' });
  t.deepEqual((await read(modules, tree, { cache })).facts.builtIn, ['ext4']);
});
