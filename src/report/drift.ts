// Which hosts of a pool differ from the rest of it.
import { compareText, groupBy, sortedObject } from '../model/collections.js';
import type { HostFacts } from '../probes/reading.js';
import { ASPECTS, type Counts, type Scalar } from './aspects.js';
import { countOf, sourceOf, traitsOf, type Difference, type Trait } from './differences.js';

const COMPARED = ASPECTS.filter(({ category }) => category !== 'activity').map(({ fact }) => fact);
const SOURCES = new Set(COMPARED.map(sourceOf));

/** Some hosts have `to`, where the largest group of the others has `from`. */
export interface Drift extends Difference {
  nodes: string[];
  /** The pool's other hosts of which this fact is known. */
  peers: number;
  /** How many of those have `from`. */
  agreeing: number;
  /** Whether they are more than half of all. If not, every side is listed. */
  hasMajority: boolean;
}

interface Side<Value> {
  value: Value;
  nodes: string[];
}

/** Keeps each distinct value once, so that a host costs little more than its name. */
export class Pool {
  readonly members: string[] = [];
  readonly #sides = new Map(COMPARED.map((fact) => [fact, new Map<Scalar, Side<Trait>>()]));
  readonly #lacking = new Map<string, string[]>();

  add(name: string, facts: HostFacts): void {
    this.members.push(name);
    const traits = traitsOf(facts, SOURCES);
    for (const [fact, sides] of this.#sides) {
      const value = traits.get(fact);
      if (value === undefined) {
        if (!this.#lacking.get(name)?.push(fact)) this.#lacking.set(name, [fact]);
        continue;
      }
      const key = typeof value === 'object' ? keyOf(value) : value;
      if (!sides.get(key)?.nodes.push(name)) sides.set(key, { value, nodes: [name] });
    }
  }

  drifts(): Drift[] {
    return [...this.#sides].flatMap(([fact, byKey]) => {
      const sides = [...byKey.values()];
      if (sides.length < 2) return [];
      const counts = sides.filter((side): side is Side<Counts> => typeof side.value === 'object');
      if (counts.length === 0) return dissent({ fact }, sides as Side<Scalar>[]);
      const items = new Set(counts.flatMap(({ value }) => Object.keys(value)));
      return [...items]
        .toSorted(compareText)
        .flatMap((item) => dissent({ fact, item }, sidesOfItem(counts, item)));
    });
  }

  /** The facts that no member tells. */
  unknownOfAll(): string[] {
    return COMPARED.filter((fact) => this.#sides.get(fact)?.size === 0);
  }

  /** The members that lack facts which others tell. */
  unknownOfSome(): [name: string, facts: string[]][] {
    return [...this.#lacking].flatMap(([name, lacked]): [string, string[]][] => {
      const facts = lacked.filter((fact) => this.#sides.get(fact)?.size);
      return facts.length > 0 ? [[name, facts]] : [];
    });
  }
}

const keys = new WeakMap<Counts, string>();

function keyOf(counts: Counts): string {
  let key = keys.get(counts);
  if (key === undefined)
    keys.set(counts, (key = JSON.stringify(sortedObject(Object.entries(counts)))));
  return key;
}

function sidesOfItem(sides: Side<Counts>[], item: string): Side<Scalar>[] {
  const byCount = groupBy(sides, ({ value }) => countOf(value, item));
  if (byCount.size < 2) return [];
  return [...byCount].map(([value, group]) => ({
    value,
    nodes: group.flatMap(({ nodes }) => nodes),
  }));
}

function dissent(subject: Pick<Drift, 'fact' | 'item'>, sides: Side<Scalar>[]): Drift[] {
  const bySize = sides.toSorted((a, b) => b.nodes.length - a.nodes.length);
  const [largest, second] = bySize;
  if (!largest || !second) return [];
  const total = sides.reduce((sum, { nodes }) => sum + nodes.length, 0);
  const hasMajority = largest.nodes.length * 2 > total;
  return bySize.slice(hasMajority ? 1 : 0).map((side) => {
    const other = side === largest ? second : largest;
    return {
      ...subject,
      from: other.value,
      to: side.value,
      nodes: side.nodes.toSorted(compareText),
      peers: total - side.nodes.length,
      agreeing: other.nodes.length,
      hasMajority,
    };
  });
}
