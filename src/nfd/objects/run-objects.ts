// Runs every rule of every object in order, within the limits.
import { isDeepStrictEqual } from 'node:util';
import { Allowance, PRINTED, STEPS } from './allowance.js';
import {
  gapOfSource,
  isFault,
  isGap,
  RULE_MATCHED,
  type Feature,
  type Features,
} from './feature.js';
import { Matched } from './matched.js';
import type { RuleObject } from './rule-objects.js';
import type { Rule } from './rule.js';
import { failedRun, keysMeantBy, runRule, type RuleRun } from './run-rule.js';
import { ANY_TEMPLATE_KEY } from './template-keys.js';

const STEPS_TO_COPY_AN_ELEMENT = 10;
const KEPT_RUNS = 2;

/**
 * A pass that is not wary does as NFD would: a rule with an error gives nothing. To a wary pass
 * such a rule cannot tell, which shows what its error may have cost.
 */
export interface Pass {
  isWary: boolean;
  runs: ReadonlyMap<Rule, RuleRun>;
  /** They include rule.matched, as the last rule left it. */
  features: Features;
}

export type Passes = Record<'plain' | 'wary', Pass>;

interface Kept {
  features: readonly (Feature | undefined)[];
  allowed: number;
  run: RuleRun;
}

/** One for each kind of pass. */
const kept = new WeakMap<Rule, Kept[]>();

export function runObjects(objects: readonly RuleObject[], given: Features, isWary: boolean): Pass {
  const matched = new Matched(given({ feature: RULE_MATCHED, elements: [] }));
  const features: Features = (use) =>
    use.feature === RULE_MATCHED ? matched.seenBy(use) : given(use);
  const [steps, lines] = [new Allowance(STEPS), new Allowance(PRINTED)];
  const runs = new Map<Rule, RuleRun>();

  for (const { name, rules, error } of objects) {
    if (error && isWary) matched.mayPrint(ANY_TEMPLATE_KEY, gapOfSource(name, 'failed'));
    const allowed = { steps: steps.forNext, lines: lines.forNext };
    const used = { steps: 0, lines: 0 };
    for (const rule of rules) {
      const backwards = rule.uses.find(({ feature }) => feature === RULE_MATCHED);
      if (backwards) used.steps += matched.sizeFor(backwards) * STEPS_TO_COPY_AN_ELEMENT;
      let run =
        used.steps > allowed.steps
          ? failedRun('the object needs too much work')
          : keptOrFresh(rule, rule.uses.map(features), allowed.steps - used.steps);
      used.steps += run.steps;
      const printed = run.printed.labels.size + run.printed.vars.size;
      if (used.lines + printed > allowed.lines)
        run = failedRun('its templates print too many keys');
      else used.lines += printed;
      runs.set(rule, run);
      record(matched, rule, run, isWary);
    }
    steps.use(Math.min(used.steps, allowed.steps));
    lines.use(used.lines);
  }
  return { isWary, runs, features };
}

/** A run stands while all that it read is the same, and the limit would not change its end. */
function keptOrFresh(rule: Rule, features: Kept['features'], allowed: number): RuleRun {
  const earlier = kept.get(rule) ?? [];
  const stands = (each: Kept) =>
    (each.allowed === allowed || each.run.steps <= Math.min(each.allowed, allowed)) &&
    features.every((feature, at) => isSame(feature, each.features[at], rule.uses[at]?.feature));
  const old = earlier.find(stands);
  if (old) return old.run;
  const run = runRule(rule, features, allowed);
  kept.set(rule, [{ features, allowed, run }, ...earlier].slice(0, KEPT_RUNS));
  return run;
}

/** Any other feature keeps its identity while it is unchanged. */
function isSame(a: Feature | undefined, b: Feature | undefined, name?: string): boolean {
  return a === b || (Boolean(name === RULE_MATCHED || a?.unknown) && isDeepStrictEqual(a, b));
}

/** Later rules see a rule's labels and then its vars, as they were written. */
function record(matched: Matched, rule: Rule, run: RuleRun, isWary: boolean): void {
  const { verdict, printed, templateGap } = run;
  if (isFault(verdict) && !isWary) return;
  matched.noteRun();
  if (verdict === false) return;
  // One rule's mistake is not that of the rules that read it.
  const doubt = isFault(verdict) ? gapOfSource(`the rule ${rule.name}`, 'failed') : verdict;
  const gap = isGap(doubt) ? doubt : templateGap;
  for (const field of ['labels', 'vars'] as const) {
    const { fixed, template } = rule[field];
    if (template && gap) matched.mayPrint(keysMeantBy(template, run), gap);
    if (!isWary || !gap) for (const [key, value] of printed[field]) matched.set(key, value);
    for (const [key, value] of fixed) {
      if (isGap(doubt)) matched.maySet(key, value, doubt);
      else matched.set(key, value);
    }
  }
}
