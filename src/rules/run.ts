import { entryId } from '../model/entries.js';
import { messageOf } from '../model/errors.js';
import { covers, NO_KEYS, unionOf, type KeySet } from '../model/key-set.js';
import type { Offer } from '../model/source.js';
import type { Evaluator } from './expression.js';
import type { Output } from './outputs.js';
import { patterns } from './patterns.js';
import type { Reader } from './reads.js';
import { decidingGap, type Effort, type Gap, type RuleRun } from './rule.js';
import { withoutStackTraces } from './running.js';

export interface RuleParts {
  when: Evaluator<boolean> | undefined;
  outputs: readonly Output[];
  /** What it gives when it does not match. */
  otherwise: Offer[];
  /** All that it could give. */
  keys: KeySet;
}

type Result = Omit<RuleRun, 'misses' | 'reads' | 'hasMetPrivate' | 'used' | 'allowed'>;

const MAX_KEPT_MISSES = 3;
const PRIVATE_ERROR =
  'its error is not shown, since it could quote a kernel parameter that the rule does not name';

/** The one place that catches a rule's failure. */
export function runRule(parts: RuleParts, reader: Reader, allowed: Effort): RuleRun {
  const failure = (error: string): Result => withoutResult('failed', error, parts.keys);
  let result: Result;
  try {
    result = withoutStackTraces(() => resultOf(parts, reader));
  } catch (error) {
    result = failure(reader.hasMetPrivate ? PRIVATE_ERROR : messageOf(error));
  }
  patterns.forget();
  const { meter, misses, reads, hasMetPrivate } = reader;
  const used = { steps: meter.steps, offers: result.offers.length };
  // Running out is an error like any other, which an || may have hidden.
  if (meter.isExhausted) result = failure(`stopped after ${allowed.steps} steps`);
  else if (used.offers > allowed.offers)
    result = failure('the rules together give too many entries');
  return {
    ...result,
    misses: hasMetPrivate ? [] : [...misses].slice(0, MAX_KEPT_MISSES),
    hasMetPrivate,
    reads: [...reads.values()],
    used,
    allowed,
  };
}

function resultOf({ when, outputs, otherwise, keys }: RuleParts, reader: Reader): Result {
  const test = when?.(reader) ?? { value: true };
  if (test.gap) return withoutResult(test.gap.state, test.gap.message, keys);
  if (!test.value) return { state: 'ok', matched: false, offers: otherwise, unknown: NO_KEYS };

  // A later output replaces an earlier one's value for the same key.
  const offers = new Map<string, Offer>();
  const [gaps, unknown]: [Gap[], KeySet[]] = [[], []];
  for (const output of outputs) {
    const outcome = output.evaluate(reader);
    if (outcome.gap?.state === 'disabled')
      return withoutResult('disabled', outcome.gap.message, keys);
    if (outcome.gap) {
      gaps.push(outcome.gap);
      unknown.push(output.keys);
      for (const id of offers.keys()) if (covers(output.keys, id)) offers.delete(id);
    } else {
      for (const offer of outcome.value ?? []) offers.set(entryId(offer.kind, offer.key), offer);
    }
  }
  const gap = decidingGap(gaps);
  return {
    state: gap?.state ?? 'ok',
    error: gap?.message,
    matched: true,
    offers: [...offers.values()],
    unknown: unionOf(unknown),
  };
}

function withoutResult(state: Result['state'], error: string, keys: KeySet): Result {
  const unknown = state === 'disabled' ? NO_KEYS : keys;
  return { state, error, matched: undefined, offers: [], unknown };
}
