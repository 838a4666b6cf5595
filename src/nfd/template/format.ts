// Prints values as Go's fmt does.
import { exponential, fixed, general } from './floats.js';
import { nested, spend, spendOnText } from './limits.js';
import { ESCAPED } from './literals.js';
import { isList, isMap, kindOf, sortedEntries, type List, type Value } from './values.js';

interface Directive {
  verb: string;
  flags: string;
  width?: number | undefined;
  precision?: number | undefined;
}

const DIRECTIVE = /%([-+# 0]*)(\*|\d+)?(?:\.(\*|\d*))?(?:\[(\d+)\])?(.?)/gsu;
const RADIXES: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 };
const PREFIXES: Record<string, string> = { b: '0b', o: '0', x: '0x', X: '0x' };

export const formatValue = (value: Value): string => format(value, { verb: 'v', flags: '' });

/** Go's Sprint, which puts a space between operands where neither is text. */
export function formatAll(values: List): string {
  const isSpaced = (index: number) =>
    index > 0 && typeof values[index] !== 'string' && typeof values[index - 1] !== 'string';
  return values.map((value, index) => (isSpaced(index) ? ' ' : '') + formatValue(value)).join('');
}

export function printf(layout: string, values: List): string {
  let [next, isReordered] = [0, false];
  const sizeOf = (text: string | undefined) => {
    if (text === undefined) return undefined;
    const size = text === '*' ? values[next++] : BigInt(text.slice(0, 20));
    if (typeof size !== 'bigint') throw new Error('* needs an integer');
    spendOnText(Math.abs(Number(size)));
    return Number(size);
  };
  const printed = layout.replaceAll(DIRECTIVE, (...parts: (string | undefined)[]) => {
    const [whole, flags = '', widthText, precisionText, position, verb] = parts;
    spend(4);
    if (!verb) return '%!(NOVERB)';
    if (verb === '%') return '%';
    if ('TpO[*.'.includes(verb) || (flags.includes('#') && !(verb in PREFIXES)))
      throw new Error(`it needs the verb ${whole}, which hostcaps lacks`);
    const [width = 0, precision] = [sizeOf(widthText), sizeOf(precisionText)];
    if (position) [next, isReordered] = [Number(position) - 1, true];
    const value = values[next++];
    if (value === undefined) return `%!${verb}(${position ? 'BADINDEX' : 'MISSING'})`;
    const signedFlags = width < 0 ? `${flags}-` : flags;
    return format(value, { verb, flags: signedFlags, width: Math.abs(width), precision });
  });
  if (isReordered || next >= values.length) return printed;
  return `${printed}%!(EXTRA ${values.slice(next).map(withType).join(', ')})`;
}

function withType(value: Value): string {
  return value === null ? '<nil>' : `${kindOf(value)}=${formatValue(value)}`;
}

function format(value: Value, directive: Directive): string {
  spend(1);
  if (typeof value !== 'object' || value === null) {
    const text = formatScalar(value, directive) ?? `%!${directive.verb}(${withType(value)})`;
    spendOnText(text.length);
    return text;
  }
  const part = (item: Value) => (item === null ? '<nil>' : format(item, directive));
  return nested(() => {
    if (isList(value)) return `[${value.map(part).join(' ')}]`;
    if (!isMap(value)) return `{${Object.values(value).map(part).join(' ')}}`;
    const pairs = sortedEntries(value).map(([key, item]) => `${part(key)}:${part(item)}`);
    return `map[${pairs.join(' ')}]`;
  });
}

/** Undefined where the verb does not suit the value. */
function formatScalar(value: Exclude<Value, object>, directive: Directive): string | undefined {
  if (typeof value === 'string') return formatText(value, directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (typeof value === 'number') return formatFloat(value, directive);
  const suits = directive.verb === 'v' || (directive.verb === 't' && value !== null);
  return suits ? padded(String(value ?? '<nil>'), directive) : undefined;
}

function formatText(whole: string, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  spendOnText(whole.length);
  if (verb === 'x' || verb === 'X')
    return padded(cased(Buffer.from(whole).toString('hex', 0, precision), verb), directive);
  const text = precision === undefined ? whole : Array.from(whole).slice(0, precision).join('');
  if (verb === 'q') return padded(quote(text), directive);
  return verb === 's' || verb === 'v' ? padded(text, directive) : undefined;
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  const character = () => String.fromCodePoint(Number(value));
  if (verb === 'c') return padded(character(), directive);
  if (verb === 'q') return padded(quote(character(), "'"), directive);
  if (verb === 'U')
    return padded(`U+${cased(value.toString(16), 'X').padStart(4, '0')}`, directive);
  const radix = RADIXES[verb];
  if (!radix) return undefined;
  const sign = signOf(value < 0n, directive);
  const digits = (value < 0n ? -value : value)
    .toString(radix)
    .padStart(precision ?? zeroFilled(directive) - sign.length, '0');
  const prefix = flags.includes('#') ? (PREFIXES[verb] ?? '') : '';
  return padded(cased(sign + prefix + digits, verb), directive, ' ');
}

function formatFloat(value: number, directive: Directive): string | undefined {
  const { verb, precision } = directive;
  if (!'vfFeEgG'.includes(verb)) return undefined;
  if (!Number.isFinite(value))
    return padded(Number.isNaN(value) ? 'NaN' : `${value < 0 ? '-' : '+'}Inf`, directive, ' ');
  const size = Math.abs(value);
  const digits = /[fe]/i.test(verb)
    ? (/f/i.test(verb) ? fixed : exponential)(size, precision ?? 6)
    : general(size, precision);
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  const text = sign + digits.padStart(zeroFilled(directive) - sign.length, '0');
  return padded(cased(text, verb), directive);
}

function signOf(isNegative: boolean, { verb, flags }: Directive): string {
  if (isNegative) return '-';
  if (flags.includes('+') && verb !== 'v') return '+';
  return flags.includes(' ') ? ' ' : '';
}

const zeroFilled = ({ flags, width = 0 }: Directive) =>
  flags.includes('0') && !flags.includes('-') ? width : 0;

const cased = (text: string, verb: string) => (/[A-Z]/.test(verb) ? text.toUpperCase() : text);

function padded(text: string, directive: Directive, filler?: string): string {
  const { flags, width } = directive;
  if (!width) return text;
  const padding = (filler ?? (zeroFilled(directive) ? '0' : ' ')).repeat(
    Math.max(width - Array.from(text).length, 0),
  );
  return flags.includes('-') ? text + padding : padding + text;
}

export function quote(text: string, mark = '"'): string {
  const escaped = text.replaceAll(/["'\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    spend(1);
    if (`"'`.includes(character)) return character === mark ? `\\${mark}` : character;
    const letter = Object.keys(ESCAPED).find((key) => ESCAPED[key] === character);
    const code = character.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x80 ? ['x', 2] : code < 0x1_00_00 ? ['u', 4] : ['U', 8];
    return `\\${letter ?? prefix + code.toString(16).padStart(width, '0')}`;
  });
  return mark + escaped + mark;
}
