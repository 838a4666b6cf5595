import { isLabelId, splitId } from './entries.js';
import { KINDS, type Kind } from './entry-kinds.js';

/** A set of entries' ids that need not be finite. */
export interface KeySet {
  /** Each id that is named outright, with its value if only one is possible. */
  named: ReadonlyMap<string, string | undefined>;
  /** Any label whose key starts with one of these. */
  prefixes: readonly string[];
  /** Any entry of these kinds. */
  kinds?: readonly Kind[];
}

export const NO_KEYS: KeySet = { named: new Map(), prefixes: [] };
export const ANY_LABEL: KeySet = { ...NO_KEYS, prefixes: [''] };
export const ANY_ENTRY: KeySet = anyOfKinds(KINDS);

/** Any label, and any entry of these kinds. */
export function anyOfKinds(kinds: readonly Kind[]): KeySet {
  return { ...ANY_LABEL, kinds };
}

export function keySet(ids: readonly string[], prefixes: readonly string[] = []): KeySet {
  return { named: new Map(ids.map((id) => [id, undefined])), prefixes };
}

/** Where sets give an id different values, any value is possible. */
export function unionOf(sets: readonly KeySet[]): KeySet {
  const named = new Map<string, string | undefined>();
  for (const set of sets) {
    for (const [id, value] of set.named)
      named.set(id, named.has(id) && named.get(id) !== value ? undefined : value);
  }
  return {
    named,
    prefixes: sets.flatMap(({ prefixes }) => prefixes),
    kinds: [...new Set(sets.flatMap(({ kinds = [] }) => kinds))],
  };
}

export function covers({ named, prefixes, kinds }: KeySet, id: string): boolean {
  if (named.has(id) || kinds?.includes(splitId(id).kind)) return true;
  return prefixes.some((prefix) => id.startsWith(prefix)) && isLabelId(id);
}
