import type { Labels } from '../model/entries.js';
import { messageOf } from '../model/errors.js';
import { unionOf } from '../model/key-set.js';
import { taintKey, type Taint } from '../model/taints.js';
import type { FactDocs } from '../probes/probe.js';
import { testEvaluator, type Evaluator } from './expression.js';
import {
  conditionOffers,
  conditionOutput,
  fixedOutput,
  labelOutputs,
  resourceOutput,
  type Output,
} from './outputs.js';
import { prepare } from './prepare.js';
import { Reader } from './reads.js';
import type { Rule } from './rule.js';
import { runRule } from './run.js';
import type { Expr } from './syntax-tree.js';
import { PATHS, SYSCTLS, vocabulary } from './vocabulary.js';

const MAX_LENGTH_OF_ALL = 128 * 1024;
/** Rules that are longer than this in all take too much memory to wait compiled for their first run. */
const MAX_LENGTH_KEPT = 32 * 1024;
const MAX_NAMES_OF_ALL = 1000;
// Anything that starts and ends so is an amount such as 2 or 1.5Gi, valid or not.
const FIXED_AMOUNT = /^[+-]?[\d.]+[a-z]{0,2}$/i;
const SAME_NAME = 'an earlier rule has the same name';

export interface RuleText {
  name: string;
  pool?: string;
  when?: string;
  labels?: Labels;
  labelsFrom?: string;
  annotations?: Labels;
  resources?: Labels;
  taints?: readonly Taint[];
  conditions?: readonly { type: string }[];
}

/** Throws with the name of the rule and the position of its first mistake. */
export function compileRules(texts: readonly RuleText[]): Rule[] {
  const length = texts.flatMap(expressionsOf).reduce((sum, text) => sum + text.length, 0);
  if (length > MAX_LENGTH_OF_ALL)
    throw new Error('rules: the expressions are longer than 128 KiB in all');
  const rules = texts.map((text, index) => {
    try {
      const earlier = namesBefore(texts, index);
      if (earlier.includes(text.name)) throw new Error(SAME_NAME);
      // Listing the earlier rules for each of 500 would take megabytes.
      const readsRules = expressionsOf(text).some((each) => each.includes('rules'));
      const runsSoon = text.pool === undefined && length <= MAX_LENGTH_KEPT;
      return compileRule(text, vocabulary(readsRules ? earlier : []), runsSoon);
    } catch (error) {
      throw new Error(`rules[${index}] (${text.name}): ${messageOf(error)}`, { cause: error });
    }
  });
  const named = rules.flatMap(({ reads }) => [...reads].filter(isProbedByName));
  if (new Set(named).size > MAX_NAMES_OF_ALL)
    throw new Error(`rules: they name more than ${MAX_NAMES_OF_ALL} sysctls and paths`);
  return rules;
}

function isProbedByName(path: string): boolean {
  return [SYSCTLS, PATHS].some(({ source, name }) => path.startsWith(`${source}.${name}.`));
}

/** A pool's rule comes after the config's own rules, and sees those of no other pool. */
function namesBefore(texts: readonly RuleText[], index: number): string[] {
  return texts
    .slice(0, index)
    .filter(({ pool }) => pool === undefined || pool === texts[index]?.pool)
    .map(({ name }) => name);
}

function expressionsOf({ when = '', labelsFrom = '', resources }: RuleText): string[] {
  return [when, labelsFrom, ...(resources?.values() ?? [])];
}

/** Every mistake, where `compileRules` stops at the first. `path` leads to it within its rule. */
export function mistakesIn(texts: readonly RuleText[]) {
  const mistakes: { index: number; path: string[]; expression?: string; message: string }[] = [];
  for (const [index, { name, when, labelsFrom, resources }] of texts.entries()) {
    const earlier = namesBefore(texts, index);
    const sources = vocabulary(earlier);
    const attempt = (path: string[], expression: string | undefined, part: Partial<RuleText>) => {
      try {
        compileRule({ name, ...part }, sources);
      } catch (error) {
        mistakes.push({ index, path, expression, message: messageOf(error) });
      }
    };
    if (earlier.includes(name)) mistakes.push({ index, path: ['name'], message: SAME_NAME });
    attempt(['when'], when, { when });
    attempt(['labelsFrom'], labelsFrom, { labelsFrom });
    for (const [key, amount] of resources ?? [])
      attempt(['resources', key], amount, { resources: new Map([[key, amount]]) });
  }
  return mistakes;
}

/** A compiled rule is over a hundred times the size of its text and seldom runs, so it is not kept. */
function compileRule(
  text: RuleText,
  sources: ReadonlyMap<string, FactDocs>,
  runsSoon = false,
): Rule {
  const { parts, reads, expressions } = compileParts(text, sources);
  let compiled = new WeakRef(parts);
  let forFirstRun = runsSoon ? parts : undefined;
  return {
    name: text.name,
    pool: text.pool,
    reads,
    keys: parts.keys,
    expressions,
    run(inputs, allowed) {
      const current = forFirstRun ?? compiled.deref() ?? compileParts(text, sources).parts;
      [compiled, forFirstRun] = [new WeakRef(current), undefined];
      return runRule(current, new Reader(inputs, sources, allowed.steps), allowed);
    },
  };
}

function compileParts(text: RuleText, sources: ReadonlyMap<string, FactDocs>) {
  const reads = new Set<string>();
  const expressions: Record<string, string> = {};

  const compile = <T>(
    place: string,
    expression: string,
    build: (tree: Expr, literals: ReadonlySet<string>) => T,
  ) =>
    at(place, () => {
      const { tree, paths, literals } = prepare(expression, sources);
      for (const path of paths) reads.add(path);
      expressions[place] = expression;
      return build(tree, literals);
    });
  const compileOutputs = (...args: Parameters<typeof compile<Output[]>>) =>
    compile(...args).map(({ keys, evaluate }) => ({ keys, evaluate: naming(args[0], evaluate) }));

  const when =
    text.when === undefined ? undefined : naming('when', compile('when', text.when, testEvaluator));
  const conditions = text.conditions?.map(({ type }) => type) ?? [];
  const outputs = [
    fixedOutput('label', text.labels ?? []),
    ...(text.labelsFrom ? compileOutputs('labelsFrom', text.labelsFrom, labelOutputs) : []),
    fixedOutput('annotation', text.annotations ?? []),
    ...[...(text.resources ?? [])].flatMap(([key, amount]) =>
      FIXED_AMOUNT.test(amount)
        ? fixedOutput('resource', [[key, amount]])
        : compileOutputs(`resources.${key}`, amount, (tree) => [resourceOutput(key, tree)]),
    ),
    fixedOutput(
      'taint',
      text.taints?.map(({ key, value = '', effect }) => [taintKey(key, effect), value]) ?? [],
    ),
    conditionOutput(conditions, text.name),
  ];
  const otherwise = conditionOffers(conditions, text.name, false);
  const keys = unionOf(outputs.map((output) => output.keys));
  return { parts: { when, outputs, otherwise, keys }, reads, expressions };
}

function naming<Value>(place: string, evaluate: Evaluator<Value>): Evaluator<Value> {
  return (reader) => at(place, () => evaluate(reader));
}

/** Puts the place in the rule before any error. */
function at<T>(place: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const message =
      error instanceof RangeError ? 'nested too deeply, or too large' : messageOf(error);
    throw new Error(`${place}: ${message}`, { cause: error });
  }
}
