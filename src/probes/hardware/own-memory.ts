// The machine's own memory, without what a driver brings online: a GPU's, CXL's or dax/kmem's.
import type { HostFiles } from '../../host/files.js';
import { NODES } from '../cpu/topology.js';
import type { ProbeInput } from '../probe.js';
import { listOptional, readInteger } from '../sysfs.js';

const BLOCKS = '/sys/devices/system/memory';
const KMEM_DEVICES = '/sys/bus/dax/drivers/kmem';

/** In KiB. It is `MemTotal`, unless a driver has added to that. */
export function readOwnMemory({ host, remember }: ProbeInput): number | undefined {
  const { files } = host;
  const total = totalIn(files, '/proc/meminfo');
  if (!total || host.mayBeOwnMemory(total * 1024)) return undefined;
  const kmem = readKmem(files);
  const nodes = (files.list(NODES) ?? []).flatMap((name) => /^node(\d+)$/.exec(name)?.[1] ?? []);
  const totalOf = (node: string) => totalIn(files, `${NODES}/node${node}/meminfo`) ?? 0;
  const isAdded = (node: string) =>
    nodes.length > 1 &&
    files.readValue(`${NODES}/node${node}/cpulist`) === '' &&
    (kmem.has(node) || !remember(`${node} ${totalOf(node)}`, () => wasFilledAtBoot(files, node)));
  const added = nodes.filter(isAdded);
  const own = nodes.filter((node) => !added.includes(node));
  const mixedIn = sum(own, (node) => onlinePart(files, node, kmem.get(node) ?? 0));
  if (added.length === 0 && mixedIn === 0) return total;

  // Unlike a difference, this sum stands still while memory is coming online.
  const kib = (sum(own, totalOf) || total - sum(added, totalOf)) - mixedIn;
  // A container's total may be less.
  return kib > 0 ? Math.min(kib, total) : total;
}

const sum = (nodes: string[], sizeOf: (node: string) => number) =>
  nodes.reduce((kib, node) => kib + sizeOf(node), 0);

function totalIn(files: HostFiles, file: string): number | undefined {
  return Number(/\bMemTotal:\s*(\d+) +kB/i.exec(files.readValue(file) ?? '')?.[1]) || undefined;
}

/** The bytes that dax/kmem has given to each node. */
function readKmem(files: HostFiles): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const name of listOptional(files, KMEM_DEVICES)) {
    const path = `${KMEM_DEVICES}/${name}`;
    const node = name.startsWith('dax') && files.readValue(`${path}/target_node`);
    if (node) sizes.set(node, (sizes.get(node) ?? 0) + (readInteger(files, `${path}/size`) ?? 0));
  }
  return sizes;
}

/** In KiB. Only root can see where the added blocks lie, so the node's offline ones count as such. */
function onlinePart(files: HostFiles, node: string, addedBytes: number): number {
  if (addedBytes === 0) return 0;
  const blockBytes = Number.parseInt(files.readValue(`${BLOCKS}/block_size_bytes`) ?? '', 16) || 1;
  const offline = (files.list(`${NODES}/node${node}`) ?? []).filter(
    (name) => /^memory\d+$/.test(name) && readInteger(files, `${BLOCKS}/${name}/online`) === 0,
  );
  return (Math.max(Math.floor(addedBytes / blockBytes) - offline.length, 0) * blockBytes) / 1024;
}

/**
 * Some machines boot with memory that has no CPU. The kernel keeps some pages of such memory for
 * itself, and none of what is added later.
 */
function wasFilledAtBoot(files: HostFiles, node: string): boolean {
  return (files.read('/proc/zoneinfo') ?? '')
    .split(/^Node /m)
    .filter((zone) => zone.startsWith(`${node},`) && !/^\d+, zone\s+(Movable|Device)/.test(zone))
    .some((zone) => pagesIn(zone, /^\s+present\s+(\d+)/m) > pagesIn(zone, /^\s+managed\s+(\d+)/m));
}

const pagesIn = (zone: string, line: RegExp) => Number(line.exec(zone)?.[1]);
