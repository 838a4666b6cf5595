// Which pools the Node is in. Selectors are judged as if there were no pools, so none depends on a pool.
import type { Config, Pool } from '../config/config.js';
import { covers, keySet } from '../model/key-set.js';
import type { Requirement } from '../model/selector.js';
import { CONFIG_SOURCE, defineSource, offersOf, type Source } from '../model/source.js';
import { DISABLED, type HostFacts, type Reading } from '../probes/reading.js';
import { decidingGap, type Gap, type RuleInputs } from '../rules/rule.js';

export interface Membership {
  pool: Pool;
  /** Undefined if the selector cannot be judged, and `gap` then says why. */
  isIn: boolean | undefined;
  gap?: Gap;
  /** In words, for `explain`. */
  reason: string;
}

const MAY_BE_OFF: Reading = { state: 'unavailable', error: 'a pool may turn it off' };

export function testedKeys({ pools }: Config): string[] {
  return pools.flatMap(({ selector }) => selector.map(({ key }) => key));
}

/** The config that selectors are judged under. It has the rules up to the last that could give a tested key. */
export function withoutPools(config: Config): Config {
  const tested = testedKeys(config);
  const rules = config.rules.filter(({ pool }) => pool === undefined);
  const last = rules.findLastIndex(({ keys }) => tested.some((key) => covers(keys, key)));
  return { ...config, pools: [], rules: rules.slice(0, last + 1) };
}

/** With the rules of the pools that the Node is surely in, and of no other. Only those run. */
export function withRulesOf(memberships: readonly Membership[], config: Config): Config {
  const names = memberships.filter(({ isIn }) => isIn).map(({ pool }) => pool.name);
  return {
    ...config,
    rules: config.rules.filter(({ pool }) => pool === undefined || names.includes(pool)),
  };
}

export function judgePool(pool: Pool, labels: Pick<RuleInputs, 'ask'>): Membership {
  const [gaps, unmet]: [Gap[], Requirement[]] = [[], []];
  for (const requirement of pool.selector) {
    const reply = labels.ask({ about: 'label', key: requirement.key });
    if (reply.gap) gaps.push(reply.gap);
    else if (!requirement.isMetBy(reply.value as string | undefined)) unmet.push(requirement);
  }
  const textOf = (requirements: readonly Requirement[]) =>
    requirements.map(({ text }) => text).join(',');
  if (unmet.length > 0) {
    const reason = `the Node is not in the pool ${pool.name}: without what pools give, it does not meet ${textOf(unmet)}`;
    return { pool, isIn: false, reason };
  }
  const gap = decidingGap(gaps);
  return gap
    ? {
        pool,
        isIn: undefined,
        gap,
        reason: `the selector of the pool ${pool.name} cannot be judged: ${gap.message}`,
      }
    : {
        pool,
        isIn: true,
        reason: `the Node is in the pool ${pool.name}, by ${textOf(pool.selector)}`,
      };
}

/** A probe that a pool turns off is disabled. One that a pool may turn off cannot tell. */
export function factsInPools(facts: HostFacts, memberships: readonly Membership[]): HostFacts {
  const readings = new Map(facts);
  for (const { pool, gap } of memberships) {
    for (const name of gap ? pool.disabledProbes : []) {
      if (gap?.state === 'pending') readings.delete(name);
      else readings.set(name, MAY_BE_OFF);
    }
  }
  for (const { pool, isIn } of memberships)
    for (const name of isIn ? pool.disabledProbes : []) readings.set(name, DISABLED);
  return readings;
}

/** What is known of any source in a pool that the Node is not surely in. */
export function outsidePool({
  gap,
  reason,
}: Membership): Pick<Source, 'state' | 'error' | 'accountOf'> {
  return {
    state: gap?.state ?? 'ok',
    error: gap && reason,
    accountOf: () => ({ whyNot: reason, evidence: [] }),
  };
}

export function poolSourceName({ name }: Pool): string {
  return `pool:${name}`;
}

/** Gives the pool's fixed labels. */
export function poolSource(membership: Membership): Source {
  const { pool, isIn, reason } = membership;
  return defineSource({
    name: poolSourceName(pool),
    kind: 'pool',
    parent: CONFIG_SOURCE,
    keys: { ...keySet([]), named: pool.labels },
    facts: isIn === undefined ? undefined : { matched: isIn },
    ...(isIn
      ? {
          state: 'ok',
          offers: offersOf('label', pool.labels),
          accountOf: () => ({ evidence: [reason] }),
        }
      : outsidePool(membership)),
  });
}
