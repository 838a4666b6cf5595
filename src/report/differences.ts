// The one way to compare two hosts, or one host at two times.
import { compareText, groupBy } from '../model/collections.js';
import { PROBES } from '../probes/list.js';
import { soundFacts, type HostFacts } from '../probes/reading.js';
import {
  aspectOf,
  ASPECTS,
  type Aspect,
  type Category,
  type Counts,
  type Scalar,
} from './aspects.js';

/** The value of something that the host is known to lack. */
export const NONE = 'none';

export type Trait = Scalar | Counts;

/** What is known of a host, by the `fact` of each aspect. One that it lacks is unknown. */
export type Traits = ReadonlyMap<string, Trait>;

export interface Difference {
  fact: string;
  /** For a fact that counts several things, the one whose count differs. */
  item?: string;
  from: Scalar;
  to: Scalar;
}

export const sourceOf = (fact: string) => fact.slice(0, fact.indexOf('.'));

const BY_SOURCE = groupBy(ASPECTS, ({ fact }) => sourceOf(fact));

// Hosts of one kind share their decoded facts, and so their traits.
const traitsByFacts = new WeakMap<object, [string, Trait][]>();

/** With `sources`, no other is looked at, and so none is decoded. */
export function traitsOf(facts: HostFacts, sources?: ReadonlySet<string>): Traits {
  const traits = new Map<string, Trait>();
  for (const [source, aspects] of BY_SOURCE) {
    if (sources?.has(source) === false) continue;
    const known = soundFacts(facts.get(source));
    if (!known) continue;
    let found = traitsByFacts.get(known);
    if (!found) traitsByFacts.set(known, (found = readTraits(source, aspects, known)));
    for (const [fact, trait] of found) traits.set(fact, trait);
  }
  return traits;
}

function readTraits(source: string, aspects: Aspect[], facts: object): [string, Trait][] {
  const probe = PROBES.find(({ name }) => name === source);
  return aspects.flatMap((aspect): [string, Trait][] => {
    try {
      if (probe?.incomplete?.(facts).some((name) => aspect.fact === `${source}.${name}`)) return [];
      const trait = aspect.read(facts as never);
      return trait === null ? [] : [[aspect.fact, trait ?? NONE]];
    } catch {
      // A list that the report lacks is null.
      return [];
    }
  });
}

/** What is unknown on either side is no difference: see `unknownIn`. */
export function differences(from: Traits, to: Traits): Difference[] {
  return ASPECTS.flatMap(({ fact }) => differencesIn(fact, from.get(fact), to.get(fact)));
}

function differencesIn(fact: string, from?: Trait, to?: Trait): Difference[] {
  if (from === to || from === undefined || to === undefined) return [];
  if (typeof from !== 'object' && typeof to !== 'object') return [{ fact, from, to }];
  if (typeof from !== 'object' || typeof to !== 'object') return [];
  return Object.keys({ ...from, ...to })
    .filter((item) => countOf(from, item) !== countOf(to, item))
    .toSorted(compareText)
    .map((item) => ({ fact, item, from: countOf(from, item), to: countOf(to, item) }));
}

export function countOf(counts: Counts, item: string): number {
  return (Object.hasOwn(counts, item) && counts[item]) || 0;
}

/** The facts that `other` knows and `traits` does not. */
export function unknownIn(traits: Traits, other: Traits): string[] {
  return [...other.keys()].filter((fact) => !traits.has(fact));
}

/** A fact from a newer release counts as a setting. */
export function categoryOf(fact: string): Category {
  return aspectOf(fact)?.category ?? 'setting';
}

/** A change of hardware, kernel, OS or runtime. */
export function isMajor({ fact }: Pick<Difference, 'fact'>): boolean {
  return !['setting', 'activity'].includes(categoryOf(fact));
}

type Subject = Pick<Difference, 'fact' | 'item'>;

export function nameOf({ fact, item }: Subject): string {
  return item === undefined ? fact : `${fact}[${item}]`;
}

/** As in "7 GPUs", "3 PCI devices 0302 10de:2330", "no module nvidia" or "kernel.version 6.8.0". */
export function describeValue(subject: Subject, value: Scalar): string {
  const { unit, member } = aspectOf(subject.fact) ?? {};
  if (member) return `${value ? 'the' : 'no'} ${member} ${subject.item}`;
  if (!unit || typeof value !== 'number') return `${nameOf(subject)} ${value}`;
  return [value, unit[value === 1 ? 0 : 1], subject.item ?? []].flat().join(' ');
}

/** The value on the other side, which follows "has" once `describeValue` has named the subject. */
export function describeOther({ fact }: Subject, value: Scalar): string {
  if (!aspectOf(fact)?.member) return String(value);
  return value ? 'it' : NONE;
}

/** As in "7 GPUs, was 8". */
export function describeChange(difference: Difference): string {
  const { fact, item, from, to } = difference;
  const member = aspectOf(fact)?.member;
  if (member) return `${member} ${item} ${to ? 'came' : 'went'}`;
  return `${describeValue(difference, to)}, was ${from}`;
}
