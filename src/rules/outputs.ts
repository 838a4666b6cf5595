// What a rule gives when it matches. Each output is known, absent or unknown by itself.
import { isCelMap, isCelUint, type CelList, type CelValue } from '@bufbuild/cel';
import { entryId } from '../model/entries.js';
import { conditionValue, type Kind } from '../model/entry-kinds.js';
import { ANY_LABEL, keySet, unionOf, type KeySet } from '../model/key-set.js';
import { offersOf, type Offer } from '../model/source.js';
import { toLabelValue } from '../model/syntax.js';
import { valueEvaluator, type Evaluator, type Outcome } from './expression.js';
import { contentOf, optional } from './library/optional.js';
import { quantityText } from './library/quantity.js';
import { call, list, operandsOf, textOf, type Expr } from './syntax-tree.js';

const MAX_COMPUTED_LABELS = 1000;

export interface Output {
  keys: KeySet;
  evaluate: Evaluator<Offer[]>;
}

export function fixedOutput(kind: Kind, values: Iterable<readonly [string, string]>): Output {
  const offers = offersOf(kind, values);
  const named = new Map(offers.map(({ key, value }) => [entryId(kind, key), value]));
  return { keys: { named, prefixes: [] }, evaluate: () => ({ value: offers }) };
}

/** A condition has a value whether or not the rule matches. */
export function conditionOffers(types: readonly string[], rule: string, matches: boolean): Offer[] {
  const value = conditionValue({
    status: matches ? 'True' : 'False',
    reason: matches ? 'RuleMatched' : 'RuleNotMatched',
    message: `The hostcaps rule ${rule} ${matches ? 'matches' : 'does not match'}`,
  });
  return types.map((key) => ({ kind: 'condition', key, value }));
}

export function conditionOutput(types: readonly string[], rule: string): Output {
  const offers = conditionOffers(types, rule, true);
  return {
    keys: keySet(types.map((type) => entryId('condition', type))),
    evaluate: () => ({ value: offers }),
  };
}

export function resourceOutput(key: string, amount: Expr): Output {
  return computedOutput(amount, keySet([entryId('resource', key)]), (value) => [
    { kind: 'resource', key, value: asText(value) },
  ]);
}

/** Each entry of a map that is written out is an output of its own, also in the branch of a ?:. */
export function labelOutputs(map: Expr, literals: ReadonlySet<string>): Output[] {
  const [test, ifTrue, ifFalse] = operandsOf(map, '_?_:_') ?? [];
  if (test && ifTrue && ifFalse) {
    const choice = evaluatedOnce(valueEvaluator(test));
    return [
      ...labelOutputs(ifTrue, literals).map((output) => onlyWhen(choice, true, output)),
      ...labelOutputs(ifFalse, literals).map((output) => onlyWhen(choice, false, output)),
    ];
  }
  if (map.exprKind.case !== 'structExpr')
    return [
      computedOutput(call('@settled', map), ANY_LABEL, (labels) => asLabels(labels, literals)),
    ];
  return map.exprKind.value.entries.map(({ keyKind, value, optionalEntry }) => {
    if (keyKind.case !== 'mapKey' || !value) throw new Error('must give a map of labels');
    // As a list, because the library hides the cause of an error in a map's key.
    return computedOutput(list(keyKind.value, value), possibleTexts(keyKind.value), (pair) => {
      const [key, given] = [...(pair as CelList)] as [CelValue, CelValue];
      const item = optionalEntry ? contentOf(given) : given;
      return item === undefined ? [] : asLabel(key, item, literals);
    });
  });
}

function onlyWhen(
  choice: Evaluator<CelValue>,
  wanted: boolean,
  { keys, evaluate }: Output,
): Output {
  return {
    keys,
    evaluate(reader) {
      const outcome = choice(reader);
      if (outcome.gap) return outcome;
      if (typeof (outcome.value ?? false) !== 'boolean')
        throw new Error('the test of a ?: must give true or false');
      return outcome.value === wanted ? evaluate(reader) : { value: undefined };
    },
  };
}

function evaluatedOnce<Value>(evaluate: Evaluator<Value>): Evaluator<Value> {
  const outcomes = new WeakMap<object, Outcome<Value>>();
  return (reader) => {
    const outcome = outcomes.get(reader) ?? evaluate(reader);
    outcomes.set(reader, outcome);
    return outcome;
  };
}

function computedOutput(expr: Expr, keys: KeySet, toOffers: (value: CelValue) => Offer[]): Output {
  const evaluate = valueEvaluator(expr);
  return {
    keys,
    evaluate(reader) {
      const outcome = evaluate(reader);
      if (outcome.gap) return outcome;
      return { value: outcome.value === undefined ? undefined : toOffers(outcome.value) };
    },
  };
}

/** The keys that an expression could give, as far as its text shows. */
function possibleTexts(key: Expr): KeySet {
  const text = textOf(key);
  if (text !== undefined) return keySet([text]);
  const branches = operandsOf(key, '_?_:_')?.slice(1);
  if (branches) return unionOf(branches.map(possibleTexts));
  const [start] = operandsOf(key, '_+_') ?? [];
  if (!start) return ANY_LABEL;
  const { named, prefixes } = possibleTexts(start);
  return keySet([], [...named.keys(), ...prefixes]);
}

function asText(value: CelValue): string {
  if (isCelUint(value)) return String(value.value);
  if (optional.is(value)) throw new Error('gives an optional value; add orValue(...)');
  const text = typeof value === 'object' ? quantityText(value) : String(value);
  if (text === undefined) throw new Error('must give text, a number or a boolean');
  return text;
}

function asLabels(map: CelValue, literals: ReadonlySet<string>): Offer[] {
  if (!isCelMap(map)) throw new Error('must give a map of labels');
  if (map.size > MAX_COMPUTED_LABELS)
    throw new Error(`gives more than ${MAX_COMPUTED_LABELS} labels`);
  return [...map].flatMap(([key, item]) => asLabel(key, item, literals));
}

/** Host text is made into a valid value. What the author wrote is left as it is, valid or not. */
function asLabel(key: CelValue, item: CelValue, literals: ReadonlySet<string>): Offer[] {
  const text = asText(item);
  const value = typeof item !== 'string' || literals.has(text) ? text : toLabelValue(text);
  return value === '' ? [] : [{ kind: 'label', key: asText(key), value }];
}
