// https://docs.kernel.org/admin-guide/cputopology.html
import type { HostFiles } from '../../host/files.js';
import { listInSys, readInteger } from '../sysfs.js';
import { parseCpuList } from './cpu-list.js';

export const CPUS = '/sys/devices/system/cpu';

export const NODES = '/sys/devices/system/node';

export function readOnlineCpus(files: HostFiles): number[] {
  const online =
    readCpuList(files, `${CPUS}/online`) ??
    listInSys(files, CPUS)
      .filter((name) => /^cpu\d+$/.test(name) && files.readValue(`${CPUS}/${name}/online`) !== '0')
      .map((name) => Number(name.slice('cpu'.length)));
  if (online.length === 0) throw new Error(`${CPUS} shows no online CPU`);
  return online;
}

/** Each CPU is asked, because a container's list of online CPUs leaves out those that are not its own. */
export function readOfflineCpus(files: HostFiles, onlineCount: number): number[] {
  const present = readCpuList(files, `${CPUS}/present`) ?? [];
  if (present.length <= onlineCount) return [];
  return present.filter((cpu) => files.readValue(`${CPUS}/cpu${cpu}/online`) === '0');
}

/** The number of threads of each core. */
export function readCoreSizes(files: HostFiles, online: readonly number[]): number[] | null {
  return groupSizes(files, online, ['thread_siblings_list', 'core_cpus_list']) ?? null;
}

export function countPackages(files: HostFiles, online: readonly number[]): number | null {
  const sizes = groupSizes(files, online, ['core_siblings_list', 'package_cpus_list']);
  if (sizes) return sizes.length;
  const ids = new Set<number>();
  for (const cpu of online) {
    const id = readInteger(files, `${CPUS}/cpu${cpu}/topology/physical_package_id`) ?? -1;
    if (id < 0) return null;
    ids.add(id);
  }
  return ids.size;
}

/** Each online node's folder. */
export function listNumaNodes(files: HostFiles): string[] {
  return listInSys(files, NODES).flatMap((name) =>
    /^node\d+$/.test(name) ? `${NODES}/${name}` : [],
  );
}

/** Undefined on a kernel without NUMA. */
export function countNumaNodes(files: HostFiles): number | undefined {
  const nodes = listNumaNodes(files).length || readCpuList(files, `${NODES}/online`)?.length;
  if (nodes === 0) throw new Error(`${NODES}/online is empty`);
  return nodes;
}

/** Reads one list for each core or socket rather than for each CPU. Ids come second: they can be -1. */
function groupSizes(
  files: HostFiles,
  online: readonly number[],
  [name, newerName]: [string, string],
) {
  const seen = new Set<number>();
  const sizes: number[] = [];
  for (const cpu of online) {
    if (seen.has(cpu)) continue;
    const directory = `${CPUS}/cpu${cpu}/topology`;
    const siblings =
      readCpuList(files, `${directory}/${name}`) ?? readCpuList(files, `${directory}/${newerName}`);
    if (siblings?.length === 0) throw new Error(`${directory} has an empty list`);
    if (!siblings?.includes(cpu)) return undefined;
    for (const sibling of siblings) seen.add(sibling);
    sizes.push(siblings.length);
  }
  return sizes;
}

function readCpuList(files: HostFiles, file: string): number[] | undefined {
  const text = files.readValue(file);
  const list = text === undefined ? undefined : parseCpuList(text);
  if (text !== undefined && !list) throw new Error(`${file} is not a list of ranges`);
  return list;
}
