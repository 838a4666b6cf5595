// The machine's threads, with those that someone has taken offline.
import type { HostFiles } from '../../host/files.js';
import type { CpuFacts } from '../cpu/cpu.js';
import { hasInDeviceTree } from '../cpu/device-tree.js';
import { instructionSetOf } from '../cpu/flags.js';
import { CPUS, readOfflineCpus } from '../cpu/topology.js';
import { UnavailableError } from '../probe.js';

/** Throws if a whole socket may be offline, because the kernel then shows no trace of it. */
export function countOwnThreads(files: HostFiles, cpu: CpuFacts): number | null {
  const { threads, sockets } = cpu;
  const offline = threads ? readOfflineCpus(files, threads).length : 0;
  if (!threads || offline === 0) return threads;
  const control = files.readValue(`${CPUS}/smt/control`) ?? '';
  if (/^(off|forceoff|\d+)$/.test(control) || keepsCpusOffline(files, cpu)) return threads;

  // If SMT is on and no core has two threads online, each core accounts for one offline thread.
  const unplaced = offline - (control === 'on' && cpu.smt === false ? threads : 0);
  const all = threads + offline;
  if (sockets && unplaced >= all / (sockets + 1))
    throw new UnavailableError(
      `${offline} of ${all} CPUs are offline, so the number of sockets is unknown`,
    );
  return all;
}

/** A partition's spare capacity and a board's power mode leave CPUs offline in ordinary use. */
function keepsCpusOffline(files: HostFiles, cpu: CpuFacts): boolean {
  const set = instructionSetOf(cpu);
  if (set === 'power' || set === 's390') return true;
  return cpu.hypervisor === 'none' && hasInDeviceTree(files, 'model');
}
