import test from 'ava';
import { ProbeCache } from '../../src/probes/cache.js';
import { Demand } from '../../src/probes/demand.js';
import { system } from '../../src/probes/system.js';
import { under } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { read } from '../helpers/probe.js';

const DMI = 'sys/class/dmi/id';
const SERVER = under(DMI, {
  board_name: 'B7\n',
  board_version: '\n',
  chassis_version: 'Default string\n',
  chassis_asset_tag: 'SECRET-1\n',
  board_asset_tag: 'SECRET-2\n',
  product_serial: 'SECRET-3\n',
});

test('placeholders are no facts, but the raw fields keep them', async (t) => {
  const { facts } = await read(system, createHostTree(t, SERVER));
  t.like(facts, { boardName: 'B7', boardVersion: undefined, chassisVersion: undefined });
  t.deepEqual(facts.dmi, {
    sys_vendor: 'Dell Inc.',
    board_name: 'B7',
    board_version: '',
    chassis_version: 'Default string',
  });
});

test('an asset tag is read only when a rule names it', async (t) => {
  const tree = createHostTree(t, SERVER);
  t.notRegex(JSON.stringify(await read(system, tree)), /SECRET/);
  t.like((await read(system, tree, { demand: new Demand(['assetTag']) })).facts, {
    assetTag: 'SECRET-1',
    boardAssetTag: null,
    boardName: null,
  });
});

test('without DMI the model comes from the device tree, or the machine type from sysinfo', async (t) => {
  const model = 'Raspberry Pi 4 Model B Rev 1.4';
  const inSys = { 'sys/firmware/devicetree/base/model': `${model}\0` };
  for (const [files, vendor, product] of [
    [inSys, undefined, model],
    [{ 'proc/device-tree/model': `${model}\0` }, undefined, model],
    [{ ...inSys, [`${DMI}/product_name`]: 'Unknown Product\n' }, undefined, model],
    [{ ...inSys, [`${DMI}/product_name`]: 'Orin\n' }, undefined, 'Orin'],
    [{ 'proc/device-tree': link('/sys/firmware/devicetree/base') }, undefined, undefined],
    [{ 'proc/sysinfo': 'Manufacturer:   IBM  \nType:     3931\nModel: 701 A01\n' }, 'IBM', '3931'],
  ]) {
    const tree = createHostTree(t, { [DMI]: null, ...files });
    t.like(await read(system, tree), { state: 'ok', facts: { vendor, product } });
  }
});

test('a field that cannot be told is read again', async (t) => {
  const [tree, cache] = [createHostTree(t, { [`${DMI}/product_name`]: '' }), new ProbeCache()];
  t.like((await read(system, tree, { cache })).facts, { product: null, dmi: null });
  tree.write({ [`${DMI}/product_name`]: 'R760\n' });
  t.like((await read(system, tree, { cache })).facts, {
    product: 'R760',
    dmi: { product_name: 'R760' },
  });
});

test("a maker's filler is no asset tag", async (t) => {
  for (const filler of ['No Asset Tag', 'Chassis Asset Tag', 'Asset-1234567890']) {
    const tree = createHostTree(t, { [`${DMI}/chassis_asset_tag`]: `${filler}\n` });
    const { facts } = await read(system, tree, { demand: new Demand(['assetTag']) });
    t.is(facts.assetTag, undefined, filler);
  }
});
