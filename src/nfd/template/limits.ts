// Bounds a template by the work that it does, so that its result does not depend on the machine's load.

/** NFD's own limit. */
export const MAX_TEMPLATE_BYTES = 64 * 1024;
export const MAX_OUTPUT_CHARACTERS = 256 * 1024;
/** A step is one operand, one item of a list or a few characters. */
export const MAX_STEPS = 500_000;
/** Of actions, parentheses, calls of templates, and lists or dicts inside each other. */
const MAX_NESTING = 100;

const CHARACTERS_PER_STEP = 4;

export type Spend = (steps: number) => void;

// Rendering is synchronous, so one count serves every template.
let steps = 0;
let depth = 0;
let alsoSpend: Spend | undefined;

export function startCounting(spendToo?: Spend): void {
  alsoSpend = spendToo;
  steps = 0;
  depth = 0;
}

/** Call it before the work, so that nothing large is ever built. */
export function spend(cost: number): void {
  steps += cost;
  if (steps > MAX_STEPS) throw new Error(`it takes more than ${MAX_STEPS} steps`);
  alsoSpend?.(cost);
}

export function spendOnText(characters: number): void {
  spend(characters / CHARACTERS_PER_STEP);
}

export function nested<Result>(work: () => Result): Result {
  if (++depth > MAX_NESTING) throw new Error(`it nests more than ${MAX_NESTING} deep`);
  spend(1);
  const result = work();
  depth--;
  return result;
}
