// Lists, maps and tables as plain text, which is a fraction of their size in JSON.
import type { FactDoc, FactDocs } from '../probes/probe.js';

type Fields = Record<string, unknown>;

/** A table has a line for each item, or for each field, which compresses better. */
export type Layout = 'rows' | 'columns';

const [ABSENT, UNKNOWN] = ['-', '?'];
const NEEDS_NO_QUOTES = /^[!#-~]+$/;
/** A few bytes can unpack to a list of any length. No probe gives one this long. */
const MAX_ITEMS = 20_000;
const TEXT: FactDoc = ['string', ''];

/** The text of a list or a map. */
export function toText(value: object, [type, , fields]: FactDoc, layout: Layout): string {
  if (type === 'map')
    return lines(Object.entries(value).map((pair) => pair.map((part) => toWord(part, TEXT))));
  const items = value as Fields[];
  if (!fields) return items.map((item) => toWord(item, TEXT)).join(' ');
  if (items.length === 0) return '';
  const columns = Object.entries(fields).map(([name, doc]) => [
    name,
    ...items.map((item) => toWord(item[name], doc)),
  ]);
  return lines(layout === 'rows' ? transposed(columns) : columns);
}

/** Throws if the text is too long, or not of the fact's type. A column that a table lacks is unknown. */
export function fromText(text: string, [type, , fields]: FactDoc, layout: Layout): object {
  const grid = text === '' ? [] : bounded(text.split('\n')).map((line) => bounded(wordsOf(line)));
  if (type === 'map')
    return Object.fromEntries(
      grid.map(([key = '', value = UNKNOWN]) => [unquoted(key), fromWord(value, TEXT)]),
    ) as object;
  if (!fields) return bounded(grid.flat()).map(unquoted);
  if (grid.some((line) => line.length !== grid[0]?.length)) throw new Error('a table is ragged');
  return itemsOf(layout === 'rows' ? transposed(grid) : grid, fields);
}

function bounded(parts: string[]): string[] {
  if (parts.length > MAX_ITEMS) throw new Error(`a list has more than ${MAX_ITEMS} items`);
  return parts;
}

function itemsOf(columns: string[][], fields: FactDocs): Fields[] {
  const items = (columns[0] ?? []).slice(1).map((): Fields => ({}));
  for (const [name, doc] of Object.entries(fields)) {
    const column = columns.find(([heading]) => heading === name);
    items.forEach((item, index) => {
      const value = fromWord(column?.[index + 1] ?? UNKNOWN, doc);
      if (value !== undefined) item[name] = value;
    });
  }
  return items;
}

function toWord(value: unknown, doc: FactDoc): string {
  if (value === undefined) return ABSENT;
  if (value === null) return UNKNOWN;
  const text =
    typeof value === 'object'
      ? toText(value, doc, 'rows')
      : (value as string | number | boolean).toString();
  const isPlain = NEEDS_NO_QUOTES.test(text) && text !== ABSENT && text !== UNKNOWN;
  return isPlain ? text : JSON.stringify(text);
}

function fromWord(word: string, doc: FactDoc): unknown {
  if (word === ABSENT) return undefined;
  if (word === UNKNOWN) return null;
  const [type] = doc;
  if (type === 'string') return unquoted(word);
  if (type === 'list' || type === 'map') return fromText(unquoted(word), doc, 'rows');
  if (type === 'bool' && (word === 'true' || word === 'false')) return word === 'true';
  if (type === 'int' && Number.isFinite(Number(word))) return Number(word);
  throw new Error(`a cell is not of the type ${type}`);
}

function wordsOf(line: string): string[] {
  if (!line.includes('"')) return line.split(' ');
  return line.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[^ ]+/g) ?? [];
}

const unquoted = (word: string) => (word.startsWith('"') ? (JSON.parse(word) as string) : word);

const lines = (grid: string[][]) => grid.map((words) => words.join(' ')).join('\n');

const transposed = (grid: string[][]) =>
  (grid[0] ?? []).map((_, index) => grid.map((words) => words[index] ?? UNKNOWN));
