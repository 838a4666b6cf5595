import { BACKFILL_SOURCE, BETA_KEYS, CONFIG_SOURCE, isOwnKey } from './keys.js';
import type { OwnedNode } from './ownership.js';
import { restriction } from './restricted.js';
import { keyProblem, valueProblem } from './syntax.js';
import type { SkipReason, Skipped, Source } from './types.js';

export interface Offer {
  value: string;
  source: string;
}

/** Decides which of the sources' labels may be written at all, and who wins a shared key. */
export function collectOffers(
  sources: readonly Source[],
  node: OwnedNode,
  allowRestricted: readonly string[],
): { offers: Map<string, Offer>; skipped: Skipped[] } {
  const offers = new Map<string, Offer>();
  const skipped = sources.flatMap((source) => source.reading?.withheld ?? []);

  const overrule = (key: string, offer: Offer, winner: string) => {
    const loser = offers.get(key);
    if (loser && loser.value !== offer.value) {
      skipped.push(conflict(key, loser, `${winner} says ${offer.value}`));
    }
    offers.set(key, offer);
  };

  // The config comes last, so that an operator can name a zone.
  const isConfig = (source: Source) => Number(source.name === CONFIG_SOURCE);
  for (const source of sources.toSorted((a, b) => isConfig(a) - isConfig(b))) {
    for (const [key, value] of source.reading?.labels ?? []) {
      const [reason, message] = objection(key, value, source, sources, allowRestricted) ?? [];
      if (reason && message) skipped.push({ key, source: source.name, reason, message });
      else overrule(key, { value, source: source.name }, source.name);
    }
  }

  // The cloud controller copies beta over GA, so any other value would start a fight.
  for (const [key, betaKey] of BETA_KEYS) {
    const value = node.labels.get(betaKey);
    if (value && node.mayWrite(key)) overrule(key, { value, source: BACKFILL_SOURCE }, betaKey);
  }
  return { offers, skipped };
}

export function conflict(key: string, { source, value }: Offer, rival: string): Skipped {
  return { key, source, reason: 'conflict', message: `${source} says ${value}, but ${rival}` };
}

function objection(
  key: string,
  value: string,
  source: Source,
  sources: readonly Source[],
  allowRestricted: readonly string[],
): [SkipReason, string] | undefined {
  const invalid = keyProblem(key) ?? valueProblem(value);
  if (invalid) return ['invalid', invalid];
  const restricted = restriction(key, allowRestricted);
  if (restricted) return ['restricted', restricted];
  if (!isOwnKey(key) || source.declares(key)) return undefined;
  const probe = sources.find((other) => other.declares(key) && other.reading?.state !== 'disabled');
  return probe && ['reserved', `only the ${probe.name} probe sets this key`];
}
