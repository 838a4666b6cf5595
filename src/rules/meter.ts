// Bounds a rule by the work that it does, so that its result does not depend on the machine's load.
import {
  celError,
  celFunc,
  celMethod,
  isCelError,
  isCelList,
  isCelMap,
  type CelFunc,
  type CelValue,
} from '@bufbuild/cel';
import { stepsToCompile } from '../model/pattern-cost.js';
import { opaqueOf } from './library/opaque.js';
import { knownPartOf } from './library/partial-map.js';
import { patterns } from './patterns.js';
import { MAX_STEPS } from './rule.js';

// A step is one operation of an expression, one item of a list or a few characters.
const CHARACTERS_PER_STEP = 4;
const STEPS_TO_ORDER = 3;
/** For making an optional value, a quantity or the like. */
export const STEPS_FOR_AN_OBJECT = 5;
/** An error is far slower than a value, and a loop can meet one for each item. */
export const STEPS_FOR_AN_ERROR = 50;
const EXHAUSTED = celError('out of steps');

export class Meter {
  readonly limit: number;
  steps = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  get isExhausted(): boolean {
    return this.steps > this.limit;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.isExhausted) throw EXHAUSTED;
  }
}

type Cost = (...operands: CelValue[]) => number;

const ofText = (value: CelValue | undefined) =>
  typeof value === 'string' || value instanceof Uint8Array ? value.length / CHARACTERS_PER_STEP : 0;
const countOf = (value: CelValue | undefined) => (isCelList(value) ? value.size : 0);
const ofAll: Cost = (...operands) => operands.reduce<number>((sum, each) => sum + weigh(each), 0);
const ofComparing: Cost = (a, b) =>
  typeof a === 'object' && typeof b === 'object' ? weigh(a) : Math.min(ofText(a), ofText(b));
const ofSearching: Cost = (text, part) => ofText(text) * (1 + ofText(part));
const ofPattern = (pattern: CelValue | undefined) =>
  patterns.isCompiled(pattern as string) ? 0 : stepsToCompile(pattern as string);
const ofFinding: Cost = (text, pattern) => ofText(text) + ofText(pattern) + ofPattern(pattern);
const ofPosition: Cost = (whole, part) =>
  isCelList(whole) ? weigh(whole) : ofSearching(whole, part);
const ofSorting = (keys: CelValue) => weigh(keys) * Math.log2(2 + countOf(keys)) * STEPS_TO_ORDER;
const ofOrdering: Cost = (list) => weigh(list) * STEPS_TO_ORDER;
const ofEachWithEach: Cost = (a, b) => weigh(a) * (1 + countOf(b)) + weigh(b);
const ofItems: Cost = (list) => (isCelMap(list) ? list.size : countOf(list));
const ofWrapping: Cost = () => STEPS_FOR_AN_OBJECT;
const ofParsing: Cost = (text) => ofText(text) + 4 * STEPS_FOR_AN_OBJECT;

/** Where a function costs more, or less, than one pass over its operands. */
const COSTS: Record<string, Cost> = {
  '_==_': ofComparing,
  '_!=_': ofComparing,
  startsWith: ofComparing,
  endsWith: ofComparing,
  size: ofText,
  '@in': (_, container) => (isCelList(container) ? weigh(container) : 0),
  '_+_': (a, b) => ofText(a) + ofText(b) + countOf(a) + countOf(b),
  indexOf: ofPosition,
  lastIndexOf: ofPosition,
  matches: (text, pattern) => ofSearching(text, pattern) + ofPattern(pattern),
  // These two pay for the search itself as they go.
  find: ofFinding,
  findAll: ofFinding,
  sum: ofOrdering,
  min: ofOrdering,
  max: ofOrdering,
  isSorted: ofOrdering,
  sort: ofSorting,
  '@sortBy': (_, keys) => ofSorting(keys),
  distinct: (list) =>
    isCelList(list) && [...list].every((item) => typeof item === 'string')
      ? weigh(list)
      : ofEachWithEach(list, list),
  'sets.contains': ofEachWithEach,
  'sets.intersects': ofEachWithEach,
  'sets.equivalent': (a, b) => 2 * ofEachWithEach(a, b),
  'lists.range': (count) => Math.max(Number(count), 0) * STEPS_FOR_AN_OBJECT,
  reverse: ofItems,
  slice: ofItems,
  '@keys': ofItems,
  '@settled': () => 0,
  'optional.of': ofWrapping,
  'optional.none': ofWrapping,
  'optional.ofNonZeroValue': ofWrapping,
  first: ofWrapping,
  last: ofWrapping,
  add: ofWrapping,
  sub: ofWrapping,
  compareTo: ofAll,
  isLessThan: ofAll,
  isGreaterThan: ofAll,
  quantity: ofParsing,
  isQuantity: ofParsing,
  semver: ofParsing,
  isSemver: ofParsing,
  value: () => 0,
  hasValue: () => 0,
  '@value': () => 0,
  '@hasValue': () => 0,
  split: (text) => ofText(text) * CHARACTERS_PER_STEP,
  join: (list, separator) => weigh(list) + countOf(list) * ofText(separator),
  replace: (text, old, replacement) =>
    ofText(text) +
    (1 + ofText(text) / (ofText(old) || 1 / CHARACTERS_PER_STEP)) * ofText(replacement),
};

/** Copies of the functions that have a cost or take text, lists or maps. They pay before they run. */
export function metered(functions: Iterable<CelFunc>, currentMeter: () => Meter): CelFunc[] {
  const needsMeter = ({ name, target, arguments: types }: CelFunc) =>
    name in COSTS ||
    [target, ...types].some((type) => /^(string|bytes|list|map|dyn)/.test(type?.name ?? ''));

  return [...functions].filter(needsMeter).map((original) => {
    const { name, target, arguments: types, result } = original;
    const cost = COSTS[name] ?? ofAll;
    function pay(this: CelValue | undefined, ...args: CelValue[]) {
      // A loop goes on after an error, and to work out a cost is work too.
      currentMeter().spend(0);
      currentMeter().spend(this === undefined ? cost(...args) : cost(this, ...args));
      const value = original.call(0, this, args);
      if (!isCelError(value)) return value as never;
      currentMeter().spend(STEPS_FOR_AN_ERROR);
      throw value;
    }
    return target ? celMethod(name, target, types, result, pay) : celFunc(name, types, result, pay);
  });
}

/** The size of a value with all that it holds. It stops counting past the limit. */
function weigh(value: CelValue, limit = MAX_STEPS): number {
  let weight = 1 + ofText(value);
  if (typeof value !== 'object') return weight;
  for (const item of partsOf(value)) {
    weight += weigh(item, limit - weight);
    if (weight > limit) break;
  }
  return weight;
}

function partsOf(value: CelValue): Iterable<CelValue> {
  if (isCelMap(value)) return knownPartOf(value).values();
  return isCelList(value) ? value : (opaqueOf(value)?.parts ?? []);
}
