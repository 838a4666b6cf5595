// The one place that says whether an entry is present, absent or unknown.
import { describeValue, entryId, splitId, type Entries } from '../model/entries.js';
import { ENTRY_KINDS } from '../model/entry-kinds.js';
import { covers } from '../model/key-set.js';
import { BETA_KEYS } from '../model/keys.js';
import { skip, type Skipped } from '../model/skipped.js';
import type { Source } from '../model/source.js';
import { objection } from './objections.js';

export interface Present {
  state: 'present';
  value: string;
  source: Source;
}

/** When it is unknown, `source` is one that could give the entry and cannot tell. */
export type Answer = Present | { state: 'absent' } | { state: 'unknown'; source: Source };

/** A value, and the name of the source that gave it. */
export interface Given {
  value: string;
  source: string;
}

/** The record of an entry that someone has removed or overwritten may have no value. */
export interface Recorded {
  value: string | undefined;
  source: string;
}

export type LastKnown = ReadonlyMap<string, Recorded>;

interface Context {
  allowRestricted: readonly string[];
  lastKnown: LastKnown;
  onNode: Entries;
  /** The names of the sources that will be added after the first ones. */
  toCome: readonly string[];
}

const ANOTHER_WRITER = 'another writer set';
const ABSENT: Answer = { state: 'absent' };

