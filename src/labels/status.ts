import { CONFIG_SOURCE, compareText, isOwnKey, sortedObject } from './keys.js';
import type { Skipped, SourceState } from './types.js';

const MAX_SKIPPED = 32;
const MAX_TEXT_LENGTH = 320;
const MAX_KEY_BYTES = 32 * 1024;

/** The agent's only memory. The format is described in docs/status.md. */
export interface Status {
  states: ReadonlyMap<string, SourceState>;
  /** For a source with several inputs, the one that answered last. */
  via: ReadonlyMap<string, string>;
  /** Each published key. Outside our domains the value tells it from another writer's. */
  published: ReadonlyMap<string, { source: string; value: string | undefined }>;
  skipped: readonly Skipped[];
  /** How many skipped entries of each source did not fit. */
  moreSkipped: ReadonlyMap<string, number>;
}

/** The same state always gives the same text, of bounded size. */
export function formatStatus(status: Status): string {
  const keys = new Map<string, string[]>();
  const values = new Map<string, string>();
  for (const [key, { source, value }] of publishedWithinBudget(status)) {
    append(keys, source, key);
    if (value !== undefined && !isOwnKey(key)) values.set(key, value);
  }

  // Each source has its own allowance, so that one that is still pending keeps its entries.
  const skippedBySource = new Map<string, Skipped[]>();
  for (const entry of sortSkipped(status.skipped)) append(skippedBySource, entry.source, entry);
  const moreSkipped = new Map(status.moreSkipped);
  for (const [source, entries] of skippedBySource) {
    const more = entries.splice(MAX_SKIPPED).length;
    if (more > 0) moreSkipped.set(source, more);
  }

  return JSON.stringify({
    version: 1,
    sources: sortedObject([...status.states].map(([name, state]) => [name, { state }])),
    keys: sortedObject(keys),
    values: sortedObject(values),
    via: sortedObject(status.via),
    skipped: sortSkipped([...skippedBySource.values()].flat()).map((entry) => ({
      key: clip(entry.key),
      source: entry.source,
      reason: entry.reason,
      message: clip(entry.message),
    })),
    moreSkipped: moreSkipped.size > 0 ? sortedObject(moreSkipped) : undefined,
  });
}

/** Takes whatever is well-formed, because anyone who can edit the Node can damage the text. */
export function parseStatus(text: string | undefined): Status {
  const stored = new Map(entriesOf(parseJson(text)));
  const values = new Map(entriesOf(stored.get('values'), isShortText));
  const published = entriesOf(stored.get('keys')).flatMap(([source, keys]) =>
    itemsOf(keys, isShortText).map((key) => [key, { source, value: values.get(key) }] as const),
  );
  return {
    states: new Map(entriesOf(stored.get('sources'), hasState).map(([name, s]) => [name, s.state])),
    via: new Map(entriesOf(stored.get('via'), isShortText)),
    published: new Map(published),
    skipped: itemsOf(stored.get('skipped'), isSkipped),
    moreSkipped: new Map(entriesOf(stored.get('moreSkipped'), (n) => typeof n === 'number')),
  };
}

export function sortSkipped(skipped: readonly Skipped[]): Skipped[] {
  return skipped.toSorted(
    (a, b) =>
      compareText(a.key, b.key) ||
      compareText(a.source, b.source) ||
      compareText(a.reason, b.reason),
  );
}

/** Config keys are left out first: managedFields still shows that they are ours. */
function publishedWithinBudget({ published }: Status) {
  let bytes = 0;
  return [...published]
    .toSorted(
      ([keyA, a], [keyB, b]) =>
        Number(a.source === CONFIG_SOURCE) - Number(b.source === CONFIG_SOURCE) ||
        compareText(keyA, keyB),
    )
    .filter((entry) => (bytes += JSON.stringify(entry).length + entry[0].length) <= MAX_KEY_BYTES);
}

function append<T>(groups: Map<string, T[]>, name: string, item: T): void {
  const group = groups.get(name) ?? [];
  group.push(item);
  groups.set(name, group);
}

/** Plain ASCII keeps the size in bytes bounded too. */
function clip(text: string): string {
  return text.slice(0, MAX_TEXT_LENGTH).replaceAll(/[^ -~]|["\\]/g, '?');
}

function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? 'null');
  } catch {
    return null;
  }
}

function entriesOf<T = unknown>(value: unknown, is?: (item: unknown) => item is T): [string, T][] {
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return entries.filter(([name, item]) => isShortText(name) && (is?.(item) ?? true));
}

function itemsOf<T>(value: unknown, is: (item: unknown) => item is T): T[] {
  return Array.isArray(value) ? value.filter(is) : [];
}

function isShortText(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_TEXT_LENGTH;
}

function hasTextFields(value: unknown, fields: string[]): boolean {
  const texts = new Map(entriesOf(value, isShortText));
  return fields.every((field) => texts.has(field));
}

function hasState(value: unknown): value is { state: SourceState } {
  return hasTextFields(value, ['state']);
}

function isSkipped(value: unknown): value is Skipped {
  return hasTextFields(value, ['key', 'source', 'reason', 'message']);
}
