// What a template sees of a match. It is unknown only if it reads something that cannot be told.
import type { Value } from '../template/values.js';
import type { Elements, Gap } from './feature.js';
import type { Meter } from './meter.js';
import type { Match, Term } from './term.js';

/** A list of terms that held, with what each of them matched. */
export type Found = [Term, Match][];

/** Stops a template at the first thing that it reads and that cannot be told. */
export class UnknownData extends Error {
  readonly gap: Gap;

  constructor(gap: Gap) {
    super(gap.message);
    this.gap = gap;
  }
}

/** Reading one of the unknown keys throws. So does counting the keys, or going through them all. */
class PartlyKnown extends Map<string, Value> {
  readonly #gaps: ReadonlyMap<string, Gap>;

  constructor(known: Iterable<[string, Value]>, gaps: ReadonlyMap<string, Gap>) {
    super(known);
    this.#gaps = gaps;
  }

  override get(key: string): Value | undefined {
    const gap = this.#gaps.get(key);
    if (gap) throw new UnknownData(gap);
    return super.get(key);
  }

  /** A template asks for the size before it goes through a map. */
  override get size(): number {
    const [gap] = this.#gaps.values();
    if (gap) throw new UnknownData(gap);
    return super.size;
  }
}

/** The elements that the terms matched, by the feature's domain and then its name. */
export function templateData(found: Found, meter: Meter): Value {
  const domains = new Map<string, { lists: Map<string, Value[]>; gaps: Map<string, Gap> }>();
  for (const [{ spelling }, { elements, more }] of found) {
    const [domain = '', ...rest] = spelling.split('.');
    const name = rest.join('.');
    const { lists = new Map<string, Value[]>(), gaps = new Map<string, Gap>() } =
      domains.get(domain) ?? {};
    const list = lists.get(name) ?? [];
    domains.set(domain, { lists: lists.set(name, list), gaps });
    if (more) gaps.set(name, more);
    for (const element of elements) {
      meter.spend(1 + element.size);
      list.push(attributesOf(element));
    }
  }
  return new Map(
    Array.from(domains, ([domain, { lists, gaps }]) => [domain, new PartlyKnown(lists, gaps)]),
  );
}

function attributesOf(element: Elements): Value {
  const [known, gaps] = [new Map<string, string>(), new Map<string, Gap>()];
  for (const [name, value] of element) {
    if (typeof value === 'string') known.set(name, value);
    else gaps.set(name, value.gap);
  }
  return gaps.size > 0 ? new PartlyKnown(known, gaps) : known;
}
