import test from 'ava';

/**
 * ava's `test` where the real components are at hand, each given as `{ available, advice }`.
 * Elsewhere it skips, except in CI, where it fails.
 */
export function testIf(...needs) {
  const lacking = needs.find(({ available }) => !available);
  if (!lacking) return test;
  if (process.env.CI === 'true') throw new Error(lacking.advice);
  const skip = (title) => test.skip(`${title} (${lacking.advice})`, () => {});
  return Object.assign(skip, { serial: skip });
}
