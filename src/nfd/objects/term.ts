// One term of a rule: a feature, and what must be true of its elements.
import { compareText } from '../../model/collections.js';
import { clipped } from '../../model/text.js';
import { Expression } from './expression.js';
import {
  fault,
  firstGap,
  isFault,
  isGap,
  type Doubt,
  type Elements,
  type Feature,
  type Gap,
  type Truth,
} from './feature.js';
import type { Meter } from './meter.js';
import { membersOf, type TermSpec } from './specs.js';

type Expressions = readonly (readonly [element: string, Expression])[];

export interface Term {
  feature: string;
  /** Templates use the spelling that the rule has. */
  spelling: string;
  expressions: Expressions | undefined;
  name: Expression | undefined;
}

export interface Match {
  truth: Truth;
  /** For templates: instances, or a Name and perhaps a Value. */
  elements: Elements[];
  /** Set if there may be more elements than those. */
  more?: Gap;
  whyNot?: () => string;
}

export function compileTerm({ feature, matchExpressions, matchName }: TermSpec): Term {
  return {
    feature: feature.toLowerCase(),
    spelling: feature,
    expressions: matchExpressions
      ? membersOf(matchExpressions)
          .toSorted(([a], [b]) => compareText(a, b))
          .map(([element, spec]) => [element, new Expression(spec)])
      : undefined,
    name: matchName ? new Expression(matchName) : undefined,
  };
}

export function matchTerm(term: Term, feature: Feature | undefined, meter: Meter): Match {
  meter.spend(1);
  if (!feature) return miss(() => 'this node has no such feature');
  if (feature.unknown) return { truth: feature.unknown, elements: [] };
  const { expressions, name } = term;
  return allOf(
    [
      ...(expressions ? [() => byExpressions(expressions, feature, meter)] : []),
      ...(name ? [() => byName(name, feature, meter)] : []),
    ],
    (part) => part(),
  );
}

/** Goes in order, and stops at a mismatch or a fault. False and unknown together are false. */
export function allOf<Part>(parts: readonly Part[], match: (part: Part) => Match): Match {
  const matches: Match[] = [];
  let gap: Gap | undefined;
  for (const part of parts) {
    const one = match(part);
    if (one.truth === false) return one;
    if (isGap(one.truth)) gap = firstGap(gap, one.truth);
    if (isFault(one.truth)) break;
    matches.push(one);
  }
  return {
    truth: gap ?? true,
    elements: matches.flatMap(({ elements }) => elements),
    more: matches.map(({ more }) => more).reduce((a, b) => firstGap(a, b), undefined),
  };
}

/** Looks at every candidate, so that a fault in any one counts. True and unknown together are true. */
function anyOf(candidates: Iterable<[Truth, Elements[]]>, whyNot: () => string): Match {
  const elements: Elements[] = [];
  let isMatch = false;
  let more: Gap | undefined;
  for (const [truth, found] of candidates) {
    if (isFault(truth)) return { truth, elements: [] };
    if (isGap(truth)) more = firstGap(more, truth);
    if (truth !== true) continue;
    isMatch = true;
    for (const element of found) elements.push(element);
  }
  return { truth: isMatch || (more ?? false), elements, more, whyNot };
}

function miss(whyNot: () => string): Match {
  return { truth: false, elements: [], whyNot };
}

