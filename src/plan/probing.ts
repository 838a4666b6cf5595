// Which probes to read, and what to ask of each.
import type { Config } from '../config/config.js';
import { covers } from '../model/key-set.js';
import { isInDomain, isOwnKey, NFD_DOMAIN } from '../model/keys.js';
import { Demand } from '../probes/demand.js';
import { keysOf } from '../probes/labels.js';
import { PROBES } from '../probes/list.js';
import type { Probe } from '../probes/probe.js';
import type { ProbeJob } from '../probes/read-host.js';
import type { HostFacts } from '../probes/reading.js';
import { isInReports, reportDemand } from '../probes/report-demand.js';
import { testedKeys, withoutPools, withRulesOf, type Membership } from './pools.js';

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

/** All that `probesToRead` gives, and what a report holds besides. */
export function probesForReport(config: Config, facts: HostFacts): ProbeJob[] {
  const paths = pathsRead(config, facts);
  return PROBES.filter(
    (probe) =>
      !config.disabledProbes.includes(probe.name) &&
      (isNeeded(probe, paths) || isInReports(probe.name)),
  ).map((probe) => ({ probe, demand: reportDemand(probe.name, paths) }));
}

/**
 * The config to probe under, with the rules of the Node's own pools and no others. A probe that a
 * pool turns off, or may do so, is not read, unless a selector could depend on it.
 */
export function configInPools(
  config: Config,
  facts: HostFacts,
  memberships: readonly Membership[] = [],
): Config {
  if (config.pools.length === 0) return config;
  const isIn = (name: string) => memberships.find(({ pool }) => pool.name === name)?.isIn;
  const off = config.pools.flatMap(({ name, disabledProbes }) =>
    isIn(name) === false ? [] : disabledProbes,
  );
  const kept = probesBehindSelectors(config, facts);
  return {
    ...withRulesOf(memberships, config),
    disabledProbes: [...config.disabledProbes, ...off.filter((name) => !kept.includes(name))],
  };
}

function probesBehindSelectors(config: Config, facts: HostFacts): string[] {
  const tested = testedKeys(config);
  const paths = pathsRead(
    {
      ...withoutPools(config),
      nfd: tested.some((key) => isInDomain(key, NFD_DOMAIN)) ? config.nfd : undefined,
      nfdObjects: tested.every(isOwnKey) ? undefined : config.nfdObjects,
    },
    facts,
  );
  const isBehind = (probe: Probe): boolean =>
    paths.has(probe.name) ||
    paths.has('node.labels') ||
    probe.files !== undefined ||
    tested.some((key) => covers(keysOf(probe), key)) ||
    PROBES.some((other) => other.needs?.includes(probe.name) && isBehind(other));
  return PROBES.filter(isBehind).map(({ name }) => name);
}
