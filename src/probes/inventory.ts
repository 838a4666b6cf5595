import { now, waitUntil } from '../host/clock.js';
import type { HostFiles } from '../host/files.js';
import type { InventoryTools } from '../host/host.js';
import type { Board, InventoryDisk, MemoryModule } from '../host/inventory-tools.js';
import type { Inventory } from '../host/inventory.js';
import { UnavailableError, type Probe, type ProbeInput } from './probe.js';
import { BLOCK_DEVICES } from './storage/storage.js';
import { DMI, listInSys, orUnknown } from './sysfs.js';

const TOOL_DEADLINE_MS = 10_000;
const UNKNOWN_BOARD: Board = {
  boardVendor: null,
  boardModel: null,
  boardVersion: null,
  memorySlots: null,
  maxMemoryBytes: null,
};

export interface InventoryFacts extends Omit<Inventory, 'npus'>, Board {
  npus: Inventory['npus'] | null;
  memoryModules: MemoryModule[] | null;
  disks: InventoryDisk[] | null;
}

export const inventory: Probe<InventoryFacts> = {
  name: 'inventory',
  doc: "More details of the hardware, which come from the library systeminformation. They describe the machine that the agent runs on, so this probe is `unavailable` for a copy of a host's files. The board, the memory modules and the disks [need the host's tools](rules.md#the-inventory), and are read only when a rule uses them.",
  facts: {
    chassisType: ['string', 'The kind of chassis, such as `Rack Mount Chassis`'],
    chassisVendor: ['string', "The chassis's maker"],
    npus: [
      'list',
      "Each device of the kernel's accelerator subsystem",
      {
        vendor: ['string', 'The vendor id'],
        device: ['string', 'The device id'],
        driver: ['string', 'The driver, such as `amdxdna`'],
        name: ['string', 'A readable name'],
      },
    ],
    boardVendor: ['string', "The baseboard's maker"],
    boardModel: ['string', "The baseboard's model"],
    boardVersion: ['string', "The baseboard's version"],
    memorySlots: ['int', "The number of slots in the board's first memory array"],
    maxMemoryBytes: ['int', 'The most memory that those slots can hold'],
    memoryModules: [
      'list',
      'Each memory module that is fitted',
      {
        sizeBytes: ['int', "The module's size"],
        type: ['string', 'The type of memory, such as `DDR5`'],
        speedMts: ['int', 'The speed that the module runs at, in MT/s'],
        ecc: ['bool', 'The module has bits for error correction'],
        formFactor: ['string', 'The form factor, such as `DIMM`'],
        vendor: ['string', "The module's maker"],
        partNumber: ['string', "The module's part number"],
      },
    ],
    disks: [
      'list',
      'Each disk, and each attached volume that appears as one',
      {
        name: ['string', 'The name, such as `sda`'],
        sizeBytes: ['int', "The disk's size"],
        type: ['string', '`HD`, `SSD` or `NVMe`'],
        interface: ['string', 'The interface, such as `SATA`, `SAS` or `PCIe`'],
        vendor: ['string', "The disk's maker"],
        model: ['string', "The disk's model"],
        firmware: ['string', "The version of the disk's firmware"],
      },
    ],
  },
  added: [...Object.keys(UNKNOWN_BOARD), 'memoryModules', 'disks'],
  labels: [],
  async read(input) {
    const { host, demand } = input;
    const plain = await host.inventory();
    if (!plain) throw new UnavailableError('the host root is not the running machine');
    // A pod's tools would describe the pod. They also cost too much for --print to run unasked.
    const isToBeRead = (...facts: string[]) =>
      host.isOwnRoot && facts.some((fact) => demand.reads(fact));
    const [board, memoryModules, disks] = await Promise.all([
      isToBeRead(...Object.keys(UNKNOWN_BOARD)) ? askForBoard(input) : null,
      isToBeRead('memoryModules') ? askForModules(input) : null,
      isToBeRead('disks') ? askForDisks(input) : null,
    ]);
    return { ...confirmed(plain, host.files), ...(board ?? UNKNOWN_BOARD), memoryModules, disks };
  },
};

/** The library's blank is an absence only where /sys shows that there is nothing to read. */
function confirmed({ chassisType, chassisVendor, npus }: Inventory, files: HostFiles) {
  const isEmpty = (directory: string) => orUnknown(() => listInSys(files, directory))?.length === 0;
  const blank = isEmpty(DMI) ? '' : null;
  return {
    chassisType: chassisType ?? blank,
    chassisVendor: chassisVendor ?? blank,
    npus: npus.length > 0 || isEmpty('/sys/class/accel') ? npus : null,
  };
}

// The firmware's table is fixed at boot.
function askForBoard(input: ProbeInput) {
  return ask(input, 'board', async (tools) => {
    const board = await tools.readBoard();
    return Object.values(board).some(Boolean) ? board : undefined;
  });
}

function askForModules(input: ProbeInput) {
  return ask(input, 'modules', async (tools) => unlessEmpty(await tools.readMemoryModules()));
}

/** The tools run again only when the disks change, which a loop or mapped device does not do. */
function askForDisks(input: ProbeInput) {
  const { files } = input.host;
  const names = listInSys(files, BLOCK_DEVICES).filter((name) =>
    files.exists(`${BLOCK_DEVICES}/${name}/device`),
  );
  const editions = names.map((name) => editionOfDisk(files, `${BLOCK_DEVICES}/${name}`));
  return ask(input, `disks ${editions.join()}`, async (tools) =>
    unlessEmpty((await tools.readDisks()).filter(({ name }) => names.includes(name))),
  );
}

/** Text that changes when a disk is replaced, is resized or gets new firmware. */
function editionOfDisk(files: HostFiles, disk: string): string {
  const values = ['size', 'device/rev', 'device/firmware_rev'].map((file) =>
    orUnknown(() => files.readValue(`${disk}/${file}`)),
  );
  return JSON.stringify([disk, files.inode(disk), ...values]);
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** An answer is kept, and a blank one is asked for again. A tool that hangs is not started twice. */
async function ask<Answer>(
  { host, remember }: ProbeInput,
  key: string,
  read: (tools: InventoryTools) => Promise<Answer | undefined>,
): Promise<Answer | null> {
  let answer: Answer | null = null;
  const asked = remember(key, async () => {
    const found = await read(await host.inventoryTools());
    if (found === undefined) throw new Error('the tools gave no answer');
    return found;
  });
  await waitUntil(
    now() + TOOL_DEADLINE_MS,
    asked.then(
      (found) => (answer = found),
      () => {},
    ),
  );
  return answer;
}
