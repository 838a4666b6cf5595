import type { HostFiles } from '../../host/files.js';
import { readKernelRelease } from '../kernel.js';
import { orUnknown } from '../sysfs.js';
import type { CpuIdentity } from './cpuinfo.js';
import { hasInDeviceTree } from './device-tree.js';
import { instructionSetOf } from './flags.js';
import { countNumaNodes } from './topology.js';

// The first release that reads sockets from a device tree. Earlier ones show each cluster as one.
const FIRST_LEVEL_WITH_SOCKETS = 6000;
// Machines with these cores have ACPI, even if a copy of their /sys leaves it out.
const SERVER_CORE = /^(neoverse|ampere|thunderx)/;

/** The sockets behind the kernel's packages, which on a board can be clusters of one chip's cores. */
export function countSockets(
  files: HostFiles,
  cpu: CpuIdentity & { hypervisor: string | null },
  packages: number | null,
): number | null {
  const set = instructionSetOf(cpu);
  const mayBeBoard = (set === 'arm' || set === 'riscv') && (cpu.hypervisor ?? 'none') === 'none';
  if (packages === null || packages === 1 || !mayBeBoard || !showsClusters(files, cpu))
    return packages;
  // Each socket has memory of its own.
  const nodes = countNumaNodes(files) ?? 1;
  if (nodes === 1) return 1;
  return nodes >= packages ? packages : null;
}

function showsClusters(files: HostFiles, cpu: CpuIdentity): boolean {
  if (files.exists('/sys/firmware/acpi')) return false;
  const hasTree = ['model', 'compatible'].some((entry) => hasInDeviceTree(files, entry));
  if (hasTree && !hasInDeviceTree(files, 'cpus/cpu-map/socket1')) return true;
  if (SERVER_CORE.test(cpu.microarchitecture ?? '')) return false;
  return orUnknown(() => readKernelRelease(files).level < FIRST_LEVEL_WITH_SOCKETS) === true;
}
