// The machine's own memory, without what a driver brings online: a GPU's, CXL's or dax/kmem's.
import type { HostFiles } from '../../host/files.js';
import type { ProbeInput } from '../probe.js';

const NODES = '/sys/devices/system/node';
const KMEM_DEVICES = '/sys/bus/dax/drivers/kmem';

/** In KiB. It is `MemTotal`, unless there is a NUMA node that a driver fills. */
export function readOwnMemory(
  files: HostFiles,
  remember: ProbeInput['remember'],
): number | undefined {
  const total = totalIn(files, '/proc/meminfo');
  const nodes = (files.list(NODES) ?? []).flatMap((name) => /^node(\d+)$/.exec(name)?.[1] ?? []);
  const totalOf = (node: string) => totalIn(files, `${NODES}/node${node}/meminfo`) ?? 0;
  const added = nodes.filter(
    (node) =>
      nodes.length > 1 &&
      files.readValue(`${NODES}/node${node}/cpulist`) === '' &&
      (isKmemTarget(files, node) ||
        !remember(`node ${node} ${totalOf(node)}`, () => wasFilledAtBoot(files, node))),
  );
  if (!total || added.length === 0) return total;
  const sum = (some: string[]) => some.reduce((kib, node) => kib + totalOf(node), 0);
  // Unlike a difference, this sum stands still while memory is coming online. A container's total may be less.
  const own = sum(nodes.filter((node) => !added.includes(node)));
  return own > 0 ? Math.min(own, total) : Math.max(total - sum(added), 0);
}

function totalIn(files: HostFiles, file: string): number | undefined {
  return Number(/\bMemTotal:\s*(\d+) kB/.exec(files.readValue(file) ?? '')?.[1]) || undefined;
}

function isKmemTarget(files: HostFiles, node: string): boolean {
  return (files.list(KMEM_DEVICES) ?? []).some(
    (name) =>
      name.startsWith('dax') && files.readValue(`${KMEM_DEVICES}/${name}/target_node`) === node,
  );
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
