// A compiled rule, and how it asks for what it reads. Nothing here needs the CEL library.
import type { KeySet } from '../model/key-set.js';
import type { Offer, Source } from '../model/source.js';

/** The most work that one run of a rule may do, in the steps of meter.ts. */
export const MAX_STEPS = 1_000_000;

export type Question =
  | { about: 'fact'; source: string; name: string }
  | { about: 'entry'; source: string; name: string; key: string }
  | { about: 'label'; key: string }
  | { about: 'labels'; prefixes: string[] };

/** Why there is no value. */
export interface Gap {
  /** The state that the rule is in, if its result depends on the value. */
  state: 'pending' | 'unavailable' | 'disabled';
  message: string;
}

/** A label or an entry that is absent has the value undefined. */
export type Reply = { value: unknown; gap?: undefined } | { gap: Gap };

/** All the labels that start in certain ways. */
export interface LabelListing {
  present: ReadonlyMap<string, string>;
  unknown: ReadonlyMap<string, Gap>;
  /** Set if there may be more labels, whose keys are not known. */
  more: Gap | undefined;
}

/** What a rule reads from. */
export interface RuleInputs {
  /** For `labels` the value is only a fingerprint, since 500 rules cannot each keep 5,000 labels. */
  ask(question: Question): Reply;
  listLabels(prefixes: readonly string[]): LabelListing;
}

/** How much a run may do, or has done. */
export interface Effort {
  /** In the steps of meter.ts. */
  steps: number;
  offers: number;
}

/** The result of running a rule. It stands for as long as its questions get the same replies. */
export interface RuleRun extends Pick<Source, 'state' | 'error' | 'unknown'> {
  /** Undefined if the rule cannot tell. */
  matched: boolean | undefined;
  offers: Offer[];
  /** The keys or positions that it looked up and did not find. */
  misses: string[];
  reads: [Question, Reply][];
  /** It read a private value that no rule names, so the keys that it looked up are not shown. */
  hasMetPrivate: boolean;
  used: Effort;
  allowed: Effort;
}

export interface Rule {
  name: string;
  /** Set if it applies only in one pool. */
  pool?: string;
  /**
   * The paths of what it reads, such as `pci`, `pci.devices` and `pci.devices.driver`. Where it could
   * reach any field, as by a computed key, there is `pci.devices.*`.
   */
  reads: ReadonlySet<string>;
  /** All that it could give. */
  keys: KeySet;
  /** Each expression by its place in the rule, as written. */
  expressions: Readonly<Record<string, string>>;
  run(inputs: RuleInputs, allowed: Effort): RuleRun;
}

/** A gap that may soon close comes first, and one that will not close comes last. */
export function decidingGap(gaps: readonly Gap[]): Gap | undefined {
  return (
    gaps.find(({ state }) => state === 'pending') ??
    gaps.find(({ state }) => state === 'unavailable') ??
    gaps[0]
  );
}
