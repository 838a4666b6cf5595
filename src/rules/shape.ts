// What is known of a value before the rule runs.
import type { FactDocs } from '../probes/probe.js';

const MAX_TEXTS = 256;
const MAX_TEXT_LENGTH = 4096;

/** A part of the facts. A list of objects and each of its items share a path. */
export interface Place {
  path: string;
  kind: 'source' | 'list' | 'item' | 'map';
  fields?: FactDocs;
}

/** An optional value has the shape of its content. */
export interface Shape {
  place?: Place;
  /** Every text that it could be, that the items of a list could be, or the keys of a map. */
  texts?: string[];
  items?: string[];
  keys?: string[];
}

/** Undefined if one of them is not known, or there are too many. */
export function anyOf(choices: (string[] | undefined)[]): string[] | undefined {
  if (!choices.every((texts) => texts !== undefined)) return undefined;
  const all = [...new Set(choices.flat())];
  return all.length > MAX_TEXTS ? undefined : all;
}

export function joined(starts: string[] | undefined, ends: string[] | undefined) {
  if (!starts || !ends || starts.length * ends.length > MAX_TEXTS) return undefined;
  const all = starts.flatMap((start) => ends.map((end) => start + end));
  return all.some(({ length }) => length > MAX_TEXT_LENGTH) ? undefined : all;
}

export function itemOf({ place, items }: Shape): Shape {
  return { place: place?.kind === 'list' ? { ...place, kind: 'item' } : undefined, texts: items };
}

const same = (shape: Shape) => shape;
/** These look at nothing inside their first operand, and give what is known of the result. */
const SHALLOW: Record<string, (shape: Shape) => Shape> = {
  dyn: same,
  'optional.of': same,
  value: same,
  '@value': same,
  reverse: same,
  slice: same,
  '@sortBy': same,
  size: () => ({}),
  hasValue: () => ({}),
  '@hasValue': () => ({}),
  first: itemOf,
  last: itemOf,
  '@keys': ({ keys }) => ({ items: keys }),
};

/** Undefined for a function that may look at all of its operands. */
export function shallowResult(name: string): ((first: Shape) => Shape) | undefined {
  return Object.hasOwn(SHALLOW, name) ? SHALLOW[name] : undefined;
}
