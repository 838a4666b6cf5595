// CEL's operators for our own functions, and an equality that knows our own types.
import {
  celEnv,
  celFunc,
  CelScalar,
  celType,
  isCelError,
  isCelList,
  isCelMap,
  listType,
  type CelValue,
} from '@bufbuild/cel';
import { opaqueOf } from './opaque.js';

const { BOOL, DYN } = CelScalar;
export const LIST = listType(DYN);

const standard = celEnv().funcs;

/** It throws where the operator does not take these operands. */
export function operate(operator: '_+_' | '_<_' | '_==_', a: CelValue, b: CelValue): CelValue {
  const result = standard.find(operator)?.call(0, undefined, [a, b]);
  if (isCelError(result)) throw result;
  if (result !== undefined) return result;
  throw new Error(
    `${operator.slice(1, -1)} does not take ${celType(a).name} and ${celType(b).name}`,
  );
}

export function isLess(a: CelValue, b: CelValue): boolean {
  return operate('_<_', a, b) === true;
}

export function areEqual(a: CelValue, b: CelValue): boolean {
  if (typeof a !== 'object' && typeof a === typeof b) return a === b;
  if (isCelList(a)) return isCelList(b) && a.size === b.size && areAllEqual([...a], [...b]);
  if (isCelMap(a))
    return (
      isCelMap(b) &&
      a.size === b.size &&
      [...a.keys()].every(
        (key) => b.has(key) && areEqual(a.get(key) as CelValue, b.get(key) as CelValue),
      )
    );
  const [left, right] = [opaqueOf(a), opaqueOf(b)];
  if (left) return left.typeName === right?.typeName && areAllEqual(left.parts, right.parts);
  return operate('_==_', a, b) === true;
}

export function includes(items: Iterable<CelValue>, wanted: CelValue): boolean {
  for (const item of items) if (areEqual(item, wanted)) return true;
  return false;
}

function areAllEqual(a: CelValue[], b: CelValue[]): boolean {
  return a.length === b.length && a.every((item, at) => areEqual(item, b[at] as CelValue));
}

export const equalityFunctions = [
  celFunc('_==_', [DYN, DYN], BOOL, areEqual),
  celFunc('_!=_', [DYN, DYN], BOOL, (a, b) => !areEqual(a, b)),
  celFunc('@in', [DYN, LIST], BOOL, (item, list) => includes(list, item)),
];
