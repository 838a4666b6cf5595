// Turns what an object gives into a source, holding what an error may have cost it.
import { groupBy } from '../../model/collections.js';
import { splitId } from '../../model/entries.js';
import { ANY_ENTRY, covers, type KeySet } from '../../model/key-set.js';
import { skip } from '../../model/skipped.js';
import { defineSource, type Account, type Source } from '../../model/source.js';
import { Allowance, PREFIXES } from './allowance.js';
import type { Outputs } from './outputs.js';
import { OBJECT_READINGS } from './readings.js';

/** The last known value of each entry, and the name of its source: empty if there is no record. */
export type LastKnown = ReadonlyMap<string, { source: string; value: string | undefined }>;

export interface Evaluated {
  name: string;
  parent: string;
  keys: KeySet;
  /** Why the object as a whole cannot be used. */
  error: string | undefined;
  /** The errors of its rules. */
  faults: readonly string[];
  /** What it gives as NFD would have it, and in the wary pass. */
  plain: Outputs;
  wary: Outputs;
  accountOf: (id: string) => Account;
}

/**
 * An error adds nothing, as in NFD, and stands in no other source's way. But it is no evidence
 * either, so an entry that the object had published stays if the error could bear on it.
 */
export function objectSources(objects: readonly Evaluated[], lastKnown: LastKnown): Source[] {
  const idsBySource = groupBy(lastKnown.keys(), (id) => lastKnown.get(id)?.source ?? '');
  const names = new Set(objects.map(({ name }) => name));
  const hasGone = (source: string) =>
    !names.has(source) && OBJECT_READINGS.some((parent) => source.startsWith(`${parent}:`));
  const allowance = new Allowance(PREFIXES);

  return objects.map(({ name, parent, keys, error, faults, plain, wary, accountOf }) => {
    const inDoubt = error ? ANY_ENTRY : wary.unknown;
    // An object that was renamed takes over the keys that it names.
    const isHeir = (id: string) => hasGone(lastKnown.get(id)?.source ?? '');
    const itsOwn = new Set([
      ...(idsBySource.get(name) ?? []),
      ...(inDoubt.named.size + inDoubt.prefixes.length > 0 ? (idsBySource.get('') ?? []) : []),
      ...[...inDoubt.named.keys()].filter(isHeir),
    ]);
    const isDoubted = (id: string) => !wary.offers.has(id) && covers(inDoubt, id);
    const offers = new Map(plain.offers);
    const named = new Map(plain.unknown.named);
    for (const id of new Set([...itsOwn, ...offers.keys()])) {
      if (!isDoubted(id)) continue;
      const offered = offers.get(id)?.value;
      // A taint can evict pods, so only a certain one is added.
      const isKept = itsOwn.has(id)
        ? offered === undefined || offered !== lastKnown.get(id)?.value
        : splitId(id).kind === 'taint';
      if (!isKept || named.has(id)) continue;
      offers.delete(id);
      named.set(id, undefined);
    }

    const isPending = plain.gap?.state === 'pending';
    // A template that could print any key must not hold every other source's labels for long.
    const prefixes = plain.unknown.prefixes
      .filter((prefix) => prefix || isPending)
      .slice(0, allowance.forNext);
    allowance.use(prefixes.includes('') ? PREFIXES.each / 4 : prefixes.length);
    const problem = error ?? summaryOf(faults);
    return defineSource({
      name,
      kind: 'object',
      parent,
      keys,
      state: isPending ? 'pending' : problem ? 'failed' : (plain.gap?.state ?? 'ok'),
      error: problem ?? plain.gap?.message,
      offers: [...offers.values()],
      unknown: { named, prefixes },
      withheld: Array.from(plain.dropped.values(), ([offer, reason, message]) =>
        skip(offer, name, reason, message),
      ),
      accountOf,
    });
  });
}

function summaryOf([first, ...others]: readonly string[]): string | undefined {
  return others.length > 0 ? `${first}; ${others.length} more of its rules failed` : first;
}
