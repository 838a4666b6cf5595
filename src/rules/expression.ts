// Evaluates CEL with three values: a result, no result because something is absent, and unknown.
import { celEnv, isCelError, plan, type CelValue } from '@bufbuild/cel';
import { FUNCTIONS } from './library/functions.js';
import { LOOKUPS } from './lookups.js';
import { metered } from './meter.js';
import type { Reader } from './reads.js';
import { rewriteOptionalEntries } from './rewrite.js';
import { decidingGap, type Gap } from './rule.js';
import { currentRun, during } from './running.js';
import { operandsOf, type Expr } from './syntax-tree.js';

/** The value is undefined if the expression looked up a key that is not there. */
export type Outcome<Value> = { value: Value | undefined; gap?: undefined } | { gap: Gap };

/** Throws if the expression meets an error of its own. */
export type Evaluator<Value> = (reader: Reader) => Outcome<Value>;

export const NOT_A_TEST = 'must give true or false';

// A later function replaces an earlier one that takes the same types.
const env = celEnv({
  funcs: [...FUNCTIONS, ...metered(FUNCTIONS, () => currentRun().meter), ...LOOKUPS],
});

/** For a tree that has been rewritten. */
export function valueEvaluator(expr: Expr): Evaluator<CelValue> {
  rewriteOptionalEntries(expr);
  const evaluate = plan(env, expr);
  return (reader) => {
    reader.gaps.clear();
    const value = during(reader, evaluate);
    if (!isCelError(value)) return { value };
    // Of several errors CEL keeps any one, and an unknown value might have changed the result.
    const gap = decidingGap([...reader.gaps]);
    if (gap) return { gap };
    if (reader.misses.has(value.message)) return { value: undefined };
    throw new Error(value.message, { cause: value });
  };
}

/**
 * A test that looks up a missing key does not match. The outer && and || are worked out here, so
 * that such a test counts as false beside one that is unknown.
 */
export function testEvaluator(expr: Expr): Evaluator<boolean> {
  for (const [operator, decisive] of [
    ['_||_', true],
    ['_&&_', false],
  ] as const) {
    const parts = operandsOf(expr, operator)?.map(testEvaluator);
    if (parts) return (reader) => combine(parts, decisive, reader);
  }

  const evaluate = valueEvaluator(expr);
  return (reader) => {
    const outcome = evaluate(reader);
    if (outcome.gap) return outcome;
    const { value = false } = outcome;
    if (typeof value !== 'boolean') throw new Error(NOT_A_TEST);
    return { value };
  };
}

/** `decisive` is the value of one part that settles the whole: true for ||, and false for &&. */
function combine(parts: Evaluator<boolean>[], decisive: boolean, reader: Reader): Outcome<boolean> {
  const [gaps, errors]: [Gap[], unknown[]] = [[], []];
  for (const part of parts) {
    try {
      const outcome = part(reader);
      if (outcome.gap) gaps.push(outcome.gap);
      else if (outcome.value === decisive) return outcome;
    } catch (error) {
      errors.push(error);
    }
  }
  const inState = (wanted: Gap['state']) => gaps.find(({ state }) => state === wanted);
  // A disabled source gives no match, which settles an && but leaves an || to its other parts.
  const gap =
    inState('pending') ?? (decisive ? undefined : inState('disabled')) ?? inState('unavailable');
  if (gap) return { gap };
  if (errors.length > 0) throw errors[0];
  if (gaps[0]) return { gap: gaps[0] };
  return { value: !decisive };
}
