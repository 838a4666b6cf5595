import fc from 'fast-check';

export const SEED = Number(process.env.SEED ?? 20270102);

/** Checks a property on seeded inputs. `check` throws, through node:assert, when it fails. */
export function holds(t, arbitraries, check, numRuns = 300) {
  const property = fc.property(...arbitraries, (...values) => void check(...values));
  t.notThrows(() => fc.assert(property, { seed: SEED, numRuns, includeErrorInReport: true }));
}
