// What is compared between two hosts, or between one host and its past. None of it is private.
import type { CpuFacts } from '../probes/cpu/cpu.js';
import type { Gpu, GpuFacts } from '../probes/gpu/gpu.js';
import type { KernelFacts } from '../probes/kernel.js';
import type { MemoryFacts } from '../probes/memory.js';
import type { ModuleFacts } from '../probes/modules.js';
import type { Link, NetworkFacts } from '../probes/network/network.js';
import { presentDevices, type PciFacts } from '../probes/pci.js';
import type { ServiceFacts } from '../probes/services.js';
import type { StorageFacts } from '../probes/storage/storage.js';
import type { UsbFacts } from '../probes/usb.js';
import { isPassingDevice, isPassingDisk, isPassingLink, isPassingService } from './passing.js';

/** A `setting` is chosen by someone. `activity` differs between healthy twins, and from hour to hour. */
export type Category = 'hardware' | 'kernel' | 'os' | 'runtime' | 'setting' | 'activity';

/** How many there are of each item. One that it lacks has the count 0. */
export type Counts = Readonly<Record<string, number>>;
export type Scalar = string | number | boolean;

export interface Aspect {
  /** Starts with the name of its source. */
  fact: string;
  category: Category;
  /** Undefined if the host has no such thing, and null if it is unknown. */
  read(facts: never): Scalar | Counts | null | undefined;
  /** What a number counts, for one and for several. */
  unit?: readonly [one: string, several: string];
  /** What an item is, where each is only there or not. */
  member?: string;
  /** Fewer of these means that hardware was lost. */
  canBeLost?: boolean;
}

const plain = (category: Category, source: string, names: string): Aspect[] =>
  names.split(' ').map((name) => ({
    fact: `${source}.${name}`,
    category,
    read: (facts: Record<string, Scalar | string[] | null | undefined>) => {
      const value = facts[name];
      return Array.isArray(value) ? distinct(value) : value;
    },
  }));

const amount = (
  fact: string,
  unit: Aspect['unit'],
  read: (facts: never) => number | null | undefined,
): Aspect => ({ fact, category: 'hardware', unit, read, canBeLost: true });

const aspect = (
  category: Category,
  fact: string,
  read: (facts: never) => ReturnType<Aspect['read']>,
  wording?: Pick<Aspect, 'unit' | 'member'>,
): Aspect => ({ fact, category, read, ...wording });

function counted(items: readonly string[]): Counts {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return Object.fromEntries(counts);
}

function distinct(values: readonly (Scalar | null | undefined)[]): string | null | undefined {
  if (values.includes(null)) return null;
  const known = values.filter((value) => value !== undefined).map(String);
  return [...new Set(known)].toSorted().join(', ') || undefined;
}

const ofGpus = (category: Category, field: keyof Gpu) =>
  aspect(category, `gpu.${field}`, ({ devices, heldLabels }: GpuFacts) =>
    // A card's own driver gave some of these, and is not bound now.
    heldLabels.length > 0 && field !== 'driver' ? null : distinct(devices.map((gpu) => gpu[field])),
  );
const ownLinks = ({ links }: NetworkFacts) => links.filter((link) => !isPassingLink(link));
const ofLinks = (category: Category, field: keyof Link) =>
  aspect(category, `network.${field}`, (facts: NetworkFacts) =>
    distinct(ownLinks(facts).map((link) => link[field])),
  );
const ownDisks = ({ disks }: StorageFacts) =>
  disks.filter((disk) => !disk.removable && !isPassingDisk(disk) && disk.sizeBytes > 0);

