// A worker rule's matchFeatures, with their shorthand, as one condition.
import { messageOf } from '../../model/errors.js';
import { Expression } from '../objects/expression.js';
import { and, FALSE, or, TRUE, type Cel } from './cel.js';
import { conditionOn, holdsForText, MISSING, refuseComparison, type Element } from './element.js';
import type { Feature } from './features.js';
import { fieldsOf, isMap, itemsOf, pairsOf, scalarOf, textsOf } from './fields.js';

/** Throws for a feature that a rule of ours cannot read. */
export type FeatureNamed = (name: string) => Feature;

export function conditionOfTerms(terms: unknown, featureNamed: FeatureNamed): Cel {
  return and(
    ...itemsOf(terms, 'matchFeatures').map((term) => {
      const fields = fieldsOf(term, 'a term', ['feature', 'matchExpressions', 'matchName']);
      const name = scalarOf(fields.feature, 'feature').toLowerCase();
      const feature = featureNamed(name);
      try {
        return conditionOfTerm(feature, fields.matchExpressions, fields.matchName);
      } catch (cause) {
        throw new Error(`${name}: ${messageOf(cause)}`, { cause });
      }
    }),
  );
}

export function elementOf({ named = {}, open }: Feature, name: string): Element {
  return (Object.hasOwn(named, name) ? named[name] : open?.(name)) ?? MISSING;
}

function conditionOfTerm(feature: Feature, matchExpressions: unknown, matchName: unknown): Cel {
  const { exists = TRUE, anyInstance = (test) => test } = feature;
  const expressions = expressionsOf(matchExpressions);
  const tests = expressions.map(([name, each]) => {
    const element = elementOf(feature, name);
    if (feature.anyInstance && element.type === 'text') refuseComparison(each, name);
    return conditionOn(element, each);
  });
  return and(
    expressions.every(([, { op }]) => op === 'DoesNotExist') ? exists : TRUE,
    matchExpressions === undefined ? TRUE : anyInstance(and(...tests)),
    matchName === undefined ? TRUE : anyInstance(hasName(feature, expressionOf(matchName))),
  );
}

function hasName(feature: Feature, expression: Expression): Cel {
  const { named = {}, open, names, anyName } = feature;
  refuseComparison(expression, 'a name');
  const test = conditionOn({ type: 'text', value: 'n', present: TRUE }, expression);
  const anyOf = (listed: string[]) => or(...listed.map((name) => elementOf(feature, name).present));
  if (expression.op === 'In') return anyOf(expression.values);
  if (open && !names && !anyName) throw new Error('only In can be carried over for its matchName');
  const fixed = [...Object.keys(named), ...(names?.() ?? [])].filter((name) =>
    holdsForText(expression, name),
  );
  return or(anyOf(fixed), anyName?.(test) ?? FALSE);
}

/** A list holds names that must exist, or NAME=VALUE. */
function expressionsOf(written: unknown): [element: string, Expression][] {
  const pairs = Array.isArray(written)
    ? textsOf(written, 'matchExpressions').map((item) => {
        const [name = '', ...value] = item.split('=');
        return [name, value.length > 0 ? value.join('=') : null] as const;
      })
    : pairsOf(written, 'matchExpressions');
  return [...new Map(pairs)].map(([name, each]) => [name, expressionOf(each)]);
}

/** A value or a list of values means In, and nothing means Exists. */
function expressionOf(written: unknown): Expression {
  if (written === null) return new Expression({ op: 'Exists' });
  const { op, value = [] } = isMap(written)
    ? fieldsOf(written, 'an expression', ['op', 'value'])
    : { op: 'In', value: written };
  return new Expression({ op: scalarOf(op, 'op'), value: textsOf([value].flat(), 'value') });
}
