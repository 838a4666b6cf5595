import { spend } from '../limits.js';
import { parseDecimal, parseInteger } from '../literals.js';
import { toInt64, type Value } from '../values.js';
import { takes, takesMany, type Functions } from './define.js';

const PLACES_OF_A_QUOTIENT = 16;

/** Sprig reads whatever is not a number as 0. */
export function integerOf(value: Value): bigint {
  if (typeof value === 'string') return parseInteger(value.replace(/(?<=\d)\.0+$/, '')) ?? 0n;
  if (typeof value === 'bigint') return value;
  const number = floatOf(value);
  return Number.isFinite(number) ? toInt64(BigInt(Math.trunc(number))) : 0n;
}

function floatOf(value: Value): number {
  if (typeof value === 'string') return parseDecimal(value) ?? 0;
  return typeof value === 'object' ? 0 : Number(value);
}

/** Go's Atoi gives the nearest integer that fits. */
function atoi(text: string): bigint {
  const [, sign, digits] = /^([+-]?)(\d+)$/.exec(text) ?? [];
  const value = BigInt((sign ?? '') + (digits?.replace(/^0+\B/, '').slice(0, 20) ?? '0'));
  if (toInt64(value) === value) return value;
  return value < 0n ? -(2n ** 63n) : 2n ** 63n - 1n;
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new Error('division by zero');
  return value;
}

/** Sprig does its sums on floats in decimal, so that 0.1 and 0.2 make 0.3. */
type Decimal = [digits: bigint, exponent: number];

function decimalOf(value: Value): Decimal {
  const [mantissa = '', power] = floatOf(value).toExponential().split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  return [BigInt(whole + fraction), Number(power) - fraction.length];
}

function scaled(digits: bigint, power: number): bigint {
  spend(Math.max(power, 0));
  return digits * 10n ** BigInt(Math.max(power, 0));
}

const sum = ([a, x]: Decimal, [b, y]: Decimal): Decimal => [
  scaled(a, x - y) + scaled(b, y - x),
  Math.min(x, y),
];

function quotient([a, x]: Decimal, [b, y]: Decimal): Decimal {
  const shift = x - y + PLACES_OF_A_QUOTIENT;
  const doubled = (2n * scaled(a, shift)) / divisor(scaled(b, -shift));
  return [(doubled + (doubled < 0n ? -1n : 1n)) / 2n, -PLACES_OF_A_QUOTIENT];
}

const inDecimal = (combine: (a: Decimal, b: Decimal) => Decimal) =>
  takesMany(['any'], 'any', (...values) => {
    spend(values.length ** 2 + 10 * values.length);
    return Number(values.map(decimalOf).reduce(combine).join('e'));
  });

const ofMany = (combine: (a: bigint, b: bigint) => bigint) =>
  takesMany(['any'], 'any', (...values) =>
    values.map(integerOf).reduce((a, b) => toInt64(combine(a, b))),
  );

const ofTwo = (combine: (a: bigint, b: bigint) => bigint) =>
  takes(['any', 'any'], (a, b) => toInt64(combine(integerOf(a), integerOf(b))));

function round(value: Value, places: number, threshold: Value = 0.5): number {
  const shifted = floatOf(value) * 10 ** places;
  return (shifted % 1 >= floatOf(threshold) ? Math.ceil : Math.floor)(shifted) / 10 ** places;
}

function untilStep(start: number, stop: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(Math.ceil((stop - start) / step), 0);
  spend(length);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

export const NUMBERS: Functions = {
  int: takes(['any'], integerOf),
  int64: takes(['any'], integerOf),
  float64: takes(['any'], floatOf),
  atoi: takes(['string'], atoi),
  add: takesMany([], 'any', (...values) =>
    toInt64(values.map(integerOf).reduce((a, b) => a + b, 0n)),
  ),
  add1: takes(['any'], (value) => toInt64(integerOf(value) + 1n)),
  sub: ofTwo((a, b) => a - b),
  mul: ofMany((a, b) => a * b),
  div: ofTwo((a, b) => a / divisor(b)),
  mod: ofTwo((a, b) => a % divisor(b)),
  max: ofMany((a, b) => (a > b ? a : b)),
  min: ofMany((a, b) => (a < b ? a : b)),
  addf: inDecimal(sum),
  subf: inDecimal((a, [digits, exponent]) => sum(a, [-digits, exponent])),
  mulf: inDecimal(([a, x], [b, y]) => [a * b, x + y]),
  divf: inDecimal(quotient),
  maxf: takesMany(['any'], 'any', (...values) => Math.max(...values.map(floatOf))),
  minf: takesMany(['any'], 'any', (...values) => Math.min(...values.map(floatOf))),
  floor: takes(['any'], (value) => Math.floor(floatOf(value))),
  ceil: takes(['any'], (value) => Math.ceil(floatOf(value))),
  round: takesMany(['any', 'int'], 'any', round),
  until: takes(['int'], (stop) => untilStep(0, stop, stop < 0 ? -1 : 1)),
  untilStep: takes(['int', 'int', 'int'], untilStep),
};
