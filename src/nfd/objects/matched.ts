// The feature rule.matched: the labels and vars of the rules that have run so far.
import { firstGap, type Doubt, type Feature, type Gap, type Use } from './feature.js';
import { ANY_TEMPLATE_KEY, type TemplateKeys } from './template-keys.js';

const MAX_CHOICES = 8;
const MAX_STARTS = 64;

export class Matched {
  /** Each element, and how many starts were in doubt when it was set. */
  readonly #elements = new Map<string, { value: string | Doubt; since: number }>();
  /** The starts of the keys that a template may have set. */
  readonly #starts: { start: string; gap: Gap }[] = [];
  #exists: boolean;

  /** A NodeFeature may have given the feature its first elements. */
  constructor(supplied: Feature | undefined) {
    this.#exists = supplied !== undefined;
    if (supplied?.unknown) this.mayPrint(ANY_TEMPLATE_KEY, supplied.unknown);
    for (const [key, value] of supplied?.attributes ?? []) this.set(key, value);
  }

  /** NFD has no such feature until some rule has run without an error. */
  noteRun(): void {
    this.#exists = true;
  }

  set(key: string, value: string | Doubt): void {
    this.#elements.set(key, { value, since: this.#starts.length });
  }

  /** The key either has this value, or is as it was. */
  maySet(key: string, value: string, gap: Gap): void {
    const before = this.#get(key);
    if (before === value) return;
    const earlier = typeof before === 'object' ? before.choices : [before];
    this.set(key, {
      gap: firstGap(typeof before === 'object' ? before.gap : undefined, gap),
      choices: earlier && earlier.length < MAX_CHOICES ? [...earlier, value] : undefined,
    });
  }

  mayPrint({ whole, starts }: TemplateKeys, gap: Gap): void {
    this.#exists = true;
    for (const key of whole) this.set(key, { gap });
    for (const start of starts)
      this.#starts.push({ start: this.#starts.length < MAX_STARTS ? start : '', gap });
  }

  /** How many elements `seenBy` looks at. */
  sizeFor({ elements, matchNames }: Use): number {
    return elements.length + (matchNames === undefined ? 0 : this.#elements.size);
  }

  /** A copy of the part that a rule can see, so that no other change makes it run again. */
  seenBy({ elements, matchNames }: Use): Feature | undefined {
    if (!this.#exists) return undefined;
    const isWhole = matchNames !== undefined;
    const attributes = [...elements, ...(isWhole ? this.#elements.keys() : [])].flatMap((key) => {
      const value = this.#get(key);
      return value === undefined ? [] : [[key, value] as const];
    });
    return { attributes: new Map(attributes), more: isWhole ? this.#starts[0]?.gap : undefined };
  }

  #get(key: string): string | Doubt | undefined {
    const { value, since = 0 } = this.#elements.get(key) ?? {};
    // Past MAX_STARTS every start is empty, so this search is short.
    for (let index = since; index < this.#starts.length; index++) {
      const later = this.#starts[index];
      if (later && key.startsWith(later.start)) return { gap: later.gap };
    }
    return value;
  }
}
