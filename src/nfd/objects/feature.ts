// What rules match against, and the third value that a match can have.

/** Why something is neither true nor false. `failed` is the rule's own mistake. */
export interface Gap {
  state: 'pending' | 'unavailable' | 'failed';
  message: string;
}

export type Truth = boolean | Gap;

/** An element that cannot be told. */
export interface Doubt {
  gap: Gap;
  /** All that it could be, where that is known. Undefined stands for its absence. */
  choices?: readonly (string | undefined)[];
}

export type Elements = ReadonlyMap<string, string | Doubt>;

/** One name can have any of NFD's three types at once. */
export interface Feature {
  flags?: ReadonlySet<string>;
  attributes?: Elements;
  instances?: readonly Elements[];
  /** There may be attributes whose names are not known. */
  more?: Gap;
  /** Nothing is known of it, not even whether it exists. */
  unknown?: Gap;
}

/** How a rule uses a feature. */
export interface Use {
  feature: string;
  /** The elements that it asks for by name. */
  elements: readonly string[];
  /** The values of its `matchName` tests, which look at the name of every element. */
  matchNames?: string;
  /** The text of its templates, which see every attribute of an instance that matched. */
  templates?: string;
}

/** Gives undefined for a feature that is absent. */
export type Features = (use: Use) => Feature | undefined;

export const RULE_MATCHED = 'rule.matched';

export function isGap(truth: Truth | undefined): truth is Gap {
  return typeof truth === 'object';
}

export function fault(message: string): Gap {
  return { state: 'failed', message };
}

export function isFault(truth: Truth | undefined): truth is Gap & { state: 'failed' } {
  return isGap(truth) && truth.state === 'failed';
}

/** Waiting comes first, since it raises no alarm. A fault counts only where all else is known. */
export function firstGap(a: Gap | undefined, b: Gap): Gap;
export function firstGap(a: Gap | undefined, b: Gap | undefined): Gap | undefined;
export function firstGap(a: Gap | undefined, b: Gap | undefined): Gap | undefined {
  const order = ['pending', 'unavailable', 'failed'];
  return !a || (b && order.indexOf(b.state) < order.indexOf(a.state)) ? b : a;
}

/** The gap that a source leaves while it has no sound answer. */
export function gapOfSource(name: string, state: string | undefined = 'pending'): Gap {
  return {
    state: state === 'pending' ? state : 'unavailable',
    message: `it reads ${name}, which cannot tell`,
  };
}
