// What one run of a rule asks for, and the record of it.
import { celList, type CelInput, type CelValue } from '@bufbuild/cel';
import { unknownGap } from '../model/gap.js';
import type { FactDocs } from '../probes/probe.js';
import { partialMap } from './library/partial-map.js';
import { Meter, STEPS_FOR_AN_ERROR } from './meter.js';
import { type Gap, type LabelListing, type Question, type Reply, type RuleInputs } from './rule.js';
import type { Run } from './running.js';
import { toFactValue } from './values.js';

const STEPS_FOR_EACH_READ = 100;

/** One run of one rule. CEL keeps only an error's text, so what was not there is noted here. */
export class Reader implements Run {
  readonly meter: Meter;
  readonly reads = new Map<string, [Question, Reply]>();
  /** The gaps met since these were last cleared. */
  readonly gaps = new Set<Gap>();
  /** The errors of lookups that found nothing. */
  readonly misses = new Set<string>();
  /** If so, its errors and the keys that it looked up may quote a private value. */
  hasMetPrivate = false;
  readonly #inputs: RuleInputs;
  readonly #listings = new Map<string, LabelListing>();
  readonly #docs: ReadonlyMap<string, FactDocs>;

  constructor(inputs: RuleInputs, docs: ReadonlyMap<string, FactDocs>, maxSteps: number) {
    this.meter = new Meter(maxSteps);
    this.#inputs = inputs;
    this.#docs = docs;
  }

  fact(source: string, name: string): CelInput {
    if (source === 'node' && name === 'labels') return this.#allLabels();
    const path = `${source}.${name}`;
    const fact = this.#read(path, { about: 'fact', source, name });
    return toFactValue(fact, this.#docs.get(source)?.[name], path);
  }

  /** A source of which no fact is known is unknown as a whole. */
  facts(source: string): CelInput {
    const names = Object.keys(this.#docs.get(source) ?? {});
    this.meter.spend(names.length);
    const isUnknown = (name: string) =>
      this.#reply(`${source}.${name}`, { about: 'fact', source, name }).gap;
    if (source !== 'node' && names[0] && names.every(isUnknown)) this.fact(source, names[0]);
    // Through a list, because only the library can turn an input into a value.
    const valueOf = (name: string) => celList([this.fact(source, name)]).get(0) as CelValue;
    return partialMap(new Map(), new Map(names.map((name) => [name, () => valueOf(name)])));
  }

  /** One entry of a fact that is a map. Undefined if there is none. */
  entry(source: string, name: string, key: string): string | boolean | undefined {
    const question: Question =
      source === 'node' ? { about: 'label', key } : { about: 'entry', source, name, key };
    return this.#read(`${source}.${name} ${key}`, question) as string | boolean | undefined;
  }

  meetUnknown(what: string): never {
    return this.#cannotTell(unknownGap(what));
  }

  meetPrivate(): void {
    this.hasMetPrivate = true;
  }

  labelKeys(prefixes: string): string[] {
    const { present, unknown, more } = this.#listing(prefixes);
    return [...present.keys(), ...unknown.keys(), ...(more ? [''] : [])];
  }

  /** True for a key of `labelKeys` that is present. Of any other it cannot tell. */
  isListed(prefixes: string, key: string): boolean {
    const { unknown, more } = this.#listing(prefixes);
    const gap = key === '' ? more : unknown.get(key);
    return gap ? this.#cannotTell(gap) : true;
  }

  miss(what: string): never {
    const message = `there is no ${what}`;
    this.meter.spend(STEPS_FOR_AN_ERROR + message.length);
    this.misses.add(message);
    throw new Error(message);
  }

  #allLabels(): CelInput {
    const { present, unknown, more } = this.#listing('');
    const [gap = more] = unknown.values();
    return gap ? this.#cannotTell(gap) : present;
  }

  /** The prefixes are joined by spaces. */
  #listing(prefixes: string): LabelListing {
    let listing = this.#listings.get(prefixes);
    if (!listing) {
      const question = { about: 'labels', prefixes: prefixes.split(' ') } satisfies Question;
      this.#read(`labels ${prefixes}`, question);
      this.#listings.set(prefixes, (listing = this.#inputs.listLabels(question.prefixes)));
      this.meter.spend(listing.present.size + listing.unknown.size);
    }
    return listing;
  }

  #read(id: string, question: Question): unknown {
    const reply = this.#reply(id, question);
    return reply.gap ? this.#cannotTell(reply.gap) : reply.value;
  }

  #reply(id: string, question: Question): Reply {
    let read = this.reads.get(id);
    if (!read) {
      // A read is kept for as long as the run stands.
      this.meter.spend(STEPS_FOR_EACH_READ + id.length);
      this.reads.set(id, (read = [question, this.#inputs.ask(question)]));
    }
    return read[1];
  }

  #cannotTell(gap: Gap): never {
    this.meter.spend(STEPS_FOR_AN_ERROR);
    this.gaps.add(gap);
    throw new Error(gap.message);
  }
}
