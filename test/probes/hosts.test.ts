import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { PROBES } from '../../src/probes/list.js';
import { HOSTS } from '../fixtures/hosts.js';
import { pciDevice } from '../helpers/hardware.js';
import { createHostTree, link } from '../helpers/host-tree.js';
import { PROJECT } from '../helpers/paths.js';
import { printJson, runProgram } from '../helpers/program.js';

const SERVER = HOSTS['gpu-server'];

/** One line for each label, and for each fact that is known. */
function golden({ labels, facts }) {
  const factLines = Object.entries(facts).flatMap(([source, values]) =>
    Object.entries(values).flatMap(([name, value]) => {
      const items = typeof value?.[0] === 'object' ? value : [value];
      return items.map((item) => `${source}.${name}: ${JSON.stringify(item)}`);
    }),
  );
  return `${[...Object.entries(labels).map((pair) => pair.join('=')), '', ...factLines].join('\n')}\n`;
}

for (const [name, files] of Object.entries(HOSTS)) {
  test(`${name} gives its golden output`, async (t) => {
    const printed = await printJson(t, { host: createHostTree(t, files) });
    const file = path.join(PROJECT, 'test/fixtures', `${name}.txt`);
    if (process.env.UPDATE_GOLDEN) fs.writeFileSync(file, golden(printed));
    t.is(
      golden(printed),
      fs.readFileSync(file, 'utf8'),
      'Check the change, then set UPDATE_GOLDEN=1',
    );
    t.deepEqual(
      Object.entries(printed.sources).filter(([, { state }]) => state === 'failed'),
      [],
    );
    for (const probe of PROBES) {
      t.deepEqual(
        Object.keys(printed.facts[probe.name] ?? {}).filter((fact) => !(fact in probe.facts)),
        [],
        'undocumented',
      );
    }
  });
}

test('nothing identifies one host, so its twin gets the same labels', async (t) => {
  const printed = await printJson(t, { host: createHostTree(t, SERVER) });
  t.notRegex(JSON.stringify(printed), /SECRET|0a:?1b:?2c/);
  const twin = {
    ...SERVER,
    'sys/class/dmi/id/product_serial': 'other',
    'proc/sys/kernel/hostname': 'other',
    'proc/meminfo': 'MemTotal: 527984196 kB',
  };
  t.deepEqual((await printJson(t, { host: createHostTree(t, twin) })).labels, printed.labels);
});

test('the hardware class survives an OS patch and an attached network card, but not another GPU', async (t) => {
  const classOf = async (changes) =>
    (await printJson(t, { host: createHostTree(t, { ...SERVER, ...changes }) })).labels[
      'hostcaps.dev/hardware-class'
    ];
  const original = await classOf({});
  const patched = {
    'proc/sys/kernel/osrelease': '7.0.0',
    'proc/cpuinfo': SERVER['proc/cpuinfo'].replaceAll(' sha_ni', ' md_clear'),
  };
  t.is(await classOf({ ...patched, ...pciDevice('0000:5f:00.0', '0200 15b3:101d') }), original);
  t.not(await classOf(pciDevice('0000:3d:00.0', '0302 10de:2330')), original);
  t.not(await classOf({ 'proc/meminfo': 'MemTotal: 263000000 kB' }), original);
});

const DAMAGE = {
  binary: (tree, file) => tree.write({ [file]: Buffer.from([0xff, 0, 0x80, 1, 0, 2]) }),
  huge: (tree, file) => fs.truncateSync(path.join(tree.root, file), 2 ** 30),
  looping: (tree, file) => tree.write({ [file]: link(`/${file}`) }),
  blocking(tree, file) {
    tree.write({ [file]: null });
    execFileSync('mkfifo', [path.join(tree.root, file)]);
  },
};

for (const [source, file] of Object.entries({
  os: 'etc/os-release',
  cpu: 'proc/cpuinfo',
  pci: 'sys/devices/pci0000:00/0000:3b:00.0/vendor',
  usb: 'sys/bus/usb/devices/1-2/idVendor',
  network: 'sys/class/net/enx0a1b2c3d4e5f/speed',
  storage: 'sys/block/nvme0n1/size',
  platform: 'proc/sys/kernel/version',
  security: 'sys/fs/selinux/enforce',
  kconfig: 'proc/config.gz',
})) {
  test(`a bad /${file} fails ${source} alone, and is named`, async (t) => {
    for (const [kind, damage] of Object.entries(DAMAGE)) {
      const host = createHostTree(t, { 'etc/os-release': 'ID=a', ...SERVER });
      damage(host, file);
      const failures = Object.entries((await printJson(t, { host })).sources).filter(
        ([, { state }]) => state === 'failed',
      );
      t.deepEqual(
        failures.map(([name]) => name),
        [source],
        kind,
      );
      t.true(failures[0][1].error.includes(path.basename(file)), failures[0][1].error);
    }
  });
}

test('--inventory adds names for people, and changes no label', async (t) => {
  const plain = await printJson(t, { host: 'this machine' });
  const { labels, inventory, facts } = await printJson(t, {
    host: 'this machine',
    args: ['--inventory'],
  });
  t.deepEqual(labels, plain.labels);
  t.deepEqual(Object.keys(inventory), ['system', 'cpu', 'gpus', 'memoryModules', 'disks']);
  t.regex(inventory.cpu[0], /\w/);
  t.like(facts.inventory, { memoryModules: null, disks: null });

  const { stdout } = await runProgram(t, {
    host: createHostTree(t),
    args: ['--print', '--inventory'],
  });
  t.regex(stdout, /^error +readable names need a shell, and the host root to be \/$/m);
});

test('a link to nothing on the way to a switch is no evidence that it is off', async (t) => {
  for (const [place, source] of [
    ['sys/module', 'security'],
    ['sys/fs', 'security'],
    ['sys/class', 'platform'],
    ['sys/kernel', 'platform'],
    ['sys/devices/pci0000:00', 'network'],
  ]) {
    const host = createHostTree(t, SERVER);
    host.write({ [place]: null });
    host.write({ [place]: link('/nowhere') });
    t.regex((await printJson(t, { host })).sources[source].error, /is a link to nothing/, place);
  }
});
