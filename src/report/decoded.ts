// Most hosts of a fleet store the same facts, which are decoded once.
import type { FactDocs, Probe } from '../probes/probe.js';
import { fromStored, type StoredFacts } from './stored-facts.js';

const KEPT_FOR_EACH_PROBE = 48;

/** With the most recently used first. Comparing with a few is quicker than hashing the text. */
const recent = new Map<Probe, { stored: StoredFacts; facts: object }[]>();

/** Throws if they are damaged. */
export function decoded(probe: Probe, stored: StoredFacts): object {
  const kept = recent.get(probe) ?? [];
  const index = kept.findIndex((each) => isSame(each.stored, stored));
  const [entry = { stored, facts: fromStored(stored, probe.facts as FactDocs) }] =
    index < 0 ? [] : kept.splice(index, 1);
  if (kept.unshift(entry) > KEPT_FOR_EACH_PROBE) kept.pop();
  recent.set(probe, kept);
  return entry.facts;
}

function isSame(a: StoredFacts, b: StoredFacts): boolean {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  for (const name in a) if (a[name] !== b[name]) return false;
  return Object.keys(a).length === Object.keys(b).length;
}
