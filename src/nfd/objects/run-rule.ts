// Runs one rule on the features that it uses.
import { messageOf } from '../../model/errors.js';
import { clipped } from '../../model/text.js';
import { fault, firstGap, isFault, isGap, type Feature, type Gap, type Truth } from './feature.js';
import { Meter } from './meter.js';
import { GarbledTemplate, type RuleTemplate } from './rule-template.js';
import type { Rule, Settable } from './rule.js';
import { templateData, UnknownData, type Found } from './template-data.js';
import { ANY_TEMPLATE_KEY, type TemplateKeys } from './template-keys.js';
import { allOf, matchTerm, type Term } from './term.js';

const MAX_MISSES = 3;
const NOTHING_PRINTED: RuleRun['printed'] = { labels: new Map(), vars: new Map() };

export interface RuleRun {
  verdict: Truth;
  /** Which terms failed. */
  whyNot?: string;
  /** What the templates printed. */
  printed: Record<'labels' | 'vars', ReadonlyMap<string, string>>;
  /** Set if the rule matched, but its templates could not tell about all that may have matched. */
  templateGap?: Gap;
  hasGarbledTemplate?: boolean;
  steps: number;
}

/** The one place that catches a rule's failure. `features` are in the order of `rule.uses`. */
export function runRule(
  rule: Rule,
  features: readonly (Feature | undefined)[],
  allowedSteps: number,
): RuleRun {
  const meter = new Meter(allowedSteps);
  try {
    const byName = new Map(rule.uses.map(({ feature }, index) => [feature, features[index]]));
    const { found, ...judged } = judge(rule, byName, meter);
    if (judged.verdict !== true || !hasTemplate(rule))
      return { ...judged, printed: NOTHING_PRINTED, templateGap: undefined, steps: meter.steps };

    const runs = found.map((each) => templateData(each, meter));
    const print = ({ template }: Settable) =>
      new Map(
        runs.flatMap((data) => {
          const lines = template?.render(data, meter) ?? [];
          if (!(lines instanceof UnknownData)) return lines;
          judged.templateGap = firstGap(judged.templateGap, lines.gap);
          return [];
        }),
      );
    const [labels, vars] = [print(rule.labels), print(rule.vars)];
    return { ...judged, printed: { labels, vars }, steps: meter.steps };
  } catch (error) {
    const hasGarbledTemplate = error instanceof GarbledTemplate;
    return { ...failedRun(messageOf(error)), hasGarbledTemplate, steps: meter.steps };
  }
}

export function failedRun(message: string): RuleRun {
  return { verdict: fault(message), printed: NOTHING_PRINTED, steps: 0 };
}

/** The keys that one of a rule's templates might have printed in this run. */
export function keysMeantBy(template: RuleTemplate, run: RuleRun | undefined): TemplateKeys {
  return run?.hasGarbledTemplate ? ANY_TEMPLATE_KEY : template.keys;
}

function hasTemplate({ labels, vars }: Rule): boolean {
  return Boolean(labels.template ?? vars.template);
}

function judge(
  rule: Rule,
  features: ReadonlyMap<string, Feature | undefined>,
  meter: Meter,
): Pick<RuleRun, 'verdict' | 'whyNot' | 'templateGap'> & { found: Found[] } {
  const found: Found[] = [];
  const misses: (() => string)[] = [];
  const holds = (terms: readonly Term[], place: string): Truth => {
    meter.spend(1);
    const matches: Found = [];
    const { truth } = allOf(terms, (term) => {
      const match = matchTerm(term, features.get(term.feature), meter);
      const index = matches.push([term, match]) - 1;
      const about = (text = '') => `${place}[${index}] (${clipped(term.feature)}): ${text}`;
      if (match.truth === false) misses.push(() => about(match.whyNot?.()));
      return isFault(match.truth) ? { ...match, truth: fault(about(match.truth.message)) } : match;
    });
    if (truth === true) found.push(matches);
    return truth;
  };
  const mismatch = (reasons: typeof misses) => {
    const more = reasons.length > MAX_MISSES ? [`and ${reasons.length - MAX_MISSES} more`] : [];
    const whyNot = [...reasons.slice(0, MAX_MISSES).map((reason) => reason()), ...more].join('; ');
    return { verdict: false, whyNot, found };
  };

  let branchGap: Gap | undefined;
  for (const [index, terms] of rule.matchAny.entries()) {
    const truth = holds(terms, `matchAny[${index}].matchFeatures`);
    // An earlier branch that cannot tell might have ended the search before this fault.
    if (isFault(truth)) return { verdict: firstGap(branchGap, truth), found };
    if (isGap(truth)) branchGap = firstGap(branchGap, truth);
    if (truth === true && !hasTemplate(rule)) break;
  }
  const ofAny = rule.matchAny.length === 0 || found.length > 0 || (branchGap ?? false);
  if (ofAny === false) return mismatch(misses);

  const ofAll = rule.matchFeatures.length === 0 || holds(rule.matchFeatures, 'matchFeatures');
  if (ofAll === false) return mismatch(misses.slice(-1));
  if (isGap(ofAll)) return { verdict: firstGap(isGap(ofAny) ? ofAny : undefined, ofAll), found };
  return { verdict: ofAny, templateGap: branchGap, found };
}
