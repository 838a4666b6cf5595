// One element of an NFD feature as a rule of ours can read it, and NFD's operators on it.
import { parseInteger } from '../objects/comparisons.js';
import type { Expression } from '../objects/expression.js';
import { isGap } from '../objects/feature.js';
import { Meter } from '../objects/meter.js';
import { and, FALSE, isAmong, not, or, quoted, TRUE, type Cel } from './cel.js';

const STEPS_FOR_AN_EXPRESSION = 5_000_000;
const COMPARISONS: Record<string, string[]> = {
  Gt: ['>'],
  Ge: ['>='],
  Lt: ['<'],
  Le: ['<='],
  GtLt: ['>', '<'],
  GeLe: ['>=', '<='],
};

export type Element =
  /** It has one of a few values. At most one of the conditions holds. */
  | { type: 'choice'; present: Cel; choices: [condition: Cel, value: string][] }
  | { type: 'flag'; present: Cel }
  /** With `emptyIfMissing`, a test for some other text needs no test for presence. */
  | { type: 'text' | 'number'; present: Cel; value: Cel; emptyIfMissing?: true };

export const MISSING: Element = { type: 'flag', present: FALSE };

/** NFD fails the whole rule if any one of several texts is not a number, which `exists` cannot do. */
export function refuseComparison({ op }: Expression, what: string): void {
  if (op in COMPARISONS) throw new Error(`${op} cannot be carried over for ${what}, which is text`);
}

/** Throws where NFD would fail the rule. */
export function holdsForText(expression: Expression, text: string): boolean {
  const truth = expression.holdsFor(text, new Meter(STEPS_FOR_AN_EXPRESSION));
  if (isGap(truth)) throw new Error(truth.message);
  return truth;
}

export function conditionOn(element: Element, expression: Expression): Cel {
  const { op, values } = expression;
  if (expression.mistake) throw new Error(expression.mistake);
  // This compiles the patterns.
  if (op === 'InRegexp') holdsForText(expression, '');
  if (expression.isAboutPresence) return op === 'Exists' ? element.present : not(element.present);
  if (element.type === 'flag') return FALSE;
  if (element.type === 'choice')
    return or(
      ...element.choices.map(([when, value]) => (holdsForText(expression, value) ? when : FALSE)),
    );

  const { type, present, value, emptyIfMissing } = element;
  const signs = COMPARISONS[op];
  if (signs) {
    const number = type === 'number' ? value : `int(${value})`;
    return and(
      present,
      type === 'number' ? TRUE : `${value}.matches("^[+-]?[0-9]{1,18}$")`,
      ...signs.map((sign, index) => `${number} ${sign} ${parseInteger(values[index] ?? '')?.[0]}`),
    );
  }
  const guard = emptyIfMissing && !holdsForText(expression, '') ? TRUE : present;
  if (op === 'InRegexp')
    return and(guard, or(...values.map((each) => `${textOf(element)}.matches(${quoted(each)})`)));
  const texts = { IsTrue: ['true'], IsFalse: ['false'] }[op] ?? values;
  const isListed = isAmong(
    value,
    type === 'number'
      ? texts.filter((text) => String(parseInteger(text)?.[0] ?? 0) === text)
      : texts.map(quoted),
  );
  return and(guard, op === 'NotIn' ? not(isListed) : isListed);
}

/** For an element that is present. */
export function textOf(element: Exclude<Element, { type: 'flag' }>): Cel {
  if (element.type !== 'choice')
    return element.type === 'number' ? `string(${element.value})` : element.value;
  const [last, ...others] = element.choices.toReversed();
  return others.reduce(
    (otherwise, [when, value]) => `(${when} ? ${quoted(value)} : ${otherwise})`,
    quoted(last?.[1] ?? ''),
  );
}
