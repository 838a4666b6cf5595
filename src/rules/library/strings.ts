// These replace the library's, which count UTF-16 units and treat limits otherwise than Go does.
import { celMethod, CelScalar } from '@bufbuild/cel';
import { LIST } from './operators.js';

const { INT, STRING } = CelScalar;

const lengthOf = (text: string) => BigInt(Array.from(text).length);

function substring(text: string, start: bigint, end = lengthOf(text)): string {
  if (start < 0n || start > end || end > lengthOf(text))
    throw new Error(`the positions ${start} to ${end} are not within the text`);
  return Array.from(text).slice(Number(start), Number(end)).join('');
}

function position(search: 'indexOf' | 'lastIndexOf', text: string, part: string, from?: bigint) {
  if (from !== undefined && part === '') return from;
  if (from !== undefined && from >= lengthOf(text)) return -1n;
  const found = text[search](part, from === undefined ? from : substring(text, 0n, from).length);
  return found < 0 ? -1n : lengthOf(text.slice(0, found));
}

/** The last part holds all the rest. A negative limit is none. */
function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator === '' ? Array.from(text) : text.split(separator);
  if (limit === 0n) return [];
  if (limit < 0n || limit >= parts.length) return parts;
  const rest = parts.splice(Number(limit) - 1);
  return [...parts, rest.join(separator)];
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
  const count = limit < 0n ? parts.length : Number(limit) + 1;
  return [parts.slice(0, count).join(replacement), ...parts.slice(count)].join(old);
}

export const stringFunctions = [
  celMethod('charAt', STRING, [INT], STRING, function (index) {
    return substring(this, index, index === lengthOf(this) ? index : index + 1n);
  }),
  celMethod('substring', STRING, [INT], STRING, function (start) {
    return substring(this, start);
  }),
  celMethod('substring', STRING, [INT, INT], STRING, function (start, end) {
    return substring(this, start, end);
  }),
  ...(['indexOf', 'lastIndexOf'] as const).flatMap((name) => [
    celMethod(name, STRING, [STRING], INT, function (part) {
      return position(name, this, part);
    }),
    celMethod(name, STRING, [STRING, INT], INT, function (part, from) {
      return position(name, this, part, from);
    }),
  ]),
  celMethod('split', STRING, [STRING], LIST, function (separator) {
    return split(this, separator);
  }),
  celMethod('split', STRING, [STRING, INT], LIST, function (separator, limit) {
    return split(this, separator, limit);
  }),
  celMethod('replace', STRING, [STRING, STRING], STRING, function (old, replacement) {
    return replace(this, old, replacement);
  }),
  celMethod('replace', STRING, [STRING, STRING, INT], STRING, function (old, replacement, limit) {
    return replace(this, old, replacement, limit);
  }),
];
