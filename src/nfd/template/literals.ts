import { toInt64 } from './values.js';

const INTEGER = /^([+-]?)(0x(?:_?[\da-f])+|0o?(?:_?[0-7])+|0b(?:_?[01])+|0|[1-9](?:_?\d)*)$/i;
const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;

export const ESCAPED: Record<string, string> = {
  a: '\u0007',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};

/** A 64-bit integer as Go's source has it, where a leading 0 means octal. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length < 140 && INTEGER.exec(text)) || [];
  if (!digits) return undefined;
  const size = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -size : size;
  return toInt64(value) === value ? value : undefined;
}

export function parseDecimal(text: string): number | undefined {
  return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

export function parseNumber(text: string): bigint | number {
  const value =
    parseInteger(text) ?? (/[.e]/i.test(text) ? parseDecimal(text.replaceAll('_', '')) : undefined);
  if (value === undefined) throw new Error(`${text.slice(0, 40)} is not a number that fits`);
  return value;
}

/** The text of a literal in double quotes, single quotes or backquotes. */
export function unquote(literal: string): string {
  const [quote, body] = [literal[0], literal.slice(1, -1)];
  if (quote === '`') return body.replaceAll('\r', '');
  return body.replaceAll(ESCAPE, (_, bytes: string | undefined, escape: string) => {
    if (bytes) return Buffer.from(bytes.split('\\').slice(1).map(byteOf)).toString();
    if (escape.length > 1) return String.fromCodePoint(Number.parseInt(escape.slice(1), 16));
    const character = escape === quote ? quote : ESCAPED[escape];
    if (!character) throw new Error(`\\${escape} is not an escape. Write \\\\${escape}`);
    return character;
  });
}

const byteOf = (code: string) => Number(code.startsWith('x') ? `0${code}` : `0o${code}`);

export function parseCharacter(literal: string): bigint {
  const [character, ...rest] = unquote(literal);
  if (!character || rest.length > 0) throw new Error('single quotes hold one character');
  return BigInt(character.codePointAt(0) ?? 0);
}
