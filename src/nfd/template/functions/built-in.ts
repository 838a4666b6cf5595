// The functions of text/template itself. Sprig replaces its `slice`.
import { formatAll, formatValue, printf } from '../format.js';
import { spendOnText } from '../limits.js';
import {
  byteLength,
  deepEqual,
  describe,
  Dict,
  isList,
  isMap,
  isTrue,
  kindOf,
  type GoMap,
  type Value,
} from '../values.js';
import { takes, takesMany, type Functions, type TemplateFunction } from './define.js';

const NIL_MAP: GoMap = new Map();
const HTML: Record<string, string> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\0': '\uFFFD',
};

/** Evaluates operands only until one decides the result. */
const firstThatIs =
  (wanted: boolean): TemplateFunction =>
  (operands) => {
    if (operands.length === 0) throw new Error('"and" and "or" need an argument');
    let value: Value = null;
    for (const operand of operands) if (isTrue((value = operand())) === wanted) break;
    return value;
  };

const incomparable = (a: Value, b: Value) =>
  new Error(`cannot compare the types ${describe(a)} and ${describe(b)}`);

function equal(a: Value, b: Value): boolean {
  if (a === null || b === null) return a === b;
  if (kindOf(a) !== kindOf(b) || isList(a) || isMap(a)) throw incomparable(a, b);
  return deepEqual(a, b);
}

function less(a: Value, b: Value): boolean {
  if (typeof a !== typeof b || !['string', 'bigint', 'number'].includes(typeof a))
    throw incomparable(a, b);
  return (a as string) < (b as string);
}

function lengthOf(value: Value): number {
  if (isList(value)) return value.length;
  if (isMap(value)) return value.size;
  if (typeof value !== 'string')
    throw new Error(`a value of type ${describe(value)} has no length`);
  spendOnText(value.length);
  return byteLength(value);
}

/** What Go gives for a missing key. NFD's data is maps of maps of lists of maps of text. */
function zeroOf(map: GoMap): Value {
  if (map instanceof Dict) return null;
  const [sample = ''] = map.values();
  if (map === NIL_MAP || isList(sample)) return [];
  return isMap(sample) ? NIL_MAP : '';
}

function itemOf(owner: Value, key: Value): Value {
  if (isMap(owner) && typeof key === 'string') return owner.get(key) ?? zeroOf(owner);
  if (typeof key !== 'bigint' || !(isList(owner) || typeof owner === 'string'))
    throw new Error(`cannot index the type ${describe(owner)} with ${describe(key)}`);
  if (key < 0n || key >= lengthOf(owner)) throw new Error(`${key} is out of range`);
  return isList(owner)
    ? (owner[Number(key)] ?? null)
    : BigInt(Buffer.from(owner)[Number(key)] ?? 0);
}

const escaping = (pattern: RegExp, escape: (character: string) => string) =>
  takesMany([], 'any', (...values) => {
    const text = formatAll(values);
    spendOnText(text.length * 4);
    return text.replaceAll(pattern, escape);
  });

const hex = (code: number, width: number) => code.toString(16).toUpperCase().padStart(width, '0');

export const BUILT_IN: Functions = {
  and: firstThatIs(false),
  or: firstThatIs(true),
  not: takes(['glance'], (value) => !isTrue(value)),
  eq: takesMany(['any', 'any'], 'any', (a, ...others) => others.some((b) => equal(a, b))),
  ne: takes(['any', 'any'], (a, b) => !equal(a, b)),
  lt: takes(['any', 'any'], less),
  le: takes(['any', 'any'], (a, b) => less(a, b) || a === b),
  gt: takes(['any', 'any'], (a, b) => !less(a, b) && a !== b),
  ge: takes(['any', 'any'], (a, b) => !less(a, b)),
  len: takes(['glance'], (value) => BigInt(lengthOf(value))),
  index: takesMany(['glance'], 'any', (owner, ...keys) => keys.reduce<Value>(itemOf, owner)),
  print: takesMany([], 'any', (...values) => formatAll(values)),
  println: takesMany([], 'any', (...values) => `${values.map(formatValue).join(' ')}\n`),
  printf: takesMany(['string'], 'any', (layout, ...values) => printf(layout, values)),
  html: escaping(new RegExp(`[${Object.keys(HTML).join('')}]`, 'g'), (mark) => HTML[mark] ?? ''),
  js: escaping(/["'\\<>&=]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (mark) =>
    `"'\\`.includes(mark) ? `\\${mark}` : `\\u${hex(mark.codePointAt(0) ?? 0, 4)}`,
  ),
  urlquery: escaping(/[^\w.~-]/gu, (mark) =>
    mark === ' ' ? '+' : Array.from(Buffer.from(mark), (byte) => `%${hex(byte, 2)}`).join(''),
  ),
};
