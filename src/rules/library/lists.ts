// Kubernetes's list library, and the lists and sets extensions of cel-go.
import {
  celFunc,
  celMethod,
  CelScalar,
  isCelList,
  type CelInput,
  type CelList,
  type CelValue,
} from '@bufbuild/cel';
import { areEqual, includes, isLess, LIST, operate } from './operators.js';

const { BOOL, DYN, INT } = CelScalar;

/** A method of a list that takes no argument. */
function ofItems(name: string, compute: (items: CelValue[]) => CelInput) {
  return celMethod(name, LIST, [], DYN, function () {
    return compute([...this]);
  });
}

function extreme(name: string, isBetter: (a: CelValue, b: CelValue) => boolean) {
  return ofItems(name, (items) => {
    if (items.length === 0) throw new Error(`${name} called on empty list`);
    return items.reduce((best, item) => (isBetter(item, best) ? item : best));
  });
}

function compare(a: CelValue, b: CelValue): number {
  return isLess(a, b) ? -1 : Number(isLess(b, a));
}

function flatten(list: CelList, depth: bigint): CelValue[] {
  if (depth < 0n) throw new Error('the depth must not be negative');
  return [...list].flatMap((item) =>
    depth > 0n && isCelList(item) ? flatten(item, depth - 1n) : [item],
  );
}

function distinct(items: CelValue[]): CelValue[] {
  const kept: CelValue[] = [];
  const texts = new Set<string>();
  for (const item of items) {
    if (typeof item === 'string' ? texts.has(item) : includes(kept, item)) continue;
    if (typeof item === 'string') texts.add(item);
    kept.push(item);
  }
  return kept;
}

function containsAll(list: CelList, wanted: CelList): boolean {
  return [...wanted].every((item) => includes(list, item));
}

export const listFunctions = [
  ofItems('sum', ([first = 0n, ...rest]) => {
    if (typeof first === 'string' || isCelList(first)) throw new Error('sum takes only numbers');
    return rest.reduce((sum, item) => operate('_+_', sum, item), first);
  }),
  extreme('min', isLess),
  extreme('max', (a, b) => isLess(b, a)),
  ofItems('isSorted', (items) =>
    items.slice(1).every((item, before) => !isLess(item, items[before] as CelValue)),
  ),
  celMethod('indexOf', LIST, [DYN], INT, function (wanted) {
    return BigInt([...this].findIndex((item) => areEqual(item, wanted)));
  }),
  celMethod('lastIndexOf', LIST, [DYN], INT, function (wanted) {
    return BigInt([...this].findLastIndex((item) => areEqual(item, wanted)));
  }),

  ofItems('distinct', distinct),
  ofItems('reverse', (items) => items.toReversed()),
  ofItems('sort', (items) => items.toSorted(compare)),
  celFunc('@sortBy', [LIST, LIST], LIST, (list, keys) =>
    Array.from(keys, (key, at) => ({ key, item: list.get(at) as CelValue }))
      .toSorted((a, b) => compare(a.key, b.key))
      .map(({ item }) => item),
  ),
  celMethod('flatten', LIST, [], LIST, function () {
    return flatten(this, 1n);
  }),
  celMethod('flatten', LIST, [INT], LIST, function (depth) {
    return flatten(this, depth);
  }),
  celMethod('slice', LIST, [INT, INT], LIST, function (start, end) {
    if (start < 0n || start > end || end > this.size)
      throw new Error(`cannot slice(${start}, ${end}) a list of ${this.size} items`);
    return [...this].slice(Number(start), Number(end));
  }),
  celFunc('lists.range', [INT], LIST, (count) =>
    Array.from({ length: Number(count) }, (_, index) => BigInt(index)),
  ),

  celFunc('sets.contains', [LIST, LIST], BOOL, containsAll),
  celFunc('sets.equivalent', [LIST, LIST], BOOL, (a, b) => containsAll(a, b) && containsAll(b, a)),
  celFunc('sets.intersects', [LIST, LIST], BOOL, (a, b) =>
    [...a].some((item) => includes(b, item)),
  ),
];
