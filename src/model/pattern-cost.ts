const STEPS_FOR_A_CHARACTER = 25;
const STEPS_FOR_A_UNICODE_CLASS = 5000;
/** Where case is ignored, each character of a range is looked up, and there can be 125,000. */
const STEPS_FOR_A_WIDE_RANGE = 200_000;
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
  return pattern.length * (STEPS_FOR_A_CHARACTER + 2 * copies) + stepsForClasses(pattern);
}

function stepsForClasses(source: string): number {
  const count = (pattern: RegExp) => source.match(pattern)?.length ?? 0;
  const ignoresCase = /\(\?[a-zA-Z]{0,4}i/.test(source);
  return (
    count(/\\[pP]/g) * STEPS_FOR_A_UNICODE_CLASS +
    (ignoresCase ? count(/-([^ -~]|\\x\{)/g) * STEPS_FOR_A_WIDE_RANGE : 0)
  );
}
