import { celMethod, CelScalar } from '@bufbuild/cel';
import type { opaqueType } from './opaque.js';

const { BOOL, INT } = CelScalar;

/** The three methods by which Kubernetes compares quantities, and versions. */
export function comparisonMethods<Content>(
  { type, unwrap }: ReturnType<typeof opaqueType<Content>>,
  compare: (a: Content, b: Content) => number,
) {
  const order = (a: unknown, b: unknown) => compare(unwrap(a), unwrap(b));
  return [
    celMethod('compareTo', type, [type], INT, function (other) {
      return BigInt(order(this, other));
    }),
    celMethod('isLessThan', type, [type], BOOL, function (other) {
      return order(this, other) < 0;
    }),
    celMethod('isGreaterThan', type, [type], BOOL, function (other) {
      return order(this, other) > 0;
    }),
  ];
}

export function compareOrdered<Value extends bigint | string | number>(a: Value, b: Value): number {
  return Number(a > b) - Number(a < b);
}
