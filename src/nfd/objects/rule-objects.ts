// The NodeFeatureRules of a listing, checked and compiled in the order in which they run.
import { compareText } from '../../model/collections.js';
import { NO_KEYS, unionOf, type KeySet } from '../../model/key-set.js';
import { admit, Allowance, PARTS } from './allowance.js';
import type { Use } from './feature.js';
import { pathsOf } from './host-features.js';
import { isReference, keysOf, parseReference } from './keys.js';
import { NFD_RULES, type NfdObject } from './readings.js';
import { compileRule, type Rule } from './rule.js';
import { RULE_OBJECT_SHAPE, specProblem, type RuleObjectSpec, type RuleSpec } from './specs.js';

interface Compiled {
  rules: readonly Rule[];
  /** All that it could give. */
  keys: KeySet;
  paths: ReadonlySet<string>;
}

export interface RuleObject extends Compiled {
  /** The name of its source. */
  name: string;
  /** Why it has no rules to run. */
  error?: string;
}

interface Checked {
  problem: string | undefined;
  parts: number;
  /** Only once there has been room for it. */
  compiled?: Compiled;
}

const NOTHING: Compiled = { rules: [], keys: NO_KEYS, paths: new Set() };

/** An object keeps its identity while it is unchanged, so it is checked and compiled once. */
const known = new WeakMap<NfdObject, Checked>();

export function ruleObjectsOf(items: readonly NfdObject[]): RuleObject[] {
  const allowance = new Allowance(PARTS);
  return items
    .toSorted((a, b) => compareText(a.metadata.name, b.metadata.name))
    .map((item) => {
      const name = `${NFD_RULES}:${item.metadata.name}`;
      const entry = known.get(item) ?? check(item);
      known.set(item, entry);
      const error = entry.problem ?? admit(entry.parts, allowance);
      if (error) return { name, error, ...NOTHING };
      return { name, ...(entry.compiled ??= compile(item.spec as RuleObjectSpec)) };
    });
}

function check({ spec, unreadable }: NfdObject): Checked {
  const problem = unreadable ?? specProblem(spec, RULE_OBJECT_SHAPE);
  return { problem, parts: problem ? 0 : partsOf(spec as RuleObjectSpec) };
}

export function partsOf({ rules }: RuleObjectSpec): number {
  const count = (members: object | null | undefined) => Object.keys(members ?? {}).length;
  const sizesIn = (rule: RuleSpec) => [
    1,
    ...[rule.labels, rule.vars, rule.annotations, rule.extendedResources].map(count),
    ...[rule.taints, rule.matchAny].map(count),
    ...[rule, ...(rule.matchAny ?? [])]
      .flatMap(({ matchFeatures }) => matchFeatures ?? [])
      .map(({ matchExpressions }) => 1 + count(matchExpressions)),
  ];
  return rules.flatMap(sizesIn).reduce((sum, size) => sum + size, 0);
}

function compile(spec: RuleObjectSpec): Compiled {
  const rules = spec.rules.map(compileRule);
  const uses = [
    ...rules.flatMap((rule) => rule.uses),
    ...rules
      .flatMap(({ outputs }) => outputs.filter(isReference))
      .flatMap(({ value }) => parseReference(value) ?? []),
    ...spec.rules.flatMap(({ labelsTemplate }) => referencesIn(labelsTemplate ?? '')),
  ];
  return { rules, keys: unionOf(rules.map(keysOf)), paths: new Set(uses.flatMap(pathsOf)) };
}

/** A template may print an @ value, and compute its element. */
function referencesIn(template: string): Use[] {
  const features = new Set(template.match(/(?<=@)[a-z]{1,16}\.[a-z]{1,16}(?=\.)/g));
  return Array.from(features, (feature) => ({ feature, elements: [], matchNames: template }));
}
