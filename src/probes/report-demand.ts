// What a report asks of the probes, beyond what the config reads.
import { Demand } from './demand.js';

/** The first two cost much to read, and the others read only what a rule names. */
const LEFT_OUT = ['kconfig', 'inventory', 'sysctl', 'paths'];
/** These give all their facts unasked, and a new demand would only repeat their requests. */
const ALWAYS_WHOLE = ['cloud', 'runtime'];

/** These describe pods more than the host. */
export const FACTS_OF_PODS: Readonly<Record<string, readonly string[]>> = {
  network: ['functionLinks'],
  storage: ['blockDevices'],
};

export const isInReports = (probe: string) => !LEFT_OUT.includes(probe);

export function reportDemand(probe: string, reads: Iterable<string>): Demand {
  const isForAll = isInReports(probe) && !ALWAYS_WHOLE.includes(probe);
  return Demand.of(probe, reads, isForAll, FACTS_OF_PODS[probe]);
}
