// NFD's operators.
import { clipped } from '../../model/text.js';
import { compareVersions } from '../../model/version.js';
import { parseInteger, parseVersion, type Ordered } from './comparisons.js';
import { fault, type Doubt, type Gap, type Truth } from './feature.js';
import type { Meter } from './meter.js';
import type { ExpressionSpec } from './specs.js';

const STEPS_TO_COMPARE = 20;
const CHARACTERS_PER_STEP = 16;

/** Tests the text of an element that is present. A gap stands for a mistake in the expression. */
type Test = ((text: string, meter: Meter) => Truth) | Gap;

interface Operator {
  /** How many values it takes. */
  takes: 0 | 1 | 2 | 'some';
  test(values: string[], type: string): Test;
}

const OPERATORS = new Map<string, Operator>(
  Object.entries({
    Exists: { takes: 0, test: () => () => true },
    DoesNotExist: { takes: 0, test: () => () => false },
    In: { takes: 'some', test: (values) => membership(values, true) },
    NotIn: { takes: 'some', test: (values) => membership(values, false) },
    InRegexp: { takes: 'some', test: anyPattern },
    Gt: comparison((order) => order > 0),
    Ge: comparison((order) => order >= 0),
    Lt: comparison((order) => order < 0),
    Le: comparison((order) => order <= 0),
    GtLt: comparison(
      (order) => order > 0,
      (order) => order < 0,
    ),
    GeLe: comparison(
      (order) => order >= 0,
      (order) => order <= 0,
    ),
    IsTrue: { takes: 0, test: () => (text) => text === 'true' },
    IsFalse: { takes: 0, test: () => (text) => text === 'false' },
  } satisfies Record<string, Operator>),
);

export const OPERATOR_NAMES = [...OPERATORS.keys()];

export class Expression {
  readonly op: string;
  readonly values: string[];
  readonly #test: Test;

  constructor({ op, value, type }: ExpressionSpec) {
    this.op = op;
    this.values = value ?? [];
    this.#test = testOf(op, this.values, type ?? '');
  }

  /** Only these can be true of a flag, or of an element that is missing. */
  get isAboutPresence(): boolean {
    return this.op === 'Exists' || this.op === 'DoesNotExist';
  }

  /** What is wrong with it whatever it is tested on, apart from its patterns. */
  get mistake(): string | undefined {
    return typeof this.#test === 'function' ? undefined : this.#test.message;
  }

  /** An element that cannot be told gives an answer only if all that it could be gives the same. */
  holdsFor(element: string | Doubt | undefined, meter: Meter): Truth {
    meter.spend(1);
    if (element === undefined) return this.holdsForFlag(false);
    if (typeof element === 'string')
      return typeof this.#test === 'function' ? this.#test(element, meter) : this.#test;
    const [first, ...others] = element.choices?.map((each) => this.holdsFor(each, meter)) ?? [];
    const isSettled = typeof first === 'boolean' && others.every((each) => each === first);
    return isSettled ? first : element.gap;
  }

  /** As in NFD, a mistake in the values shows only when there is text to compare them with. */
  holdsForFlag(isPresent: boolean): Truth {
    if (OPERATORS.has(this.op) && !this.isAboutPresence) return false;
    return typeof this.#test === 'function' ? isPresent === (this.op === 'Exists') : this.#test;
  }

  get description(): string {
    const values = this.values.slice(0, 8).map((value) => clipped(value, 40));
    if (this.values.length > values.length) values.push('...');
    return values.length > 0 ? `${clipped(this.op)} [${values.join(', ')}]` : clipped(this.op);
  }
}

function testOf(op: string, values: string[], type: string): Test {
  const operator = OPERATORS.get(op);
  if (!operator) return fault(`there is no operator "${clipped(op)}"`);
  const { takes } = operator;
  if (takes === 'some' ? values.length > 0 : values.length === takes)
    return operator.test(values, type);
  const wanted = { 0: 'no value', 1: 'one value', 2: 'two values', some: 'at least one value' };
  return fault(`${op} takes ${wanted[takes]}, and has ${values.length}`);
}

function membership(values: string[], isWanted: boolean): Test {
  const set = new Set(values);
  return (text) => set.has(text) === isWanted;
}

/** A pattern that does not compile is a mistake even after one that matches. */
function anyPattern(sources: string[]): Test {
  return (text, meter) => {
    meter.spend(sources.length);
    const patterns = sources.map((source) => meter.pattern(source));
    return (
      patterns.find((pattern) => typeof pattern !== 'function') ??
      patterns.some((pattern) => typeof pattern === 'function' && pattern(text))
    );
  };
}

/** Each check is given the order of the element against the value in its place. */
function comparison(...checks: ((order: number) => boolean)[]): Operator {
  return {
    takes: checks.length === 1 ? 1 : 2,
    test(values, type) {
      if (type !== '' && type !== 'version')
        return fault(`there is no type "${clipped(type)}"; the only one is version`);
      const [parse, noun] = type ? [parseVersion, 'a version'] : [parseInteger, 'a whole number'];
      const unreadable = (text: string) => fault(`"${clipped(text)}" is not ${noun}`);
      const bad = values.find((value) => !parse(value));
      if (bad !== undefined) return unreadable(bad);
      const bounds = values.map(parse) as Ordered[];
      const [low = [], high] = bounds;
      if (!type && high && compareVersions(low, high) >= 0)
        return fault('the first value must be less than the second');
      return (text, meter) => {
        meter.spend(STEPS_TO_COMPARE + text.length / CHARACTERS_PER_STEP);
        const value = parse(text);
        if (!value) return unreadable(text);
        return bounds.every((bound, index) => checks[index]?.(compareVersions(value, bound)));
      };
    },
  };
}