/** In the order in which people are told. */
export const ASPECTS: readonly Aspect[] = [
  amount('gpu.count', ['GPU', 'GPUs'], ({ devices }: GpuFacts) => devices.length),
  ofGpus('hardware', 'model'),
  ofGpus('setting', 'memoryGib'),
  ofGpus('setting', 'driver'),
  ofGpus('setting', 'driverVersion'),
  ...plain('hardware', 'arch', 'name'),
  ...plain('hardware', 'cpu', 'modelName hypervisor'),
  amount('cpu.sockets', ['CPU socket', 'CPU sockets'], (cpu: CpuFacts) => cpu.sockets),
  amount('cpu.cores', ['CPU core', 'CPU cores'], (cpu: CpuFacts) => cpu.cores),
  {
    ...amount('cpu.threads', ['CPU thread', 'CPU threads'], (cpu: CpuFacts) => cpu.threads),
    canBeLost: false,
  },
  amount('memory.gib', ['GiB of memory', 'GiB of memory'], ({ gib }: MemoryFacts) => gib),
  ...plain('hardware', 'numa', 'nodes'),
  amount('storage.count', ['disk', 'disks'], (facts: StorageFacts) => ownDisks(facts).length),
  aspect(
    'hardware',
    'storage.disks',
    (facts: StorageFacts) =>
      ownDisks(facts).some(({ model }) => model === null)
        ? null
        : counted(
            ownDisks(facts).map(({ model, sizeBytes }) =>
              `${model ?? ''} (${Math.round(sizeBytes / 1e9)} GB)`.trim(),
            ),
          ),
    { unit: ['disk', 'disks'] },
  ),
  {
    ...aspect('hardware', 'pci.devices', (facts: PciFacts) =>
      counted(
        presentDevices(facts)
          .filter((device) => !isPassingDevice(device))
          .map((device) => `${device.class} ${device.vendor}:${device.device}`),
      ),
    ),
    unit: ['PCI device', 'PCI devices'],
    canBeLost: true,
  },
  ...plain('hardware', 'system', 'vendor product biosVersion'),
  ...plain('hardware', 'cloud', 'provider instanceType'),
  ...plain('hardware', 'security', 'tpmVersion'),
  ...plain('kernel', 'kernel', 'version'),
  ...plain('os', 'os', 'id version variant name'),
  ...plain('runtime', 'runtime', 'name version defaultHandler snapshotter handlers'),
  // Only the names, since the values are private.
  aspect(
    'setting',
    'kernel.cmdline',
    ({ cmdline }: KernelFacts) => (cmdline ? counted(Object.keys(cmdline)) : null),
    { member: 'kernel parameter' },
  ),
  ...plain('setting', 'cpu', 'microarchitecture smt governor turbo'),
  ...plain('setting', 'memory', 'swapOn'),
  aspect(
    'setting',
    'memory.hugePages',
    ({ hugePages }: MemoryFacts) =>
      Object.fromEntries(hugePages.map(({ size, pages }) => [size, pages])),
    { unit: ['huge page of', 'huge pages of'] },
  ),
  ...plain('setting', 'platform', 'cgroupVersion btf realtime kvm iommu'),
  ...plain('setting', 'security', 'selinux apparmor fips secureBoot sev sevSnp tdx sgx'),
  ...plain('setting', 'userns', 'running'),
  // A pod that takes a card, or a driver that is not loaded yet, hides its links. PCI shows a loss.
  {
    ...aspect('setting', 'network.count', (facts: NetworkFacts) => ownLinks(facts).length),
    unit: ['network link', 'network links'],
  },
  ofLinks('setting', 'driver'),
  ofLinks('setting', 'mtu'),
  ...plain('setting', 'network', 'maxSpeedMbps rdmaDevices'),
  aspect(
    'activity',
    'network.linksUp',
    (facts: NetworkFacts) =>
      ownLinks(facts).some(({ state }) => state === null)
        ? null
        : ownLinks(facts).filter(({ state }) => state === 'up').length,
    { unit: ['link up', 'links up'] },
  ),
  aspect(
    'activity',
    'usb.devices',
    ({ devices }: UsbFacts) => counted(devices.map(({ vendor, device }) => `${vendor}:${device}`)),
    { unit: ['USB device', 'USB devices'] },
  ),
  aspect('activity', 'modules.loaded', ({ loaded }: ModuleFacts) => counted(loaded), {
    member: 'module',
  }),
  aspect(
    'activity',
    'services.running',
    ({ running }: ServiceFacts) => counted(running.filter((name) => !isPassingService(name))),
    { member: 'service' },
  ),
];

const BY_FACT = new Map(ASPECTS.map((each) => [each.fact, each]));

export const aspectOf = (fact: string) => BY_FACT.get(fact);
