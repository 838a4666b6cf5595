import type { Kind } from './entry-kinds.js';
import { NO_KEYS, type KeySet } from './key-set.js';
import type { Skipped } from './skipped.js';

export const CONFIG_SOURCE = 'config';
/** The source of a standard key that was copied from its beta key. */
export const BACKFILL_SOURCE = 'backfill';

export const SOURCE_STATES = ['ok', 'failed', 'unavailable', 'disabled'] as const;

/** A source that has not answered yet is `pending`, which the status never records. */
export type SourceState = (typeof SOURCE_STATES)[number];

/**
 * The higher rank wins a key that several sources give, and within a rank the later source does.
 * `isReported` says whether people are shown the source and its state.
 */
const SOURCE_KINDS = {
  /** Stands for entries that only the Node's own records account for. */
  record: { rank: 0, isReported: false },
  file: { rank: 1, isReported: true },
  probe: { rank: 2, isReported: true },
  /** A NodeFeatureRule or a NodeFeature. */
  object: { rank: 3, isReported: true },
  rule: { rank: 4, isReported: true },
  config: { rank: 5, isReported: true },
  pool: { rank: 6, isReported: true },
  gate: { rank: 6, isReported: false },
  backfill: { rank: 7, isReported: false },
};

export type SourceKind = keyof typeof SOURCE_KINDS;

/** An entry that a source wants on the Node. It has not been checked yet. */
export interface Offer {
  kind: Kind;
  key: string;
  value: string;
}

/** A source's own account of one entry, for `explain`. */
export interface Account {
  /** Why it does not give the entry, where its state does not say. */
  whyNot?: string;
  evidence: string[];
}

/** Anything that can give entries, and what it says now. */
export interface Source {
  name: string;
  kind: SourceKind;
  rank: number;
  isReported: boolean;
  /** The source that lists this one: a folder for a file, and the config for a rule. */
  parent?: string;
  /** All that it could give. */
  keys: KeySet;
  /** The built-in keys that belong to it. In our domains only it and its children give those. */
  builtIn: KeySet;

  state: SourceState | 'pending';
  error?: string;
  offers: readonly Offer[];
  /** What it cannot tell about, apart from its offers. Any other key it does not give. */
  unknown: KeySet;
  /** The entries that it skips itself, each with a reason. */
  withheld: readonly Skipped[];
  /** Ids whose expiry time has passed. They are removed with no grace. */
  expired: readonly string[];
  /** Ids to remove at once, although someone else put them there. */
  lifts: readonly string[];
  /** Which of its several inputs gave the answer. */
  via?: string;
  facts?: object;
  accountOf(id: string): Account;
}

type Needed = 'name' | 'kind' | 'state' | 'keys';

/** Unless told otherwise, a source that has not answered can tell about none of its keys. */
export function defineSource(source: Pick<Source, Needed> & Partial<Source>): Source {
  const hasAnswered = source.state === 'ok' || source.state === 'disabled';
  const { name, kind, parent, keys, state, error, via, facts } = source;
  // Written out, because spreading objects of many shapes was a sixth of the work of a plan.
  return {
    name,
    kind,
    rank: source.rank ?? SOURCE_KINDS[kind].rank,
    isReported: source.isReported ?? SOURCE_KINDS[kind].isReported,
    parent,
    keys,
    builtIn: source.builtIn ?? NO_KEYS,
    state,
    error,
    offers: source.offers ?? [],
    unknown: source.unknown ?? (hasAnswered ? NO_KEYS : keys),
    withheld: source.withheld ?? [],
    expired: source.expired ?? [],
    lifts: source.lifts ?? [],
    via,
    facts,
    accountOf: source.accountOf ?? (() => ({ evidence: [] })),
  } satisfies Record<keyof Source, unknown>;
}

export function offersOf(kind: Kind, values: Iterable<readonly [string, string]>): Offer[] {
  return Array.from(values, ([key, value]) => ({ kind, key, value }));
}
