// The real library, with scripts in place of the tools that it runs.
import fs from 'node:fs';
import test from 'ava';
import { HostFiles } from '../../src/host/files.js';
import { ProbeCache } from '../../src/probes/cache.js';
import { Demand } from '../../src/probes/demand.js';
import { inventory } from '../../src/probes/inventory.js';
import { createHostTree } from '../helpers/host-tree.js';
import { temporaryDirectory } from '../helpers/paths.js';
import { printJson } from '../helpers/program.js';

const DMI = `Base Board Information
\tManufacturer: Supermicro
\tProduct Name: X13DEI
\tSerial Number: SECRET-1
Physical Memory Array
\tMaximum Capacity: 4 TB
\tNumber Of Devices: 16
Memory Device
\tTotal Width: 80 bits
\tData Width: 64 bits
\tSize: 64 GB
\tForm Factor: DIMM
\tType: DDR5
\tSpeed: 5600 MT/s
\tSerial Number: SECRET-2
\tConfigured Memory Speed: 4800 MT/s
Memory Device
\tSize: No Module Installed
`;
const VIRTUAL_DMI = 'Memory Device\n\tTotal Width: Unknown\n\tSize: 4 GB\n\tType: RAM\n';
const ECC = 'inventory.memoryModules.all(m, m.ecc)';

/** The rule's state if it cannot tell, and which tools ran. */
async function print(t, when, scripts, env = {}) {
  const folder = temporaryDirectory(t);
  for (const tool of ['dmidecode', 'udevadm', 'lsblk', 'smartctl'])
    fs.writeFileSync(
      `${folder}/${tool}`,
      `#!/bin/sh\n: >${folder}/${tool}.ran\n${scripts[tool] ?? ''}`,
      {
        mode: 0o755,
      },
    );
  const snapshot = await printJson(t, {
    host: 'this machine',
    config: { rules: [{ name: 'r', when }] },
    env: { PATH: `${folder}:${process.env.PATH}`, ...env },
  });
  const { facts, sources } = snapshot;
  t.notRegex(JSON.stringify(snapshot), /SECRET-/);
  return {
    facts: facts.inventory,
    verdict: facts['rule:r']?.matched ?? sources['rule:r'].state,
    ran: fs.readdirSync(folder).flatMap((name) => /(.*)\.ran$/.exec(name)?.[1] ?? []),
  };
}
const saying = (text) => `cat <<'END'\n${text}\nEND`;

test('a rule reads memory modules and the board', async (t) => {
  const when = `${ECC} && inventory.boardModel == "X13DEI"`;
  const { facts, verdict, ran } = await print(t, when, { dmidecode: saying(DMI) });
  t.deepEqual([verdict, ran], [true, ['dmidecode']]);
  t.like(facts, {
    boardVendor: 'Supermicro',
    memorySlots: 16,
    maxMemoryBytes: 2 ** 42,
    disks: null,
  });
  t.deepEqual(facts.memoryModules, [
    {
      sizeBytes: 2 ** 36,
      type: 'DDR5',
      speedMts: 4800,
      ecc: true,
      formFactor: 'DIMM',
      vendor: null,
      partNumber: null,
    },
  ]);
});

test("a rule reads the disks that are the machine's", async (t) => {
  const [name] = fs
    .readdirSync('/sys/block')
    .filter((each) => fs.existsSync(`/sys/block/${each}/device`));
  const disk = { type: 'disk', size: 1e12, model: 'PM9A3', tran: 'nvme', serial: 'SECRET-3' };
  const blockdevices = [name, 'rbd0'].filter(Boolean).map((each) => ({ ...disk, name: each }));
  const { verdict } = await print(t, 'inventory.disks.map(d, d.type + d.model) == ["NVMePM9A3"]', {
    lsblk: saying(JSON.stringify({ blockdevices })),
  });
  t.is(verdict, name ? true : 'unavailable');
});

test('what the tools leave blank is unknown', async (t) => {
  for (const when of [ECC, 'size(inventory.memoryModules) < 9', 'size(inventory.disks) == 0'])
    t.like(await print(t, when, { dmidecode: 'exit 1' }), { verdict: 'unavailable' }, when);
  t.like(await print(t, ECC, { dmidecode: saying(VIRTUAL_DMI) }), { verdict: 'unavailable' });
});

test('no tool runs in a pod, or for a snapshot whose rules do not ask', async (t) => {
  const scripts = { dmidecode: saying(DMI) };
  const inPod = await print(t, ECC, scripts, { KUBERNETES_SERVICE_HOST: '127.0.0.1' });
  t.deepEqual([inPod.verdict, inPod.ran], ['unavailable', []]);
  t.deepEqual((await print(t, 'size(inventory.npus) >= 0', scripts)).ran, []);
});

test('a tool that hangs costs only its own facts', async (t) => {
  // It ends when the program that started its shell has gone.
  const lsblk = 'while echo; do sleep 1; done';
  const { facts } = await print(t, `${ECC} && size(inventory.disks) > 0`, {
    dmidecode: saying(DMI),
    lsblk,
  });
  t.deepEqual([facts.disks, facts.memoryModules.length], [null, 1]);
});

test('the tools run again when a disk is resized or gets new firmware, and not at rest', async (t) => {
  const tree = createHostTree(t, {
    'sys/block/sda/size': '8\n',
    'sys/block/sda/device/rev': 'A\n',
  });
  const cache = new ProbeCache();
  let runs = 0;
  const host = {
    files: new HostFiles(tree.root),
    isOwnRoot: true,
    inventory: async () => ({ npus: [] }),
    inventoryTools: async () => ({ readDisks: async () => [{ name: 'sda', run: ++runs }] }),
  };
  for (const [change, expected] of [
    [{}, 1],
    [{}, 1],
    [{ 'sys/block/sda/size': '16\n' }, 2],
    [{ 'sys/block/sda/device/rev': 'B\n' }, 3],
  ]) {
    tree.write(change);
    await inventory.read({ host, demand: new Demand(['disks']), remember: cache.nextRound() });
    t.is(runs, expected);
  }
});
