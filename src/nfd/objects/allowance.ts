// Limits that keep any one object, and all of them together, from making the agent late or large.

export interface Limit {
  each: number;
  all: number;
  /** What each object still gets once the others have used up `all`. */
  least: number;
}

/** The rules, terms, expressions and keys that objects of one kind spell out. */
export const PARTS: Limit = { each: 5000, all: 20_000, least: 15 };
/** The labels and vars that templates print. */
export const PRINTED: Limit = { each: 1000, all: 5000, least: 5 };
/** The starts of keys that are unknown. Each is tried on every entry of the plan. */
export const PREFIXES: Limit = { each: 64, all: 128, least: 0 };
export const STEPS: Limit = { each: 1_000_000, all: 5_000_000, least: 10_000 };

/** Objects draw on it in turn. */
export class Allowance {
  readonly #limit: Limit;
  #left: number;

  constructor(limit: Limit) {
    this.#limit = limit;
    this.#left = limit.all;
  }

  get forNext(): number {
    return Math.max(Math.min(this.#left, this.#limit.each), this.#limit.least);
  }

  use(amount: number): void {
    this.#left -= amount;
  }
}

/** Takes the room for an object's parts, or says why there is none. */
export function admit(parts: number, allowance: Allowance): string | undefined {
  const noun = 'rules, terms, expressions and keys';
  if (parts > PARTS.each) return `it has more than ${PARTS.each} ${noun}`;
  if (parts > allowance.forNext) return `the objects together have more than ${PARTS.all} ${noun}`;
  allowance.use(parts);
  return undefined;
}
