import { compareText } from '../../model/collections.js';
import { nested, spend, spendOnText } from './limits.js';

/** Go's nil is null, its integers are bigints, its floats numbers and its structs plain objects. */
export type Value = null | boolean | bigint | number | string | List | GoMap | Struct;
export type List = readonly Value[];
export type GoMap = ReadonlyMap<string, Value>;
export type Struct = { readonly [field: string]: Value };

/** A map that a template made. Sprig's functions for dicts take no other map. */
export class Dict extends Map<string, Value> {}

export const isList = (value: Value): value is List => Array.isArray(value);
export const isMap = (value: Value): value is GoMap => value instanceof Map;
export const isStruct = (value: Value): value is Struct =>
  typeof value === 'object' && value !== null && !isList(value) && !isMap(value);

/** The name of Go's reflect.Kind. */
export function kindOf(value: Value): string {
  if (value === null) return 'invalid';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float64';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'string') return 'string';
  if (isList(value)) return 'slice';
  return isMap(value) ? 'map' : 'struct';
}

export const describe = (value: Value): string => (value === null ? 'nil' : kindOf(value));

export function isTrue(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  // A map with one known key is true, even if its size cannot be told.
  return isMap(value) ? !value.keys().next().done || value.size > 0 : Boolean(value);
}

/** Go visits and prints a map in the order of its keys. */
export function sortedEntries(map: GoMap): [string, Value][] {
  spend(map.size);
  for (const key of map.keys()) spendOnText(key.length);
  return [...map].toSorted(([a], [b]) => compareText(a, b));
}

export function deepEqual(a: Value, b: Value): boolean {
  spend(1);
  if (typeof a === 'string') spendOnText(a.length);
  if (typeof a !== 'object' || a === null) return a === b;
  return kindOf(a) === kindOf(b) && nested(() => allEqual(partsOf(a), partsOf(b)));
}

function partsOf(value: Value): List {
  if (isList(value)) return value;
  return (isMap(value) ? sortedEntries(value) : Object.entries(value as Struct)).flat();
}

const allEqual = (a: List, b: List) =>
  a.length === b.length && a.every((item, index) => deepEqual(item, b[index] ?? null));

export const toInt64 = (value: bigint): bigint => BigInt.asIntN(64, value);

/** Go measures and cuts text in bytes. */
export const byteLength = (text: string): number => Buffer.byteLength(text);

export const sliceBytes = (text: string, start: number, end?: number): string =>
  Buffer.from(text).subarray(start, end).toString();
