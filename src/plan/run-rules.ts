import { isDeepStrictEqual } from 'node:util';
import { defineSource, type Source } from '../model/source.js';
import { MAX_STEPS, type Effort, type Rule, type RuleRun } from '../rules/rule.js';
import { ruleSource } from '../rules/source.js';
import { outsidePool, type Membership } from './pools.js';
import type { RuleView } from './rule-view.js';

const ALLOWED_FOR_ALL: Effort = { steps: 50_000_000, offers: 5000 };
/** What each rule still gets once the others have used all that up. It is ample for an ordinary one. */
const ALLOWED_AT_LEAST: Effort = { steps: 100_000, offers: 5 };

export type RuleRuns = ReadonlyMap<Rule, RuleRun>;

/**
 * Adds each rule to the answers in turn. An earlier run stands if all that it read is the same.
 * Once `steps` are used up, the rules that need to run are left pending.
 */
export function runRules(
  rules: readonly Rule[],
  view: RuleView,
  earlier: readonly RuleRuns[],
  steps: number,
  memberships: readonly Membership[],
): { runs: RuleRuns; isComplete: boolean } {
  const stands = ({ used, allowed: before, reads }: RuleRun, allowed: Effort) =>
    (isDeepStrictEqual(before, allowed) || (isWithin(used, before) && isWithin(used, allowed))) &&
    reads.every(([question, reply]) => isDeepStrictEqual(view.ask(question), reply));
  const runs = new Map<Rule, RuleRun>();
  const left = { ...ALLOWED_FOR_ALL };
  const mayLoseProbes = memberships.some(({ pool, gap }) => gap && pool.disabledProbes.length > 0);
  let [stepsThisTurn, isComplete] = [0, true];

  for (const rule of rules) {
    const membership = memberships.find(({ pool }) => pool.name === rule.pool);
    if (membership && !membership.isIn) {
      const { name, kind, parent, keys } = ruleSource(rule, undefined);
      view.add(rule, defineSource({ name, kind, parent, keys, ...outsidePool(membership) }));
      continue;
    }
    const allowed = {
      steps: Math.max(Math.min(left.steps, MAX_STEPS), ALLOWED_AT_LEAST.steps),
      offers: Math.max(left.offers, ALLOWED_AT_LEAST.offers),
    };
    let run = earlier.map((each) => each.get(rule)).find((each) => each && stands(each, allowed));
    if (!run) {
      run = stepsThisTurn < steps ? rule.run(view, allowed) : undefined;
      stepsThisTurn += run?.used.steps ?? 0;
    }
    if (run) {
      runs.set(rule, run);
      left.steps -= Math.min(run.used.steps, allowed.steps);
      left.offers -= run.offers.length;
    } else isComplete = false;
    // A rule that reads a disabled probe gives nothing at all, so even a partial result may be wrong.
    if (run && mayLoseProbes && run.state !== 'ok' && run.offers.length > 0)
      run = { ...run, matched: undefined, offers: [], unknown: rule.keys };
    view.add(rule, inPool(ruleSource(rule, run), membership));
  }
  return { runs, isComplete };
}

function inPool(source: Source, membership: Membership | undefined): Source {
  if (!membership) return source;
  return {
    ...source,
    accountOf(id) {
      const { whyNot, evidence } = source.accountOf(id);
      return { whyNot, evidence: [membership.reason, ...evidence] };
    },
  };
}

function isWithin(used: Effort, allowed: Effort): boolean {
  return used.steps <= allowed.steps && used.offers <= allowed.offers;
}
