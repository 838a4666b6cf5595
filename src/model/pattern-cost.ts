const STEPS_FOR_A_CHARACTER = 25;
const MOST_REPEATS = 1000;

/** A counted repeat, as in a{100}, is compiled by copying. RE2 allows 1,000 copies in all. */
export function stepsToCompile(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/\{(?:\d*,)?(\d+),?\}/g), ([, count]) =>
    Math.max(Number(count), 1),
  );
  const copies = Math.min(
    counts.reduce((a, b) => a * b, 1),
    MOST_REPEATS,
  );
  return pattern.length * (STEPS_FOR_A_CHARACTER + 2 * copies);
}
