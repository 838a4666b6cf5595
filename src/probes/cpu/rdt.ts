// https://docs.kernel.org/filesystems/resctrl.html
import type { HostFiles } from '../../host/files.js';
import { readInteger } from '../sysfs.js';
import type { CpuIdentity } from './cpuinfo.js';
import { hasAll } from './flags.js';

const FLAGS_OF = {
  RDTMON: 'cqm cqm_llc',
  RDTCMT: 'cqm cqm_llc cqm_occup_llc',
  RDTMBM: 'cqm cqm_llc cqm_mbm_total cqm_mbm_local',
  RDTL3CA: 'rdt_a cat_l3',
  RDTL2CA: 'rdt_a cat_l2',
  RDTMBA: 'rdt_a mba',
};

/** What the processor offers to monitor and share out its caches and memory bandwidth. */
export function readRdt(files: HostFiles, { flags, vendor }: CpuIdentity): Record<string, string> {
  const rdt: Record<string, string> = {};
  for (const [name, words] of Object.entries(FLAGS_OF))
    if (hasAll(flags, words)) rdt[name] = 'true';
  // Other makers' `mba` is another interface, which RDTMBA does not stand for.
  if (vendor !== 'intel') delete rdt.RDTMBA;
  const classes = rdt.RDTL3CA && readInteger(files, '/sys/fs/resctrl/info/L3/num_closids');
  // The default group takes one.
  if (classes) rdt.RDTL3CA_NUM_CLOSID = String(classes - 1);
  return rdt;
}
