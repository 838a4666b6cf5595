// Which probes to read, and what to ask of each.
import type { Config } from '../config/config.js';
import { Demand } from '../probes/demand.js';
import { PROBES } from '../probes/list.js';
import type { Probe } from '../probes/probe.js';
import type { ProbeJob } from '../probes/read-host.js';
import type { HostFacts } from '../probes/reading.js';

/** The paths of all the facts that rules, NFD mode and NFD's objects read. */
export function pathsRead({ rules, nfd, nfdObjects }: Config, facts: HostFacts): Set<string> {
  const paths = new Set([...(nfd?.reads ?? []), ...(nfdObjects?.reads(facts) ?? [])]);
  for (const { reads } of rules) for (const path of reads) paths.add(path);
  return paths;
}

/** A probe that gives no label runs only if something reads it. */
export function isNeeded({ name, labels }: Probe, paths: ReadonlySet<string>): boolean {
  return labels.length > 0 || paths.has(name);
}

/** With `allFacts`, these are all the probes but the ones that would add labels. */
export function probesToRead(config: Config, facts: HostFacts, allFacts = false): ProbeJob[] {
  const paths = pathsRead(config, facts);
  return PROBES.filter(
    (probe) =>
      !config.disabledProbes.includes(probe.name) &&
      (isNeeded(probe, paths) || (allFacts && !probe.files)),
  ).map((probe) => ({ probe, demand: Demand.of(probe.name, paths, allFacts) }));
}
