// Finds the start-up gate's requirements that depend on a probe which the config turns off.
import { DEFAULT_CONFIG, type Config, type Pool } from '../../../config/config.js';
import { problemAt, type Path } from '../../../config/problem.js';
import { covers } from '../../../model/key-set.js';
import type { Requirement } from '../../../model/selector.js';
import { keysOf } from '../../../probes/labels.js';
import { PROBES } from '../../../probes/list.js';
import type { Rule } from '../../../rules/rule.js';
import type { Remark } from './finding.js';

/** Warnings, and not errors, because a feature file could still give the label. */
export function remarksOnRequirements(settings: Partial<Config>): Remark[] {
  const config = { ...DEFAULT_CONFIG, ...settings };
  const remarks = (path: Path, require: readonly Requirement[], pool?: Pool) =>
    require.flatMap((requirement): Remark | [] => {
      const probe = probeInTheWay(requirement, config, pool);
      if (probe === undefined) return [];
      const cause = `the requirement ${requirement.text} needs the probe ${probe}, which is turned off, so the start-up gate would stay shut`;
      return { ...problemAt(path, cause), severity: 'warning' };
    });
  const notYetNamed = config.require.filter((each) => !probeInTheWay(each, config));
  return [
    ...remarks(['require'], config.require),
    ...config.pools.flatMap((pool, index) => [
      ...remarks(['pools', index, 'require'], pool.require, pool),
      ...remarks(['pools', index, 'probes'], notYetNamed, pool),
    ]),
  ];
}

/** Set if each thing in the config that could give the label needs a probe that is off. */
function probeInTheWay(requirement: Requirement, config: Config, pool?: Pool): string | undefined {
  const { key } = requirement;
  // A Node may be in several pools, so the labels and rules of them all count.
  const isFixed = [config, ...config.pools].some(({ labels }) => labels.has(key));
  if (isFixed || requirement.isMetBy(undefined)) return undefined;
  const off = [...config.disabledProbes, ...(pool?.disabledProbes ?? [])];
  const stopped = stoppedRules(config.rules, off);
  const obstacles = [
    ...PROBES.filter((probe) => covers(keysOf(probe), key)).map(({ name }) =>
      off.includes(name) ? name : undefined,
    ),
    ...config.rules.filter(({ keys }) => covers(keys, key)).map((rule) => stopped.get(rule)),
  ];
  return obstacles.includes(undefined) ? undefined : obstacles[0];
}

/** Each rule that reads one of these probes, itself or through an earlier rule, with that probe. */
function stoppedRules(rules: readonly Rule[], off: readonly string[]): Map<Rule, string> {
  const stopped = new Map<Rule, string>();
  for (const rule of rules) {
    const isRead = ({ name, pool = rule.pool }: Rule) =>
      pool === rule.pool && rule.reads.has(`rules.${name}`);
    const probe =
      off.find((name) => rule.reads.has(name)) ??
      [...stopped].find(([earlier]) => isRead(earlier))?.[1];
    if (probe !== undefined) stopped.set(rule, probe);
  }
  return stopped;
}