/** Flags and attributes are pooled, and each instance stands alone. */
function byExpressions(expressions: Expressions, feature: Feature, meter: Meter): Match {
  const { flags, attributes, instances = [] } = feature;
  const holdsInPool = (name: string, expression: Expression): Truth => {
    const ofFlag = flags && expression.holdsForFlag(flags.has(name));
    // An element is missing only if it is neither a flag nor an attribute.
    const isDecided = isGap(ofFlag) || ofFlag === (expression.op !== 'DoesNotExist');
    if (isDecided || !attributes) return ofFlag ?? false;
    return expression.holdsFor(attributes.get(name), meter);
  };
  const inPool = () =>
    expressions.flatMap(([name, expression]) => [
      ...(flags && expression.holdsForFlag(flags.has(name)) === true ? [namedElement(name)] : []),
      ...(attributes && expression.holdsFor(attributes.get(name), meter) === true
        ? [namedElement(name, attributes.get(name) ?? '')]
        : []),
    ]);

  let missed: Expressions[number] | undefined;
  function* candidates(): Generator<[Truth, Elements[]]> {
    if (flags || attributes) {
      meter.spend(expressions.length);
      const truth = everyExpression(expressions, holdsInPool, (which) => (missed = which));
      yield [truth, truth === true ? inPool() : []];
    }
    for (const instance of instances) {
      meter.spend(1);
      const holds = (name: string, each: Expression) => each.holdsFor(instance.get(name), meter);
      yield [everyExpression(expressions, holds), [instance]];
    }
  }
  return anyOf(candidates(), () => {
    if (!missed) {
      const tests = expressions
        .slice(0, 8)
        .map(([name, each]) => `${clipped(name)} ${each.description}`);
      const wanted = tests.length > 0 ? ` has ${tests.join(' and ')}` : '';
      return instances.length > 0 ? `none of its ${instances.length}${wanted}` : 'there is none';
    }
    const [name, expression] = missed;
    const value = attributes?.get(name);
    const otherwise = value ? 'cannot be that' : flags?.has(name) ? 'is a flag' : 'is missing';
    const found = typeof value === 'string' ? `is "${clipped(value)}"` : otherwise;
    return `${clipped(name)} ${expression.description} is false, since it ${found}`;
  });
}

/** NFD takes a term's expressions in a random order. Here a mismatch always hides a fault. */
function everyExpression(
  expressions: Expressions,
  holds: (name: string, expression: Expression) => Truth,
  onMiss?: (missed: Expressions[number]) => void,
): Truth {
  let gap: Gap | undefined;
  for (const pair of expressions) {
    const truth = holds(...pair);
    if (truth === false) {
      onMiss?.(pair);
      return false;
    }
    if (isFault(truth)) gap ??= fault(`${clipped(pair[0])}: ${truth.message}`);
    else if (isGap(truth)) gap = firstGap(gap, truth);
  }
  return gap ?? true;
}

function byName(expression: Expression, feature: Feature, meter: Meter): Match {
  const { flags = [], attributes = new Map(), instances = [], more } = feature;
  const holds = (name: string, value?: string | Doubt): Truth => {
    const truth = expression.holdsFor(name, meter);
    const mayBeMissing = typeof value === 'object' && (value.choices?.includes(undefined) ?? true);
    if (isFault(truth)) return fault(`matchName: ${truth.message}`);
    return truth && mayBeMissing ? value.gap : truth;
  };
  function* namesIn(elements: Elements): Generator<[Truth, Elements[]]> {
    for (const [name, value] of elements) yield [holds(name, value), []];
  }
  function* candidates(): Generator<[Truth, Elements[]]> {
    const pool = [...Array.from(flags, (name) => [name] as const), ...(attributes as Elements)]
      .map(([name, value]) => ({ name, value, truth: holds(name, value) }))
      .filter(({ truth }) => truth !== false)
      .toSorted((a, b) => compareText(a.name, b.name));
    meter.spend(pool.length * 8);
    for (const { name, value, truth } of pool) yield [truth, [namedElement(name, value)]];
    if (more) yield [more, []];
    for (const instance of instances) {
      meter.spend(1);
      yield [anyOf(namesIn(instance), String).truth, [instance]];
    }
  }
  return anyOf(candidates(), () => `no name is ${expression.description}`);
}

function namedElement(name: string, value?: string | Doubt): Elements {
  const fields: Elements = new Map([['Name', name]]);
  return value === undefined ? fields : new Map([...fields, ['Value', value]]);
}
