// https://kubernetes.io/docs/reference/using-api/cel/#kubernetes-quantity-library
import { celFunc, celMethod, CelScalar, type CelValue } from '@bufbuild/cel';
import { LARGEST_QUANTITY, parseQuantity } from '../../model/quantity.js';
import { opaqueType } from './opaque.js';
import { compareOrdered, comparisonMethods } from './ordered.js';

const { BOOL, DOUBLE, INT, STRING } = CelScalar;
const BILLION = 1_000_000_000n;

/** Its content is in billionths, to which Kubernetes rounds. */
const quantity = opaqueType<bigint>('kubernetes.Quantity', (billionths) => [billionths]);
const { type: QUANTITY, wrap, unwrap } = quantity;

function toBillionths(text: string): bigint {
  const parsed = parseQuantity(text);
  if (!parsed) throw new Error(`"${text.slice(0, 40)}" is not a quantity, as "1.5Gi" is`);
  const { sign, numerator, denominator } = parsed;
  const size = (numerator * BILLION + denominator - 1n) / denominator;
  // Kubernetes caps an amount with a binary suffix.
  const largest = LARGEST_QUANTITY * BILLION;
  return sign * (text.endsWith('i') && size > largest ? largest : size);
}

function isInteger(billionths: bigint): boolean {
  const whole = billionths / BILLION;
  return billionths % BILLION === 0n && BigInt.asIntN(64, whole) === whole;
}

/** A quantity in a form that Kubernetes reads, and undefined for any other value. */
export function quantityText(value: CelValue): string | undefined {
  if (!quantity.is(value)) return undefined;
  const billionths = unwrap(value);
  return billionths % BILLION === 0n ? String(billionths / BILLION) : `${billionths}n`;
}

const signOf = (value: unknown) => BigInt(compareOrdered(unwrap(value), 0n));

export const quantityFunctions = [
  celFunc('quantity', [STRING], QUANTITY, (text) => wrap(toBillionths(text))),
  celFunc('isQuantity', [STRING], BOOL, (text) => parseQuantity(text) !== undefined),
  celFunc('sign', [QUANTITY], INT, signOf),
  celMethod('sign', QUANTITY, [], INT, function () {
    return signOf(this);
  }),
  celMethod('isInteger', QUANTITY, [], BOOL, function () {
    return isInteger(unwrap(this));
  }),
  celMethod('asInteger', QUANTITY, [], INT, function () {
    if (!isInteger(unwrap(this))) throw new Error('the quantity is not whole, or is too large');
    return unwrap(this) / BILLION;
  }),
  celMethod('asApproximateFloat', QUANTITY, [], DOUBLE, function () {
    return Number(`${unwrap(this)}e-9`);
  }),
  ...Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
    celMethod(name, QUANTITY, [QUANTITY], QUANTITY, function (other) {
      return wrap(unwrap(this) + sign * unwrap(other));
    }),
    celMethod(name, QUANTITY, [INT], QUANTITY, function (other) {
      return wrap(unwrap(this) + sign * other * BILLION);
    }),
  ]),
  ...comparisonMethods(quantity, compareOrdered),
];
