import type { HostFiles } from '../host/files.js';
import { UnavailableError, type Probe, type ProbeInput } from './probe.js';
import { ifTrue, ifWanted, listInSys, orUnknown, readInteger } from './sysfs.js';

const GIB = 2 ** 30;
const MEMINFO = '/proc/meminfo';
const ND_DEVICES = '/sys/bus/nd/devices';
const HUGE_PAGES = '/sys/kernel/mm/hugepages';
/** How much of the installed memory the firmware and the kernel may have reserved. */
const MOST_RESERVED = 0.07;

export interface MemoryFacts {
  gib: number | null;
  totalBytes: number | null;
  swapBytes: number | null;
  swapOn: boolean | null;
  hugePages: { size: string; pages: number }[];
  persistent: boolean;
  persistentDax: boolean;
  persistentDevices: { name: string; type?: string; mode?: string }[] | null;
}

export const memory: Probe<MemoryFacts> = {
  name: 'memory',
  doc: `The size and the swap space come from the host's \`${MEMINFO}\`.`,
  facts: {
    gib: ['int', 'The installed memory in GiB, [rounded up to a usual size](sources.md#memory)'],
    totalBytes: ['int', 'The memory that the kernel can use'],
    swapBytes: ['int', 'The size of the swap space'],
    swapOn: ['bool', '`/proc/swaps` lists some swap space'],
    hugePages: [
      'list',
      'Each size of huge page that the kernel supports',
      {
        size: ['string', 'The size, such as `2Mi`'],
        pages: ['int', 'The number of pages that are set aside'],
      },
    ],
    persistent: ['bool', 'The host has persistent memory'],
    persistentDax: ['bool', 'Some persistent memory is a DAX device'],
    persistentDevices: [
      'list',
      'Each device on the bus for persistent memory',
      {
        name: ['string', "The device's name, such as `namespace0.0`"],
        type: ['string', "The device's type, such as `nd_namespace_pmem`"],
        mode: ['string', "The device's mode, such as `fsdax`"],
      },
    ],
  },
  added: ['swapOn', 'persistentDevices'],
  labels: [
    {
      key: 'memory.gib',
      example: '64',
      doc: 'The installed memory in GiB, [rounded up to a usual size](sources.md#memory)',
      fact: 'gib',
    },
    {
      key: 'memory.swap',
      example: 'false',
      doc: 'Whether swap is on',
      fact: 'swapBytes',
      value: (f) => (f.swapBytes === null ? null : f.swapBytes > 0),
    },
    {
      key: 'memory.hugepages-SIZE',
      example: 'true',
      doc: 'Huge pages of this size, such as `2Mi` or `1Gi`, are set aside',
      fact: 'hugePages',
      members: (f) => f.hugePages.map(({ size, pages }) => [size, ifTrue(pages > 0)]),
    },
    {
      key: 'memory.persistent',
      example: 'true',
      doc: 'The host has persistent memory',
      fact: 'persistent',
      value: (f) => ifTrue(f.persistent),
    },
  ],
  read(input) {
    const bytes = readTotals(input);
    if (typeof bytes === 'string') {
      const rest = orUnknown(() => readDetails(input));
      const known = rest ? { gib: null, totalBytes: null, swapBytes: null, ...rest } : undefined;
      throw new UnavailableError<MemoryFacts>(bytes, known);
    }
    return {
      gib: installedGib(bytes.total),
      totalBytes: bytes.total,
      swapBytes: bytes.swap,
      ...readDetails(input),
    };
  },
};

/** The sizes in bytes, or why there are none to be had. */
function readTotals({ host }: ProbeInput) {
  const text = host.files.readValue(MEMINFO);
  if (text === undefined) return `the host root has no ${MEMINFO}`;
  const [total, swap] = ['Mem', 'Swap'].map((kind) => {
    const kib = new RegExp(`^[ \\t]{0,16}${kind}Total:\\s*(\\d{1,13}) +kB`, 'im').exec(text)?.[1];
    return kib === undefined ? null : Number(kib) * 1024;
  });
  if (!total) throw new Error(`${MEMINFO} does not give the size of memory`);
  if (host.mayBeOwnMemory(total)) return `${MEMINFO} may show the pod's memory, not the host's`;
  return { total, swap: swap ?? null };
}

/**
 * Plain rounding would split a pool: 64 GiB machines report either side of 62. Usual sizes have
 * at most four significant bits.
 */
export function installedGib(usableBytes: number): number {
  // A limit set from outside gives a whole number of GiB, give or take a little.
  const usable = Math.max(usableBytes / GIB - 1 / 64, 1);
  const step = Math.max(2 ** (Math.floor(Math.log2(usable)) - 3), 1);
  const usual = Math.ceil(usable / step) * step;
  return usable >= usual * (1 - MOST_RESERVED) ? usual : Math.ceil(usable);
}

function readDetails({ host: { files }, demand }: ProbeInput) {
  const readSize = (name: string) => {
    const kib = Number(/^hugepages-(\d+)kB$/.exec(name)?.[1]);
    return kib
      ? {
          size: quantity(kib),
          pages: readInteger(files, `${HUGE_PAGES}/${name}/nr_hugepages`) ?? 0,
        }
      : [];
  };
  return {
    swapOn: ifWanted(demand.wants('swapOn'), () => isSwapOn(files)),
    hugePages: files.about('hugePages', () => listInSys(files, HUGE_PAGES).flatMap(readSize)),
    ...files.about('persistent', () => readPersistent(files)),
    persistentDevices: demand.wants('persistentDevices') ? readPersistentDevices(files) : null,
  };
}

function isSwapOn(files: HostFiles): boolean | null {
  // The first line is a heading.
  const lines = files.read('/proc/swaps')?.trim();
  return lines ? lines.includes('\n') : null;
}

function readPersistentDevices(files: HostFiles) {
  return listInSys(files, ND_DEVICES).map((name) => {
    // A device that has no driver refuses some reads.
    const read = (file: string) =>
      orUnknown(() => files.readValue(`${ND_DEVICES}/${name}/${file}`)) ?? undefined;
    return { name, type: read('devtype'), mode: read('mode') };
  });
}

function readPersistent(files: HostFiles) {
  const devices = listInSys(files, ND_DEVICES);
  const hasDax = listInSys(files, '/sys/bus/dax/devices').some((name) =>
    // Other DAX devices are ordinary memory.
    files.realPath(`/sys/bus/dax/devices/${name}`).includes('/ndbus'),
  );
  return {
    persistent: hasDax || devices.some((name) => /^(region|namespace|nmem)/.test(name)),
    persistentDax: hasDax || devices.some((name) => name.startsWith('dax')),
  };
}

/** As Kubernetes names the resource. */
function quantity(kib: number): string {
  if (kib % 2 ** 20 === 0) return `${kib / 2 ** 20}Gi`;
  return kib % 1024 === 0 ? `${kib / 1024}Mi` : `${kib}Ki`;
}
