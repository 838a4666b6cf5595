import { createHash } from 'node:crypto';
import { compareText } from '../../../model/collections.js';
import { formatValue, quote } from '../format.js';
import { spend, spendOnText } from '../limits.js';
import { byteLength, Dict, isList, sliceBytes, type Value } from '../values.js';
import { takes, takesMany, type Functions } from './define.js';

const SPACE = /\p{White_Space}/u;

/** Nil gives no text. */
function textsOf(value: Value): string[] {
  return (isList(value) ? value : [value]).filter((item) => item !== null).map(formatValue);
}

function trimmed(text: string, isCut: (character: string) => boolean): string {
  spend(text.length / 2);
  const characters = Array.from(text);
  const start = characters.findIndex((character) => !isCut(character));
  const end = characters.findLastIndex((character) => !isCut(character));
  return characters.slice(start, end + 1).join('');
}

function split(separator: string, text: string, most = -1): string[] {
  const parts = separator ? text.split(separator) : Array.from(text);
  spend(parts.length);
  if (most < 0 || parts.length <= most) return parts;
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

function joined(separator: string, parts: string[]): string {
  spendOnText(parts.length * separator.length);
  return parts.join(separator);
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new Error('the count is negative');
  spendOnText(count * text.length);
  return text.repeat(count);
}

function indent(width: number, text: string): string {
  const margin = repeat(width, ' ');
  return margin + joined(`\n${margin}`, split('\n', text));
}

function substring(start: number, end: number, text: string): string {
  const length = byteLength(text);
  const [from, to] = start < 0 ? [0, end] : [start, end < 0 || end > length ? length : end];
  if (from > to || to > length) throw new Error(`${start} to ${end} is out of range`);
  return sliceBytes(text, from, to);
}

/** Go changes the case of each character alone, and never its count. */
function recased(text: string, pattern: RegExp, method: 'toUpperCase' | 'toLowerCase'): string {
  spend(text.length / 2);
  return text.replaceAll(pattern, (old) =>
    old[method]().length === old.length ? old[method]() : old,
  );
}

const numbered = (parts: string[]) => new Dict(parts.map((part, index) => [`_${index}`, part]));
const ofText = (change: (text: string) => Value) => takes(['string'], change);
const ofTwo = (run: (part: string, text: string) => Value) => takes(['string', 'string'], run);
const spaced = (change: (text: string) => string) =>
  takesMany([], 'any', (...values) => textsOf(values).map(change).join(' '));
const digest = (algorithm: string) =>
  ofText((text) => {
    spend(20);
    return createHash(algorithm).update(text).digest('hex');
  });

export const TEXT: Functions = {
  lower: ofText((text) => recased(text, /[\p{Lu}\p{Lt}]/gu, 'toLowerCase')),
  upper: ofText((text) => recased(text, /\p{Ll}/gu, 'toUpperCase')),
  title: ofText((text) =>
    recased(text, /(?<=^|[^\w\P{ASCII}]|\p{White_Space})\p{Ll}/gu, 'toUpperCase'),
  ),
  untitle: ofText((text) => recased(text, /(?<!\S)\p{Lu}/gu, 'toLowerCase')),
  trim: ofText((text) => trimmed(text, (character) => SPACE.test(character))),
  trimAll: ofTwo((cut, text) => {
    const characters = new Set(cut);
    return trimmed(text, (character) => characters.has(character));
  }),
  trimPrefix: ofTwo((part, text) => (text.startsWith(part) ? text.slice(part.length) : text)),
  trimSuffix: ofTwo((part, text) =>
    text.endsWith(part) ? text.slice(0, text.length - part.length) : text,
  ),
  nospace: ofText((text) => text.replaceAll(/\p{White_Space}/gu, '')),
  contains: ofTwo((part, text) => text.includes(part)),
  hasPrefix: ofTwo((part, text) => text.startsWith(part)),
  hasSuffix: ofTwo((part, text) => text.endsWith(part)),
  replace: takes(['string', 'string', 'string'], (old, replacement, text) =>
    joined(replacement, old ? split(old, text) : ['', ...split('', text), '']),
  ),
  repeat: takes(['int', 'string'], repeat),
  substr: takes(['int', 'int', 'string'], substring),
  trunc: takes(['int', 'string'], (count, text) =>
    count < 0 ? sliceBytes(text, count) : sliceBytes(text, 0, count),
  ),
  abbrev: takes(['int', 'string'], (width, text) =>
    width < 4 || byteLength(text) <= width ? text : `${sliceBytes(text, 0, width - 3)}...`,
  ),
  indent: takes(['int', 'string'], indent),
  nindent: takes(['int', 'string'], (width, text) => `\n${indent(width, text)}`),
  plural: takes(['string', 'string', 'int'], (one, many, count) => (count === 1 ? one : many)),
  cat: spaced((text) => text),
  quote: spaced((text) => quote(text)),
  squote: spaced((text) => `'${text}'`),
  split: ofTwo((separator, text) => numbered(split(separator, text))),
  splitn: takes(['string', 'int', 'string'], (separator, most, text) =>
    numbered(split(separator, text, most)),
  ),
  splitList: ofTwo((separator, text) => split(separator, text)),
  join: takes(['string', 'any'], (separator, list) => joined(separator, textsOf(list))),
  sortAlpha: takes(['any'], (list) => textsOf(list).toSorted(compareText)),
  toString: takes(['any'], formatValue),
  toStrings: takes(['any'], textsOf),
  b64enc: ofText((text) => Buffer.from(text).toString('base64')),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
};
