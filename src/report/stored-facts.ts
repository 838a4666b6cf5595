// One source's facts as a report stores them: readable, or packed where there is no room for that.
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { asPartial, isPartial } from '../probes/partial-maps.js';
import type { FactDoc, FactDocs } from '../probes/probe.js';
import { fromText, toText, type Layout } from './fact-text.js';

/**
 * A fact that is left out is unknown. `absent` names those that the host lacks, and `partial` the
 * maps that have only some of their keys.
 */
export type PlainFacts = Record<string, string | number | boolean>;

/** Text is plain facts with their tables by column, as JSON, in Brotli and then in base64. */
export type StoredFacts = PlainFacts | string;

const MAX_UNPACKED_BYTES = 1024 * 1024;
const STORED_TYPES = { string: 'string', int: 'number', bool: 'boolean' } as const;
// The two highest settings take tens of megabytes, and save a tenth.
const PACKING = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 16 };

export function toPlain(facts: object, docs: FactDocs, layout: Layout = 'rows'): PlainFacts {
  const [plain, absent, partial]: [PlainFacts, string[], string[]] = [{}, [], []];
  for (const [name, doc] of Object.entries(docs)) {
    const value = Reflect.get(facts, name) as object | PlainFacts[string] | null | undefined;
    if (value === undefined) absent.push(name);
    else if (value !== null)
      plain[name] = typeof value === 'object' ? toText(value, doc, layout) : value;
    if (isPartial(value)) partial.push(name);
  }
  if (absent.length > 0) plain.absent = absent.join(' ');
  if (partial.length > 0) plain.partial = partial.join(' ');
  return plain;
}

/** Undefined if a reader would refuse to unpack so much. */
export function toPacked(facts: object, docs: FactDocs): string | undefined {
  const json = Buffer.from(JSON.stringify(toPlain(facts, docs, 'columns')));
  if (json.length > MAX_UNPACKED_BYTES) return undefined;
  return brotliCompressSync(json, { params: PACKING }).toString('base64');
}

/** Throws if they are damaged. */
export function fromStored(stored: StoredFacts, docs: FactDocs): object {
  const isPacked = typeof stored === 'string';
  const plain = isPacked ? unpacked(stored) : stored;
  const [absent, partial] = [plain.absent, plain.partial].map((names = '') =>
    String(names).split(' '),
  );
  const facts: Record<string, unknown> = {};
  for (const [name, doc] of Object.entries(docs)) {
    if (absent?.includes(name)) continue;
    const value = toFact(name, plain[name], doc, isPacked ? 'columns' : 'rows');
    facts[name] =
      typeof value === 'object' && value && partial?.includes(name) ? asPartial(value) : value;
  }
  return facts;
}

function toFact(name: string, value: unknown, doc: FactDoc, layout: Layout): unknown {
  if (value === undefined || value === null) return null;
  const [type] = doc;
  if (type === 'list' || type === 'map') {
    if (typeof value === 'string') return fromText(value, doc, layout);
  } else if (typeof value === STORED_TYPES[type]) return value;
  throw new Error(`${name} is not of the type ${type}`);
}

function unpacked(text: string): PlainFacts {
  const json = brotliDecompressSync(Buffer.from(text, 'base64'), {
    maxOutputLength: MAX_UNPACKED_BYTES,
  });
  return Object(JSON.parse(json.toString())) as PlainFacts;
}