/** Sources are added as they become known, so a rule sees only those that come before it. */
export class Answers {
  readonly sources: Source[] = [];
  readonly #context: Context;
  readonly #toCome: Set<string>;
  readonly #positions = new Map<Source, number>();
  readonly #owners: Source[] = [];
  /** The offers that passed the checks, by id, with the winner last. */
  readonly #accepted = new Map<string, Present[]>();
  readonly #expired = new Set<string>();
  readonly #objections: Skipped[] = [];
  /** The sources that cannot tell: by each id that they name, and those with open-ended keys. */
  readonly #unknownById = new Map<string, Source[]>();
  readonly #openEnded: Source[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#toCome = new Set(context.toCome);
  }

  add(sources: readonly Source[]): void {
    for (const source of sources) {
      this.#positions.set(source, this.sources.push(source));
      this.#toCome.delete(source.name);
      for (const id of source.expired) this.#expired.add(id);
      const { builtIn, unknown } = source;
      if (builtIn.named.size + builtIn.prefixes.length > 0) this.#owners.push(source);
      if (unknown.prefixes.length > 0) this.#openEnded.push(source);
      for (const id of unknown.named.keys())
        this.#unknownById.set(id, [...(this.#unknownById.get(id) ?? []), source]);
    }
    for (const source of sources) this.#accept(source);
  }

  /**
   * An entry is absent only when every source that could give it has answered. It is present when
   * one gives it, unless a source of higher rank that cannot tell stands in the way.
   */
  answer(id: string, counts: (source: Source) => boolean = () => true): Answer {
    const winner = this.#accepted.get(id)?.findLast(({ source }) => counts(source));
    const undecided = this.#undecidedOn(id).filter(
      (source) => counts(source) && (!winner || this.#compare(source, winner.source) > 0),
    );
    if (undecided.length === 0) return winner ?? ABSENT;

    const isLast = ({ name }: Source) => name === this.#context.lastKnown.get(id)?.source;
    // An expired key is removed even while a source that could give any key cannot tell.
    const inTheWay = winner
      ? undecided.filter((source) => this.#mayOverrule(source, id, winner.value))
      : undecided.filter(
          (source) => !this.#expired.has(id) || source.unknown.named.has(id) || isLast(source),
        );
    const source = inTheWay.find(isLast) ?? inTheWay.at(-1);
    // A pending source is named first, because its answer may still decide the key.
    if (source)
      return {
        state: 'unknown',
        source: undecided.find(({ state }) => state === 'pending') ?? source,
      };
    // The source that gave the last value stays on record, so that a restart changes no record.
    return winner ? { ...winner, source: undecided.find(isLast) ?? winner.source } : ABSENT;
  }

  /** Every id that some source gives. */
  givenIds(): Iterable<string> {
    return this.#accepted.keys();
  }

  /** Every id that some source names and cannot tell about. */
  undecidedIds(): Iterable<string> {
    return this.#unknownById.keys();
  }

  /** The sources that cannot tell which labels with this prefix they give. */
  undecidedWithin(prefix: string): Source[] {
    return this.#openEnded.filter((source) =>
      source.unknown.prefixes.some((its) => {
        const longer = its.length > prefix.length ? its : prefix;
        const overlaps = longer.startsWith(its) && longer.startsWith(prefix);
        // A domain that is wholly one probe's is closed to everyone else.
        const owner = this.#owners.find(({ builtIn }) =>
          builtIn.prefixes.some((reserved) => longer.startsWith(reserved)),
        );
        return overlaps && (!owner || this.#mayGive(source, `${longer}x`));
      }),
    );
  }

  /** The names of the sources whose offers of the entry passed the checks. */
  giversOf(id: string): string[] {
    return this.#accepted.get(id)?.map(({ source }) => source.name) ?? [];
  }

  hasExpired(id: string): boolean {
    return this.#expired.has(id);
  }

  /** Whether a source that could give the entry has yet to answer. */
  isAwaited(id: string): boolean {
    return this.#undecidedOn(id).some(({ state }) => state === 'pending');
  }

  /** The source that speaks for a built-in key, whatever its state. */
  ownerOf(id: string): Source | undefined {
    return this.#owners.find(({ builtIn }) => covers(builtIn, id));
  }

  /** What was withheld, what failed the checks, and what lost to another source. */
  skipped(): Skipped[] {
    const losers = [...this.#accepted].flatMap(([id, offers]) => {
      const winner = offers.length > 1 ? this.answer(id) : ABSENT;
      if (winner.state !== 'present') return [];
      return offers
        .filter(({ value, source }) => value !== winner.value && source.kind !== 'record')
        .map((loser) => lost(id, loser, winner));
    });
    return [...this.sources.flatMap(({ withheld }) => withheld), ...this.#objections, ...losers];
  }

  #accept(source: Source): void {
    for (const offer of source.offers) {
      const { kind, key, value } = offer;
      const [reason, message] = objection(offer, source, this.#limits) ?? [];
      if (reason && message) {
        this.#objections.push(skip(offer, source.name, reason, message));
        continue;
      }
      const id = entryId(kind, key);
      const offers = this.#accepted.get(id) ?? [];
      offers.push({
        state: 'present',
        value: ENTRY_KINDS[kind].normalise?.(value) ?? value,
        source,
      });
      if (offers.length === 1) this.#accepted.set(id, offers);
      else offers.sort((a, b) => this.#compare(a.source, b.source));
    }
  }

  get #limits() {
    return {
      allowRestricted: this.#context.allowRestricted,
      ownerOf: (id: string) => this.ownerOf(id),
    };
  }

  /** The sources that could give the entry and cannot tell, by rank. */
  #undecidedOn(id: string): Source[] {
    const named = this.#unknownById.get(id) ?? [];
    if (named.length === 0 && this.#openEnded.length === 0) return named;
    return [...named, ...this.#openEnded.filter(({ unknown }) => covers(unknown, id))]
      .filter((source) => this.#mayGive(source, id))
      .toSorted((a, b) => this.#compare(a, b));
  }

  #mayGive(source: Source, id: string): boolean {
    const entry = splitId(id);
    // A config that cannot be read may allow the key.
    const allowRestricted = source.kind === 'config' ? [entry.key] : this.#context.allowRestricted;
    return !objection({ ...entry, value: '1' }, source, { ...this.#limits, allowRestricted });
  }

  /**
   * A source that names the key may overrule any other value than its own. One that could give any
   * key, as an unreadable file could, must not stop all the sources below it. It only keeps them
   * from replacing a value that may be its own, or any value while its answer is on its way.
   */
  #mayOverrule({ unknown, state }: Source, id: string, value: string): boolean {
    if (unknown.named.has(id)) return unknown.named.get(id) !== value;
    if (state === 'pending' && (this.#context.onNode.get(id) ?? value) !== value) return true;
    const last = this.#context.lastKnown.get(id);
    // What a later rule gave is hidden from the rules that ask now.
    if (!last || last.value === value || this.#toCome.has(last.source)) return false;
    return !this.sources.some(
      (source) =>
        source.name === last.source && covers(source.keys, id) && !covers(source.unknown, id),
    );
  }

  #compare(a: Source, b: Source): number {
    return a.rank - b.rank || (this.#positions.get(a) ?? 0) - (this.#positions.get(b) ?? 0);
  }
}

function lost(id: string, loser: Present, winner: Present): Skipped {
  const isBackfill = winner.source.kind === 'backfill';
  const rival = `${isBackfill ? BETA_KEYS.get(id) : winner.source.name} says ${describeValue(id, winner.value)}`;
  const entry = conflict(id, { value: loser.value, source: loser.source.name }, rival);
  // A NodeFeatureRule is meant to override NFD's built-in labels.
  if (isBackfill || (loser.source.kind === 'probe' && winner.source.kind !== 'object'))
    return entry;
  return { ...entry, reason: winner.source.kind === 'probe' ? 'reserved' : 'overridden' };
}

export function conflictWithWriter(id: string, given: Given, theirs: string): Skipped {
  return conflict(id, given, `${ANOTHER_WRITER} ${describeValue(id, theirs)}`);
}

export function isConflictWithWriter({ reason, message }: Skipped): boolean {
  return reason === 'conflict' && message.includes(ANOTHER_WRITER);
}

function conflict(id: string, { source, value }: Given, rival: string): Skipped {
  return skip(
    splitId(id),
    source,
    'conflict',
    `${source} says ${describeValue(id, value)}, but ${rival}`,
  );
}
